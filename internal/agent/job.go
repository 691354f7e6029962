package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/pinch/pinch/internal/agent/grains"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/modules/custom"
	"github.com/pinch/pinch/internal/wire"
)

var errKilled = errors.New("interrupted by the operator")

// run runs one job, and reports on its stream.
func (a *agent) run(ctx context.Context, peer wire.Peer, stream *wire.Stream, request wire.Job) {
	if a.Track != nil {
		defer a.Track()()
		defer io.Copy(io.Discard, stream) //nolint:errcheck // any end will do
	}
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	news, stopping := reporter{stream}, a.obey(ctx, stream, kill)
	if function, ok := a.Functions[request.Function]; ok { // which must work whatever is wrong with the tree or the grains
		news.send(wire.Event{Return: function.call(ctx, request.Args.Unpack())})
		return
	}
	files := newRemoteFiles(peer, request.Files)
	job := engine.NewJob(engine.Job{
		Registry: a.registry(),
		Files:    files,
		Observer: news,
		Log:      logline.New(request.LogLevel, news.log),
		Opts:     WithDefaults(request.Opts.Dict()),
		Login:    request.Login,
		Stopping: stopping,
	})
	job.Controller = controller{peer, job, make(chan struct{}, maxQuestions)}

	result, err := a.execute(ctx, peer, job, request)
	job.End()
	outcome := wire.Return{Value: wire.Value{Any: result.Value}, Code: result.Code, Used: files.usedQueries()}
	outcome.Grains.Any, outcome.SlowGrains = splitGrains(job.Grains)
	if err == nil {
		if err = stream.Send(wire.Event{Return: &outcome}); err == nil {
			return
		}
		err = fmt.Errorf("%s ran, but its return could not be sent: %w", request.Function, err)
	}
	news.send(wire.Event{Return: &wire.Return{Code: 1, Error: err.Error(), Used: outcome.Used}})
}

func (a *agent) execute(ctx context.Context, peer wire.Peer, job *engine.Job, request wire.Job) (_ engine.Return, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error in %s, which is a bug in Pinch: %v", request.Function, fault)
		}
	}()
	loader, err := custom.Attach(ctx, job, job.Files)
	if err != nil {
		return engine.Return{}, err
	}
	job.CollectGrains = func(ctx context.Context) (*value.Dict, error) {
		return grains.Collect(ctx, job.Host, job.Opts, loader.AddGrains)
	}
	if job.Grains, err = job.CollectGrains(ctx); err != nil {
		return engine.Return{}, err
	}
	handlers := wire.Handlers{}
	// Templates may change the job's grains while the controller reads these.
	known := job.Grains.Clone()
	wire.ReadGrain.Handle(handlers, func(_ context.Context, name string) (wire.Value, error) {
		return wire.Value{Any: known.Get(name)}, nil
	})
	defer peer.Serve(handlers)()
	return job.Execute(ctx, request.Function, request.Args.Unpack())
}

func (f Function) call(ctx context.Context, args value.Args) *wire.Return {
	given, err := bind.Call[struct {
		Test bool `arg:"test"`
	}](args)
	var returned any
	if err == nil {
		returned, err = f(ctx, given.Test)
	}
	if err != nil {
		return &wire.Return{Code: 1, Error: err.Error()}
	}
	return &wire.Return{Value: wire.Value{Any: returned}}
}

// obey acts on the controller's signals. The channel that it returns is closed when the job should stop.
func (a *agent) obey(ctx context.Context, stream *wire.Stream, kill context.CancelCauseFunc) <-chan struct{} {
	stopping := make(chan struct{})
	stop := sync.OnceFunc(func() { close(stopping) })
	go func() { // ends with the stream, which also means that nobody awaits the job
		defer stop()
		for signal := wire.Signal(0); stream.Receive(&signal) == nil; {
			if stop(); signal == wire.Kill {
				kill(errKilled)
			}
		}
	}()
	go func() {
		select {
		case <-a.Stopping:
		case <-ctx.Done():
		}
		stop()
	}()
	return stopping
}

// reporter streams a job's progress.
type reporter struct{ stream *wire.Stream }

// send drops what cannot be sent: the state that is running must finish all the same.
func (r reporter) send(event wire.Event) { _ = r.stream.Send(event) }

func (r reporter) sendSoon(event wire.Event) { _ = r.stream.SendSoon(event) }

func (r reporter) StateStarted(chunk *compile.Chunk, number, total int) {
	event := wire.Event{Started: &wire.StateStarted{Key: chunk.Key(), Number: number, Total: total}}
	switch chunk.Module {
	case "file", "user", "group", "ssh_auth":
		r.sendSoon(event)
	default: // which may cut the link at once, so the news of earlier states goes first
		r.send(event)
	}
}

func (r reporter) StateFinished(key string, result *value.Dict) {
	event := wire.Event{Finished: &wire.StateFinished{Key: key, Result: wire.Value{Any: result}}}
	if result.Get("result") == true && !value.Truth(result.Get("changes")) {
		r.sendSoon(event)
	} else {
		r.send(event)
	}
}

func (r reporter) log(level slog.Level, text string) {
	r.send(wire.Event{Log: &wire.LogLine{Level: level, Text: text}})
}
