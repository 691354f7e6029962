package pillar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// maxRenderings stops a file that includes itself with ever new defaults.
const maxRenderings = 1000

// environment renders the SLS files of one pillar environment.
type environment struct {
	*compiler
	name             string
	wanted, optional []string
	available        []string // listed when first needed
	rendered         map[string][]rendered
}

// rendered is an SLS file's own data, without that of its includes.
type rendered struct{ data, defaults *value.Dict }

// include is one item of an SLS file's include list.
type include struct {
	name     string
	Key      string      `arg:"key"`
	Defaults *value.Dict `arg:"defaults"`
}

func (e *environment) mergeInto(ctx context.Context, pillar *value.Dict) *value.Dict {
	for _, pattern := range e.wanted {
		names := []string{pattern}
		if pyre.HasGlob(pattern) {
			names = orName(e.glob(ctx, pattern), pattern)
		}
		for _, name := range names {
			pillar = e.merge(pillar, e.load(ctx, name, nil))
		}
	}
	return pillar
}

func orName(matches []string, name string) []string {
	if len(matches) == 0 {
		return []string{name}
	}
	return matches
}

// glob returns the names of the SLS files that match a pattern, sorted.
func (e *environment) glob(ctx context.Context, pattern string) []string {
	if e.available == nil {
		listing, err := e.job.Files.List(ctx, e.name, "")
		if err != nil {
			e.fail(err, "The pillar environment '%s' could not be listed", e.name)
		}
		e.available = listing.States()
	}
	var matches []string
	for _, name := range e.available {
		if pyre.Fnmatch(pattern, name) {
			matches = append(matches, name)
		}
	}
	return matches
}

// load returns an SLS file's data together with that of its includes, or nil after a fault.
func (e *environment) load(ctx context.Context, name string, defaults *value.Dict) *value.Dict {
	if len(e.rendered[name]) == maxRenderings {
		e.fail(nil, "The pillar SLS '%s' is included with more than %d sets of defaults", name, maxRenderings)
		return nil
	}
	file, err := e.findSLS(ctx, e.name, name)
	if errors.Is(err, fs.ErrNotExist) {
		if !slices.Contains(e.optional, name) {
			e.fail(e.suggest(ctx, name), "The pillar SLS '%s' was not found in the environment '%s'", name, e.name)
		}
		return nil
	}
	var own *value.Dict
	var includes []include
	if err == nil {
		file.SLS, file.Vars = name, value.DeepCopy(defaults)
		own, err = e.renderMapping(ctx, file)
	}
	e.rendered[name] = append(e.rendered[name], rendered{own, defaults.Clone()})
	if err == nil {
		includes, err = takeIncludes(own, defaults)
	}
	if err != nil {
		e.fail(err, "The pillar SLS '%s' failed to render", name)
		return nil
	}
	if len(includes) == 0 {
		return own
	}
	return e.withIncludes(ctx, file, own, includes)
}

func (e *environment) suggest(ctx context.Context, name string) error {
	if closest := source.Closest(name, e.glob(ctx, "*")); closest != "" {
		return fmt.Errorf("did you mean '%s'?", closest)
	}
	return nil
}

func (e *environment) withIncludes(ctx context.Context, file render.File, own *value.Dict, includes []include) *value.Dict {
	merged := value.NewDict()
	if e.IncludesOverride {
		merged = value.DeepCopy(own)
	}
	for _, item := range includes {
		for _, name := range e.includedNames(ctx, file, item.name) {
			if included := e.included(ctx, name, item.Defaults); included.Len() > 0 {
				merged = e.merge(merged, nest(item.Key, included))
			}
		}
	}
	if e.IncludesOverride {
		return merged
	}
	return e.merge(merged, own)
}

// included renders a file once for each set of defaults, which also ends cycles.
func (e *environment) included(ctx context.Context, name string, defaults *value.Dict) *value.Dict {
	for _, earlier := range e.rendered[name] {
		if defaults.Len() == 0 || value.Equal(defaults, earlier.defaults) {
			return earlier.data
		}
	}
	return e.load(ctx, name, defaults)
}

// includedNames expands an include. Like Salt, it looks for a relative name
// from the root as well, and so lists an absolute one twice.
func (e *environment) includedNames(ctx context.Context, from render.File, name string) []string {
	fromRoot := e.glob(ctx, strings.ReplaceAll(strings.TrimLeft(name, "."), "/", "."))
	if rest := strings.TrimLeft(name, "."); rest != name {
		parents := strings.Split(from.Path, "/")
		up := min(len(name)-len(rest), len(parents))
		name = strings.Join(append(parents[:len(parents)-up], rest), ".")
	}
	return orName(append(fromRoot, e.glob(ctx, name)...), name)
}

// takeIncludes removes and parses the include list. As in Salt, a bare name gets the defaults of the item before it.
func takeIncludes(own, defaults *value.Dict) ([]include, error) {
	declared, ok := own.Lookup("include")
	own.Delete("include")
	list, isList := declared.(*value.List)
	if !ok {
		return nil, nil
	} else if !isList {
		return nil, fmt.Errorf("include must be a list, not this %s", value.TypeName(declared))
	}
	includes := make([]include, len(list.Items))
	for i, item := range list.Items {
		entry, ok := item.(*value.Dict)
		if !ok {
			includes[i] = include{name: value.Str(item), Defaults: defaults}
			continue
		}
		if entry.Len() != 1 || entry.Dict(entry.Keys()[0]) == nil {
			return nil, fmt.Errorf("item %d of include must be a name, or one name with key and defaults indented below it", i+1)
		}
		name := entry.Keys()[0]
		parsed, err := bind.Fields[include](entry.Dict(name))
		if err != nil {
			return nil, fmt.Errorf("in the include of '%s', %w", value.Str(name), err)
		}
		parsed.name = value.Str(name)
		includes[i], defaults = parsed, parsed.Defaults
	}
	return includes, nil
}

func nest(key string, inner *value.Dict) *value.Dict {
	if key == "" {
		return inner
	}
	for _, part := range slices.Backward(strings.Split(key, ":")) {
		inner = value.NewDict(part, inner)
	}
	return inner
}

// findSLS reads NAME.sls or else NAME/init.sls.
func (c *compiler) findSLS(ctx context.Context, env, name string) (file render.File, err error) {
	for _, suffix := range []string{".sls", "/init.sls"} {
		file = render.File{Env: env, Path: strings.ReplaceAll(name, ".", "/") + suffix}
		if file.Text, err = c.job.Files.Read(ctx, env, file.Path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return file, err
}

func (c *compiler) render(ctx context.Context, file render.File) (any, error) {
	document, err := c.renderDocument(ctx, file)
	return document.Value, err
}

func (c *compiler) renderDocument(ctx context.Context, file render.File) (render.Document, error) {
	renderer, err := c.job.Renderer(ctx)
	if err != nil {
		return render.Document{}, err
	}
	c.files = append(c.files, file)
	document, err := renderer.Data(ctx, file)
	c.secrets.addParsed(document.Value)
	return document, err
}

// renderMapping renders a file that must hold a mapping, or nothing.
func (c *compiler) renderMapping(ctx context.Context, file render.File) (*value.Dict, error) {
	result, err := c.render(ctx, file)
	if err != nil {
		return nil, err
	}
	return mappingOf(file, result)
}

func mappingOf(file render.File, result any) (_ *value.Dict, err error) {
	mapping, ok := result.(*value.Dict)
	if !ok && value.Truth(result) {
		err = source.Errorf(source.Pos{File: file.Path}, "must hold a mapping, not this %s", value.TypeName(result))
	}
	return mapping.Clone(), err
}
