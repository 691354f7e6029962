package service

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/wire/dial"
)

// install sets the running program up as the service. A host that has a key keeps it.
func install(ctx context.Context, system system, input io.Reader) error {
	enrolment, err := readEnrolment(input)
	if err != nil {
		return err
	}
	l, s := system.layout(), settings{Version: formatVersion, Enrolment: enrolment}
	if _, err := s.clients(tls.Certificate{}); err != nil {
		return err
	}
	if err := s.noteProxies(); err != nil {
		return err
	}
	if err := system.secure(); err != nil {
		return err
	}
	if err := errors.Join(ensureKey(l), s.save(l), copyProgram(system)); err != nil {
		return err
	}
	if err := system.start(ctx); err != nil {
		return fmt.Errorf("starting the service: %w", err)
	}
	fmt.Printf("The service pinch-agent is started, as %s. Its key is:\n", s.ID)
	return showFingerprint(l)
}

// readEnrolment passes over the byte order mark that Windows PowerShell can put before what it pipes.
func readEnrolment(r io.Reader) (enrolment dial.Enrolment, err error) {
	text := bufio.NewReader(r)
	if first, _, err := text.ReadRune(); err == nil && first != '\uFEFF' {
		_ = text.UnreadRune()
	}
	if err := json.NewDecoder(text).Decode(&enrolment); err != nil {
		return enrolment, fmt.Errorf("reading the enrolment: %w", err)
	}
	return enrolment, nil
}

// copyProgram reads the running program whole, since it may be the installed one, which Windows cannot rename while open.
func copyProgram(system system) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	target := system.layout().program
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return system.replacing(func() error {
		// After one large write, Linux would cache the file in huge pages, and an idle agent would hold nearly all of them.
		inPieces := io.LimitReader(bytes.NewReader(program), int64(len(program)))
		return host.WriteFile(target, inPieces, host.WriteOptions{Mode: new(host.Mode(0o755))})
	})
}

// uninstall deletes all that install made.
func uninstall(ctx context.Context, system system) error {
	if err := system.unregister(ctx); err != nil {
		return err
	}
	return system.erase()
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
