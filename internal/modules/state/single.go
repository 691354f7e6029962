package state

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

type singleArgs struct {
	// Fun is the state function, such as pkg.installed.
	Fun string `arg:"fun,required"`
	// Name is the state's name and ID.
	Name string `arg:"name,required"`
	scope
	// Args are the state's arguments.
	Args *value.Dict `arg:"**"`
}

// single applies one state. It heeds conditions such as unless, and has no use for requisites.
func single(ctx context.Context, job *engine.Job, args singleArgs) (engine.Return, error) {
	return applyOne(ctx, job, args, args.Name)
}

func applyOne(ctx context.Context, job *engine.Job, args singleArgs, id string) (engine.Return, error) {
	module, function, ok := strings.Cut(args.Fun, ".")
	if !ok {
		return engine.Return{}, fmt.Errorf("'%s' is not a state function; write MODULE.FUNCTION", args.Fun)
	}
	chunk := &compile.Chunk{Module: module, Function: function, ID: id, Name: args.Name, Args: value.NewDict("name", args.Name)}
	for name, v := range args.Args.All() {
		if text := value.Str(name); !compile.IsRequisite(text) && text != "listen_in" {
			chunk.Args.Set(name, v)
		}
	}
	return exclusively(ctx, job, args.scope, func() (engine.Return, error) {
		if _, err := job.Resolve(ctx, chunk); err != nil {
			return engine.Return{}, err
		}
		s, err := open(ctx, job, options{scope: args.scope}, selection{})
		if err != nil {
			return engine.Return{}, err
		}
		return s.run(ctx, []*compile.Chunk{chunk}, engine.RunOptions{}), nil
	})
}

// low applies one state in the form that state.show_lowstate returns, and returns its result alone.
func low(ctx context.Context, job *engine.Job, args struct {
	// Data has the keys state, fun and name, and the state's arguments.
	Data *value.Dict `arg:"data,required"`
	scope
}) (engine.Return, error) {
	data := args.Data.Clone()
	one := singleArgs{Fun: data.Text("state") + "." + data.Text("fun"), Name: data.Text("name"), scope: args.scope, Args: data}
	one.Saltenv = cmp.Or(one.Saltenv, data.Text("__env__"))
	id := cmp.Or(data.Text("__id__"), one.Name)
	for _, key := range []string{"state", "fun", "name"} {
		if !data.Delete(key) {
			return engine.Return{}, fmt.Errorf("the data needs the key '%s'", key)
		}
	}
	for _, key := range []string{"__id__", "__sls__", "__env__", "__sls_included_from__"} {
		data.Delete(key)
	}
	result, err := applyOne(ctx, job, one, id)
	entries, _ := result.Value.(*value.Dict)
	for _, entry := range entries.All() {
		result.Value = entry
	}
	return result, err
}
