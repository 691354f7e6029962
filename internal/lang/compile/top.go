package compile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Renderer turns a file into data.
type Renderer interface {
	Data(ctx context.Context, file render.File) (render.Document, error)
}

// Compiler reads one host's states from a tree.
type Compiler struct {
	*Library
	Renderer Renderer
	// Opts are Salt's options, such as saltenv, state_top and state_auto_order.
	Opts *value.Dict
}

// section is what one top file says about one environment.
type section struct {
	env     string
	targets []target
}

// target is a match expression, and the list under it.
type target struct {
	expr, entries any
	pos           source.Pos
}

// envTop holds the sections of one environment's top file, and of the files which that includes.
type envTop struct {
	env      string
	sections []section
}

// PreloadTops fetches the top files, and needs no Renderer yet.
func (c *Compiler) PreloadTops(ctx context.Context) {
	locations, _ := c.topLocations(ctx) // Matches reports the error
	c.preload(ctx, locations)
}

func (c *Compiler) topLocations(ctx context.Context) ([]location, error) {
	envs, err := c.topEnvs(ctx)
	locations := make([]location, len(envs))
	for i, env := range envs {
		locations[i] = location{env, topPath(cmp.Or(c.Opts.Text("state_top"), "top.sls"))}
	}
	return locations, err
}

func (c *Compiler) topEnvs(ctx context.Context) ([]string, error) {
	if only := cmp.Or(c.Opts.Text("saltenv"), c.Opts.Text("state_top_saltenv")); only != "" {
		return []string{only}, nil
	}
	envs, err := c.files.Envs(ctx)
	if order, _ := value.Items(c.Opts.Get("env_order")); len(order) > 0 {
		return slices.DeleteFunc(union(nil, value.Strings(order)), func(env string) bool { return !slices.Contains(envs, env) }), err
	}
	return union([]string{"base"}, envs), err
}

// union returns first, followed by each item of second that is not yet there.
func union(first, second []string) []string {
	all := slices.Clone(first)
	seen := make(map[string]bool, len(first))
	for _, item := range first {
		seen[item] = true
	}
	for _, item := range second {
		if !seen[item] {
			all, seen[item] = append(all, item), true
		}
	}
	return all
}

// readTops renders the top file of each environment.
func (c *Compiler) readTops(ctx context.Context) ([]envTop, error) {
	locations, err := c.topLocations(ctx)
	if err != nil {
		return nil, err
	}
	c.preload(ctx, locations)
	tops := make([]envTop, len(locations))
	for i, at := range locations {
		tops[i].env = at.env
		text, err := c.read(ctx, at)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if tops[i].sections, err = c.readTop(ctx, render.File{Env: at.env, Path: at.path, Text: text}); err != nil {
			return nil, err
		}
	}
	return tops, nil
}

// readTop renders a top file and those that it includes. As in Salt, their own includes are not followed.
func (c *Compiler) readTop(ctx context.Context, file render.File) ([]section, error) {
	sections, patterns, err := c.renderTop(ctx, file)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pattern := range patterns {
		matched, err := c.Glob(ctx, file.Env, pattern)
		if err != nil {
			return nil, err
		}
		names = append(names, matched...)
	}
	c.Preload(ctx, file.Env, names)
	for _, name := range union(nil, names) {
		included, err := c.Find(ctx, file.Env, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		included.SLS = ""
		more, _, err := c.renderTop(ctx, included)
		if err != nil {
			return nil, err
		}
		sections = append(sections, more...)
	}
	return sections, nil
}

func (c *Compiler) renderTop(ctx context.Context, file render.File) (sections []section, includes []string, err error) {
	doc, err := c.Renderer.Data(ctx, file)
	if err != nil || !value.Truth(doc.Value) {
		return nil, nil, err
	}
	top, ok := doc.Value.(*value.Dict)
	if !ok {
		return nil, nil, source.Errorf(source.Pos{File: file.Path}, "a top file must be a mapping of environments, not this %s", value.TypeName(doc.Value))
	}
	for env, body := range top.All() {
		if env == "include" {
			includes = value.Strings(listed(body))
			continue
		}
		targets, ok := body.(*value.Dict)
		if !ok && body != nil {
			return nil, nil, source.Errorf(doc.KeyPos(top, env), "the environment '%s' must be a mapping of targets, such as '*', to lists of SLS files", value.Str(env))
		}
		s := section{env: value.Str(env)}
		for expr, entries := range targets.All() {
			s.targets = append(s.targets, target{expr, entries, doc.KeyPos(targets, expr)})
		}
		sections = append(sections, s)
	}
	return sections, includes, nil
}

// listed returns a list's items, nothing for None, and any other value as the only item.
func listed(v any) []any {
	if items, ok := value.Items(v); ok || v == nil {
		return items
	}
	return []any{v}
}
