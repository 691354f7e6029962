package output

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

const rule = "----------"

func (p *page) nested(v any, indent int, bullet string) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > value.MaxDepth {
		v = "..."
	}
	if data, ok := v.(value.Bytes); ok && utf8.ValidString(string(data)) {
		v = string(data)
	}
	switch v := v.(type) {
	case string:
		p.labelled(indent, green, bullet, v)
	case *value.Dict:
		p.line(indent, cyan, rule)
		p.entries(v, indent)
	case *value.List, value.Tuple, *value.Set:
		items, _ := value.Items(v)
		for _, item := range items {
			p.item(item, indent)
		}
	default:
		p.line(indent, yellow, bullet+oneLine(v))
	}
}

func (p *page) item(v any, indent int) {
	switch v.(type) {
	case *value.Dict, *value.List, value.Tuple, *value.Set:
		p.line(indent, green, "|_")
		p.nested(v, indent+2, "")
	default:
		p.nested(v, indent, "- ")
	}
}

func (p *page) entries(dict *value.Dict, indent int) {
	keys := dict.Keys()
	if value.Sort(keys) != nil {
		slices.SortStableFunc(keys, func(a, b any) int { return strings.Compare(value.Str(a), value.Str(b)) })
	}
	for _, key := range keys {
		p.pad(indent)
		p.paint(cyan, oneLine(key))
		p.line(0, plain, ":")
		p.nested(dict.Get(key), indent+4, "")
	}
}
