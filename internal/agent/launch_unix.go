//go:build unix

package agent

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// takeStandardStreams moves standard input and output to descriptors of the tunnel's own,
// so that no stray print or child process can disturb it.
func takeStandardStreams() (duplex, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return duplex{}, err
	}
	defer null.Close()
	in, inErr := takeDescriptor(unix.Stdin, null)
	out, outErr := takeDescriptor(unix.Stdout, null)
	if term.IsTerminal(unix.Stderr) {
		// A terminal would mix errors into the tunnel.
		err = unix.Dup2(int(null.Fd()), unix.Stderr)
	}
	return duplex{in, out}, errors.Join(inErr, outErr, err)
}

func takeDescriptor(standard int, null *os.File) (*os.File, error) {
	private, err := unix.FcntlInt(uintptr(standard), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, err
	}
	// Only on a non-blocking file does Close interrupt a Read.
	if err := unix.SetNonblock(private, true); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(private), "tunnel"), unix.Dup2(int(null.Fd()), standard)
}
