package gem

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// has reports whether a gem is installed, in a version that meets the requirement if there is one.
func (r Ruby) has(ctx context.Context, job *engine.Job, name, requirement string) (bool, error) {
	words := tool.Words{"list", "--installed", "--exact"}
	words.Option("--version", requirement)
	out, err := r.run(ctx, job, nil, words, name)
	if out == "false" {
		return false, nil
	}
	return err == nil, err
}

// Installed makes sure that a gem is installed.
type Installed struct {
	// The gem, or the path of its file.
	Name string `arg:"name,required"`
	Ruby
	Options
}

// gemFile matches the name and version that a gem's file is named for.
var gemFile = lazy.Regexp(`([^/]+?)-([0-9][\w.]*)(-[\w.-]+)?\.gem$`)

// Check implements engine.Checker.
func (i Installed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	name, requirement := i.Name, i.Version
	if parts := gemFile().FindStringSubmatch(name); parts != nil {
		name, requirement = parts[1], parts[2]
	}
	there, err := i.has(ctx, job, name, requirement)
	if err != nil {
		return tool.Unread(err)
	}
	if there {
		return engine.Satisfied("%s is already installed", i.Name), nil
	}
	return tool.Change(i.Name, "installed", value.NewDict(i.Name, "Installed"), func(ctx context.Context) error {
		_, err := install(ctx, job, installArgs{gemsArgs{[]string{i.Name}, i.Ruby}, i.Options})
		return err
	}), nil
}

// Removed makes sure that no version of a gem is installed.
type Removed struct {
	// The gem.
	Name string `arg:"name,required"`
	Ruby
}

// Check implements engine.Checker.
func (r Removed) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	there, err := r.has(ctx, job, r.Name, "")
	if err != nil {
		return tool.Unread(err)
	}
	if !there {
		return engine.Satisfied("%s is not installed", r.Name), nil
	}
	return tool.Change(r.Name, "removed", value.NewDict(r.Name, "Removed"), func(ctx context.Context) error {
		said, err := uninstall(ctx, job, gemsArgs{[]string{r.Name}, r.Ruby})
		if err != nil {
			return err
		}
		// gem succeeds when it declines to remove one of Ruby's own.
		if there, err = r.has(ctx, job, r.Name, ""); there {
			err = fmt.Errorf("%s is still installed: %s", r.Name, said)
		}
		return err
	}), nil
}

func (s Server) plan(ctx context.Context, job *engine.Job, wanted bool) (engine.Plan, error) {
	sources, err := sourcesList(ctx, job, s.Ruby)
	if err != nil {
		return tool.Unread(err)
	}
	shown := fetch.Redact(s.URL)
	i := slices.IndexFunc(sources, func(url string) bool { return strings.TrimRight(url, "/") == strings.TrimRight(s.URL, "/") })
	if wanted == (i >= 0) {
		return engine.Satisfied("The source %s is as it should be", shown), nil
	}
	apply, phrase, change := sourcesAdd, "added", "Installed"
	if !wanted {
		s.URL, apply, phrase, change = sources[i], sourcesRemove, "removed", "Removed"
	}
	return tool.Change("The source "+shown, phrase, value.NewDict(shown, change), func(ctx context.Context) error {
		_, err := apply(ctx, job, s)
		return err
	}), nil
}

// SourcesAdd makes sure that gems are looked for on a server.
type SourcesAdd struct{ Server }

// Check implements engine.Checker.
func (s SourcesAdd) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(ctx, job, true)
}

// SourcesRemove makes sure that gems are not looked for on a server.
type SourcesRemove struct{ Server }

// Check implements engine.Checker.
func (s SourcesRemove) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(ctx, job, false)
}
