package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// A verdict has a third value, so that `not G@os:Debian` does not pick a host whose grains are unknown.
type verdict int

const (
	no verdict = iota
	yes
	undecided
)

// maxTrials bounds the guesses at one host's unknown terms.
const maxTrials = 256

// term is one test in a target.
type term struct{ kind, expr, delimiter string }

// unknownTerm stops the matching of a host at a term that its facts do not answer.
type unknownTerm struct{ term }

func (u unknownTerm) Error() string { return "'" + u.expr + "' cannot be decided" }

// matcher matches one target against many hosts, and works out only once what is the same for all.
type matcher struct {
	ctx       context.Context
	config    *config.Config
	inventory *Inventory
	target    Target

	own        *value.Set  // nil until a term needs it
	shared     *value.Dict // the grains that the configuration gives every host
	lists      map[term]map[string]bool
	patterns   map[string]*pyre.Regexp
	readGrains bool
}

func newMatcher(ctx context.Context, c *config.Config, inventory *Inventory, target Target) *matcher {
	return &matcher{
		ctx: ctx, config: c, inventory: inventory, target: target, shared: c.HostOptions().Dict("grains"),
		lists: map[term]map[string]bool{}, patterns: map[string]*pyre.Regexp{},
	}
}

// decide matches a host. The first of its facts that can answer a term does; with none, only the roster speaks.
func (m *matcher) decide(host Host, facts []Facts) (verdict, error) {
	if host.picked {
		return yes, nil
	}
	t := trial{matcher: m, host: host, facts: facts}
	result, err := t.run()
	if err == nil && result == undecided && len(facts) > 0 && t.needsPillar {
		err = fmt.Errorf("the pillar of '%s' is not known: only the cache roster and orchestrations can target by pillar", host.ID)
	}
	if err != nil {
		return no, fmt.Errorf("the target '%s': %w", m.target.Expr, err)
	}
	return result, nil
}

// trial is the matching of one host.
type trial struct {
	*matcher
	host        Host
	facts       []Facts
	guesses     map[term]bool
	runs        int
	needsPillar bool
}

// run tries each unknown term both ways: the verdict stands if it is the same either way.
func (t *trial) run() (verdict, error) {
	if t.runs++; t.runs > maxTrials {
		return undecided, nil
	}
	options := t.config.Options
	matched, err := match.Host{ID: t.host.ID, Nodegroups: options.Dict("nodegroups"), Term: t.answer}.
		Matches(cmp.Or(t.target.Kind, "glob"), t.target.Expr, cmp.Or(t.target.Delimiter, options.Text("delimiter")))
	unknown, isUnknown := errors.AsType[unknownTerm](err)
	switch {
	case !isUnknown && matched:
		return yes, err
	case !isUnknown:
		return no, err
	case t.guesses == nil:
		t.guesses = map[term]bool{}
	}
	defer delete(t.guesses, unknown.term)
	t.guesses[unknown.term] = true
	ifTrue, err := t.run()
	if err != nil || ifTrue == undecided {
		return undecided, err
	}
	t.guesses[unknown.term] = false
	if ifFalse, err := t.run(); err != nil || ifFalse != ifTrue {
		return undecided, err
	}
	return ifTrue, nil
}

// answer is match.Host's Term.
func (t *trial) answer(kind, expr, delimiter string) (matched, decided bool, err error) {
	switch kind {
	case "list", "range", "nodegroup":
		ids, err := t.list(term{kind: kind, expr: expr})
		return ids[t.host.ID], ids != nil, err
	case "pcre":
		matched, err = t.matchesPattern(expr, t.host.ID)
	case "grain", "grain_pcre", "ipcidr", "pillar", "pillar_pcre", "pillar_exact":
		matched, err = t.matchesFact(term{kind, expr, cmp.Or(delimiter, t.target.Delimiter, t.config.Options.Text("delimiter"), ":")})
	default:
		return false, false, nil
	}
	return matched, true, err
}

func (t *trial) matchesFact(test term) (bool, error) {
	if guess, guessed := t.guesses[test]; guessed {
		return guess, nil
	}
	if test.kind != "ipcidr" && !strings.Contains(test.expr, test.delimiter) {
		return false, fmt.Errorf("'%s' must be a key and a value with '%s' between them", test.expr, test.delimiter)
	}
	known := match.Host{ID: t.host.ID}
	if strings.HasPrefix(test.kind, "pillar") {
		for _, facts := range t.facts {
			known.Pillar = cmp.Or(known.Pillar, facts.Pillar)
		}
		t.needsPillar = t.needsPillar || known.Pillar == nil
	} else {
		known.Grains = t.grainsWith(test.grain())
	}
	if known.Grains == nil && known.Pillar == nil {
		return false, unknownTerm{test}
	}
	return known.Matches(test.kind, test.expr, test.delimiter)
}

// grain returns the name of the grain that a term tests.
func (t term) grain() string {
	switch name, _, _ := strings.Cut(t.expr, t.delimiter); {
	case t.kind != "ipcidr":
		return name
	case strings.Contains(t.expr, ":"):
		return "ipv6"
	}
	return "ipv4"
}

// grainsWith returns the host's grains if one of them is known, else nil.
func (t *trial) grainsWith(name string) *value.Dict {
	if t.readGrains = true; t.own == nil {
		t.own = t.inventory.OwnGrains(t.config)
	}
	grains := value.NewDict()
	if name != "id" && !t.own.Has(name) {
		n := slices.IndexFunc(t.facts, func(f Facts) bool { return f.Grains != nil && !slices.Contains(f.Unread, name) })
		if n < 0 {
			return nil
		}
		grains = t.facts[n].Grains.Clone()
		for _, key := range t.own.Items() {
			grains.Delete(key)
		}
	}
	grains.Update(t.shared)
	grains.Update(t.host.Grains())
	grains.Set("id", t.host.ID)
	return grains
}

func (m *matcher) matchesPattern(pattern, id string) (bool, error) {
	if m.patterns[pattern] == nil {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		m.patterns[pattern] = compiled
	}
	found, err := m.patterns[pattern].Match(id)
	return found != nil, err
}

// list returns the IDs that a term lists, or nil for a nodegroup that is itself a target.
func (m *matcher) list(test term) (ids map[string]bool, err error) {
	if ids, known := m.lists[test]; known {
		return ids, nil
	}
	var names []string
	switch test.kind {
	case "list":
		names = bind.SplitCommas(test.expr)
	case "range":
		names, err = expandRange(m.ctx, m.config, test.expr)
	case "nodegroup":
		return m.group(test)
	}
	m.lists[test] = setOf(names)
	return m.lists[test], err
}

func (m *matcher) group(test term) (map[string]bool, error) {
	name, lists, targets := test.expr, m.config.Options.Dict("ssh_list_nodegroups"), m.config.Options.Dict("nodegroups")
	ids, inRoster := m.inventory.groups[name]
	switch {
	case inRoster:
	case lists.Has(name):
		var err error
		if ids, err = commaList(lists.Get(name)); err != nil {
			return nil, fmt.Errorf("in ssh_list_nodegroups, '%s' %w", name, err)
		}
	case targets.Has(name):
		return nil, nil
	default:
		names := slices.Concat(slices.Sorted(maps.Keys(m.inventory.groups)), lists.Names(), targets.Names())
		return nil, fmt.Errorf("there is no group '%s' in the roster, ssh_list_nodegroups or nodegroups%s", name, source.DidYouMean(name, names))
	}
	m.lists[test] = setOf(ids)
	return m.lists[test], nil
}
