// Package mine reads what other hosts offer through mine_functions.
package mine

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the mine functions.
func Module() engine.Module {
	return engine.Module{Name: "mine", Functions: []engine.Function{
		engine.Func("get", get).Ignores("ssh_minions", "regular_minions", "roster"),
		engine.Func("send", send),
		engine.Func("update", update).Ignores("clear").Refuses("mine_functions"),
	}}
}

// Query is a question to the mine.
type Query struct {
	// Target picks the hosts to ask.
	Target any `arg:"tgt,required"`
	// Function is a name in their mine_functions. With several, the return is keyed by function first.
	Function any `arg:"fun,required"`
	// Kind is the kind of target, such as grain or compound.
	Kind string `arg:"tgt_type|expr_form" default:"glob"`
	// ExcludeSelf leaves the asking host out.
	ExcludeSelf bool `arg:"exclude_minion"`
}

// get returns what a mine function gives on each targeted host, by the host's ID.
func get(ctx context.Context, job *engine.Job, q Query) (any, error) {
	return job.Controller.Ask(ctx, "mine.get", value.NewArgs(q.Target, q.Function, q.Kind, q.ExcludeSelf))
}

type sendArgs struct {
	// Name is what other hosts ask for.
	Name string `arg:"name,required"`
	// Args are the function's arguments.
	Args []any `arg:"*"`
	// Kwargs are its named arguments, and mine_function, allow_tgt and allow_tgt_type.
	Kwargs *value.Dict `arg:"**"`
}

// send calls a function, and offers its return to other hosts for the rest of this run or orchestration.
func send(ctx context.Context, job *engine.Job, a sendArgs) (any, error) {
	offer := ParseOffer(a.Name, value.NewList(append(a.Args, a.Kwargs)...))
	returned, err := job.Call(ctx, offer.Function, offer.Args)
	if err != nil {
		return nil, err
	}
	return job.Controller.Ask(ctx, "mine.send", value.NewArgs(a.Name, returned, offer.AllowTarget, offer.AllowKind))
}

// update has nothing to do, since hosts are asked afresh in every run and every step of an orchestration.
func update(context.Context, *engine.Job, struct{}) (bool, error) { return true, nil }

// Offer is an entry of mine_functions.
type Offer struct {
	Function string
	Args     value.Args
	// AllowTarget, unless nil, picks the only hosts that may read it.
	AllowTarget any
	AllowKind   string
}

// ParseOffer reads an entry of mine_functions: a mapping of named arguments, or a list of arguments and such mappings.
func ParseOffer(name string, definition any) Offer {
	items, isList := value.Items(definition)
	if named, ok := definition.(*value.Dict); ok && !isList {
		items = []any{named}
	}
	offer := Offer{Function: name, Args: value.Args{Named: value.NewDict()}, AllowKind: "glob"}
	for _, item := range items {
		named, ok := item.(*value.Dict)
		if !ok {
			offer.Args.Positional = append(offer.Args.Positional, item)
		}
		for key, v := range named.All() {
			switch key {
			case "allow_tgt":
				offer.AllowTarget = v
			case "allow_tgt_type":
				offer.AllowKind = value.Str(v)
			case "mine_function":
				offer.Function = value.Str(v)
			default:
				offer.Args.Named.Set(key, v)
			}
		}
	}
	return offer
}
