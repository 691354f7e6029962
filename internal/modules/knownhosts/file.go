package knownhosts

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/internal/userfile"
)

type file struct{ userfile.File }

func locate(ctx context.Context, job *engine.Job, user, config string) (file, error) {
	if user == "" {
		found, err := userfile.At(nil, cmp.Or(config, "/etc/ssh/ssh_known_hosts"))
		return file{found}, err
	}
	owner, err := job.Host.User(ctx, user)
	if err != nil {
		return file{}, err
	}
	found, err := userfile.At(&owner, cmp.Or(config, ".ssh/known_hosts"))
	return file{found}, err
}

// lookUp returns a file, and its entries for an address.
func lookUp(ctx context.Context, job *engine.Job, user, config, address string) (file, []entry, error) {
	f, err := locate(ctx, job, user, config)
	if err != nil {
		return file{}, nil, err
	}
	content, err := f.Read()
	var entries []entry
	for line := range strings.Lines(string(content)) {
		if e, ok := parse(line); ok && e.matches(address) {
			entries = append(entries, e)
		}
	}
	return f, entries, err
}

type writingKey struct{}

// rewrite puts each entry's line through a function, and then appends some entries.
func (f file) rewrite(ctx context.Context, job *engine.Job, replace func(e entry, line string) string, added []entry) error {
	writing := engine.Shared[sync.Mutex](job, writingKey{})
	writing.Lock()
	defer writing.Unlock()
	content, err := f.Read()
	if err != nil {
		return err
	}
	var text strings.Builder
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		if e, ok := parse(line); ok {
			line = replace(e, line)
		}
		text.WriteString(line)
	}
	for _, e := range added {
		text.WriteString(e.line())
	}
	if text.String() == string(content) {
		return nil
	}
	return f.Write(ctx, job.Host, []byte(text.String()))
}

func (f file) forget(ctx context.Context, job *engine.Job, address string) error {
	return f.rewrite(ctx, job, func(e entry, line string) string {
		if e.matches(address) {
			return ""
		}
		return line
	}, nil)
}
