package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// group is the hosts that have the same to report.
type group struct {
	hosts    []string
	returned any // the first host's
	isRun    bool
	// expectsRun makes a list the errors that prevented a run.
	expectsRun bool
	notable    []state // those that failed, changed or would change
}

// fleet writes each group of hosts, the largest first, and each distinct change once.
func (p *page) fleet(returns *value.Dict, indent int) {
	p.depth++
	defer func() { p.depth-- }()
	groups := groupHosts(returns, p.StateRuns || indent > 0)
	numbers := map[string]int{}
	totals := map[string]int{}
	for _, g := range groups {
		c, verdict := g.verdict()
		totals[verdict] += len(g.hosts)
		p.line(indent, c, oneLine(fmt.Sprintf("%s %s: %s", Count(len(g.hosts), "host"), verdict, strings.Join(g.hosts, ", "))))
		if !g.isRun {
			p.other(g.returned, indent+4)
		}
		for _, s := range g.notable {
			p.change(s, numbers, indent+2)
		}
		p.line(0, plain, "")
	}
	var counts []string
	for _, verdict := range []string{"failed", "would change", "changed", "unchanged", "returned"} {
		if totals[verdict] > 0 {
			counts = append(counts, fmt.Sprint(totals[verdict], " ", verdict))
		}
	}
	p.line(indent, cyan, fmt.Sprintf("Summary for %s: %s", Count(returns.Len(), "host"), strings.Join(counts, ", ")))
}

func groupHosts(returns *value.Dict, expectsRun bool) []*group {
	var groups []*group
	byContent := map[string]*group{}
	for id, returned := range returns.All() {
		own := newGroup(returned, expectsRun)
		content := own.content()
		if byContent[content] == nil {
			byContent[content], groups = own, append(groups, own)
		}
		byContent[content].hosts = append(byContent[content].hosts, value.Str(id))
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.hosts), len(a.hosts)) })
	return groups
}

func newGroup(returned any, expectsRun bool) *group {
	states, isRun := parseRun(returned)
	return &group{
		returned: returned, expectsRun: expectsRun, isRun: isRun && (len(states) > 0 || expectsRun),
		notable: slices.DeleteFunc(states, func(s state) bool { return s.outcome == succeeded && !s.changed(0) }),
	}
}

func (g *group) content() string {
	if !g.isRun {
		return "other " + canonical(g.returned)
	}
	contents := make([]string, len(g.notable))
	for i, s := range g.notable {
		contents[i] = s.content()
	}
	slices.Sort(contents)
	return strings.Join(contents, "\n")
}

// canonical is the same for mappings that differ only in order.
func canonical(v any) string {
	var p page
	p.nested(v, 0, "")
	return fmt.Sprintf("%s %q", value.TypeName(v), p.out.String())
}

func (g *group) verdict() (color, string) {
	has := func(o outcome) bool {
		return slices.ContainsFunc(g.notable, func(s state) bool { return s.outcome == o })
	}
	failure, _ := g.returned.(*value.Dict)
	_, isList := value.Items(g.returned)
	switch {
	case has(failed), failure.Has("_error"), !g.isRun && value.Truth(failure.Get("retcode")), isList && g.expectsRun:
		return red, "failed"
	case !g.isRun:
		return cyan, "returned"
	case has(pending):
		return yellow, "would change"
	case len(g.notable) > 0:
		return cyan, "changed"
	}
	return green, "unchanged"
}

func (p *page) other(returned any, indent int) {
	if failure, _ := returned.(*value.Dict); failure.Has("_error") {
		p.labelled(indent, red, "", failure.Text("stderr"))
	} else {
		p.nested(returned, indent, "")
	}
}

// lasting returns what a state reports that is the same wherever it does the same.
func (s state) lasting() (comment string, changes any) {
	changes = s.Get("changes")
	if dict, ok := changes.(*value.Dict); ok && strings.HasPrefix(s.function, "cmd.") {
		dict = dict.Clone()
		dict.Delete("pid")
		changes = dict
	}
	if s.outcome == failed || !value.Truth(changes) {
		comment = strings.TrimSpace(s.Text("comment"))
	}
	return comment, changes
}

func (s state) content() string {
	comment, changes := s.lasting()
	return fmt.Sprintf("%q %s", []string{s.function, s.id, s.name, string(s.outcome), comment}, canonical(changes))
}

// change numbers a state's change and writes it or, if it has a number already, refers to that.
func (p *page) change(s state, numbers map[string]int, indent int) {
	c, _ := s.verdict()
	title := s.function + " " + s.id
	if s.name != s.id {
		title += " (" + s.name + ")"
	}
	if s.outcome == failed {
		title += " failed"
	}
	content := s.content()
	if number, shown := numbers[content]; shown {
		p.line(indent, c, fmt.Sprintf("[%d] %s, as above", number, oneLine(title)))
		return
	}
	numbers[content] = len(numbers) + 1
	p.line(indent, c, fmt.Sprintf("[%d] %s", len(numbers), oneLine(title)))
	comment, changes := s.lasting()
	p.labelled(indent+4, c, "", comment)
	switch dict, isDict := changes.(*value.Dict); {
	case s.hosts() != nil && p.depth < value.MaxDepth:
		p.fleet(s.hosts(), indent+4)
	case isDict:
		p.entries(dict, indent+4)
	case value.Truth(changes):
		p.nested(changes, indent+4, "")
	}
	p.warnings(s, indent)
}

// Count returns a number with its noun, as in "2 hosts".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Abridge joins the first few of some names.
func Abridge(names []string) string {
	const most = 20
	if len(names) > most {
		names = append(slices.Clone(names[:most]), "...")
	}
	return strings.Join(names, ", ")
}
