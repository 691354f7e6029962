package compile

import (
	"context"
	"errors"
	"slices"

	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Matches lists the SLS files to apply, by environment and in order.
type Matches []EnvMatch

// EnvMatch lists SLS names or globs in one environment.
type EnvMatch struct {
	Env   string
	Names []string
	pos   map[string]source.Pos // the target that gave each name
}

func (m *Matches) env(env string) *EnvMatch {
	i := slices.IndexFunc(*m, func(e EnvMatch) bool { return e.Env == env })
	if i < 0 {
		i, *m = len(*m), append(*m, EnvMatch{Env: env, pos: map[string]source.Pos{}})
	}
	return &(*m)[i]
}

func (m *Matches) add(env, name string, pos source.Pos) {
	e := m.env(env)
	e.Names = append(e.Names, name)
	e.pos[name] = pos
}

// AddExternal adds what master_tops gave: lists of names by environment.
func (m *Matches) AddExternal(tops *value.Dict, first bool) {
	for env, names := range tops.All() {
		e, external := m.env(value.Str(env)), value.Strings(listed(names))
		if first {
			e.Names = union(external, e.Names)
		} else {
			e.Names = union(e.Names, external)
		}
	}
}

// Keep drops all but these names.
func (m Matches) Keep(names []string) {
	for i := range m {
		m[i].Names = slices.DeleteFunc(m[i].Names, func(name string) bool { return !slices.Contains(names, name) })
	}
}

// Dict returns the matches as state.show_top shows them.
func (m Matches) Dict() *value.Dict {
	dict := value.NewDict()
	for _, e := range m {
		dict.Set(e.Env, e.Names)
	}
	return dict
}

// Matches returns what the top files give a host. Malformed targets match nothing, and are passed to warn.
func (c *Compiler) Matches(ctx context.Context, host match.Host, warn func(error)) (Matches, error) {
	tops, err := c.readTops(ctx)
	if err != nil {
		return nil, err
	}
	m := topMatcher{Library: c.Library, host: host, warn: warn}
	only := c.Opts.Text("saltenv")
	for _, s := range mergeTops(tops, c.Opts) {
		if only != "" && s.env != only {
			continue
		}
		for _, t := range s.targets {
			m.try(ctx, s.env, t)
		}
	}
	return m.matches, m.faults.orNil()
}

type topMatcher struct {
	*Library
	host    match.Host
	warn    func(error)
	matches Matches
	faults  Errors
}

func (m *topMatcher) try(ctx context.Context, env string, t target) {
	entries, ok := value.Items(t.entries)
	if !ok {
		m.faults.add(t.pos, "the target '%s' needs a list of SLS files; start each with '- '", value.Str(t.expr))
		return
	}
	if !m.namesHost(t, entries) {
		return
	}
	m.matches.env(env)
	for _, entry := range entries {
		if options, ok := entry.(*value.Dict); ok {
			m.follow(ctx, env, options, t.pos)
		} else if entry == nil || entry == "" {
			m.faults.add(t.pos, "the target '%s' lists an empty SLS name", value.Str(t.expr))
		} else {
			m.matches.add(env, value.Str(entry), t.pos)
		}
	}
}

func (m *topMatcher) namesHost(t target, entries []any) bool {
	kind := "compound"
	for _, entry := range entries {
		if options, ok := entry.(*value.Dict); ok && options.Has("match") {
			kind = options.Text("match")
		}
	}
	matched, err := m.host.Matches(kind, value.Str(t.expr), "")
	if errors.Is(err, match.ErrMalformed) {
		m.warn(&source.Error{Pos: t.pos, Err: err})
	} else if err != nil {
		m.faults.add(t.pos, "%w", err)
	}
	return matched
}

// follow handles a mapping among a target's entries: narrower targets, or an SLS of another environment.
func (m *topMatcher) follow(ctx context.Context, env string, options *value.Dict, pos source.Pos) {
	for expr, entries := range options.Dict("subfilter").All() {
		m.try(ctx, env, target{expr, value.Tuple(listed(entries)), pos})
	}
	for _, key := range options.Names() {
		if key == "match" || key == "subfilter" {
			continue
		}
		if known, err := m.hasEnv(ctx, key); err != nil {
			m.faults.add(pos, "%w", err)
		} else if known {
			m.matches.add(key, options.Text(key), pos)
		}
	}
}
