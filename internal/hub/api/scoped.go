package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/pyre"
)

var (
	functionName = lazy.Regexp(`^[\w-]+\.\w+$`)
	// probingTerm matches a word of a compound target that would test pillar, or ask the range server.
	probingTerm = lazy.Regexp(`^([IJ].?|R)@`)
)

// scoped is the hub as one user may see it. Handlers are given nothing else, so all of a scope is enforced here.
type scoped struct {
	hub   hubclient.Hub
	scope scope
	audit func(format string, args ...any)
}

var _ hubclient.Hub = scoped{}

func (s scoped) refuse(format string, args ...any) error {
	text := s.scope.Name + " may not " + fmt.Sprintf(format, args...)
	s.audit("refused=%.300q", text)
	return hubclient.Error(fs.ErrPermission, text)
}

// Select leaves out the hosts that the user may not know of. Naming one is refused, whether or not it exists.
func (s scoped) Select(ctx context.Context, target roster.Target) ([]string, error) {
	if s.scope.unrestricted() {
		return s.hub.Select(ctx, target)
	}
	if err := s.checkTarget(target); err != nil {
		return nil, err
	}
	hosts, err := s.hub.Select(ctx, target)
	if err != nil && !errors.Is(err, roster.ErrNoMatch) {
		return nil, s.conceal(err)
	}
	if hosts = slices.DeleteFunc(hosts, func(host string) bool { return !s.scope.sees(host) }); len(hosts) == 0 {
		return nil, fmt.Errorf("the target '%s' %w that %s may use", target.Expr, roster.ErrNoMatch, s.scope.Name)
	}
	return hosts, nil
}

func (s scoped) checkTarget(target roster.Target) error {
	var named []string
	switch kind := cmp.Or(target.Kind, "glob"); {
	case target.Refresh:
		return s.refuse("refresh every host's grains")
	case !slices.Contains([]string{"glob", "list", "pcre", "grain", "grain_pcre", "nodegroup", "compound"}, kind):
		return s.refuse("use a target of the type '%s'", kind)
	case kind == "compound" && slices.ContainsFunc(strings.Fields(target.Expr), probingTerm().MatchString):
		return s.refuse("target by pillar or range")
	case kind == "list":
		named = bind.SplitCommas(target.Expr)
	case kind == "glob" && !pyre.HasGlob(target.Expr):
		named = []string{target.Expr}
	}
	for _, host := range named {
		if !s.scope.sees(host) {
			return s.refuse("use the host '%s'", host)
		}
	}
	return nil
}

// conceal keeps an error that may tell of other hosts from a user who may not know of them.
func (s scoped) conceal(err error) error {
	if err == nil || s.scope.unrestricted() || errors.Is(err, match.ErrMalformed) {
		return err
	}
	s.audit("error=%.1000q", err.Error())
	return errors.New("the target is malformed, or the hub could not list its hosts; the hub's log says which")
}

func (s scoped) Submit(ctx context.Context, request hubclient.Request) (run hubclient.Run, updates iter.Seq2[hubclient.Update, error], err error) {
	function := cmp.Or(request.Function, rawShell)
	if !functionName().MatchString(function) {
		return run, nil, fmt.Errorf("'%.100s' is not a function such as test.ping", function)
	}
	// The caller may slow a job down, but the hub's own limit stays.
	if request.MaxProcs > 0 {
		request.Batch = min(request.MaxProcs, cmp.Or(request.Batch, request.MaxProcs))
	}
	request.User, request.MaxProcs = s.scope.recordedAs(), 0
	switch {
	case request.Runner && strings.HasPrefix(function, "jobs.") && !s.scope.unrestricted():
		return s.readJobs(ctx, request)
	case request.Runner:
		err = s.checkRunner(function, request.Args.Unpack())
	case !s.scope.unrestricted():
		request.Only, err = s.permitted(ctx, request, function)
	}
	if err != nil {
		return run, nil, err
	}
	if run, updates, err = s.hub.Submit(ctx, request); err != nil {
		return run, nil, s.conceal(err)
	}
	s.audit("job=%s function=%.100q target=%.200q hosts=%d", cmp.Or(run.ID, "-"), function, request.Target.Expr, len(run.Hosts))
	// The hub's log lines may tell of any host.
	return run, filter(updates, func(u hubclient.Update) (hubclient.Update, bool) { return u, u.Log == nil || s.scope.unrestricted() }), nil
}

