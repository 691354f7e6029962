package py

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Signature describes the parameters of a built-in function.
type Signature struct {
	names           []string
	defaults        []any
	variadic, extra bool
}

type (
	required struct{}
	absent   struct{}
)

// Sig reads a signature such as "sep count=-1 start=None default=? * **". A default is None, True,
// False, an integer, text, or ? for one that Params.Given tells from any value. After the
// parameters, * adds a Tuple of further positional arguments, and ** a Dict of further named ones.
func Sig(text string) Signature {
	var s Signature
	for field := range strings.FieldsSeq(text) {
		switch name, fallback, optional := strings.Cut(field, "="); {
		case name == "*":
			s.variadic = true
		case name == "**":
			s.extra = true
		case optional:
			s.names, s.defaults = append(s.names, name), append(s.defaults, readDefault(fallback))
		default:
			s.names, s.defaults = append(s.names, name), append(s.defaults, required{})
		}
	}
	return s
}

func readDefault(text string) any {
	switch text {
	case "None":
		return nil
	case "True", "False":
		return text == "True"
	case "?":
		return absent{}
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return text
}

// Bind matches the arguments of a call to the parameters.
func (s Signature) Bind(function string, args value.Args) Params {
	if len(args.Positional) == len(s.names) && args.Named.Len() == 0 && !s.variadic && !s.extra {
		return args.Positional
	}
	params := slices.Clone(s.defaults)
	given := copy(params, args.Positional)
	if s.variadic {
		params = append(params, value.Tuple(args.Positional[given:]))
	} else if given < len(args.Positional) {
		Raise("%s() takes at most %d arguments (%d given)", function, len(s.names), len(args.Positional))
	}
	var extra *value.Dict
	if s.extra {
		extra = value.NewDict()
		params = append(params, extra)
	}
	for name, v := range args.Named.All() {
		switch i := slices.Index(s.names, value.Str(name)); {
		case i >= given:
			params[i] = v
		case i >= 0:
			Raise("%s() got multiple values for argument '%s'", function, name)
		case s.extra:
			extra.Set(name, v)
		default:
			Raise("%s() has no argument '%s'%s", function, name, source.DidYouMean(value.Str(name), s.names))
		}
	}
	for i, name := range s.names {
		if _, missing := params[i].(required); missing {
			Raise("%s() is missing the argument '%s'", function, name)
		}
	}
	return params
}

// Params are bound arguments, in the order of their signature.
type Params []any

// Given reports whether the parameter, whose default is ?, has an argument.
func (p Params) Given(i int) bool {
	_, missing := p[i].(absent)
	return !missing
}

// Bool returns an argument's truth.
func (p Params) Bool(i int) bool { return Truth(p[i]) }

// Int returns an argument that must be an integer.
func (p Params) Int(i int) int { return Index(p[i]) }

// Text returns an argument that must be text.
func (p Params) Text(i int) string {
	text, ok := AsText(p[i])
	if !ok {
		Raise("expected a string, not '%s'", value.TypeName(Defined(p[i])))
	}
	return text
}

// Rest returns the arguments gathered by the * at i and the ** after it.
func (p Params) Rest(i int) value.Args {
	return value.Args{Positional: p[i].(value.Tuple), Named: p[i+1].(*value.Dict)}
}

// Index returns an integer, clamped far beyond any length so that sums of a few cannot overflow.
func Index(v any) int {
	const far = math.MaxInt / 4
	switch n := number(v).(type) {
	case int64:
		return int(max(-far, min(n, far)))
	case *big.Int:
		return n.Sign() * far
	}
	Raise("'%s' object cannot be interpreted as an integer", value.TypeName(Defined(v)))
	return 0
}

// AsText returns the text of a string or of Markup.
func AsText(v any) (string, bool) {
	if markup, ok := v.(Markup); ok {
		return string(markup), true
	}
	text, ok := v.(string)
	return text, ok
}
