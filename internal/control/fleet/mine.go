package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/mine"
)

func (j *job) mineGet(query mine.Query) (*value.Dict, error) {
	byFunction := value.NewDict()
	if j.call.answering {
		return byFunction, nil
	}
	names, several := value.Items(query.Function)
	if !several {
		names = value.ListOf(bind.SplitCommas(value.Str(query.Function))).Items
		several = len(names) > 1
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name any) bool { return !j.mayRead(value.Str(name)) })
	if len(names) == 0 {
		return byFunction, nil
	}
	hosts, err := j.peers(query.Kind, query.Target)
	if err != nil {
		return nil, err
	}
	hosts = slices.DeleteFunc(hosts, func(host roster.Host) bool { return query.ExcludeSelf && host.ID == j.host.ID })
	for _, host := range hosts {
		j.visit(j.run, host, j.preview()) // all at once
	}
	for _, name := range value.Strings(names) {
		if answers := j.readMine(hosts, name); !several {
			return answers, nil
		} else if answers.Len() > 0 {
			byFunction.Set(name, answers)
		}
	}
	return byFunction, nil
}

func (j *job) readMine(hosts []roster.Host, name string) *value.Dict {
	answers := value.NewDict()
	for _, host := range hosts {
		entry, ok := j.fleet.bulletin.sent(host.ID, name)
		if !ok {
			p := j.visit(j.run, host, j.preview())()
			entry, ok = p.mine[name]
			entry.err = cmp.Or(p.err, entry.err)
		}
		if ok && entry.err == nil && entry.allowTarget != nil && !j.call.byOperator {
			ok, entry.err = j.allowedBy(entry)
		}
		if entry.err != nil {
			j.leaveOut(host, entry.err)
		} else if ok {
			j.secrets.add(entry.secrets)
			answers.Set(host.ID, value.DeepCopy(entry.value))
		}
	}
	return answers
}

func (j *job) allowedBy(entry offered) (bool, error) {
	kind, err := j.exact(entry.allowKind)
	if err != nil {
		return false, err
	}
	return j.matches(j.run, j.host, kind, entry.allowTarget, j.preview())
}

// mayRead applies the option mine_get, which maps patterns of IDs to patterns of the names that they may read.
func (j *job) mayRead(name string) bool {
	if j.fleet.Config.Options.Get("mine_get") == nil || j.call.byOperator {
		return true
	}
	return slices.ContainsFunc(j.rules("mine_get"), func(rule any) bool { return j.fullMatch(rule, name) })
}

// rules returns the items that an option lists under the patterns that match this host's ID.
func (j *job) rules(option string) (rules []any) {
	for pattern, listed := range j.fleet.Config.Options.Dict(option).All() {
		if j.fullMatch(pattern, j.host.ID) {
			items, _ := bind.As[[]any](listed) // anything is an item
			rules = append(rules, items...)
		}
	}
	return rules
}

// fullMatch matches all of a name, so that a rule for web1 is not one for web10.
func (j *job) fullMatch(pattern any, name string) bool {
	expression, err := pyre.Compile(value.Str(pattern), 0)
	var found *pyre.Match
	if err == nil {
		found, err = expression.FullMatch(name)
	}
	if err != nil {
		j.log.Error(fmt.Sprintf("the pattern '%v' in peer or mine_get: %v", pattern, err))
	}
	return found != nil
}
