// Package tops asks outside programs which SLS files a host gets: Salt's master_tops.
package tops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

const timeout = 2 * time.Minute

// Tops are the programs of the option master_tops.
type Tops struct {
	dir      string
	programs []program
}

type program struct {
	name string
	argv []string
}

// New reads the option master_tops, in which each name has a command line, or a list of them.
func New(c *config.Config) (Tops, error) {
	entries, err := bind.As[*value.Dict](c.Options.Get("master_tops"))
	if err != nil {
		return Tops{}, fmt.Errorf("the option master_tops %w", err)
	}
	tops := Tops{dir: c.BaseDir}
	for _, name := range entries.Names() {
		lines, err := bind.As[[]string](entries.Get(name))
		if err != nil {
			return Tops{}, fmt.Errorf("master_tops: '%s' must be a command line, or a list of them: Pinch runs programs, not Salt's tops modules", name)
		}
		for _, line := range lines {
			argv, err := shell.Split(line)
			if err != nil {
				return Tops{}, fmt.Errorf("master_tops: %s: %w", name, err)
			} else if len(argv) > 0 {
				tops.programs = append(tops.programs, program{name, argv})
			}
		}
	}
	return tops, nil
}

// For runs each program with a host's ID as its last argument, and returns the SLS names by environment.
func (t Tops) For(ctx context.Context, id string) (*value.Dict, error) {
	all := value.NewDict()
	for _, p := range t.programs {
		names, err := p.run(ctx, t.dir, id)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		data.Update(all, names, true)
	}
	return all, nil
}

func (p program) run(ctx context.Context, dir, id string) (*value.Dict, error) {
	result, err := host.Runner{}.Run(ctx, host.Command{Argv: slices.Concat(p.argv, []string{id}), Dir: dir, Timeout: timeout})
	switch {
	case err != nil:
		return nil, err
	case result.TimedOut:
		return nil, fmt.Errorf("%s took more than %s", p.argv[0], timeout)
	case result.Code != 0:
		return nil, &host.ExitError{Program: p.argv[0], Result: result}
	}
	loaded, err := yaml.Load(source.Text([]byte(result.Stdout)))
	if err != nil {
		return nil, fmt.Errorf("in the output of %s: %w", p.argv[0], err)
	}
	answer, ok := loaded.(*value.Dict)
	if !ok && loaded != nil {
		return nil, errors.New("the output must be a mapping")
	}
	if p.name == "ext_nodes" || answer.Has("classes") {
		answer = value.NewDict(cmp.Or(answer.Text("environment"), "base"), answer.Get("classes"))
	}
	return namesByEnv(answer)
}

// namesByEnv makes a list of each environment's names, which may also be the keys of a mapping.
func namesByEnv(answer *value.Dict) (*value.Dict, error) {
	byEnv := value.NewDict()
	for env, listed := range answer.All() {
		if classes, ok := listed.(*value.Dict); ok {
			listed = value.ListOf(classes.Keys())
		}
		names, err := bind.As[[]string](listed)
		if err != nil {
			return nil, fmt.Errorf("in the output, '%s' %w", value.Str(env), err)
		} else if len(names) > 0 {
			byEnv.Set(value.Str(env), names)
		}
	}
	return byEnv, nil
}
