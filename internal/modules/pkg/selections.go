package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

type getSelectionsArgs struct {
	// A wildcard for the packages' names.
	Pattern string `arg:"pattern" default:"*"`
	// Only this selection: install, hold, deinstall or purge.
	State string `arg:"state"`
}

// getSelections lists packages by what dpkg has selected them for.
func getSelections(ctx context.Context, job *engine.Job, args getSelectionsArgs) (map[string][]string, error) {
	_, db, err := read(ctx, job)
	if err != nil {
		return nil, err
	}
	groups := map[string][]string{}
	for _, name := range matching(db.Selections, args.Pattern) {
		groups[db.Selections[name]] = append(groups[db.Selections[name]], name)
	}
	if args.State != "" {
		return map[string][]string{args.State: groups[args.State]}, nil
	}
	return groups, nil
}

type setSelectionsArgs struct {
	// A file in the format of `dpkg --get-selections`.
	Path string `arg:"path"`
	// Lists of packages under install, hold, deinstall or purge.
	Selection *value.Dict `arg:"selection"`
}

// setSelections sets dpkg's selections, and returns those that changed.
func setSelections(ctx context.Context, job *engine.Job, args setSelectionsArgs) (*value.Dict, error) {
	s, err := open(job)
	if err != nil {
		return nil, err
	}
	selections, err := args.selections(ctx, job)
	if err != nil {
		return nil, err
	}
	moved, err := s.selectAll(ctx, selections)
	if err != nil {
		return nil, err
	}
	changes := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(selections)) {
		if before, after := moved.before.Selections[name], moved.after.Selections[name]; before != after {
			changes.Set(name, oldAndNew(before, after))
		}
	}
	return changes, nil
}

func (a setSelectionsArgs) selections(ctx context.Context, job *engine.Job) (map[string]string, error) {
	selections := map[string]string{}
	for state, members := range a.Selection.All() {
		names, err := bind.As[[]string](members)
		if err != nil {
			return nil, fmt.Errorf("the selection %s %w", value.Str(state), err)
		}
		for _, name := range names {
			selections[name] = value.Str(state)
		}
	}
	if a.Path == "" {
		return selections, nil
	}
	if len(selections) > 0 {
		return nil, errors.New("give path or selection, not both")
	}
	data, err := fetch.Read(ctx, job, a.Path)
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			selections[words[0]] = strings.Join(words[1:], " ")
		}
	}
	return selections, err
}

func (s *system) selectAll(ctx context.Context, selections map[string]string) (transition, error) {
	return s.transact(ctx, func(*manager.Database) error {
		apt, err := s.apt()
		if err != nil {
			return err
		}
		for name, state := range selections {
			if !slices.Contains([]string{"install", "hold", "deinstall", "purge"}, state) {
				return fmt.Errorf("the selection of %s must be install, hold, deinstall or purge, not '%s'", name, state)
			}
			if err := manager.CheckWord(name); err != nil {
				return err
			}
		}
		return apt.Select(ctx, selections)
	})
}
