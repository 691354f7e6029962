package syntax

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// MaxDigits is Python's limit on the length of an integer as text.
const MaxDigits = 4300

var (
	floatPattern   = lazy.Regexp(`^\d(_?\d)*((\.\d(_?\d)*)?[eE][+-]?\d(_?\d)*|\.\d(_?\d)*)`)
	integerPattern = lazy.Regexp(`^(?i:0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
)

// code lexes the inside of a tag up to its closing delimiter, which is "" for a line statement.
func (l *lexer) code(o opener, delimiter string) {
	var brackets []token
	for {
		at := l.skipSpace(l.pos)
		if len(brackets) == 0 {
			if end, ok := l.endOfCode(at, o, delimiter); ok {
				l.emit(tokenEnd, min(at, end), delimiter)
				l.pos = end
				return
			}
		}
		if l.pos = at; at == len(l.src) {
			if n := len(brackets); n > 0 {
				fail(brackets[n-1].at, "this '%s' is never closed", brackets[n-1].text)
			}
			fail(Offset(o.start), "this '%s' has no closing '%s'", o.text, delimiter)
		}
		l.word()
		brackets = balance(brackets, l.tokens[len(l.tokens)-1])
	}
}

func (l *lexer) endOfCode(at int, o opener, delimiter string) (int, bool) {
	if o.kind != opensLineStatement {
		return l.closes(at, delimiter, o.kind == opensTag)
	}
	if at == len(l.src) {
		return at, true
	}
	newline := strings.LastIndexByte(l.src[l.pos:at], '\n')
	return l.pos + newline + 1, newline >= 0
}

func balance(open []token, t token) []token {
	const left, right = "([{", ")]}"
	switch {
	case t.kind != tokenOperator:
	case strings.Contains(left, t.text):
		return append(open, t)
	case strings.Contains(right, t.text):
		if len(open) == 0 {
			fail(t.at, "unexpected '%s'", t.text)
		}
		if want := right[strings.Index(left, open[len(open)-1].text)]; want != t.text[0] {
			fail(t.at, "unexpected '%s', expected '%c'", t.text, want)
		}
		return open[:len(open)-1]
	}
	return open
}

// word lexes one token of code.
func (l *lexer) word() {
	rest := l.src[l.pos:]
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first >= '0' && first <= '9':
		l.number(rest)
	case first == '_' || unicode.IsLetter(first):
		l.take(tokenName, len(rest)-len(strings.TrimLeftFunc(rest, IsNamePart)))
	case first == '"' || first == '\'':
		l.quoted(rest)
	case len(rest) > 1 && isLongOperator(rest[:2]):
		l.take(tokenOperator, 2)
	case strings.ContainsRune("+-*/%~[](){}<>=.:|,;", first):
		l.take(tokenOperator, 1)
	default:
		fail(Offset(l.pos), "unexpected character %q", first)
	}
}

func isLongOperator(s string) bool {
	return s == "**" || s == "//" || s == "==" || s == "!=" || s == "<=" || s == ">="
}

// IsNamePart reports whether a character may be in an identifier.
func IsNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) take(kind tokenKind, size int) *token {
	l.emit(kind, l.pos, l.src[l.pos:l.pos+size])
	l.pos += size
	return &l.tokens[len(l.tokens)-1]
}

func (l *lexer) number(rest string) {
	// After a dot, as in rows.0.1, digits are an index.
	if text := floatPattern().FindString(rest); text != "" && l.src[l.pos-1] != '.' {
		f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64) // too large is infinite, as in Python
		l.take(tokenNumber, len(text)).value = f
		return
	}
	text := integerPattern().FindString(rest)
	if len(text) > MaxDigits {
		fail(Offset(l.pos), "this number has more than %d digits", MaxDigits)
	}
	n, _ := new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), 0)
	l.take(tokenNumber, len(text)).value = value.Of(n)
}

func (l *lexer) quoted(rest string) {
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			t := l.take(tokenString, i+1)
			t.text = unescape(t.at, strings.ReplaceAll(rest[1:i], "\n", l.Newline))
			return
		}
	}
	fail(Offset(l.pos), "this string has no closing quote")
}

// unescape reads Python's escapes. One that Python does not know keeps its backslash.
func unescape(at Offset, s string) string {
	const letters, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		if out.WriteString(before); !found {
			return out.String()
		}
		s = after[1:]
		switch c := after[0]; {
		case c == '\n':
		case strings.IndexByte(letters, c) >= 0:
			out.WriteByte(meanings[strings.IndexByte(letters, c)])
		case c >= '0' && c <= '7':
			digits := min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
			code, _ := strconv.ParseInt(after[:digits], 8, 32)
			out.WriteRune(rune(code))
			s = after[digits:]
		case c == 'x' || c == 'u' || c == 'U':
			digits := 2 << strings.IndexByte("xuU", c)
			code, err := strconv.ParseUint(s[:min(digits, len(s))], 16, 31)
			if err != nil || len(s) < digits || code > unicode.MaxRune {
				fail(at, `\%c in this string needs %d hex digits; write \\ for a backslash`, c, digits)
			}
			out.WriteRune(rune(code))
			s = s[digits:]
		case c == 'N':
			fail(at, `\N{name} is not supported; write \u and the character's number, or \\ for a backslash`)
		default:
			out.WriteByte('\\')
			s = after
		}
	}
}
