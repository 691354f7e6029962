package yaml

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// dateForm is what other YAML 1.1 readers take for a date, so it is quoted.
var dateForm = lazy.Regexp(`^\d{4}-(?:\d\d-\d\d` +
	`|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$`)

// spelled is a scalar as text.
type spelled struct {
	text string
	kind scalarKind
}

type scalarKind int

const (
	textKind  scalarKind = iota
	typedKind            // its type comes from being unquoted
	binaryKind
)

func isBinary(v any) bool {
	text, isText := v.(string)
	_, isBytes := v.(value.Bytes)
	return isBytes || isText && !utf8.ValidString(text)
}

func spell(v any) spelled {
	if isBinary(v) {
		const lineBytes = 57
		var lines strings.Builder
		for line := range slices.Chunk([]byte(value.Raw(v)), lineBytes) {
			lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
		return spelled{lines.String(), binaryKind}
	}
	switch v := v.(type) {
	case nil:
		return spelled{"null", typedKind}
	case bool, int64, *big.Int:
		return spelled{strings.ToLower(value.Str(v)), typedKind}
	case float64:
		return spelled{spellFloat(v), typedKind}
	}
	return spelled{value.Str(v), textKind}
}

func spellFloat(f float64) string {
	text := value.FormatFloat(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."): // YAML 1.1 reads 1e+17 as text
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

const lineBreaks = "\n\r\u0085\u2028\u2029"

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func hasBreak(text string) bool { return strings.ContainsAny(text, lineBreaks) }

// printable reports whether a character can be written without an escape.
func (s Style) printable(r rune) bool {
	if r < utf8.RuneSelf || s.ASCII {
		return r == '\n' || r >= ' ' && r <= '~'
	}
	return r >= 0xa0 && r <= 0xfffd && r != 0xfeff
}

// quoteFor returns the lightest quoting that keeps a scalar as it is, or 0 for none.
func (s Style) quoteFor(scalar spelled, simpleKey, inFlow bool) byte {
	text, quote := scalar.text, s.Quote
	if scalar.kind == binaryKind {
		quote = '|'
	}
	var previous rune
	for _, r := range text {
		if !s.printable(r) || previous == ' ' && isBreak(r) {
			return '"'
		}
		if r == ' ' && isBreak(previous) && (quote == 0 || quote == '\'') {
			return '"'
		}
		previous = r
	}
	switch {
	case quote == '|' || quote == '>':
		if text == "" || previous == ' ' || inFlow || simpleKey {
			return '"'
		}
	case quote == 0 && scalar.kind == textKind && !canBePlain(text, inFlow):
		return '\''
	}
	return quote
}

func canBePlain(text string, inFlow bool) bool {
	if implicitTag(text) != "!!str" || text[0] >= '0' && text[0] <= '9' && dateForm().MatchString(text) {
		return false
	}
	padded := text + " "
	for _, prefix := range []string{"---", "...", "- ", "? "} {
		if strings.HasPrefix(padded, prefix) {
			return false
		}
	}
	return !strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") && !strings.HasSuffix(text, " ") &&
		!strings.Contains(padded, ": ") && !strings.Contains(text, " #") && !hasBreak(text) &&
		(!inFlow || !strings.ContainsAny(text, ",?[]{}:"))
}
