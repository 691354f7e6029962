package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/mine"
	"github.com/pinch/pinch/internal/wire"
)

// peer is what a visit learned of a host.
type peer struct {
	grains, pillar *value.Dict
	mine           map[string]offered
	err            error
}

// offered is the return of a mine function.
type offered struct {
	value       any
	err         error
	allowTarget any // nil for every host
	allowKind   string
	secrets     []string
}

// once starts some work the first time that a key is seen, and returns the function that waits for it.
// The work needs no --max-procs slot, since those who wait for it hold them all.
func once[T any](f *Fleet, known *sync.Map, key string, work func() T) func() T {
	wait, started := known.LoadOrStore(key, sync.OnceValue(func() T {
		f.visiting <- struct{}{}
		defer func() { <-f.visiting }()
		return work()
	}))
	if !started {
		f.pool.pending.Go(func() { wait.(func() T)() })
	}
	return wait.(func() T)
}

// visit asks a host, over one connection, for its grains and all that it offers.
func (v *view) visit(ctx context.Context, host roster.Host, preview bool) func() peer {
	return once(v.fleet, &v.visits, host.ID, func() peer {
		if p, ok := v.surveyElsewhere(ctx, host, preview); ok {
			return p
		}
		return v.survey(ctx, host, preview)
	})
}

func (v *view) survey(ctx context.Context, host roster.Host, preview bool) peer {
	ask := func(call Call) Result {
		call.answering, call.preview, call.here = true, preview, true
		return v.runHost(ctx, host, call)
	}
	_, release, err := v.fleet.acquire(ctx, host, Call{preview: preview})
	defer release()
	if err != nil {
		return peer{err: err}
	}
	var learned atomic.Pointer[peer]
	result := ask(Call{Function: "pillar.get", Args: value.NewArgs("mine_functions"), onPillar: func(request wire.PillarRequest, pillar *value.Dict) {
		learned.Store(&peer{pillar: pillar, grains: v.trustedGrains(host, request, func(name string) (any, error) {
			result := ask(Call{Function: "grains.get", Args: value.NewArgs(name)})
			return result.Value, result.Err
		})})
	}})
	if result.Failed() || learned.Load() == nil {
		return peer{err: cmp.Or(result.Err, errors.New("its pillar has errors"))}
	}
	p := *learned.Load()
	p.mine = map[string]offered{}
	for name, definition := range v.mineFunctions(host, p.pillar).All() {
		offer := mine.ParseOffer(value.Str(name), definition)
		result := ask(Call{Function: offer.Function, Args: offer.Args})
		entry := offered{value: result.Value, allowTarget: offer.AllowTarget, allowKind: offer.AllowKind, secrets: result.secrets.all()}
		if result.Failed() {
			entry.err = errors.New(result.Why())
		}
		p.mine[value.Str(name)] = entry
	}
	if hub := v.fleet.Hub; hub != nil {
		maps.Copy(p.mine, hub.Mine().of(host.ID))
	}
	return p
}

// mineFunctions returns a host's mine_functions: the roster's, over its pillar's, over the master's.
func (v *view) mineFunctions(host roster.Host, pillar *value.Dict) *value.Dict {
	functions := value.NewDict()
	for _, from := range []*value.Dict{v.fleet.Config.Options, pillar, v.fleet.hostOptions(host), host.Fields} {
		functions.Update(from.Dict("mine_functions"))
	}
	return functions
}

// factTerm finds the terms of a compound target that are not about IDs, with the first part of their key.
var factTerm = lazy.Regexp(`([GPIJS])[^@\s]?@([\w-]*)`)

// needsFacts reports whether matching a target takes more than the roster knows.
func (v *view) needsFacts(kind string, target any) bool {
	text := value.Str(target)
	switch kind {
	case "", "glob", "pcre", "list", "range":
		return false
	case "grain", "grain_pcre":
		text = "G@" + text
	case "compound", "compound_pillar_exact", "nodegroup":
		if kind == "nodegroup" || strings.Contains(text, "N@") {
			text += value.Str(v.fleet.Config.Options.Get("nodegroups"))
		}
	default:
		return true
	}
	return slices.ContainsFunc(factTerm().FindAllStringSubmatch(text, -1), func(term []string) bool {
		return !strings.Contains("GP", term[1]) || term[2] != "id" && !v.ownGrains.Has(term[2])
	})
}

// matches reports whether a target picks a host, and visits it if the target needs that.
func (v *view) matches(ctx context.Context, host roster.Host, kind string, target any, preview bool) (bool, error) {
	p := peer{grains: v.trustedGrains(host, wire.PillarRequest{}, nil)}
	if v.needsFacts(kind, target) {
		if p = v.visit(ctx, host, preview)(); p.err != nil {
			return false, unreachable{p.err}
		}
	}
	return match.Host{ID: host.ID, Grains: p.grains, Pillar: p.pillar, Nodegroups: v.fleet.Config.Options.Dict("nodegroups")}.Matches(kind, target, "")
}

// unreachable is why a host could not be asked.
type unreachable struct{ error }

// peers returns the hosts that a host's own target picks. One that cannot be asked is left out, with a warning.
func (j *job) peers(kind string, target any) ([]roster.Host, error) {
	kind, err := j.exact(kind)
	if err != nil {
		return nil, err
	}
	if j.needsFacts(kind, target) {
		for _, host := range j.inventory.Hosts {
			j.visit(j.run, host, j.preview()) // all at once
		}
	}
	var hosts []roster.Host
	for _, host := range j.inventory.Hosts {
		picked, err := j.matches(j.run, host, kind, target, j.preview())
		if _, ok := errors.AsType[unreachable](err); ok {
			j.leaveOut(host, err)
		} else if err != nil {
			return nil, err
		}
		if picked {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// exact keeps a host from spelling out another's pillar by matching patterns against it.
func (j *job) exact(kind string) (string, error) {
	switch {
	case j.call.byOperator:
	case kind == "pillar":
		kind = "pillar_exact"
	case kind == "compound":
		kind = "compound_pillar_exact"
	case kind == "pillar_pcre":
		return "", errors.New("a host may not match patterns against its peers' pillar")
	}
	return kind, nil
}

func (j *job) preview() bool { return j.fleet.isPreview(j.host, j.call) }

// leaveOut tells the operator, and not the asking host, why a peer gave no answer.
func (j *job) leaveOut(host roster.Host, cause error) {
	j.log.Warn(fmt.Sprintf("leaving out the peer %s: %v", host.ID, cause))
}
