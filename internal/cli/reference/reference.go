// Package reference describes every state and function. `make docs` generates its text from their Go comments.
package reference

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/source"
)

// Kind tells apart what may share a name, as file.append does.
type Kind string

// The kinds of entry.
const (
	State    Kind = "state"
	Function Kind = "function"
	Runner   Kind = "runner"
)

// Reference is every module, sorted by name.
type Reference []Module

// Module is one of Salt's modules.
type Module struct {
	Name    string  `json:"name"`
	Text    string  `json:"text"`
	Entries []Entry `json:"entries"`
}

// Entry is a state, an execution function or a runner.
type Entry struct {
	Name string `json:"name"` // with its module
	Kind Kind   `json:"kind"`
	// Text is paragraphs, one a line. A line that starts with a space is part of an example.
	Text          string   `json:"text"`
	Arguments     []Arg    `json:"arguments,omitempty"`
	Refused       []string `json:"refused,omitempty"`
	Ignored       []string `json:"ignored,omitempty"`
	Pure          bool     `json:"pure,omitempty"`
	Watches       bool     `json:"watches,omitempty"`
	Orchestration bool     `json:"orchestration,omitempty"` // hosts do not have it
	Platforms     string   `json:"platforms,omitempty"`     // empty for all
}

// Arg is an argument. The name "*" stands for further positional ones, and "**" for further named ones.
type Arg struct {
	Name     string   `json:"name"`
	Aliases  []string `json:"aliases,omitempty"`
	Type     string   `json:"type,omitempty"`
	Required bool     `json:"required,omitempty"`
	Default  string   `json:"default,omitempty"`
	Text     string   `json:"text,omitempty"`
}

//go:embed reference.json
var generated []byte

// Load returns the reference that was generated for this program.
func Load() Reference {
	var r Reference
	if err := json.Unmarshal(generated, &r); err != nil {
		panic(fmt.Sprint("the embedded reference is damaged: ", err))
	}
	return r
}

// Entries returns the entries of some kinds, or of all.
func (r Reference) Entries(kinds ...Kind) []Entry {
	var entries []Entry
	for _, module := range r {
		for _, entry := range module.Entries {
			if len(kinds) == 0 || slices.Contains(kinds, entry.Kind) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Matches reports whether a pattern is the entry's module, its name, or a glob of that.
func (e Entry) Matches(pattern string) bool {
	return pyre.Fnmatch(pattern, e.Name) || strings.HasPrefix(e.Name, strings.TrimSuffix(pattern, ".")+".")
}

// Describe returns, for a terminal, the list of modules (for ""), a module, or the entries that a name or glob fits.
func (r Reference) Describe(name string) (string, error) {
	if name == "" {
		return r.text(), nil
	}
	var pages, known []string
	for _, module := range r {
		if strings.EqualFold(module.Name, strings.TrimSuffix(name, ".")) {
			return module.text(), nil
		}
		known = append(known, module.Name)
	}
	for _, entry := range r.Entries() {
		if entry.Matches(name) {
			pages = append(pages, entry.Page())
		}
		known = append(known, entry.Name)
	}
	if len(pages) == 0 {
		return "", fmt.Errorf("there is no state, function or module '%s'%s", name, hint(name, known))
	}
	return strings.Join(pages, "\n"), nil
}

func hint(name string, known []string) string {
	whole := slices.DeleteFunc(slices.Clone(known), func(full string) bool { return !strings.HasSuffix(full, "."+name) })
	if len(whole) > 0 {
		return "; did you mean '" + strings.Join(slices.Compact(whole), "' or '") + "'?"
	}
	if question := source.DidYouMean(name, known); question != "" {
		return question
	}
	if module, _, _ := strings.Cut(name, "."); slices.Contains(known, module) {
		return "; `pinch doc " + module + "` lists that module"
	}
	return "; `pinch doc` lists the modules"
}

// Summary returns the first sentence of the entry's text.
func (e Entry) Summary() string { return firstSentence(e.Text) }

func firstSentence(text string) string {
	paragraph, _, _ := strings.Cut(text, "\n")
	if sentence, _, more := strings.Cut(paragraph, ". "); more {
		return sentence + "."
	}
	return paragraph
}

// Notes returns the sentences that follow an entry's arguments.
func (e Entry) Notes() []string {
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(e.Orchestration, "Only an orchestration has it.")
	add(e.Platforms != "", "It works on "+e.Platforms+".")
	add(e.Watches, "It reacts to watch and listen.")
	add(e.Pure, "It needs no live host, so `pinch lint` can call it.")
	add(len(e.Refused) > 0, "Not supported, and an error if set: `"+strings.Join(e.Refused, "`, `")+"`.")
	add(len(e.Ignored) > 0, "Accepted, and without effect: `"+strings.Join(e.Ignored, "`, `")+"`.")
	return notes
}

// Summary returns the first sentence of the argument's text.
func (a Arg) Summary() string { return firstSentence(a.Text) }

// Label returns the argument's names.
func (a Arg) Label() string {
	switch a.Name {
	case "*":
		return "*args"
	case "**":
		return "**kwargs"
	}
	return strings.Join(append([]string{a.Name}, a.Aliases...), ", ")
}

// Traits returns the argument's type, and whether it is required or else its default.
func (a Arg) Traits() string {
	var traits []string
	if a.Type != "" {
		traits = append(traits, a.Type)
	}
	if a.Required {
		traits = append(traits, "required")
	}
	if a.Default != "" {
		traits = append(traits, "default `"+a.Default+"`")
	}
	return strings.Join(traits, ", ")
}
