package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// takesEscapes turns a console's escape sequences on, which the old console host leaves off, and reports whether it has them.
func takesEscapes(terminal *os.File) bool {
	var mode uint32
	console := windows.Handle(terminal.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
