package reference

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const width = 100

// sheet collects text for a terminal.
type sheet struct{ strings.Builder }

// wrap writes paragraphs after a label, with their further lines under the first.
func (s *sheet) wrap(label, text string) {
	margin := strings.Repeat(" ", len(label))
	for paragraph := range strings.SplitSeq(text, "\n") {
		line := label
		if strings.HasPrefix(paragraph, " ") {
			line, paragraph = line+paragraph, ""
		}
		for word := range strings.FieldsSeq(paragraph) {
			if len(line) > len(margin) && utf8.RuneCountInString(line+word) > width {
				s.WriteString(strings.TrimRight(line, " ") + "\n")
				line = margin
			}
			line += word + " "
		}
		s.WriteString(strings.TrimRight(line, " ") + "\n")
		label = margin
	}
}

// columns writes names, each beside its text.
func (s *sheet) columns(rows [][2]string) {
	widest := 0
	for _, row := range rows {
		widest = max(widest, len(row[0]))
	}
	for _, row := range rows {
		s.wrap(fmt.Sprintf("  %-*s  ", widest, row[0]), row[1])
	}
}

func (r Reference) text() string {
	var s sheet
	var rows [][2]string
	for _, module := range r {
		rows = append(rows, [2]string{module.Name, module.Summary()})
	}
	s.WriteString("Modules:\n")
	s.columns(rows)
	s.WriteString("\n`pinch doc file` lists a module, and `pinch doc file.managed` describes a state or a function.\n")
	return s.String()
}

// Summary returns the first sentence of the module's text.
func (m Module) Summary() string { return firstSentence(m.Text) }

// Section is a module's entries of one kind.
type Section struct {
	Title   string
	Entries []Entry
}

// Sections returns the module's states, functions and runners, where it has any.
func (m Module) Sections() []Section {
	titles := map[Kind]string{State: "States", Function: "Functions", Runner: "Runners"}
	var sections []Section
	for _, kind := range []Kind{State, Function, Runner} {
		if entries := (Reference{m}).Entries(kind); len(entries) > 0 {
			sections = append(sections, Section{titles[kind], entries})
		}
	}
	return sections
}

func (m Module) text() string {
	var s sheet
	s.WriteString(m.Name + " (module)\n\n")
	s.wrap("", m.Text)
	for _, section := range m.Sections() {
		var rows [][2]string
		for _, entry := range section.Entries {
			rows = append(rows, [2]string{entry.Name, entry.Summary()})
		}
		s.WriteString("\n" + section.Title + ":\n")
		s.columns(rows)
	}
	return s.String()
}

// Page returns the whole entry, for a terminal.
func (e Entry) Page() string {
	var s sheet
	fmt.Fprintf(&s, "%s (%s)\n\n", e.Name, e.Kind)
	s.wrap("", e.Text)
	if len(e.Arguments) > 0 {
		s.WriteString("\nArguments:\n")
	}
	for _, arg := range e.Arguments {
		s.WriteString(strings.TrimSuffix("  "+arg.Label()+" ("+arg.Traits()+")", " ()") + "\n")
		if arg.Text != "" {
			s.wrap("      ", arg.Text)
		}
	}
	if notes := e.Notes(); len(notes) > 0 {
		s.WriteString("\n")
		s.wrap("", strings.Join(notes, "\n"))
	}
	return s.String()
}
