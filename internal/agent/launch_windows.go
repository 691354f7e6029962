package agent

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// takeStandardStreams keeps the handles of standard input and output for the tunnel, and puts NUL in their place,
// so that no stray print or child process can disturb it. The files are not opened anew: sshd's pipes are overlapped,
// and Go has already bound them to its poller, which can be done only once.
func takeStandardStreams() (duplex, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return duplex{}, err
	}
	stream := duplex{os.Stdin, os.Stdout}
	os.Stdin, os.Stdout = null, null
	return stream, errors.Join(takeHandle(windows.STD_INPUT_HANDLE, null), takeHandle(windows.STD_OUTPUT_HANDLE, null))
}

func takeHandle(standard uint32, null *os.File) error {
	handle, err := windows.GetStdHandle(standard)
	if err != nil {
		return err
	}
	return errors.Join(
		windows.SetHandleInformation(handle, windows.HANDLE_FLAG_INHERIT, 0),
		windows.SetStdHandle(standard, windows.Handle(null.Fd())),
	)
}
