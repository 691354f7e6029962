package yaml

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Layout is how collections are written: PyYAML's default_flow_style.
type Layout int

// The layouts, for default_flow_style False, True and None.
const (
	Block Layout = iota // an item a line
	Flow                // in brackets
	Mixed               // in brackets only if it holds nothing but scalars
)

// LayoutOf returns the layout that a value of default_flow_style asks for.
func LayoutOf(flowStyle any) Layout {
	switch {
	case flowStyle == nil:
		return Mixed
	case value.Truth(flowStyle):
		return Flow
	}
	return Block
}

// Style holds the options of PyYAML's dump. The zero value is block style in UTF-8, with keys in their order.
type Style struct {
	Layout        Layout
	Indent        int // 2 to 9, else 2
	Width         int // 0 for 80, negative for no limit
	SortKeys      bool
	SpareOrdered  bool // SortKeys leaves Ordered mappings alone
	ASCII         bool // the opposite of allow_unicode
	ExplicitStart bool
	ExplicitEnd   bool
	Quote         byte // default_style: one of ' " | >, or 0 to quote only where needed
	NoAliases     bool // write a shared list or mapping out each time
}

// With returns the style as changed by PyYAML's keyword arguments.
func (s Style) With(options *value.Dict) (Style, error) {
	for key, v := range options.All() {
		var err error
		switch key {
		case "default_flow_style":
			s.Layout = LayoutOf(v)
		case "indent":
			s.Indent, err = bind.As[int](v)
		case "width":
			s.Width, err = bind.As[int](v)
		case "sort_keys":
			s.SortKeys = value.Truth(v)
		case "allow_unicode":
			s.ASCII = !value.Truth(v)
		case "explicit_start":
			s.ExplicitStart = value.Truth(v)
		case "explicit_end":
			s.ExplicitEnd = value.Truth(v)
		case "default_style":
			s.Quote, err = quoteOf(options.Text(key))
		default:
			return s, fmt.Errorf("the YAML option '%s' is not supported", value.Str(key))
		}
		if err != nil {
			return s, fmt.Errorf("the YAML option '%s' %w", key, err)
		}
	}
	return s, nil
}

func quoteOf(text string) (byte, error) {
	const quotes = `'"|>`
	switch {
	case text == "":
		return 0, nil
	case len(text) == 1 && strings.Contains(quotes, text):
		return text[0], nil
	}
	return 0, fmt.Errorf("must be one of the characters %s", quotes)
}
