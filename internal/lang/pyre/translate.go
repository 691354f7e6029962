package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNesting = 200

// translator rewrites Python's syntax as the engine's, which is .NET's. It drops the
// names of groups, since .NET numbers named groups after the others.
type translator struct {
	rest   string
	out    strings.Builder
	names  []string
	scopes []Flags // of the pattern, then of each open group
	global Flags   // what (?i) and its kin ask for
}

// translate returns the pattern as one group, and the names of its groups by number.
func translate(pattern string, flags Flags) (expr string, names []string, err error) {
	t := translator{rest: pattern, names: []string{""}, scopes: []Flags{flags}}
	for t.rest != "" && err == nil {
		err = t.element()
		if t.global&^flags != 0 { // such flags hold for the whole pattern, wherever they stand
			return translate(pattern, flags|t.global)
		}
	}
	if err == nil && len(t.scopes) > 1 {
		err = errors.New("missing ), unterminated subpattern")
	}
	return "(?" + flags.inline() + ":" + t.out.String() + ")", t.names, err
}

func (t *translator) flags() Flags { return t.scopes[len(t.scopes)-1] }

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) until(end string) (text string, err error) {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found {
		return "", fmt.Errorf("missing %s", end)
	}
	return text, nil
}

func (t *translator) next() rune {
	_, width := utf8.DecodeRuneInString(t.rest)
	r := decode(t.rest[:width])[0]
	t.rest = t.rest[width:]
	return r
}

func (t *translator) literal(r rune) {
	if isLetter(r) || isDigit(r) {
		t.out.WriteRune(r)
	} else {
		fmt.Fprintf(&t.out, `\x{%x}`, r)
	}
}

func (t *translator) element() error {
	verbose := t.flags()&Verbose != 0
	switch r := t.next(); {
	case verbose && strings.ContainsRune(" \t\n\r\v\f", r):
	case verbose && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case r == '\\':
		return t.escape(false)
	case r == '[':
		return t.set()
	case r == '(':
		return t.group()
	case r == ')':
		if t.scopes = t.scopes[:len(t.scopes)-1]; len(t.scopes) == 0 {
			return errors.New("unbalanced parenthesis")
		}
		t.out.WriteRune(r)
	case r == '{':
		t.repeat()
	case strings.ContainsRune(".^$*+?|", r):
		t.out.WriteRune(r)
	default:
		t.literal(r)
	}
	return nil
}

// repeat reads {m,n}, in which either number is optional. Any other brace is itself.
func (t *translator) repeat() {
	after := strings.TrimLeft(t.rest, "0123456789,")
	counts := t.rest[:len(t.rest)-len(after)]
	if counts == "" || strings.Count(counts, ",") > 1 || !strings.HasPrefix(after, "}") {
		t.literal('{')
		return
	}
	t.out.WriteString("{0" + counts + "}")
	t.rest = after[1:]
}

func (t *translator) set() error {
	t.out.WriteByte('[')
	if t.take("^") {
		t.out.WriteByte('^')
	}
	for first := true; first || !t.take("]"); first = false {
		if err := t.member(); err != nil {
			return err
		}
		if !strings.HasPrefix(t.rest, "-]") && t.take("-") {
			t.out.WriteByte('-')
			if err := t.member(); err != nil {
				return err
			}
		}
	}
	t.out.WriteByte(']')
	return nil
}

