// Package pprint is Python's pprint.pformat.
package pprint

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// Style holds pformat's options.
type Style struct {
	Indent    int  `arg:"indent" default:"1"`
	Width     int  `arg:"width" default:"80"`
	SortDicts bool `arg:"sort_dicts" default:"true"`
}

// Format is pformat with its default options.
func Format(v any) string { return Style{Indent: 1, Width: 80, SortDicts: true}.Format(v) }

// Format writes v as Python source, breaking what does not fit the width.
func (s Style) Format(v any) string {
	const widestIndent = 100
	s.Indent = min(max(s.Indent, 0), widestIndent)
	p := printer{Style: s}
	p.print(p.sorted(v), 0, 0, 0)
	return p.out.String()
}

type printer struct {
	Style
	out  strings.Builder
	open []any
}

// recursion stands for a container within itself.
type recursion struct{}

func (recursion) TypeName() string { return "recursion" }
func (recursion) Repr() string     { return "..." }

// sorted returns a copy of v with no cycles, and its keys in the order to print them in.
func (p *printer) sorted(v any) any {
	switch v.(type) {
	case *value.List, *value.Dict:
		if len(p.open) > value.MaxDepth || slices.Contains(p.open, v) {
			return recursion{}
		}
		p.open = append(p.open, v)
		defer func() { p.open = p.open[:len(p.open)-1] }()
	}
	switch v := v.(type) {
	case *value.List:
		return &value.List{Items: p.sortedAll(v.Items)}
	case value.Tuple:
		return value.Tuple(p.sortedAll(v))
	case *value.Set:
		return value.NewSet(slices.SortedFunc(slices.Values(v.Items()), order)...)
	case *value.Dict:
		keys, dict := v.Keys(), value.NewDict()
		if p.SortDicts {
			slices.SortStableFunc(keys, order)
		}
		for _, key := range keys {
			dict.Set(key, p.sorted(v.Get(key)))
		}
		return dict
	}
	return v
}

func (p *printer) sortedAll(items []any) []any {
	copies := make([]any, len(items))
	for i, item := range items {
		copies[i] = p.sorted(item)
	}
	return copies
}

func order(a, b any) int {
	if result, err := value.Compare(a, b); err == nil {
		return result
	}
	return cmp.Compare(value.TypeName(a), value.TypeName(b))
}

func width(text string) int { return utf8.RuneCountInString(text) }

// print writes v at a column, leaving room for what follows it on its last line.
func (p *printer) print(v any, column, room, depth int) {
	whole := value.Repr(v)
	text, isText := v.(string)
	items, isSequence := value.Items(v)
	dict, isDict := v.(*value.Dict)
	switch {
	case width(whole) <= p.Width-column-room || !value.Truth(v):
		p.out.WriteString(whole)
	case isText:
		p.text(text, column, room, depth == 0)
	case isDict:
		keys := dict.Keys()
		p.entries("{", "}", len(keys), column, room, func(i, column, room int) {
			key := value.Repr(keys[i]) + ": "
			p.out.WriteString(key)
			p.print(dict.Get(keys[i]), column+width(key), room, depth+1)
		})
	case isSequence:
		closing := whole[len(whole)-1:]
		if strings.HasSuffix(whole, ",)") {
			closing = ",)"
		}
		p.entries(whole[:1], closing, len(items), column, room, func(i, column, room int) {
			p.print(items[i], column, room, depth+1)
		})
	default:
		p.out.WriteString(whole)
	}
}

func (p *printer) entries(opening, closing string, count, column, room int, entry func(i, column, room int)) {
	p.out.WriteString(opening + strings.Repeat(" ", max(p.Indent-1, 0)))
	column += p.Indent
	for i := range count - 1 {
		entry(i, column, len(","))
		p.out.WriteString(",\n" + strings.Repeat(" ", column))
	}
	entry(count-1, column, room+len(closing))
	p.out.WriteString(closing)
}

var word = lazy.Regexp(`\S*\s*`)

// text writes a long string as adjacent literals, broken after line ends and spaces.
func (p *printer) text(text string, column, room int, outermost bool) {
	if outermost {
		column, room = column+len("("), room+len(")")
	}
	var chunks []string
	left := len(text)
	for line := range strings.Lines(text) {
		chunk := ""
		for _, next := range word().FindAllString(line, -1) {
			limit := p.Width - column
			if left -= len(next); left == 0 {
				limit -= room
			}
			if chunk != "" && width(value.Repr(chunk+next)) > limit {
				chunks, chunk = append(chunks, value.Repr(chunk)), ""
			}
			chunk += next
		}
		chunks = append(chunks, value.Repr(chunk))
	}
	joined := strings.Join(chunks, "\n"+strings.Repeat(" ", column))
	if outermost && len(chunks) > 1 {
		joined = "(" + joined + ")"
	}
	p.out.WriteString(joined)
}
