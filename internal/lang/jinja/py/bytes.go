package py

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

var bytesMethods = methods[value.Bytes]{
	"decode": def("encoding=utf-8 errors=strict", decode),
	"hex": def("sep=", func(b value.Bytes, p Params) any {
		if sep := p.Text(0); sep != "" {
			return Replace(fmt.Sprintf("% x", string(b)), " ", sep, -1)
		}
		return hex.EncodeToString([]byte(b))
	}),
}

// bytesMethod runs str's methods on bytes, each byte standing in as one character.
func bytesMethod(b value.Bytes, name string) (any, bool) {
	if m, ok := bytesMethods.bind(b, name); ok {
		return m, true
	}
	m, ok := stringMethods[name]
	if !ok || name == "encode" || strings.HasPrefix(name, "format") {
		return nil, false
	}
	return &Func{name, func(args value.Args) any {
		params := Params(mapTexts(value.Tuple(m.Bind(name, args)), bytesAsText, 2).(value.Tuple))
		return mapTexts(m.run(bytesAsText(b).(string), params), textAsBytes, 1)
	}}, true
}

// Bytes past ASCII stand in as private-use characters, which have no case and are not space.
const privateUse = 0xe000

func bytesAsText(v any) any {
	if _, ok := AsText(v); ok {
		Raise("a bytes-like object is required, not 'str'")
	}
	b, ok := v.(value.Bytes)
	if !ok {
		return v
	}
	runes := make([]rune, len(b))
	for i := range runes {
		if runes[i] = rune(b[i]); !isASCII(runes[i]) {
			runes[i] += privateUse
		}
	}
	return string(runes)
}

func textAsBytes(v any) any {
	text, ok := v.(string)
	if !ok {
		return v
	}
	var b []byte
	for _, r := range text {
		b = append(b, byte(r&0xff))
	}
	return value.Bytes(b)
}

// mapTexts applies f to v, or to the items of lists and tuples down to a depth.
func mapTexts(v any, f func(any) any, depth int) any {
	items, ok := value.Items(v)
	if !ok || depth == 0 {
		return f(v)
	}
	mapped := make([]any, len(items))
	for i, item := range items {
		mapped[i] = mapTexts(item, f, depth-1)
	}
	if _, ok := v.(value.Tuple); ok {
		return value.Tuple(mapped)
	}
	return NewList(mapped)
}

// codec describes an encoding by its highest character and, for UTF-16, its byte order.
type codec struct {
	highest rune
	order   binary.ByteOrder
	mark    string
}

func findCodec(name string) codec {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "utf8":
		return codec{highest: unicode.MaxRune}
	case "ascii", "usascii":
		return codec{highest: unicode.MaxASCII}
	case "latin1", "iso88591":
		return codec{highest: unicode.MaxLatin1}
	case "utf16":
		return codec{order: binary.LittleEndian, mark: "\xff\xfe"}
	case "utf16le":
		return codec{order: binary.LittleEndian}
	case "utf16be":
		return codec{order: binary.BigEndian}
	}
	Raise("the encoding '%s' is not supported; utf-8, utf-16, latin-1 and ascii are", name)
	return codec{}
}

func encode(s string, p Params) any {
	c := findCodec(p.Text(0))
	if c.highest == unicode.MaxRune {
		return value.Bytes(s)
	}
	if c.order != nil {
		return value.Bytes(Must(binary.Append([]byte(c.mark), c.order, utf16.Encode([]rune(s)))))
	}
	var out []byte
	for _, r := range s {
		if r <= c.highest {
			out = append(out, byte(r))
		} else {
			out = append(out, substitute(r, p, "?")...)
		}
	}
	return value.Bytes(out)
}

func decode(b value.Bytes, p Params) any {
	c := findCodec(p.Text(0))
	s := strings.TrimPrefix(string(b), c.mark)
	if c.order != nil {
		if len(s)%2 != 0 {
			Raise("an odd number of bytes is not UTF-16")
		}
		units := make([]uint16, len(s)/2)
		Must(binary.Decode([]byte(s), c.order, units))
		return string(utf16.Decode(units))
	}
	var out strings.Builder
	for s != "" {
		r, size := rune(s[0]), 1
		if c.highest == unicode.MaxRune {
			r, size = utf8.DecodeRuneInString(s)
		}
		if r > c.highest || r == utf8.RuneError && size == 1 {
			out.WriteString(substitute(rune(s[0]), p, "\ufffd"))
		} else {
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// substitute applies the `errors` argument to a character or byte that the encoding lacks.
func substitute(r rune, p Params, replacement string) string {
	switch p.Text(1) {
	case "ignore":
		return ""
	case "replace":
		return replacement
	case "backslashreplace":
		return escapeRune(r)
	case "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r)
	}
	Raise("%s is not valid in the encoding '%s'", escapeRune(r), p.Text(0))
	return ""
}

func escapeRune(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}
