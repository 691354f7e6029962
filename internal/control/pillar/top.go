package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// target is one entry of a top file.
type target struct {
	env, expr     string
	names         []string
	Kind          string `arg:"match" default:"compound"`
	Order         int    `arg:"order"`
	IgnoreMissing bool   `arg:"ignore_missing"`
}

// Target is a match expression of a top file, and where it is written.
type Target struct {
	Kind, Expr, Env string
	Pos             source.Pos
}

// tree merges the SLS files that the top files give this host over pillar.
func (c *compiler) tree(ctx context.Context, pillar *value.Dict) *value.Dict {
	envs, err := c.job.Files.Envs(ctx)
	if err != nil {
		c.fail(err, "The pillar environments could not be listed")
	}
	var targets []target
	for _, env := range c.topEnvs(envs) {
		targets = c.readTops(ctx, env, targets)
	}
	var named []string
	for _, t := range targets {
		if !slices.Contains(named, t.env) && cmp.Or(c.PillarEnv, t.env) == t.env {
			named = append(named, t.env)
		}
	}
	slices.SortStableFunc(targets, func(a, b target) int { return cmp.Compare(a.Order, b.Order) })
	for _, env := range named {
		pillar = c.environment(ctx, env, targets).mergeInto(ctx, pillar)
	}
	return pillar
}

// topEnvs returns the environments whose top files count, base first.
func (c *compiler) topEnvs(envs []string) []string {
	switch {
	case c.PillarEnv != "":
		return []string{c.PillarEnv}
	case c.Strategy == "none":
		return []string{cmp.Or(c.Env, "base")}
	}
	if asked := cmp.Or(c.Env, "base"); c.Roots.Has(anyEnv) && !slices.Contains(envs, asked) {
		envs = append(slices.Clone(envs), asked)
	}
	if i := slices.Index(envs, "base"); i > 0 {
		return slices.Concat(envs[i:i+1], envs[:i], envs[i+1:])
	}
	return envs
}

// readTops adds the targets of an environment's top file, and of those that it includes.
func (c *compiler) readTops(ctx context.Context, env string, targets []target) []target {
	file := render.File{Env: env, Path: strings.TrimLeft(strings.TrimPrefix(c.Top, "salt://"), "/")}
	var err error
	if file.Text, err = c.job.Files.Read(ctx, env, file.Path); errors.Is(err, fs.ErrNotExist) {
		return targets
	}
	var includes []string
	if err == nil {
		targets, includes, err = c.readTop(ctx, file, targets)
	}
	for i := 0; err == nil && i < len(includes); i++ {
		if slices.Index(includes, includes[i]) < i {
			continue
		}
		var more []string
		if file, err = c.findSLS(ctx, env, includes[i]); err == nil {
			targets, more, err = c.readTop(ctx, file, targets)
		} else if errors.Is(err, fs.ErrNotExist) {
			c.job.Log.WarnContext(ctx, fmt.Sprintf("the pillar top file includes '%s', which is not in the environment '%s'", includes[i], env))
			err = nil
		}
		includes = append(includes, more...)
	}
	if err != nil {
		c.fail(err, "The pillar top file '%s' in the environment '%s' failed to render", file.Path, env)
	}
	return targets
}

// readTop adds one file's targets. A target that is written again replaces the earlier one, in its place.
func (c *compiler) readTop(ctx context.Context, file render.File, targets []target) (_ []target, includes []string, _ error) {
	document, err := c.renderDocument(ctx, file)
	if err != nil {
		return targets, nil, err
	}
	top, err := mappingOf(file, document.Value)
	if err != nil {
		return targets, nil, err
	}
	if includes, err = bind.As[[]string](top.Get("include")); err != nil {
		return targets, nil, fmt.Errorf("include %w", err)
	}
	top.Delete("include")
	for env, body := range top.All() {
		entries, err := bind.As[*value.Dict](body)
		if err != nil {
			return targets, nil, fmt.Errorf("the environment '%s' %w", value.Str(env), err)
		}
		for expr, items := range entries.All() {
			t, err := parseTarget(value.Str(env), value.Str(expr), items)
			if err != nil {
				return targets, nil, fmt.Errorf("under the target '%s', %w", value.Str(expr), err)
			}
			c.targets = append(c.targets, Target{t.Kind, t.expr, file.Env, document.KeyPos(entries, expr)})
			if i := slices.IndexFunc(targets, func(old target) bool { return old.env == t.env && old.expr == t.expr }); i >= 0 {
				targets[i] = t
			} else {
				targets = append(targets, t)
			}
		}
	}
	return targets, includes, nil
}

func parseTarget(env, expr string, body any) (target, error) {
	items, _ := bind.As[[]any](body) // any value is a list of one
	settings := value.NewDict()
	var names []string
	for _, item := range items {
		if setting, ok := item.(*value.Dict); ok {
			settings.Update(setting)
		} else if item != nil {
			names = append(names, value.Str(item))
		}
	}
	t, err := bind.Fields[target](settings)
	t.env, t.expr, t.names = env, expr, names
	return t, err
}

// environment picks the SLS names of one environment's targets that match the host.
func (c *compiler) environment(ctx context.Context, env string, targets []target) *environment {
	e := &environment{compiler: c, name: env, rendered: map[string][]rendered{}}
	visible, _ := c.job.Pillar(ctx) // set by WithPillar, so never fetched
	host := match.Host{ID: c.job.ID(), Grains: c.job.Grains, Pillar: visible, Nodegroups: c.Nodegroups}
	for _, t := range targets {
		if t.env != env {
			continue
		}
		if t.IgnoreMissing {
			e.optional = append(e.optional, t.names...)
		}
		matched, err := host.Matches(t.Kind, t.expr, "")
		if errors.Is(err, match.ErrMalformed) {
			c.job.Log.WarnContext(ctx, "in the pillar top file: "+err.Error())
		} else if err != nil {
			c.fail(err, "A target of the pillar top file could not be matched")
		}
		for _, name := range t.names {
			if matched && !slices.Contains(e.wanted, name) {
				e.wanted = append(e.wanted, name)
			}
		}
	}
	return e
}
