// Package bind decodes a call's arguments into a struct. It alone owns coercion and defaults.
//
// Fields take positional arguments in their order; embedded structs are flattened. Tags:
//
//	arg:"name"            the argument's name; "name|alias" gives it more
//	arg:"name,required"   it must be given
//	arg:"name,csv"        for a []string: text is split at commas
//	arg:"name,off"        False counts as None, where it would otherwise become the text "False"
//	arg:"*"               a []any or []string of the remaining positional arguments; later fields go only by name
//	arg:"**"              a *value.Dict of the remaining named arguments, never nil
//	default:"text"        the default, coerced like an argument
//
// A field is a string, bool, integer, float64, any, *value.Dict, *value.List, an
// Unmarshaler, or a slice of (one item needs no list) or pointer to one of those.
// None leaves the default, except that it makes a bool false and an `any` nil, as in Python.
package bind

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Unmarshaler is a field type that decodes itself. It is also handed None.
type Unmarshaler interface {
	UnmarshalValue(v any) error
}

// Optional tells an argument that is None from one that was not given.
type Optional struct {
	Value any
	Given bool
}

// UnmarshalValue implements Unmarshaler.
func (o *Optional) UnmarshalValue(v any) error {
	*o = Optional{Value: v, Given: true}
	return nil
}

// Param describes one argument.
type Param struct {
	Name     string
	Aliases  []string
	Required bool
	Default  string
	Field    reflect.StructField
	csv, off bool
}

// Signature describes the arguments of a struct type.
type Signature struct {
	Params   []Param
	Variadic *Param // arg:"*"
	Extra    *Param // arg:"**"
	byName   map[string]int
	// beforeVariadic counts the Params that come before it.
	beforeVariadic int
}

var signatures sync.Map // reflect.Type to *Signature

// SignatureOf returns the signature of a struct type.
func SignatureOf(t reflect.Type) *Signature {
	if known, ok := signatures.Load(t); ok {
		return known.(*Signature)
	}
	s := &Signature{byName: map[string]int{}}
	for _, field := range reflect.VisibleFields(t) {
		tag, ok := field.Tag.Lookup("arg")
		if !ok {
			continue
		}
		options := strings.Split(tag, ",")
		names := strings.Split(options[0], "|")
		param := Param{
			Name: names[0], Aliases: names[1:], Default: field.Tag.Get("default"), Field: field,
			Required: slices.Contains(options[1:], "required"), csv: slices.Contains(options[1:], "csv"),
			off: slices.Contains(options[1:], "off"),
		}
		switch param.Name {
		case "*":
			s.Variadic, s.beforeVariadic = &param, len(s.Params)
		case "**":
			s.Extra = &param
		default:
			for _, name := range names {
				s.byName[name] = len(s.Params)
			}
			s.Params = append(s.Params, param)
		}
	}
	signatures.Store(t, s)
	return s
}

// Names returns every argument name, with the aliases.
func (s *Signature) Names() []string {
	var names []string
	for _, param := range s.Params {
		names = append(append(names, param.Name), param.Aliases...)
	}
	return names
}

// Has reports whether an argument has this name or alias.
func (s *Signature) Has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// Call decodes a function's arguments. An unknown name is an error, unless T has a "**" field.
func Call[T any](args value.Args) (T, error) {
	var target T
	err := decode(reflect.ValueOf(&target).Elem(), args, true)
	return target, err
}

// Fields decodes a mapping, such as a state's arguments or some options, and lets unknown names pass.
func Fields[T any](fields *value.Dict) (T, error) {
	var target T
	err := decode(reflect.ValueOf(&target).Elem(), value.Args{Named: fields}, false)
	return target, err
}

// CallOf is Call for a type that is known only at run time.
func CallOf(t reflect.Type, args value.Args) (reflect.Value, error) {
	target := reflect.New(t).Elem()
	return target, decode(target, args, true)
}

// FieldsOf is Fields for a type that is known only at run time.
func FieldsOf(t reflect.Type, fields *value.Dict) (reflect.Value, error) {
	target := reflect.New(t).Elem()
	return target, decode(target, value.Args{Named: fields}, false)
}

func decode(target reflect.Value, args value.Args, strict bool) error {
	s := SignatureOf(target.Type())
	given := make([]Optional, len(s.Params))
	count := min(len(args.Positional), len(s.Params))
	if s.Variadic != nil {
		count = min(count, s.beforeVariadic)
	}
	for i, v := range args.Positional[:count] {
		given[i] = Optional{v, true}
	}
	if rest := args.Positional[count:]; s.Variadic != nil {
		if err := s.Variadic.set(target, value.Tuple(rest)); err != nil {
			return err
		}
	} else if len(rest) > 0 {
		return fmt.Errorf("takes at most %d arguments, but got %d", len(s.Params), len(args.Positional))
	}

	extra := value.NewDict()
	for key, v := range args.Named.All() {
		name := value.Str(key)
		switch i, known := s.byName[name]; {
		case known && i < count:
			return fmt.Errorf("got two values for the argument '%s'", name)
		case known:
			// The main name wins over an alias, unless it is None.
			if given[i].Value == nil || name == s.Params[i].Name && v != nil {
				given[i] = Optional{v, true}
			}
		case s.Extra != nil:
			extra.Set(key, v)
		case strict:
			return fmt.Errorf("has no argument '%s'%s", name, source.DidYouMean(name, s.Names()))
		}
	}
	if s.Extra != nil {
		target.FieldByIndex(s.Extra.Field.Index).Set(reflect.ValueOf(extra))
	}

	for i := range s.Params {
		if err := s.Params[i].fill(target, given[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Param) fill(target reflect.Value, arg Optional) error {
	if p.Required && !arg.Given {
		return fmt.Errorf("the argument '%s' is required", p.Name)
	}
	if p.off && arg.Value == false {
		arg.Value = nil
	}
	if p.Default != "" && arg.Value == nil {
		if err := p.set(target, p.Default); err != nil {
			return err
		}
	}
	if !arg.Given {
		return nil
	}
	return p.set(target, arg.Value)
}

func (p *Param) set(target reflect.Value, v any) error {
	if text, ok := v.(string); ok && p.csv {
		v = value.ListOf(SplitCommas(text))
	}
	if err := coerce(target.FieldByIndex(p.Field.Index), v); err != nil {
		return fmt.Errorf("the argument '%s' %w", p.Name, err)
	}
	return nil
}

// SplitCommas splits a comma-separated list, dropping spaces around items and empty items.
func SplitCommas(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
