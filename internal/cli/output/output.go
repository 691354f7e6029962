// Package output prints hosts' returns in the layouts of Salt's outputters.
// A host is untrusted, so nothing that it sent reaches the terminal as a command to it.
package output

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/pprint"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// Options choose a layout.
type Options struct {
	// Format is one of Formats. Empty is like highstate, but shows a list as data rather than as render errors.
	Format string
	// Indent is for json and yaml: nil for their default, negative for no indentation.
	Indent *int
	Color  bool

	StateOutput  string // one of StateOutputs, perhaps with "_id" after it; empty is full
	StateVerbose bool   // also show the states that were already right
	// StateTerse and StateExclude hold the results (True, False, None) that the filter layout shortens or omits.
	StateTerse, StateExclude []string
	StateTabular             bool // put the terse lines in columns
	// StateRuns says that the returns are those of a function that runs states.
	StateRuns bool
}

// Formats returns the names of the outputters.
func Formats() []string {
	return []string{"highstate", "summary", "nested", "json", "yaml", "txt", "raw", "pprint", "newline_values_only", "junit", "quiet"}
}

// StateOutputs returns the layouts of a state run.
func StateOutputs() []string { return []string{"full", "terse", "mixed", "changes", "filter"} }

// Check refuses options that Write does not know.
func (o Options) Check() error {
	const widestIndent = 64
	layout, _ := o.stateLayout()
	switch {
	case o.Format != "" && !slices.Contains(Formats(), o.Format):
		return fmt.Errorf("unknown output format '%s'; use one of %s", o.Format, strings.Join(Formats(), ", "))
	case layout != "" && !slices.Contains(StateOutputs(), layout):
		return fmt.Errorf("unknown state output '%s'; use one of %s, perhaps with _id after it",
			o.StateOutput, strings.Join(StateOutputs(), ", "))
	case o.Indent != nil && *o.Indent > widestIndent:
		return fmt.Errorf("the output's indent can be at most %d", widestIndent)
	}
	return nil
}

func (o Options) stateLayout() (layout string, byID bool) {
	return strings.CutSuffix(strings.ToLower(o.StateOutput), "_id")
}

// Write prints returns, which maps the IDs of hosts to their values, in one write.
func (o Options) Write(w io.Writer, returns *value.Dict) error {
	return o.WriteValue(w, returns.Clone())
}

// WriteValue is Write for any value. One that is not a mapping belongs to no host.
func (o Options) WriteValue(w io.Writer, v any) error {
	text, err := o.format(v)
	if text = strings.TrimRight(text, "\n"); err != nil || text == "" {
		return err
	}
	_, err = io.WriteString(w, text+"\n")
	return err
}

func (o Options) format(v any) (string, error) {
	if err := o.Check(); err != nil {
		return "", err
	}
	p := page{Options: o}
	switch returns, byHost := v.(*value.Dict); {
	case o.Format == "quiet":
	case o.Format == "json":
		return o.json(v)
	case o.Format == "yaml":
		text, _, err := o.yaml(v)
		return text, err
	case o.Format == "raw":
		return Escape(value.Repr(v)), nil
	case o.Format == "pprint":
		return Escape(pprint.Format(v)), nil
	case !byHost:
		p.nested(v, 0, "")
	case o.Format == "junit":
		return junitOf(returns)
	case o.Format == "txt":
		p.text(returns)
	case o.Format == "newline_values_only":
		p.values(returns)
	case o.Format == "summary":
		p.fleet(returns, 0)
	case o.Format == "nested":
		p.entries(returns, 0)
	default:
		for id, returned := range returns.All() {
			p.host(value.Str(id), returned, 0)
		}
	}
	return p.out.String(), nil
}

func (o Options) json(returns any) (string, error) {
	style := value.JSONStyle{Indent: new("    ")}
	if o.Indent != nil && *o.Indent < 0 {
		style.Indent = nil
	} else if o.Indent != nil {
		style.Indent = new(strings.Repeat(" ", *o.Indent))
	}
	text, err := value.JSON(returns, style)
	// What JSON itself left unescaped can only be in a string, where \u keeps its meaning.
	return escapeJSON(text), err
}

// yaml escapes all but ASCII if any character is unsafe, and reports whether it did.
func (o Options) yaml(returns any) (text string, escaped bool, err error) {
	text, err = o.dumpYAML(returns, false)
	if escaped = strings.ContainsFunc(text, isUnsafe); escaped {
		text, err = o.dumpYAML(returns, true)
	}
	return text, escaped, err
}

func (o Options) dumpYAML(returns any, ascii bool) (string, error) {
	style := yaml.Style{SortKeys: true, NoAliases: true, ASCII: ascii}
	if o.Indent != nil && *o.Indent < 0 {
		style.Layout = yaml.Flow
	} else if o.Indent != nil {
		style.Indent = *o.Indent
	}
	return yaml.Dump(returns, style)
}

// values writes each host's value, or each item of its list, without the host's name.
func (p *page) values(returns *value.Dict) {
	for _, returned := range returns.All() {
		items, isList := value.Items(returned)
		if !isList {
			items = []any{returned}
		}
		for _, item := range items {
			p.line(0, plain, oneLine(item))
		}
	}
}

// text starts each line with its host, for grep.
func (p *page) text(returns *value.Dict) {
	for id, returned := range returns.All() {
		for _, line := range lines(value.Str(returned)) {
			p.line(0, plain, oneLine(id)+": "+line)
		}
	}
}
