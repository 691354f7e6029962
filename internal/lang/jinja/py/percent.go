package py

import (
	"cmp"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var percentPattern = lazy.Regexp(`^(?s)(\([^)]*\))?([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?[hlL]?(.)`)

// interpolate is format % args, or nil if format is not text.
func interpolate(format, args any) any {
	text, ok := AsText(format)
	if !ok {
		return nil
	}
	if group, ok := args.(*Group); ok {
		args = group.Tuple()
	}
	f := percent{args: args, escape: IsMarkup(format)}
	if f.left, ok = args.(value.Tuple); !ok {
		f.left = []any{args}
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		if out.WriteString(before); !found {
			break
		}
		var converted string
		converted, text = f.directive(after)
		Write(&out, converted)
	}
	switch args.(type) {
	case *value.Dict, *value.List, *Undefined: // whatever has items may go unused
	default:
		if len(f.left) > 0 {
			Raise("not all arguments converted during string formatting")
		}
	}
	return Like(format, out.String())
}

type percent struct {
	args   any
	left   []any
	escape bool
}

func (f *percent) next() any {
	if len(f.left) == 0 {
		Raise("not enough arguments for format string")
	}
	arg := f.left[0]
	f.left = f.left[1:]
	return arg
}

func (f *percent) number(text string) int {
	if text == "*" {
		return Index(f.next())
	}
	return formatNumberPart(text)
}

// directive formats the directive that text starts with, and returns the text after it too.
func (f *percent) directive(text string) (converted, rest string) {
	switch {
	case strings.HasPrefix(text, "%"):
		return "%", text[1:]
	case strings.HasPrefix(text, "s") && !f.escape:
		return Str(f.next()), text[1:]
	}
	match := percentPattern().FindStringSubmatch(text)
	if match == nil {
		Raise("incomplete format: write %%%% for a percent sign")
	}
	key, flags := match[1], match[2]
	if key != "" {
		f.left = []any{lookUpField(Mapping(f.args), key[1:len(key)-1])}
	}
	s := spec{fill: " ", align: '>', width: f.number(match[3]), precision: -1, kind: match[5], alternate: strings.Contains(flags, "#")}
	if match[4] != "" {
		s.precision = max(0, f.number(match[4][1:]))
	}
	if strings.Contains(flags, "+") {
		s.sign = "+"
	} else if strings.Contains(flags, " ") {
		s.sign = " "
	}
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align, s.width = '<', max(s.width, -s.width)
	} else if strings.Contains(flags, "0") && !strings.Contains("srac", s.kind) {
		s.fill, s.align = "0", '='
	}
	return f.convert(s, f.next()), text[len(match[0]):]
}

func (f *percent) convert(s spec, v any) string {
	switch s.kind {
	case "s", "r", "a":
		text := converted(v, s.kind)
		if f.escape && !IsMarkup(v) {
			text = string(Escape(text))
		}
		return s.text(text)
	case "c":
		return s.text(character(v))
	case "d", "i", "u":
		s.kind = "d"
		return s.integer(toBig(Truncate(v)))
	case "o", "x", "X":
		Index(v)
		return s.integer(toBig(number(v)))
	case "e", "E", "f", "F", "g", "G":
		return s.float(Float(v))
	}
	Raise("unsupported format character '%s': write %%%% for a percent sign", s.kind)
	return ""
}

// converted is str(), repr() or ascii(), for s, r and a.
func converted(v any, conversion string) string {
	switch conversion {
	case "s":
		return Str(v)
	case "r":
		return value.Repr(v)
	case "a":
		return value.Raw(encode(value.Repr(v), Params{"ascii", "backslashreplace"}))
	}
	Raise("unknown conversion '!%s'", conversion)
	return ""
}

func formatNumberPart(digits string) int {
	n, ok := ParseInt(cmp.Or(digits, "0"), 10)
	if !ok {
		Raise("too many digits in a format")
	}
	return Index(n)
}

func lookUpField(fields *value.Dict, name string) any {
	v, ok := fields.Lookup(name)
	if !ok {
		Raise("the format needs a value for '%s'", name)
	}
	return v
}
