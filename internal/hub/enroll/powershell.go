package enroll

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode/utf16"
)

var (
	//go:embed install.ps1
	powerShellInstaller string
	//go:embed seed.ps1
	powerShellSeed string
	//go:embed install.cmd
	batchInstaller string
)

// inertJSON escapes all that could end a PowerShell literal, curly quotes included. What is left is ASCII, which Windows
// PowerShell reads alike in every code page.
func inertJSON(text string) string {
	var inert strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit == '\'' || unit > '~' {
			fmt.Fprintf(&inert, `\u%04x`, unit)
		} else {
			inert.WriteByte(byte(unit))
		}
	}
	return inert.String()
}
