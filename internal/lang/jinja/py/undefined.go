package py

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Undefined is the value of what does not exist. Using it raises, except that
// a lenient one prints as nothing, is false, and loops over nothing.
type Undefined struct {
	Lenient bool
	Why     func() string // worded late, since most are only tested or defaulted
}

// TypeName implements value.Object.
func (*Undefined) TypeName() string { return "Undefined" }

// Repr implements value.Object.
func (*Undefined) Repr() string { return "Undefined" }

// Truth is false.
func (*Undefined) Truth() bool { return false }

// IsUndefined reports whether v is an Undefined.
func IsUndefined(v any) bool {
	_, ok := v.(*Undefined)
	return ok
}

// Defined returns v, and raises for any Undefined.
func Defined(v any) any {
	if u, ok := v.(*Undefined); ok {
		Raise("%s", u.Why())
	}
	return v
}

// Usable returns v, and raises for an Undefined that is not lenient.
func Usable(v any) any {
	if u, ok := v.(*Undefined); ok && !u.Lenient {
		Defined(u)
	}
	return v
}

// Truth is bool().
func Truth(v any) bool { return value.Truth(Usable(v)) }

// Str is str().
func Str(v any) string {
	if IsUndefined(Usable(v)) {
		return ""
	}
	text := value.Str(v)
	CheckText(1, len(text))
	return text
}

// Lacks words the error for a missing attribute or item.
func Lacks(of, key any) string {
	name, named := AsText(key)
	if explainer, ok := of.(Explainer); ok && named {
		return explainer.Lacks(name)
	}
	owner := value.TypeName(of) + " object"
	if of == nil {
		owner = "None"
	}
	if !named {
		return fmt.Sprintf("'%s' has no element %s", owner, value.Repr(key))
	}
	candidates := methodNames(of)
	if dict, ok := of.(*value.Dict); ok {
		candidates = append(dict.Names(), candidates...)
	}
	hint := source.DidYouMean(name, candidates)
	if modern, old := strings.CutPrefix(name, "iter"); old && hasMethod(of, modern) {
		hint = fmt.Sprintf("; Python 3 calls it '%s'", modern)
	}
	return fmt.Sprintf("'%s' has no attribute '%s'%s", owner, name, hint)
}
