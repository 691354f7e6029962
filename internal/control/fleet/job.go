package fleet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/wire"
)

// killGrace is how long a host has to report once its job is killed.
const killGrace = 3 * time.Second

// job is the controller's side of one call on one host.
type job struct {
	fleet   *Fleet
	host    roster.Host
	call    Call
	peer    wire.Peer
	log     *slog.Logger // masks the secrets
	secrets secrets
	// faulty is set once the host has been sent a pillar with errors.
	faulty atomic.Bool
}

func (f *Fleet) runJob(ctx context.Context, s *session, call Call) Result {
	j := &job{fleet: f, host: s.host, call: call, peer: s.tunnel.NewJob()}
	level := lowestLevel(ctx, f.Log)
	j.log = logline.New(level, func(level slog.Level, text string) {
		f.Log.Log(ctx, level, j.secrets.text(text), "host", s.host.ID)
	})
	handlers := wire.Handlers{}
	f.states.Serve(handlers)
	wire.CompilePillar.Handle(handlers, j.compilePillar)
	wire.AskService.Handle(handlers, j.answer)
	defer j.peer.Serve(handlers)()

	history := files.LoadHistory(f.Config.CacheDir, s.host.ID, call.Function, value.Repr(value.Tuple(call.Args.Positional)))
	_, stream, err := wire.RunJob.Open(ctx, j.peer, wire.Job{
		Protocol: wire.Protocol,
		Function: call.Function,
		Args:     wire.PackArgs(call.Args),
		Opts:     wire.Value{Any: f.hostOptions(s.host)},
		Login:    engine.Login(s.conn.Login()),
		LogLevel: level,
		Files:    f.states.Prefetch(ctx, history.Queries),
	})
	if err != nil {
		return failure(codeConnection, err)
	}
	defer stream.Close()
	finished := make(chan struct{})
	defer close(finished)
	go f.relaySignals(ctx, stream, finished)

	var progress partialRun
	returned, err := j.follow(ctx, stream, call, &progress)
	if err != nil {
		return j.secrets.result(progress.cutShort(causeOr(ctx, j.peer.Explain(err))))
	}
	history.Replace(returned.Used)
	return j.secrets.result(j.result(call, returned))
}

// follow reads a job's events until it returns.
func (j *job) follow(ctx context.Context, stream *wire.Stream, call Call, progress *partialRun) (*wire.Return, error) {
	for {
		var event wire.Event
		if err := stream.Receive(&event); err != nil {
			return nil, err
		}
		switch {
		case event.Return != nil:
			return event.Return, nil
		case event.Started != nil:
			call.Progress(j.host.ID, j.secrets.text(progress.start(event.Started)))
		case event.Finished != nil:
			progress.finish(event.Finished)
		case event.Log != nil:
			j.log.Log(ctx, min(event.Log.Level, logline.Critical), event.Log.Text)
		}
	}
}

func (j *job) result(call Call, returned *wire.Return) Result {
	if returned.Error != "" {
		return failure(codeFunction, errors.New(returned.Error))
	}
	result := Result{Value: returned.Value.Any, Code: returned.Code}
	// As in Salt, a function can also fail by saying so in the mapping that it returns.
	said := returned.Value.Dict()
	readsData := strings.HasPrefix(call.Function, "pillar.") || strings.HasPrefix(call.Function, "grains.")
	if j.faulty.Load() || !readsData && (said.Get("result") == false || said.Get("success") == false) {
		result.Code = cmp.Or(result.Code, codeFunction)
	}
	return result
}

// relaySignals passes the operator's interrupts on to a job.
func (f *Fleet) relaySignals(ctx context.Context, stream *wire.Stream, finished <-chan struct{}) {
	for stopping := f.Stopping; ; {
		select {
		case <-finished:
			return
		case <-stopping:
			stopping = nil
			_ = stream.Send(wire.Stop) // a lost link is reported by the reader
		case <-ctx.Done():
			_ = stream.SetDeadline(time.Now().Add(killGrace))
			_ = stream.Send(wire.Kill)
			return
		}
	}
}

// hostOptions returns the options that one host is told.
func (f *Fleet) hostOptions(host roster.Host) *value.Dict {
	options := f.Config.HostOptions()
	grains := options.Dict("grains").Clone()
	grains.Update(host.Grains())
	options.Update(host.Fields.Dict("minion_opts"))
	options.Set("id", host.ID)
	options.Set("grains", grains)
	return options
}

func lowestLevel(ctx context.Context, log *slog.Logger) slog.Level {
	level := logline.Trace
	for level < logline.Quiet && !log.Enabled(ctx, level) {
		level++
	}
	return level
}
