package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxResult keeps a replacement at each of many places from filling the memory.
const maxResult = 1 << 30

// Sub is re.subn: it replaces the first count matches (0 means all) and says how many there were.
// In the template, \1, \g<1> and \g<name> stand for groups, and \n and its kin for characters.
func (re *Regexp) Sub(template, text string, count int) (result string, replaced int, err error) {
	pieces, err := re.parseTemplate(template)
	if err != nil {
		return "", 0, fmt.Errorf("invalid replacement: %w", err)
	}
	return re.SubFunc(func(m *Match) string {
		var b strings.Builder
		for _, p := range pieces {
			if b.WriteString(p.text); p.group >= 0 {
				b.WriteString(m.Text(p.group))
			}
		}
		return b.String()
	}, text, count)
}

// SubFunc is Sub with a function that gives each replacement.
func (re *Regexp) SubFunc(replace func(*Match) string, text string, count int) (result string, replaced int, err error) {
	matches, err := re.Matches(text, count)
	if err != nil {
		return "", 0, err
	}
	var b strings.Builder
	done := 0
	for _, m := range matches {
		start, end := m.Span(0)
		b.WriteString(text[done:start])
		b.WriteString(replace(m))
		if done = end; b.Len() > maxResult {
			return "", 0, fmt.Errorf("the replaced text would be larger than %d MiB", maxResult>>20)
		}
	}
	b.WriteString(text[done:])
	return b.String(), len(matches), nil
}

// piece is literal text, then a group unless that is -1.
type piece struct {
	text  string
	group int
}

func (re *Regexp) parseTemplate(template string) ([]piece, error) {
	var pieces []piece
	for {
		literal, rest, found := strings.Cut(template, `\`)
		pieces = append(pieces, piece{literal, -1})
		if !found {
			return pieces, nil
		}
		escaped, width, err := re.templateEscape(rest)
		if err != nil {
			return nil, err
		}
		if escaped.group > re.groups {
			return nil, fmt.Errorf("invalid group reference %d; write \\g<1>0 for a group and then a digit", escaped.group)
		}
		pieces, template = append(pieces, escaped), rest[width:]
	}
}

// templateEscape reads what follows a backslash.
func (re *Regexp) templateEscape(text string) (p piece, width int, err error) {
	if text == "" {
		return p, 0, errors.New("bad escape (end of pattern)")
	}
	if i := strings.IndexByte(`abfnrtv\`, text[0]); i >= 0 {
		return piece{string("\a\b\f\n\r\t\v\\"[i]), -1}, 1, nil
	}
	switch c := rune(text[0]); {
	case strings.HasPrefix(text, "g<"):
		name, _, closed := strings.Cut(text[2:], ">")
		group, err := groupNumber(re.names, name)
		if !closed {
			err = errors.New(`missing > after \g<`)
		}
		return piece{group: group}, len(name) + len("g<>"), err
	case isDigit(c):
		number, width, octal := numericEscape(text, false)
		if octal {
			return piece{string(rune(number)), -1}, width, nil
		}
		return piece{group: number}, width, nil
	case isLetter(c):
		return p, 0, fmt.Errorf(`bad escape \%c; double the backslash to write one`, c)
	}
	return piece{`\`, -1}, 0, nil
}

// groupNumber resolves a reference to a group by its name or number.
func groupNumber(names []string, name string) (int, error) {
	if number, err := strconv.ParseUint(name, 10, 16); err == nil {
		return int(number), nil
	}
	if number := slices.Index(names, name); number > 0 {
		return number, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", name)
}

// numericEscape reads the digits after a backslash: an octal character, or the number of a group.
func numericEscape(text string, inSet bool) (number, width int, octal bool) {
	count := func(digits string, most int) int {
		head := text[:min(most, len(text))]
		return len(head) - len(strings.TrimLeft(head, digits))
	}
	base := 8
	width = count("01234567", 3)
	if octal = text[0] == '0' || width == 3 || inSet && width > 0; !octal {
		base, width = 10, count("0123456789", 2)
	}
	for _, digit := range text[:width] {
		number = number*base + int(digit-'0')
	}
	return number, width, octal
}

func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
