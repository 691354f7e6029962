package api

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// rawShell is the function that a raw command counts as, in scopes as in records.
const rawShell = "ssh._raw"

// scope is what a user may do. It goes by IDs alone, which no host can choose.
type scope hubclient.User

func matchesAny(globs []string, text string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(glob, text) })
}

// recordedAs is the user's name in job records, where no account of a machine can be taken for it.
func (s scope) recordedAs() string { return "api:" + s.Name }

// sees reports whether the user may know of a host at all.
func (s scope) sees(host string) bool {
	return s.manages(host) || slices.ContainsFunc(s.Rules, func(r hubclient.Rule) bool { return matchesAny(r.Hosts, host) })
}

// allows reports whether the user may call a function on a host, and read what it returned to anyone.
func (s scope) allows(host, function string) bool {
	if strings.HasPrefix(function, "runner.") { // whose record has what any host returned
		return s.unrestricted()
	}
	return slices.ContainsFunc(s.Rules, func(r hubclient.Rule) bool { return matchesAny(r.Hosts, host) && matchesAny(r.Functions, function) })
}

func (s scope) manages(host string) bool { return matchesAny(s.Keys, host) }

// unrestricted reports whether the user may call anything on every host, so that nothing about hosts is hidden from it.
func (s scope) unrestricted() bool {
	return slices.ContainsFunc(s.Rules, func(r hubclient.Rule) bool { return slices.Contains(r.Hosts, "*") && slices.Contains(r.Functions, "*") })
}

// readable returns the hosts on which a function is allowed.
func (s scope) readable(hosts []string, function string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !s.allows(host, function) })
}

// job returns the part of a job that the user may read, if there is any.
func (s scope) job(job hubclient.Job) (hubclient.Job, bool) {
	if s.unrestricted() || job.User == s.recordedAs() && strings.HasPrefix(job.Function, "runner.") {
		return job, true
	}
	hosts := s.readable(job.Hosts, job.Function)
	if len(hosts) < len(job.Hosts) { // the target may name the others
		job.Target, job.TargetType = strings.Join(hosts, ","), "list"
	}
	returns := map[string]hubclient.Return{}
	for _, host := range hosts {
		if returned, ok := job.Returns[host]; ok {
			returns[host] = returned
		}
	}
	job.Hosts, job.Returns = hosts, returns
	return job, len(hosts) > 0
}

// event returns the part of an event that the user may read, if there is any.
func (s scope) event(event hubclient.Event) (hubclient.Event, bool) {
	data := event.Data.Dict()
	switch {
	case s.unrestricted():
		return event, true
	case event.Sent:
		return event, s.allows(event.Host, "event.send")
	case !strings.HasPrefix(event.Tag, "salt/job/"):
		return event, s.sees(event.Host)
	case !data.Has("minions"):
		return event, s.allows(event.Host, data.Text("fun"))
	}
	hosts, _ := value.Items(data.Get("minions"))
	job, ok := s.job(hubclient.Job{
		Function: data.Text("fun"), User: data.Text("user"), Hosts: value.Strings(hosts), Target: data.Text("tgt"), TargetType: data.Text("tgt_type"),
	})
	data = data.Clone()
	data.Update(value.NewDict("minions", job.Hosts, "tgt", job.Target, "tgt_type", job.TargetType))
	event.Data.Any = data
	return event, ok
}

// describe returns the scope in the shape of Salt's perms.
func (s scope) describe() *value.List {
	perms := value.NewList()
	for _, rule := range s.Rules {
		for _, hosts := range rule.Hosts {
			perms.Append(value.NewDict(hosts, rule.Functions))
		}
	}
	if len(s.Keys) > 0 {
		perms.Append(value.NewDict("@keys", s.Keys))
	}
	if len(s.Orchestrations) > 0 {
		perms.Append(value.NewDict("@orchestrate", s.Orchestrations))
	}
	return perms
}
