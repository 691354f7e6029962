package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire/dial"
)

// upgrade installs the hub's agent if it differs, and has it take over once no job is running.
func (d *daemon) upgrade(ctx context.Context, hub *dial.Client, preview bool) (any, error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	if d.last.Load() != nil {
		return nil, errors.New("the agent is already being upgraded or removed, once its running jobs end")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, hub.URL+dial.AgentsPath+runtime.GOOS+"-"+runtime.GOARCH, nil)
	if err != nil {
		return nil, err
	}
	response, err := hub.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, dial.Refusal(response)
	}
	digest := response.Header.Get(dial.DigestHeader)
	changed := digest != d.hello.Agent && !preview
	if changed {
		if err := replaceProgram(ctx, d.system, response.Body, digest); err != nil {
			return nil, fmt.Errorf("the agent was left as it is: %w", err)
		}
		d.last.Store(new(d.system.restart))
	}
	return value.NewDict("upgraded", changed, "old", d.hello.Agent, "new", digest), nil
}

// replaceProgram changes nothing unless the new program is whole and runs here: nobody can log in to mend it.
func replaceProgram(ctx context.Context, system system, program io.Reader, digest string) error {
	path := system.layout().program
	hash, next := sha256.New(), filepath.Join(filepath.Dir(path), ".next-"+filepath.Base(path))
	defer os.Remove(next)
	if err := host.WriteFile(next, io.TeeReader(program, hash), host.WriteOptions{Mode: new(host.Mode(0o755))}); err != nil {
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != digest {
		return errors.New("the download has the wrong hash")
	}
	if err := execute(ctx, next, Flag, "check"); err != nil {
		return err
	}
	return system.replacing(func() error { return os.Rename(next, path) })
}

// remove deletes the service, which ends once no job is running.
func (d *daemon) remove(ctx context.Context, preview bool) (any, error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	if !preview {
		if err := uninstall(ctx, d.system); err != nil {
			return nil, err
		}
		d.last.Store(new(d.system.leave))
	}
	return value.NewDict("removed", !preview), nil
}

func execute(ctx context.Context, argv ...string) error {
	_, err := host.Runner{Env: host.NewEnviron()}.Output(ctx, argv...)
	return err
}
