package py

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/value"
)

// Lower is str.lower.
func Lower(s string) string { return strings.ToLower(s) }

// Upper is str.upper.
func Upper(s string) string { return strings.ToUpper(strings.ReplaceAll(s, "ß", "SS")) }

// Capitalize is str.capitalize.
func Capitalize(s string) string {
	second := byteOffset(s, 1)
	return strings.ToTitle(s[:second]) + Lower(s[second:])
}

// IsLower is str.islower.
func IsLower(s string) bool { return strings.ContainsFunc(s, isCased) && Lower(s) == s }

// IsUpper is str.isupper.
func IsUpper(s string) bool { return strings.ContainsFunc(s, isCased) && Upper(s) == s }

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

func isASCII(r rune) bool { return r < utf8.RuneSelf }

func isIdentifier(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return (first == '_' || unicode.IsLetter(first)) && all(s, syntax.IsNamePart)
}

func title(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		change := unicode.ToTitle
		if inWord {
			change = unicode.ToLower
		}
		inWord = isCased(r)
		return change(r)
	}, s)
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

// pad aligns s as a format's <, > and ^ do, or for 'c' as str.center does.
func pad(s string, width int, fill string, align byte) string {
	gap := max(0, width-utf8.RuneCountInString(s))
	left := gap
	switch align {
	case '<':
		left = 0
	case '^':
		left = gap / 2
	case 'c':
		left = gap/2 + gap&width&1
	}
	return Repeat(fill, left) + s + Repeat(fill, gap-left)
}

func justify(align byte) method[string] {
	return def("width fillchar=?", func(s string, p Params) any {
		fill := " "
		if p.Given(1) {
			if fill = p.Text(1); Len(fill) != 1 {
				Raise("the fill must be exactly one character")
			}
		}
		return pad(s, p.Int(0), fill, align)
	})
}

func zfill(s string, p Params) any {
	sign := ""
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		sign, s = s[:1], s[1:]
	}
	return sign + pad(s, p.Int(0)-len(sign), "0", '>')
}

func expandTabs(s string, p Params) any {
	var out strings.Builder
	size, column := p.Int(0), 0
	for _, r := range s {
		if r != '\t' {
			out.WriteRune(r)
			column++
		} else if size > 0 {
			Write(&out, Repeat(" ", size-column%size))
			column = 0
		}
		if r == '\n' || r == '\r' {
			column = 0
		}
	}
	return out.String()
}

func translate(s string, p Params) any {
	var out strings.Builder
	table := Mapping(p[0])
	for _, r := range s {
		switch to, ok := table.Lookup(int64(r)); {
		case !ok:
			out.WriteRune(r)
		case to != nil:
			Write(&out, character(to))
		}
	}
	return out.String()
}

// character returns text as it is, and a number as the character with that code.
func character(v any) string {
	if text, ok := AsText(v); ok {
		return text
	}
	code := Index(v)
	if code < 0 || code > unicode.MaxRune {
		Raise("%d is not the code of a character", code)
	}
	return string(rune(code))
}

func makeTrans(_ string, p Params) any {
	table := value.NewDict()
	if !p.Given(1) {
		for from, to := range Mapping(p[0]).All() {
			code, _ := utf8.DecodeRuneInString(character(from))
			table.Set(code, to)
		}
		return table
	}
	from, to := []rune(p.Text(0)), []rune(p.Text(1))
	if len(from) != len(to) {
		Raise("maketrans() needs two strings of the same length")
	}
	for i, code := range from {
		table.Set(code, to[i])
	}
	for _, code := range p.Text(2) {
		table.Set(code, nil)
	}
	return table
}
