package service

import (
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
)

// install sets the running program up as the service. A host that has a key keeps it.
func install(ctx context.Context, system system, enrolment io.Reader) error {
	l, s := system.layout(), settings{Version: formatVersion}
	if err := json.NewDecoder(enrolment).Decode(&s.Enrolment); err != nil {
		return fmt.Errorf("reading the enrolment: %w", err)
	}
	if _, err := s.clients(tls.Certificate{}); err != nil {
		return err
	}
	if err := s.noteProxies(); err != nil {
		return err
	}
	if err := system.secure(); err != nil {
		return err
	}
	if err := errors.Join(ensureKey(l), s.save(l), copyProgram(l.program)); err != nil {
		return err
	}
	if err := system.start(ctx); err != nil {
		return fmt.Errorf("starting the service: %w", err)
	}
	fmt.Printf("The service pinch-agent is started, as %s. Its key is:\n", s.ID)
	return showFingerprint(l)
}

func openProgram() (*os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func copyProgram(target string) error {
	program, err := openProgram()
	if err != nil {
		return err
	}
	defer program.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return host.WriteFile(target, program, host.WriteOptions{Mode: new(host.Mode(0o755))})
}

// uninstall deletes all that install made.
func uninstall(ctx context.Context, system system) error {
	if err := system.unregister(ctx); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(system.layout().dir), removeFile(system.layout().program))
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
