package output

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

// Escape makes a host's text safe to print. Control characters other than line feed and tab, the
// controls of writing direction and bytes that are not UTF-8 are spelled out, as in \x1b.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '\r':
			b.WriteString(`\r`)
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"), isUnsafe(r) && r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, text[i])
		case isUnsafe(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isUnsafe(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escapeJSON(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isUnsafe(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// oneLine keeps a value from starting a line of its own, which could pass for another host's.
func oneLine(v any) string { return strings.ReplaceAll(value.Str(v), "\n", `\n`) }

// lines splits text at LF and CRLF.
func lines(text string) []string {
	var all []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		all = append(all, strings.TrimSuffix(line, "\n"))
	}
	return all
}
