package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/seen"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/logline"
	"github.com/pinch/pinch/internal/modules/custom"
	"github.com/pinch/pinch/internal/wire"
)

// killGrace is how long a host has to report once its job is killed.
const killGrace = 3 * time.Second

// job is the controller's side of one call on one host.
type job struct {
	*view
	host roster.Host
	call Call
	// run is the context of the whole run. What one host asks of a peer serves them all, so it outlives that host.
	run     context.Context
	log     *slog.Logger // masks the secrets
	secrets secrets
	// likelyFiles returns what the host asked for when it last ran this call, and today's answers.
	likelyFiles func() (files.History, wire.Bundle)
	// faulty is set once the host has been sent a pillar with errors.
	faulty                      atomic.Bool
	publications, publishedSize atomic.Int64
}

func (v *view) newJob(ctx context.Context, host roster.Host, call Call) *job {
	j := &job{view: v, host: host, call: call, run: ctx}
	j.secrets.add(call.secrets)
	j.likelyFiles = sync.OnceValues(func() (files.History, wire.Bundle) {
		history := files.LoadHistory(v.fleet.Config.CacheDir, host.ID, call.Function, value.Repr(value.Tuple(call.Args.Positional)))
		return history, v.states.Prefetch(ctx, history.Queries)
	})
	level := logline.Lowest(ctx, v.fleet.Log)
	if call.record != nil {
		level = min(level, slog.LevelInfo)
	}
	j.log = logline.New(level, func(level slog.Level, text string) {
		text = j.secrets.text(text)
		call.record.Log(host.ID, level, text)
		v.fleet.Log.Log(ctx, level, text, "host", host.ID)
	})
	return j
}

func (j *job) runOn(ctx context.Context, s *session) Result {
	f, call, peer := j.fleet, j.call, s.tunnel.NewJob()
	handlers := wire.Handlers{}
	j.states.Serve(handlers)
	wire.CompilePillar.Handle(handlers, func(ctx context.Context, request wire.PillarRequest) (wire.Value, error) {
		return j.servePillar(ctx, peer, request)
	})
	wire.AskService.Handle(handlers, func(ctx context.Context, question wire.Question) (wire.Value, error) {
		answer, err := j.Ask(ctx, question.Service, question.Args.Unpack())
		return wire.Value{Any: answer}, err
	})
	defer peer.Serve(handlers)()

	history, likely := j.likelyFiles()
	_, stream, err := wire.RunJob.Open(ctx, peer, wire.Job{
		Protocol: wire.Protocol,
		Function: call.Function,
		Args:     wire.PackArgs(call.Args),
		Opts:     wire.Value{Any: f.hostOptions(j.host)},
		Login:    engine.Login(s.conn.Login()),
		LogLevel: logline.Lowest(ctx, j.log),
		Files:    likely,
	})
	if err != nil {
		return failure(codeConnection, err)
	}
	defer stream.Close()
	finished := make(chan struct{})
	defer close(finished)
	go f.relaySignals(ctx, stream, finished)

	var progress partialRun
	returned, err := j.follow(ctx, stream, &progress)
	if err != nil {
		return j.secrets.result(progress.cutShort(fmt.Errorf("%w: %w", ErrCutOff, causeOr(ctx, peer.Explain(err)))))
	}
	if !call.answering { // or a host could fill the history with calls of its own making
		history.Replace(returned.Used)
	}
	j.remember(returned)
	return j.secrets.result(j.result(returned))
}

// remember keeps the grains that a host claimed, for later targets.
func (j *job) remember(returned *wire.Return) {
	grains, unread := returned.Grains.Dict(), returned.SlowGrains
	if j.call.Function == "grains.items" && returned.Error == "" && j.call.Args.Named.Len()+len(j.call.Args.Positional) == 0 {
		grains, unread = returned.Value.Dict(), nil
	}
	if j.local || grains == nil {
		return
	}
	host := seen.Host{ID: j.host.ID, Fields: j.host.Fields.Clone(), Grains: j.claims(grains), Unread: unread}
	host.Fields.Set("grains", j.host.Grains()) // which stay the roster's to give under the cache roster
	if err := j.fleet.seen.Save(host); err != nil {
		j.log.Info("its grains were not cached: " + err.Error())
	}
}

// follow reads a job's events until it returns.
func (j *job) follow(ctx context.Context, stream *wire.Stream, progress *partialRun) (*wire.Return, error) {
	for {
		var event wire.Event
		if err := stream.Receive(&event); err != nil {
			return nil, err
		}
		switch {
		case event.Return != nil:
			return event.Return, nil
		case event.Started != nil:
			j.call.Progress(j.host.ID, j.secrets.text(progress.start(event.Started)))
		case event.Finished != nil:
			progress.finish(event.Finished)
		case event.Log != nil:
			j.log.Log(ctx, min(event.Log.Level, logline.Critical), event.Log.Text)
		}
	}
}

func (j *job) result(returned *wire.Return) Result {
	if returned.Error != "" {
		return failure(codeFunction, errors.New(returned.Error))
	}
	result := Result{Value: returned.Value.Any, Code: returned.Code}
	// As in Salt, a function can also fail by saying so in the mapping that it returns.
	said := returned.Value.Dict()
	readsData := strings.HasPrefix(j.call.Function, "pillar.") || strings.HasPrefix(j.call.Function, "grains.")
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
	if f.extras != nil {
		options.Set(custom.ExtraOption, true)
	}
	options.Set("grains", grains)
	return options
}
