package render

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja"
	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

// variables returns what Salt gives every template.
func (t *template) variables(file File, asSLS bool) map[string]any {
	vars := map[string]any{
		"salt":    &saltObject{t},
		"grains":  cmp.Or(t.Grains, value.NewDict()),
		"pillar":  cmp.Or(t.Pillar, value.NewDict()),
		"opts":    cmp.Or(t.Opts, value.NewDict()),
		"saltenv": t.env,

		"raise":             raise,
		"odict":             odict,
		"ifelse":            &py.Func{Name: "ifelse", Run: t.function("match.ifelse")},
		"show_full_context": showFullContext,
	}
	if asSLS {
		addLocation(vars, file)
	}
	for name, v := range file.Vars.All() {
		vars[value.Str(name)] = v
	}
	return vars
}

func addLocation(vars map[string]any, file File) {
	name := file.Path
	if file.SLS == "" {
		name = path.Base(name)
	}
	dir := path.Dir(name)
	maps.Copy(vars, map[string]any{
		"sls": file.SLS, "tplpath": file.Path, "tplfile": name, "tpldir": dir, "tpldot": joinedBy(dir, "."),
		"slspath": joinedBy(dir, "/"), "slsdotpath": joinedBy(dir, "."), "slscolonpath": joinedBy(dir, ":"),
		"sls_path": joinedBy(dir, "_"),
	})
}

// joinedBy spells a folder with another separator. The root is empty.
func joinedBy(dir, separator string) string {
	if dir == "." {
		return ""
	}
	return strings.ReplaceAll(dir, "/", separator)
}

var (
	raise = py.NewFunc("raise", "msg", func(p py.Params) any {
		py.Check(errors.New(py.Str(p[0])))
		return nil
	})
	odict           = &py.Func{Name: "odict", Run: newOrderedDict}
	showFullContext = &jinja.ContextFunc{Run: func(vars map[string]any) any {
		context := value.NewDict()
		for _, name := range slices.Sorted(maps.Keys(vars)) {
			if object, ok := vars[name].(value.Object); ok {
				context.Set(name, object.Repr())
			} else {
				context.Set(name, vars[name])
			}
		}
		return context
	}}
)

func newOrderedDict(args value.Args) any {
	dict := jinja.NewDict(args)
	dict.Ordered = true
	return dict
}
