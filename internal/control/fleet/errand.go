package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/control/jobs"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/seen"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// Errand is what one hub asks of the hub that holds a host: to run a call there, or to survey it as a peer.
type Errand struct {
	// View is the same for errands that share a moment of the roster and the trees. Roster is the kind of that roster.
	View, Roster string
	Host         string
	// Job is the ID of the record that the result goes in, if any.
	Job                        string
	Function, Shell            string
	Args                       wire.Args
	Answering, Preview, Survey bool
	// Secrets are those in Args.
	Secrets []string
}

// Outcome is the answer to an errand. It holds pillar, so it is never stored.
type Outcome struct {
	Report
	Secrets  []string
	Recorded bool
	// Grains come with a survey, and with a call that is made to learn them.
	Grains     wire.Value
	SlowGrains []string
	// These are a survey's.
	Pillar wire.Value
	Mine   map[string]MineEntry
}

// MineEntry is the return of a mine function, on its way between hubs.
type MineEntry struct {
	Value, AllowTarget wire.Value
	AllowKind, Error   string
	Secrets            []string
}

// Report is a Result that can travel.
type Report struct {
	Host   string
	Value  wire.Value
	Code   int
	Error  string
	CutOff bool
}

// Report prepares a result to travel.
func (r Result) Report() Report {
	return Report{Host: r.Host, Value: wire.Value{Any: r.Value}, Code: r.Code, Error: textOf(r.Err), CutOff: errors.Is(r.Err, ErrCutOff)}
}

// Result is the inverse of Result.Report.
func (r Report) Result() Result {
	result := Result{Host: r.Host, Value: r.Value.Any, Code: r.Code}
	if r.Error != "" {
		result.Err = maskedError{r.Error, r.CutOff}
	}
	return result
}

// CutOff returns the result of a host whose outcome is unknown.
func CutOff(host string, cause error) Result {
	result := failure(codeConnection, fmt.Errorf("%w, and may or may not have run: %w", ErrCutOff, cause))
	result.Host = host
	return result
}

// Refused returns the outcome of an errand that was not begun.
func Refused(cause error) Outcome { return Outcome{Report: failure(codeConnection, cause).Report()} }

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// elsewhere has the hub that holds a host carry out an errand. It returns false if that is for this fleet to do.
func (v *view) elsewhere(ctx context.Context, host roster.Host, errand Errand, progress func(string)) (Outcome, bool) {
	hub := v.fleet.Hub
	if hub == nil {
		return Outcome{}, false
	}
	holder, err := hub.Holder(host)
	if err != nil {
		return Refused(err), true
	} else if holder == "" {
		return Outcome{}, false
	}
	errand.View, errand.Roster, errand.Host = v.id, v.kind, host.ID
	outcome, err := hub.Forward(ctx, holder, errand, progress)
	if err != nil {
		outcome = Outcome{Report: CutOff(host.ID, err).Report()}
	}
	return outcome, true
}

func (v *view) runElsewhere(ctx context.Context, host roster.Host, call Call) (Result, bool) {
	if call.here {
		return Result{}, false
	}
	errand := Errand{Function: call.Function, Shell: call.Shell, Args: wire.PackArgs(call.Args), Answering: call.answering, Preview: call.preview, Secrets: call.secrets}
	if call.record != nil {
		errand.Job = call.record.ID
	}
	outcome, ok := v.elsewhere(ctx, host, errand, func(activity string) { call.Progress(host.ID, activity) })
	if !ok {
		return Result{}, false
	}
	if grains := outcome.Grains.Dict(); grains != nil {
		_ = v.fleet.seen.Save(seen.Host{ID: host.ID, Fields: host.Fields, Grains: grains, Unread: outcome.SlowGrains}) // a target warns of what is not cached
	}
	result := outcome.Result()
	result.secrets, result.recorded = &secrets{}, outcome.Recorded
	result.secrets.add(outcome.Secrets)
	v.fleet.bulletin.secrets.add(outcome.Secrets)
	return result, true
}

func (v *view) surveyElsewhere(ctx context.Context, host roster.Host, preview bool) (peer, bool) {
	outcome, ok := v.elsewhere(ctx, host, Errand{Survey: true, Preview: preview}, func(string) {})
	if !ok || outcome.Error != "" {
		return peer{err: outcome.Result().Err}, ok
	}
	p := peer{pillar: outcome.Pillar.Dict(), mine: map[string]offered{}}
	p.grains = v.trustedGrains(host, wire.PillarRequest{Grains: outcome.Grains, SlowGrains: outcome.SlowGrains}, func(name string) (any, error) {
		result := v.runHost(ctx, host, Call{Function: "grains.get", Args: value.NewArgs(name), answering: true, preview: preview})
		return result.Value, result.Err
	})
	for name, entry := range outcome.Mine {
		p.mine[name] = offered{entry.Value.Any, Report{Error: entry.Error}.Result().Err, entry.AllowTarget.Any, entry.AllowKind, entry.Secrets}
	}
	return p, true
}

// Everyone selects every host of a kind of roster, by default the configured one. It may be nobody.
func (f *Fleet) Everyone(ctx context.Context, kind string) (*Selection, error) {
	v, err := f.loadView(ctx, kind, roster.Target{Expr: "*"})
	if err != nil {
		return nil, err
	}
	return &Selection{Hosts: v.inventory.Hosts, view: v}, nil
}

// Attend carries out another hub's errand on one of the selected hosts.
func (s *Selection) Attend(ctx context.Context, errand Errand, progress func(host, activity string)) Outcome {
	i := slices.IndexFunc(s.Hosts, func(host roster.Host) bool { return host.ID == errand.Host })
	if i < 0 {
		return Refused(errors.New("it is not in the roster of the hub that should run it"))
	}
	if errand.Survey {
		return s.view.survey(ctx, s.Hosts[i], errand.Preview).outcome()
	}
	record := s.view.fleet.Jobs.Resume(errand.Job, jobs.Job{Function: errand.Function, Args: errand.Args.Unpack()})
	result := s.view.runHost(ctx, s.Hosts[i], Call{
		Function: errand.Function, Shell: errand.Shell, Args: errand.Args.Unpack(), Progress: progress,
		record: record, answering: errand.Answering, secrets: errand.Secrets, preview: errand.Preview, here: true,
	})
	result.record(record)
	outcome := Outcome{Report: result.Report(), Secrets: result.secrets.all(), Recorded: record.Close() == nil}
	if errand.Function == "test.ping" && record == nil || errand.Function == "grains.items" {
		if known, err := s.view.fleet.seen.Load(errand.Host); err == nil {
			outcome.Grains.Any, outcome.SlowGrains = known.Grains, known.Unread
		}
	}
	return outcome
}

func (p peer) outcome() Outcome {
	if p.err != nil {
		return Refused(p.err)
	}
	quick := p.grains.Clone()
	outcome := Outcome{Grains: wire.Value{Any: quick}, Pillar: wire.Value{Any: p.pillar}, Mine: map[string]MineEntry{}}
	for _, name := range quick.Names() {
		if quick.IsLazy(name) {
			outcome.SlowGrains = append(outcome.SlowGrains, name)
			quick.Delete(name)
		}
	}
	for name, entry := range p.mine {
		outcome.Mine[name] = MineEntry{wire.Value{Any: entry.value}, wire.Value{Any: entry.allowTarget}, entry.allowKind, textOf(entry.err), entry.secrets}
	}
	return outcome
}
