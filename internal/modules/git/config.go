package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// scope picks a configuration file.
type scope struct {
	// The repository whose configuration it is.
	Repo string `arg:"repo|cwd"`
	actor
	// Use the user's own configuration, in place of a repository's.
	Global bool `arg:"global"`
}

// config runs `git config`, and reports whether it found anything.
func (s scope) config(ctx context.Context, job *engine.Job, action string, operands ...string) (string, bool, error) {
	r, file := s.in(job, s.Repo), "--local"
	if s.Global {
		r, file = r.outside(), "--global"
	} else if s.Repo == "" {
		return "", false, errors.New("name a repository, or set global: True")
	}
	args := append([]string{"config", file, "--null", action, "--"}, operands...)
	if strings.HasPrefix(action, "--get") {
		out, found, err := r.ask(ctx, args...)
		return strings.TrimSuffix(out, "\x00"), found, err
	}
	return "", false, r.do(ctx, args...)
}

func (s scope) values(ctx context.Context, job *engine.Job, key string) ([]string, error) {
	out, found, err := s.config(ctx, job, "--get-all", key)
	if !found {
		return nil, err
	}
	return strings.Split(out, "\x00"), nil
}

func listOrNone(items []string) any {
	if items == nil {
		return nil
	}
	return value.ListOf(items)
}

type setting struct {
	// The key, such as user.email.
	Key string `arg:"name|key,required"`
}

type getArgs struct {
	setting
	scope
	// Return a list of all of the key's values, rather than the last.
	All bool `arg:"all"`
}

// configGet returns a key's value, or None.
func configGet(ctx context.Context, job *engine.Job, args getArgs) (any, error) {
	values, err := args.values(ctx, job, args.Key)
	if args.All || values == nil {
		return listOrNone(values), err
	}
	return values[len(values)-1], nil
}

type matching struct {
	setting
	// A regular expression that values must match.
	ValueRegex string `arg:"value_regex"`
	scope
}

func (m matching) operands(key string) []string {
	return append([]string{key}, flag(m.ValueRegex, m.ValueRegex != "")...)
}

// configGetRegexp returns the values of each key that matches a regular expression.
func configGetRegexp(ctx context.Context, job *engine.Job, m matching) (*value.Dict, error) {
	out, found, err := m.config(ctx, job, "--get-regexp", m.operands(m.Key)...)
	matches := value.NewDict()
	if !found {
		return matches, err
	}
	for pair := range strings.SplitSeq(out, "\x00") {
		key, text, _ := strings.Cut(pair, "\n")
		earlier, _ := value.Items(matches.Get(key))
		matches.Set(key, value.NewList(append(earlier, text)...))
	}
	return matches, nil
}

// ConfigSet makes sure that a key of git's configuration has a value.
type ConfigSet struct {
	setting
	// The value.
	Value *string `arg:"value"`
	// A list of values, for a key that takes several.
	Multivar []string `arg:"multivar,csv"`
	scope
}

func (c ConfigSet) wanted() ([]string, error) {
	if (c.Value == nil) == (len(c.Multivar) == 0) {
		return nil, errors.New("give either value or multivar")
	} else if c.Value != nil {
		return []string{*c.Value}, nil
	}
	return c.Multivar, nil
}

// Check implements engine.Checker.
func (c ConfigSet) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	wanted, err := c.wanted()
	if err != nil {
		return engine.Plan{}, err
	}
	old, err := c.values(ctx, job, c.Key)
	change := value.NewDict("old", listOrNone(old), "new", wanted)
	if err != nil && (c.Global || c.Repo != "") {
		return engine.Blocked(change, err), nil // git, the user or the repository may be yet to come
	}
	list := todo.List{Preview: change}
	if !slices.Equal(old, wanted) {
		list.Change(c.Key, "set", c.Key, change, func(ctx context.Context) error {
			_, err := configSet(ctx, job, setArgs{ConfigSet: c})
			return err
		})
	}
	return list.Plan("%s is already set", c.Key), err
}

type setArgs struct {
	ConfigSet
	// Add the value to those that the key has.
	Add bool `arg:"add"`
}

// configSet sets a key, and returns its values.
func configSet(ctx context.Context, job *engine.Job, args setArgs) ([]string, error) {
	wanted, err := args.wanted()
	if err != nil {
		return nil, err
	}
	for i, text := range wanted {
		action := "--add"
		if i == 0 && !args.Add {
			action = "--replace-all"
		}
		if _, _, err := args.config(ctx, job, action, args.Key, text); err != nil {
			return nil, err
		}
	}
	return args.values(ctx, job, args.Key)
}

// ConfigUnset makes sure that git's configuration lacks the keys that a regular expression matches in full.
type ConfigUnset struct {
	matching
	// Allow several values of one key to be removed.
	All bool `arg:"all"`
}

// Check implements engine.Checker.
func (c ConfigUnset) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	whole := c.matching
	whole.Key = "^" + strings.TrimSuffix(strings.TrimPrefix(c.Key, "^"), "$") + "$"
	matches, err := configGetRegexp(ctx, job, whole)
	list := todo.List{Preview: matches}
	for _, key := range matches.Names() {
		if values, _ := value.Items(matches.Get(key)); len(values) > 1 && !c.All {
			return engine.Plan{}, fmt.Errorf("%d values of %s match; to remove them, set all: True", len(values), key)
		}
		list.Change(key, "unset", key, matches.Get(key), func(ctx context.Context) error {
			_, _, err := c.config(ctx, job, "--unset-all", c.operands(key)...)
			return err
		})
	}
	return list.Plan("No key matches %s", c.Key), err
}

// configUnset removes a key.
func configUnset(ctx context.Context, job *engine.Job, c ConfigUnset) (bool, error) {
	action := "--unset"
	if c.All {
		action = "--unset-all"
	}
	_, _, err := c.config(ctx, job, action, c.operands(c.Key)...)
	if exited(err, 5) {
		err = fmt.Errorf("%s is not set, or has several values and needs all=True", c.Key)
	}
	return err == nil, err
}
