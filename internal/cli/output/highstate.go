package output

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

// valueColumn is where the values of a state's fields start.
const valueColumn = 14

// host writes a state run, the errors that prevented one, or else nested data.
func (p *page) host(id string, returned any, indent int) {
	p.depth++
	defer func() { p.depth-- }()
	expectsRun := p.Format == "highstate" || indent > 0
	states, isRun := parseRun(returned)
	errors, _ := value.Items(returned)
	switch {
	case isRun && (len(states) > 0 || expectsRun) && p.depth < value.MaxDepth:
		p.run(oneLine(id), states, indent)
	case expectsRun && len(errors) > 0 && !slices.ContainsFunc(errors, func(e any) bool { return value.TypeName(e) != "str" }):
		p.line(indent, lightRed, oneLine(id)+":")
		p.line(indent+4, lightRed, "Data failed to compile:")
		for _, message := range value.Strings(errors) {
			p.line(indent, lightRed, rule)
			p.labelled(indent+4, lightRed, "", message)
		}
	default:
		p.entries(value.NewDict(id, returned), indent)
	}
}

func (p *page) run(id string, states []state, indent int) {
	t, c := count(states), green
	if t.results[failed] > 0 {
		c = red
	} else if t.results[pending] > 0 {
		c = yellow
	}
	p.line(indent, c, id+":")
	for _, s := range states {
		p.state(s, indent)
	}
	p.line(indent, plain, "")
	p.line(indent, cyan, "Summary for "+id)
	p.summary(t, indent)
}

func (p *page) state(s state, indent int) {
	layout, byID := p.stateLayout()
	if byID {
		s.name = s.id
	}
	c, word := s.verdict()
	clean := c == green
	switch {
	case clean && !p.StateVerbose:
	case layout == "terse", layout == "mixed" && s.outcome != failed, layout == "changes" && clean,
		layout == "filter" && slices.Contains(p.StateTerse, string(s.outcome)):
		if p.StateTabular {
			p.tabular(s, indent, c, word)
		} else {
			p.terse(s, indent, c, word)
		}
	case layout == "filter" && slices.Contains(p.StateExclude, string(s.outcome)):
	default:
		p.full(s, indent, c)
	}
}

func (s state) verdict() (color, string) {
	switch {
	case s.outcome == failed:
		return red, "Failed"
	case s.outcome == pending:
		return yellow, "Differs"
	case s.changed(0):
		return cyan, "Changed"
	}
	return green, "Clean"
}

func (p *page) terse(s state, indent int, c color, word string) {
	line := fmt.Sprintf("Name: %s - Function: %s - Result: %s", s.name, s.function, word)
	if s.Has("start_time") {
		line += fmt.Sprintf(" - Started: %s - Duration: %s ms", s.Text("start_time"), s.Text("duration"))
	}
	p.line(indent+2, c, oneLine(line))
	p.warnings(s, indent)
}

func (p *page) tabular(s state, indent int, c color, word string) {
	module, function, _ := strings.Cut(s.function, ".")
	line := fmt.Sprintf("%10s.%-10s %-7s   Name: %s", module, function, word, s.name)
	if s.Has("start_time") {
		line = fmt.Sprintf("%s [%7s ms] %s", s.Text("start_time"), s.Text("duration"), line)
	}
	p.line(indent, c, oneLine(line))
	p.warnings(s, indent)
}

func (p *page) full(s state, indent int, c color) {
	field := func(label, text string) {
		p.labelled(indent, c, fmt.Sprintf("%*s: ", valueColumn-len(": "), label), cmp.Or(text, "\n"))
	}
	p.line(indent, c, rule)
	field("ID", s.id)
	field("Function", s.function)
	if s.name != s.id {
		field("Name", s.name)
	}
	field("Result", value.Str(s.Get("result")))
	field("Comment", strings.TrimSpace(s.Text("comment")))
	if s.Has("start_time") {
		field("Started", s.Text("start_time"))
		field("Duration", s.Text("duration")+" ms")
	}
	field("Changes", "  ")
	if hosts := s.hosts(); hosts != nil {
		for id, returned := range hosts.All() {
			p.host(value.Str(id), returned, indent+valueColumn)
		}
	} else if changes := s.Get("changes"); value.Truth(changes) {
		p.nested(changes, indent+valueColumn, "")
	}
	p.warnings(s, indent)
}

func (p *page) warnings(s state, indent int) {
	const width = 80 - valueColumn
	var wrapped strings.Builder
	column := 0
	for word := range strings.FieldsSeq(strings.Join(s.warnings(), " ")) {
		length := utf8.RuneCountInString(word)
		if column > 0 && column+length > width {
			wrapped.WriteByte('\n')
			column = 0
		} else if column > 0 {
			wrapped.WriteByte(' ')
		}
		wrapped.WriteString(word)
		column += length + len(" ")
	}
	p.labelled(indent, lightRed, "    Warnings: ", wrapped.String())
}

func (p *page) summary(t tally, indent int) {
	good, bad := t.results[succeeded]+t.results[pending], t.results[failed]
	width := len("Succeeded: ")
	if good+bad > 0 {
		width += len(strconv.Itoa(max(t.results[succeeded], t.results[pending], bad, t.warned)))
	}
	row := func(label string, n int) string { return fmt.Sprintf("%s: %*d", label, width-len(label+": "), n) }

	p.line(indent, cyan, strings.Repeat("-", width))
	p.pad(indent)
	p.paint(green, row("Succeeded", good))
	p.changeCounts(t)
	if bad > 0 {
		p.line(indent, red, row("Failed", bad))
	} else {
		p.line(indent, cyan, row("Failed", bad))
	}
	if t.warned > 0 {
		p.line(indent, lightRed, row("Warnings", t.warned))
	}
	p.line(indent, cyan, strings.Repeat("-", width))
	p.line(indent, cyan, fmt.Sprintf("Total states run: %*d", width-7, good+bad))
	duration, unit := t.milliseconds, "ms"
	if duration > 999 {
		duration, unit = duration/1000, "s"
	}
	p.line(indent, cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, duration, unit))
}

// changeCounts ends the line of successes.
func (p *page) changeCounts(t tally) {
	before, after := " (", ""
	note := func(c color, label string, n int) {
		if n > 0 {
			p.paint(plain, before)
			p.paint(c, label+"="+strconv.Itoa(n))
			before, after = ", ", ")"
		}
	}
	note(yellow, "unchanged", t.results[pending])
	note(green, "changed", t.changed)
	p.line(0, plain, after)
}
