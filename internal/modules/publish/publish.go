// Package publish calls functions on other hosts, where the controller's `peer` option allows that.
package publish

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// Module returns the publish functions.
func Module() engine.Module {
	return engine.Module{Name: "publish", Functions: []engine.Function{
		engine.Func("publish", publish).Refuses("returner", "via_master").Ignores("timeout", "roster", "ssh_minions", "regular_minions"),
		engine.Func("full_data", fullData).Refuses("returner").Ignores("timeout", "roster", "ssh_minions", "regular_minions"),
	}}
}

// Request is a call of a function on other hosts.
type Request struct {
	// Target picks the hosts.
	Target any `arg:"tgt,required"`
	// Function must be one that `peer` allows.
	Function string `arg:"fun,required"`
	// Arg is its argument or a list of them, in which name=value is a named argument.
	Arg any `arg:"arg"`
	// Kind is the kind of target, such as grain or compound.
	Kind string `arg:"tgt_type|expr_form" default:"glob"`
}

// Args returns the arguments that the function gets.
func (r Request) Args() value.Args {
	given := r.Arg
	if text, ok := given.(string); ok {
		given = yaml.ParseArg(text)
	}
	items, isList := value.Items(given)
	if !isList && given != nil {
		items = []any{given}
	}
	args := value.Args{Named: value.NewDict()}
	for _, item := range items {
		if text, ok := item.(string); ok {
			// An item already has its type: '1.10' stays text.
			if named := yaml.ParseArgs([]string{text}, nil).Named; named.Len() > 0 {
				args.Named.Update(named)
			} else {
				args.Positional = append(args.Positional, text)
			}
		} else if named, _ := item.(*value.Dict); named.Has("__kwarg__") {
			args.Named.Update(named)
			args.Named.Delete("__kwarg__")
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}

// publish calls a function on the targeted hosts, and returns what each gave, by its ID.
func publish(ctx context.Context, job *engine.Job, r Request) (*value.Dict, error) {
	answers, err := fullData(ctx, job, r)
	for id := range answers.All() {
		answers.Set(id, answers.Dict(id).Get("ret"))
	}
	return answers, err
}

// fullData is publish.publish with each host's `retcode` beside its `ret`.
func fullData(ctx context.Context, job *engine.Job, r Request) (*value.Dict, error) {
	answered, err := job.Controller.Ask(ctx, "publish", value.NewArgs(r.Target, r.Function, r.Arg, r.Kind))
	answers, _ := answered.(*value.Dict)
	return answers, err
}
