package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str is Python's str().
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case fmt.Stringer:
		return v.String()
	}
	return Repr(v)
}

// Raw is Str, except that bytes give their content, as when written to a file.
func Raw(v any) string {
	if b, ok := v.(Bytes); ok {
		return string(b)
	}
	return Str(v)
}

// Strings applies Str to each item.
func Strings(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Str(item)
	}
	return texts
}

// Repr is Python's repr().
func Repr(v any) string {
	var p printer
	p.print(v)
	return p.String()
}

type printer struct {
	strings.Builder
	open []any // the containers being printed, to cut cycles
}

func (p *printer) print(v any) {
	if p.Len() > MaxText {
		return
	}
	switch v := v.(type) {
	case nil:
		p.WriteString("None")
	case bool:
		if v {
			p.WriteString("True")
		} else {
			p.WriteString("False")
		}
	case int64, *big.Int:
		p.WriteString(Str(v))
	case float64:
		p.WriteString(FormatFloat(v))
	case string:
		p.quote(v, false)
	case Bytes:
		p.WriteByte('b')
		p.quote(string(v), true)
	case Tuple:
		p.nested(nil, "(", ")", func() {
			p.items(v)
			if len(v) == 1 {
				p.WriteByte(',')
			}
		})
	case *List:
		p.nested(v, "[", "]", func() { p.items(v.Items) })
	case *Set:
		if v.Len() == 0 {
			p.WriteString("set()")
			return
		}
		p.nested(v, "{", "}", func() { p.items(v.Items()) })
	case *Dict:
		p.nested(v, "{", "}", func() { p.pairs(v) })
	case Wrapper:
		before, inner, after := v.Unwrap()
		p.nested(v, before, after, func() { p.print(inner) })
	case Object:
		p.WriteString(v.Repr())
	default:
		fmt.Fprint(p, v)
	}
}

func (p *printer) nested(container any, left, right string, content func()) {
	p.WriteString(left)
	if len(p.open) > MaxDepth || container != nil && slices.Contains(p.open, container) {
		p.WriteString("...")
	} else {
		p.open = append(p.open, container)
		content()
		p.open = p.open[:len(p.open)-1]
	}
	p.WriteString(right)
}

func (p *printer) items(items []any) {
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(item)
	}
}

func (p *printer) pairs(d *Dict) {
	separator := ""
	for key, item := range d.All() {
		p.WriteString(separator)
		p.print(key)
		p.WriteString(": ")
		p.print(item)
		separator = ", "
	}
}

func (p *printer) quote(s string, bytes bool) {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	p.WriteRune(quote)
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		raw := bytes || r == utf8.RuneError && size == 1
		if raw {
			r, size = rune(s[0]), 1
		}
		s = s[size:]
		switch {
		case r == quote || r == '\\':
			p.WriteByte('\\')
			p.WriteRune(r)
		case r == '\n':
			p.WriteString(`\n`)
		case r == '\r':
			p.WriteString(`\r`)
		case r == '\t':
			p.WriteString(`\t`)
		case unicode.IsPrint(r) && (!raw || r < utf8.RuneSelf):
			p.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(p, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(p, `\u%04x`, r)
		default:
			fmt.Fprintf(p, `\U%08x`, r)
		}
	}
	p.WriteRune(quote)
}

// FormatFloat is Python's repr() of a float.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && size < 1e-4 || size >= 1e16:
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