func (t *translator) member() error {
	switch {
	case t.rest == "":
		return errors.New("unterminated character set")
	case t.take(`\`):
		return t.escape(true)
	}
	t.literal(t.next())
	return nil
}

func (t *translator) open(prefix string, flags Flags) error {
	if t.scopes = append(t.scopes, flags); len(t.scopes) > maxNesting {
		return fmt.Errorf("groups are nested more than %d deep", maxNesting)
	}
	t.out.WriteString(prefix)
	return nil
}

func (t *translator) group() error {
	for _, kind := range []string{"?:", "?=", "?!", "?<=", "?<!", "?>"} {
		if t.take(kind) {
			return t.open("("+kind, t.flags())
		}
	}
	switch {
	case t.take("?#"):
		_, err := t.until(")")
		return err
	case t.take("?P<"):
		name, err := t.until(">")
		if err != nil || slices.Contains(t.names, name) {
			return fmt.Errorf("the group name '%s' is missing or used twice", name)
		}
		t.names = append(t.names, name)
		return t.open("(", t.flags())
	case t.take("?P="):
		number, err := t.reference()
		fmt.Fprintf(&t.out, `\k<%d>`, number)
		return err
	case t.take("?("):
		number, err := t.reference()
		return errors.Join(err, t.open(fmt.Sprintf("(?(%d)", number), t.flags()))
	case t.take("?"):
		return t.flagGroup()
	}
	t.names = append(t.names, "")
	return t.open("(", t.flags())
}

func (t *translator) reference() (int, error) {
	name, err := t.until(")")
	if err != nil {
		return 0, err
	}
	return groupNumber(t.names, name)
}

// flagGroup reads the rest of (?im) or (?i-m:.
func (t *translator) flagGroup() error {
	letters := func() (flags Flags) {
		for t.rest != "" && strings.Contains("aiLmsux", t.rest[:1]) {
			flags |= flagNamed(string(t.next()))
		}
		return flags
	}
	on := letters()
	if on != 0 && t.take(")") {
		t.global |= on
		return nil
	}
	flags := t.flags() | on
	if t.take("-") {
		flags &^= letters()
	}
	if !t.take(":") {
		return errors.New("unknown extension after (?; a named group is written (?P<name>...)")
	}
	return t.open("(?"+flags.inline()+":", flags)
}

func (t *translator) escape(inSet bool) error {
	if t.rest == "" {
		return errors.New("bad escape (end of pattern)")
	}
	if isDigit(rune(t.rest[0])) {
		number, width, octal := numericEscape(t.rest, inSet)
		if t.rest = t.rest[width:]; octal {
			t.literal(rune(number))
			return nil
		} else if inSet || number >= len(t.names) {
			return fmt.Errorf("invalid group reference %d", number)
		}
		fmt.Fprintf(&t.out, `\k<%d>`, number)
		return nil
	}
	switch r := t.next(); {
	case !isLetter(r):
		t.literal(r)
	case strings.ContainsRune("dDsSwW", r) && t.flags()&ASCII != 0:
		t.out.WriteString(asciiClass(r, inSet))
	case strings.ContainsRune("bB", r) && t.flags()&ASCII != 0 && !inSet:
		t.out.WriteString(asciiBoundary(r == 'b'))
	case strings.ContainsRune("abdDfnrsStvwW", r), strings.ContainsRune("AB", r) && !inSet:
		t.out.WriteString(`\` + string(r))
	case r == 'Z' && !inSet:
		t.out.WriteString(`\z`)
	case strings.ContainsRune("xuU", r):
		return t.hexEscape(r)
	default:
		return fmt.Errorf(`bad escape \%c`, r)
	}
	return nil
}

func (t *translator) hexEscape(letter rune) error {
	width := 2 << strings.IndexRune("xuU", letter)
	code, err := strconv.ParseUint(t.rest[:min(width, len(t.rest))], 16, 31)
	if err != nil || len(t.rest) < width || code > unicode.MaxRune {
		return fmt.Errorf(`\%c needs %d hexadecimal digits`, letter, width)
	}
	t.rest = t.rest[width:]
	t.literal(rune(code))
	return nil
}

func asciiClass(letter rune, inSet bool) string {
	const top = `\x{10ffff}`
	members := map[rune]string{
		'd': `0-9`, 'D': `\x00-/:-` + top,
		's': `\t-\r\x20`, 'S': `\x00-\x08\x0e-\x1f!-` + top,
		'w': `0-9A-Z_a-z`, 'W': `\x00-/:-@\[-\^\x60{-` + top,
	}[letter]
	if inSet {
		return members
	}
	return "[" + members + "]"
}

func asciiBoundary(wanted bool) string {
	word := asciiClass('w', false)
	boundary := fmt.Sprintf(`(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s)`, word)
	if wanted {
		return "(?:" + boundary + ")"
	}
	return "(?!" + boundary + ")"
}
