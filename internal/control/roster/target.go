package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Target picks hosts.
type Target struct {
	Expr string
	Kind string // one of Salt's matchers, or range; default: glob
	// Refresh and Delimiter carry those flags to a hub.
	Refresh   bool
	Delimiter string
}

// ErrNoMatch is matched by the error for a target that picks no host.
var ErrNoMatch = errors.New("matches no host")

// Picker is what targets are matched with.
type Picker struct {
	Config *config.Config
	Log    *slog.Logger
	// Learn returns the facts of the hosts for which the roster alone cannot decide, in their order.
	Learn func(context.Context, []Host) ([]Facts, error)
}

// OwnGrains returns the keys that the roster sets for any host, and that no host may claim.
func (i *Inventory) OwnGrains(c *config.Config) *value.Set {
	keys := value.NewSet(c.HostOptions().Dict("grains").Keys()...)
	for _, key := range i.Reserved {
		keys.Add(key)
	}
	for _, hosts := range [][]Host{i.Hosts, i.faulty} {
		for _, host := range hosts {
			for key := range host.Grains().All() {
				keys.Add(key)
			}
		}
	}
	return keys
}

// Pick returns the hosts that the target picks, in the roster's order. Picking none is an error.
// A host whose match depends on grains that are not known is left out, with a warning, and its ID is returned.
func (p Picker) Pick(ctx context.Context, inventory *Inventory, target Target) (picked []Host, leftOut []string, err error) {
	m := newMatcher(ctx, p.Config, inventory, target)
	if err := p.checkFaulty(m, inventory.faulty); err != nil {
		return nil, nil, err
	}
	verdicts, err := p.judge(ctx, m, inventory.Hosts)
	if err != nil {
		return nil, nil, err
	}
	var unknown []Host
	for n, host := range inventory.Hosts {
		switch verdicts[n] {
		case yes:
			picked = append(picked, host)
		case undecided:
			unknown = append(unknown, host)
		}
	}
	if len(picked) == 0 {
		return nil, nil, inventory.noMatch(target, unknown)
	}
	if len(unknown) > 0 {
		p.Log.Warn("leaving out hosts: " + uncached(unknown))
	}
	p.warnOfStrangers(m)
	return picked, idsOf(unknown), nil
}

func (p Picker) checkFaulty(m *matcher, faulty []Host) error {
	for _, host := range faulty {
		// Its grains may be in the part that could not be read.
		if verdict, err := m.decide(host, nil); err != nil {
			return err
		} else if verdict != no || m.readGrains {
			return host.fault
		}
		p.Log.Warn(fmt.Sprintf("leaving out the host '%s', which is not targeted: %v", host.ID, host.fault))
	}
	return nil
}

// judge decides by the roster, and learns about a host only where that is not enough.
func (p Picker) judge(ctx context.Context, m *matcher, hosts []Host) (verdicts []verdict, err error) {
	verdicts = make([]verdict, len(hosts))
	var open []Host
	for n, host := range hosts {
		if verdicts[n], err = m.decide(host, nil); err != nil {
			return nil, err
		} else if verdicts[n] == undecided {
			open = append(open, host)
		}
	}
	if len(open) == 0 {
		return verdicts, nil
	}
	facts, err := p.Learn(ctx, open)
	if err != nil {
		return nil, fmt.Errorf("matching '%s': %w", m.target.Expr, err)
	}
	for n, host := range hosts {
		if verdicts[n] == undecided {
			if verdicts[n], err = m.decide(host, []Facts{facts[0], host.cached}); err != nil {
				return nil, err
			}
			facts = facts[1:]
		}
	}
	return verdicts, nil
}

func (i *Inventory) noMatch(target Target, unknown []Host) error {
	hint := cmp.Or(source.DidYouMean(target.Expr, idsOf(i.Hosts)), "; `pinch hosts` lists them")
	switch _, isGroup := i.groups[target.Expr]; {
	case len(unknown) > 0:
		hint = "; " + uncached(unknown)
	case target.IsAddress() && net.ParseIP(target.Expr) != nil:
		hint = "; a host outside the roster is written with its user, as in root@" + target.Expr
	case len(i.Hosts)+len(i.faulty) == 0:
		hint = ": the roster is empty"
	case isGroup && target.Kind != "nodegroup":
		hint = "; a group is picked with -N"
	}
	if len(i.Files) > 0 {
		hint = " in " + i.Files[0] + hint
	}
	return fmt.Errorf("the target '%s' %w%s", target.Expr, ErrNoMatch, hint)
}

func uncached(hosts []Host) string {
	const most = 10
	list := strings.Join(idsOf(hosts[:min(len(hosts), most)]), ", ")
	if len(hosts) > most {
		list += fmt.Sprintf(" and %d more", len(hosts)-most)
	}
	return "the grains that the target needs are not cached for " + list + "; --refresh fetches them"
}

// warnOfStrangers names what the roster lacks of any list in the target, or of a group or range that is the whole target.
func (p Picker) warnOfStrangers(m *matcher) {
	listed := map[string]bool{}
	for test, ids := range m.lists {
		if test.kind == "list" || test == (term{kind: m.target.Kind, expr: m.target.Expr}) {
			maps.Copy(listed, ids)
		}
	}
	if len(listed) == 0 {
		return
	}
	ids := idsOf(m.inventory.Hosts)
	known := setOf(ids)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if !known[name] {
			p.Log.Warn(fmt.Sprintf("'%s' is not in the roster%s", name, source.DidYouMean(name, ids)))
		}
	}
}
