// Package pkgrepo is Salt's pkgrepo states, and the pkg functions that manage repositories.
package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the pkgrepo states.
func Module() engine.Module {
	return engine.Module{Name: "pkgrepo", States: []engine.StateFunction{
		engine.State[Managed]("managed").Refuses("copr", "consolidate", "root").Ignores("strict_config"),
		engine.State[Absent]("absent").Refuses("copr", "keyid_ppa", "keydir", "root").Ignores("strict_config"),
	}}
}

// PkgModule returns the functions for repositories, which Salt keeps in its pkg module.
func PkgModule() engine.Module {
	return engine.Module{Name: "pkg", Functions: []engine.Function{
		engine.Func("list_repos", listRepos).Refuses("root"),
		engine.Func("get_repo", getRepo).Refuses("root"),
		engine.Func("mod_repo", modRepo).Refuses("consolidate", "root").Ignores("strict_config"),
		engine.Func("del_repo", delRepo).Refuses("root"),
	}}
}

// store is where a package manager keeps its repositories. No method changes anything.
type store interface {
	list() (*value.Dict, error)
	// get returns nil for a repository that is not there.
	get(name string) (*value.Dict, error)
	set(name string, wanted Settings) (change, error)
	remove(name string, how Removal) (change, error)
}

// change is an edit that has yet to be made.
type change struct {
	before, after *value.Dict // nil where there is no such repository
	// apply is nil if there is nothing to do.
	apply func(ctx context.Context) error
}

func open(job *engine.Job, basedirs []string) (store, error) {
	switch family := job.Grains.Text("os_family"); family {
	case "Debian":
		return aptSources{job}, nil
	case "RedHat":
		return yumRepos(basedirs)
	case "Suse":
		return zypperRepos(job), nil
	case "Arch":
		return pacmanRepos(job), nil
	case "Alpine":
		return apkRepos{job}, nil
	default:
		return nil, fmt.Errorf("no package manager is known for the os_family '%s'", family)
	}
}

type turnKey struct{}

// commit works an edit out and makes it, keeping parallel states from undoing each other's edits of one file.
func commit(ctx context.Context, job *engine.Job, workOut func() (change, error)) (change, error) {
	turn := engine.Shared[sync.Mutex](job, turnKey{})
	turn.Lock()
	defer turn.Unlock()
	edit, err := workOut()
	if err == nil && edit.apply != nil {
		err = edit.apply(ctx)
	}
	return edit, err
}

// readLines returns a file's lines with their endings. A missing file has none.
func readLines(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var lines []string
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSuffix(line, "\n")+"\n")
	}
	return lines, nil
}

// trimLine drops the space around a line, and a byte order mark.
func trimLine(line string) string { return strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")) }

// write replaces a file. A new one is readable by all, as package managers' unprivileged helpers need.
func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return host.WriteBytes(path, []byte(content), host.WriteOptions{NewMode: 0o644})
}