// permitted returns the hosts of a request, if the function is allowed on them all. They are never nil, which would mean any.
func (s scoped) permitted(ctx context.Context, request hubclient.Request, function string) ([]string, error) {
	hosts, err := s.Select(ctx, request.Target)
	if err != nil {
		return nil, err
	}
	only, permitted := slices.Sorted(slices.Values(request.Only)), []string{}
	for _, host := range hosts {
		if _, listed := slices.BinarySearch(only, host); !listed && request.Only != nil {
			continue
		}
		if !s.scope.allows(host, function) {
			return nil, s.refuse("call %s on %s, so nothing was run", function, host)
		}
		permitted = append(permitted, host)
	}
	return permitted, nil
}

// filter passes on every error, and the items that keep does.
func filter[T any](items iter.Seq2[T, error], keep func(T) (T, bool)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range items {
			if err != nil {
				yield(*new(T), err)
				return
			}
			if kept, ok := keep(item); ok && !yield(kept, nil) {
				return
			}
		}
	}
}

// Signal needs no check: only whoever started a job has its handle.
func (s scoped) Signal(ctx context.Context, signal hubclient.Signal) error {
	return s.hub.Signal(ctx, signal)
}

func (s scoped) Jobs(ctx context.Context) (readable []hubclient.Job, _ error) {
	all, err := s.hub.Jobs(ctx)
	for _, job := range all {
		if job, ok := s.scope.job(job); ok {
			readable = append(readable, job)
		}
	}
	return readable, err
}

func (s scoped) Job(ctx context.Context, id string) (hubclient.Job, error) {
	job, err := s.hub.Job(ctx, id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return hubclient.Job{}, err
	}
	if job, ok := s.scope.job(job); ok && err == nil {
		return job, nil
	}
	return hubclient.Job{}, hubclient.Error(fs.ErrNotExist, fmt.Sprintf("there is no job '%.100s' that %s may read", id, s.scope.Name))
}

func (s scoped) Hosts(ctx context.Context) ([]hubclient.Host, error) {
	hosts, err := s.hub.Hosts(ctx)
	hosts = slices.DeleteFunc(hosts, func(host hubclient.Host) bool { return !s.scope.sees(host.ID) })
	for i, host := range hosts {
		if host.Last != nil && !s.scope.allows(host.ID, host.Last.Function) {
			hosts[i].Last = nil
		}
		if !s.scope.allows(host.ID, "grains.items") {
			hosts[i].Grains.Any = nil
		}
	}
	return hosts, s.conceal(err)
}

func (s scoped) Events(ctx context.Context) (iter.Seq2[hubclient.Event, error], error) {
	events, err := s.hub.Events(ctx)
	return filter(events, s.scope.event), err
}

func (s scoped) Keys(ctx context.Context) ([]hubclient.Key, error) {
	if len(s.scope.Keys) == 0 {
		return nil, s.refuse("manage keys")
	}
	keys, err := s.hub.Keys(ctx)
	return slices.DeleteFunc(keys, func(key hubclient.Key) bool { return !s.scope.manages(key.ID) }), err
}

func (s scoped) Decide(ctx context.Context, d hubclient.Decision) error {
	if !s.scope.manages(d.ID) {
		return s.refuse("manage the key of '%s'", d.ID)
	}
	err := s.hub.Decide(ctx, d)
	if err == nil {
		s.audit("key=%q state=%s", d.ID, d.State)
	}
	return err
}

func (s scoped) NewToken(ctx context.Context, grant hubclient.Grant) (hubclient.Ticket, error) {
	switch {
	case !s.scope.manages(grant.Host):
		return hubclient.Ticket{}, s.refuse("enrol '%s'", grant.Host)
	case len(grant.Apply) > 0 && !s.scope.allows(grant.Host, "state.apply"):
		return hubclient.Ticket{}, s.refuse("call state.apply on %s, which first states do", grant.Host)
	case grant.Grains.Dict().Len() > 0 && !slices.Contains(s.scope.Keys, "*"):
		return hubclient.Ticket{}, s.refuse("give grains, which can open other hosts' pillar; that takes --keys '*'")
	}
	ticket, err := s.hub.NewToken(ctx, grant)
	if err == nil {
		s.audit("enrols=%q", grant.Host)
	}
	return ticket, err
}

// RevokeToken needs little check: only whoever made a token, or manages its key, has its ID.
func (s scoped) RevokeToken(ctx context.Context, id string) error {
	if len(s.scope.Keys) == 0 {
		return s.refuse("revoke tokens")
	}
	return s.hub.RevokeToken(ctx, id)
}
