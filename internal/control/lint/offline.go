package lint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules"
)

// need is something that only a real run can get. As an error, it ends a rendering at the place that asked.
type need string

func (n need) Error() string { return string(n) }

// offline stands in for all that a host would answer.
type offline struct {
	grains   *value.Dict
	platform engine.Platforms // zero if the grains do not tell
	unknown  []string         // the grains that the host may have, and that are neither cached nor given
	// strict ends a rendering at the first need. Otherwise each gets None (with mapping, a call gets {}), and is listed in needs.
	strict, mapping bool
	needs           []need
}

func newOffline(grains *value.Dict) *offline {
	return &offline{grains: grains, platform: platformOf(grains), unknown: unknownGrains(grains)}
}

func platformOf(grains *value.Dict) engine.Platforms {
	// For these two, the name of the system is that of its kernel.
	named := engine.PlatformOf(cmp.Or(grains.Text("os_family"), grains.Text("os"))) & (engine.Windows | engine.FreeBSD)
	return cmp.Or(engine.PlatformOf(grains.Text("kernel")), named)
}

// insist has the next need fail. It is for templates alone, which catch what a grain raises.
func (o *offline) insist() { o.reset(true) }

// guess has each need get None.
func (o *offline) guess() { o.reset(false) }

func (o *offline) reset(strict bool) {
	o.strict, o.mapping, o.needs = strict, false, nil
	for _, name := range o.unknown {
		o.grains.SetLazy(name, func() any {
			o.raise(need(fmt.Sprintf("the grain '%s', which is neither cached nor given", name)))
			return nil
		})
	}
}

func (o *offline) lack(needed need) error {
	if o.strict {
		return needed
	}
	if !slices.Contains(o.needs, needed) {
		o.needs = append(o.needs, needed)
	}
	return nil
}

// raise is lack for what a template reads rather than calls.
func (o *offline) raise(needed need) {
	if err := o.lack(needed); err != nil {
		py.Raise("%w", err)
	}
}

// confine returns a copy of a job that can neither look at this machine nor run the tree's own code.
func (o *offline) confine(job *engine.Job) *engine.Job {
	var standIns []engine.Module
	catalog := modules.Catalog(o.platform)
	for _, name := range catalog.FunctionNames() {
		if function, _ := catalog.Function(name); !function.Pure {
			module, _, _ := strings.Cut(name, ".")
			standIns = append(standIns, engine.Module{Name: module, Functions: []engine.Function{o.standIn(name, function)}})
		}
	}
	confined := *job
	confined.Registry = catalog.With(standIns...)
	confined.Stages = maps.Clone(job.Stages)
	if confined.Stages == nil {
		confined.Stages = map[string]render.Stage{}
	}
	confined.Stages["py"] = func(context.Context, render.File, any, string) (any, error) {
		return nil, need("Python code, which lint does not run")
	}
	return &confined
}

func (o *offline) standIn(name string, function engine.Function) engine.Function {
	original := function.Call
	switch {
	case !function.Only.Allows(o.platform):
		function.Offered = func(context.Context, *engine.Job) bool { return false }
	case function.Offered != nil || o.platform == 0 && !function.Only.Allows(engine.Linux):
		function.Offered = func(context.Context, *engine.Job) bool {
			o.raise(need(name + ", which only some hosts have"))
			return true
		}
	}
	function.Call = func(ctx context.Context, job *engine.Job, args value.Args) (any, error) {
		if readsTree(name, args) {
			return original(ctx, job, args)
		}
		if err := admit(function, args.Named); err != nil {
			return nil, err
		}
		err := o.lack(need(name + ", which needs the live host"))
		if o.mapping {
			return value.NewDict(), err
		}
		return nil, err
	}
	return function
}

// admit checks the names of a call's arguments, without calling.
func admit(function engine.Function, named *value.Dict) error {
	signature := bind.SignatureOf(function.Args)
	for _, name := range named.Names() {
		if signature.Extra == nil && !signature.Has(name) && !slices.Contains(slices.Concat(function.Refused, function.Ignored), name) {
			return fmt.Errorf("has no argument '%s'%s", name, source.DidYouMean(name, signature.Names()))
		}
	}
	return function.Admit(named)
}

// readsTree reports whether a call is pure although its function is not, because it is about no file of the host's.
func readsTree(function string, args value.Args) bool {
	path := args.Named.Text("path")
	if len(args.Positional) > 0 {
		path = value.Str(args.Positional[0])
	}
	inTree := strings.HasPrefix(path, "salt://")
	return function == "cp.get_file_str" && inTree || function == "slsutil.renderer" && (inTree || path == "")
}

// controller answers with one pillar, and reaches no other host.
type controller struct {
	*offline
	pillar *value.Dict
}

func (o *offline) controller(pillar *value.Dict) controller { return controller{o, pillar} }

func (c controller) Pillar(context.Context, engine.PillarRequest) (*value.Dict, error) {
	return c.pillar, nil
}

func (c controller) Ask(_ context.Context, service string, _ value.Args) (any, error) {
	return nil, c.lack(need(service + ", which needs live hosts"))
}
