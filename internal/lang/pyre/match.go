package pyre

import "github.com/pinch/pinch/internal/lang/value"

// subject is a text that is being searched.
type subject struct {
	text    string
	runes   []rune
	offsets []int // of each rune and of the end; nil if each rune is one byte
}

func newSubject(text string) *subject {
	s := &subject{text: text, runes: decode(text)}
	if len(s.runes) != len(text) {
		s.offsets = make([]int, 0, len(s.runes)+1)
		for offset := range text {
			s.offsets = append(s.offsets, offset)
		}
		s.offsets = append(s.offsets, len(text))
	}
	return s
}

// span is where a group matched, in runes.
type span struct {
	start, end int
	matched    bool
}

// Match is one match of a pattern. Group 0 is all of it.
type Match struct {
	re    *Regexp
	in    *subject
	spans []span
}

// Span returns a group's offsets in bytes, or -1 and -1 if it took no part.
func (m *Match) Span(group int) (start, end int) {
	switch s := m.spans[group]; {
	case !s.matched:
		return -1, -1
	case m.in.offsets == nil:
		return s.start, s.end
	default:
		return m.in.offsets[s.start], m.in.offsets[s.end]
	}
}

// Text returns what a group matched, or "" if it took no part.
func (m *Match) Text(group int) string {
	start, end := m.Span(group)
	if start < 0 {
		return ""
	}
	return m.in.text[start:end]
}

// Groups returns the text of each group from 1 on, with None for one that took no part.
func (m *Match) Groups() value.Tuple {
	groups := make(value.Tuple, m.re.groups)
	for i := range groups {
		if m.spans[i+1].matched {
			groups[i] = m.Text(i + 1)
		}
	}
	return groups
}

// Named is Groups for the groups that have names.
func (m *Match) Named() *value.Dict {
	named := value.NewDict()
	for i, text := range m.Groups() {
		if name := m.re.names[i+1]; name != "" {
			named.Set(name, text)
		}
	}
	return named
}
