package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONStyle holds the options of Python's json.dumps. The zero value is one line of UTF-8.
type JSONStyle struct {
	Indent     *string // nil for one line
	SortKeys   bool
	ASCII      bool   // ensure_ascii
	FiniteOnly bool   // write NaN and the infinities, which JSON lacks, as text
	ItemComma  string // default ", ", or "," when indented
	KeyColon   string // default ": "
}

// JSON writes v as Python's json.dumps does. Sets become lists, and bytes and objects text.
func JSON(v any, style JSONStyle) (string, error) {
	if style.ItemComma == "" {
		style.ItemComma = ", "
		if style.Indent != nil {
			style.ItemComma = ","
		}
	}
	if style.KeyColon == "" {
		style.KeyColon = ": "
	}
	w := jsonWriter{JSONStyle: style}
	err := w.write(v, 0)
	return w.out.String(), err
}

type jsonWriter struct {
	JSONStyle
	out strings.Builder
}

func (w *jsonWriter) write(v any, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("the value contains itself, or is nested more than %d deep", MaxDepth)
	}
	if w.out.Len() > MaxText {
		return fmt.Errorf("the JSON is longer than the limit of %d MiB", MaxText>>20)
	}
	if items, ok := Items(v); ok {
		return w.members("[", "]", items, depth, func(item any) error { return w.write(item, depth+1) })
	}
	if dict, ok := v.(*Dict); ok {
		return w.object(dict, depth)
	}
	f, _ := v.(float64)
	if text, bare := jsonScalar(v); bare && (!w.FiniteOnly || !math.IsNaN(f) && !math.IsInf(f, 0)) {
		w.out.WriteString(text)
	} else {
		w.quote(text)
	}
	return nil
}

func (w *jsonWriter) object(dict *Dict, depth int) error {
	keys := dict.Keys()
	if w.SortKeys {
		if err := Sort(keys); err != nil {
			return err
		}
	}
	return w.members("{", "}", keys, depth, func(key any) error {
		text, _ := jsonScalar(key)
		w.quote(text)
		w.out.WriteString(w.KeyColon)
		return w.write(dict.Get(key), depth+1)
	})
}

func (w *jsonWriter) members(left, right string, items []any, depth int, write func(any) error) error {
	w.out.WriteString(left)
	for i, item := range items {
		if i > 0 {
			w.out.WriteString(w.ItemComma)
		}
		w.newline(depth + 1)
		if err := write(item); err != nil {
			return err
		}
	}
	if len(items) > 0 {
		w.newline(depth)
	}
	w.out.WriteString(right)
	return nil
}

func (w *jsonWriter) newline(depth int) {
	if w.Indent != nil {
		w.out.WriteByte('\n')
		for range depth {
			w.out.WriteString(*w.Indent)
		}
	}
}

// jsonScalar spells a scalar, and reports whether it goes without quotes.
func jsonScalar(v any) (text string, bare bool) {
	switch v := v.(type) {
	case nil:
		return "null", true
	case bool:
		return strings.ToLower(Repr(v)), true
	case int64, *big.Int:
		return Str(v), true
	case float64:
		switch {
		case math.IsNaN(v):
			return "NaN", true
		case math.IsInf(v, 0):
			return strings.Replace(FormatFloat(v), "inf", "Infinity", 1), true
		}
		return FormatFloat(v), true
	}
	return Raw(v), false
}

func (w *jsonWriter) quote(s string) {
	const special, escapes = "\"\\\n\r\t\b\f", `"\nrtbf`
	w.out.WriteByte('"')
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] <= '~' && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	w.out.WriteString(s[:plain])
	for _, r := range s[plain:] {
		switch i := strings.IndexRune(special, r); {
		case i >= 0:
			w.out.WriteByte('\\')
			w.out.WriteByte(escapes[i])
		case r < ' ' || w.ASCII && r >= utf8.RuneSelf-1:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&w.out, `\u%04x`, unit)
			}
		default:
			w.out.WriteRune(r)
		}
	}
	w.out.WriteByte('"')
}

// Sort orders items in place, as Python's sorted() does.
func Sort(items []any) (err error) {
	slices.SortStableFunc(items, func(a, b any) int {
		order, failure := Compare(a, b)
		if failure != nil {
			err = failure
		}
		return order
	})
	return err
}

// ParseJSON reads one JSON document, keeping the order of keys and the size of integers.
// A syntax error names its line.
func ParseJSON(data []byte) (any, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Unmarshal checks the whole document first, and knows where a fault is.
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")), err)
		}
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readJSON(decoder)
}

func readJSON(decoder *json.Decoder) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		if n, ok := new(big.Int).SetString(string(token), 10); ok {
			return Of(n), nil
		}
		return token.Float64()
	case json.Delim:
		var items []any
		for decoder.More() {
			item, err := readJSON(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err := decoder.Token()
		if token == '{' {
			return NewDict(items...), err
		}
		return &List{Items: items}, err
	}
	return token, nil
}
