// Package py is the part of Python that templates can reach: operators, iteration,
// subscripts, the methods of the built-in types, and string formatting.
//
// Like Python, and like text/template, it reports a fault by unwinding: whatever calls
// into this package must do so under Try.
package py

import (
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/lang/value"
)

// Limits on a single value.
const (
	MaxItems = 5_000_000 // in a list or tuple
	maxBits  = 1 << 16   // in an integer
)

// ErrInternal marks a fault in Pinch itself, rather than in a template.
var ErrInternal = errors.New("internal error")

type exception struct{ err error }

// Raise unwinds to Try with an error. It never returns; its result lets a caller write `return Raise(...)`.
func Raise(format string, args ...any) any { panic(exception{fmt.Errorf(format, args...)}) }

// Check raises err, unless it is nil.
func Check(err error) {
	if err != nil {
		panic(exception{err})
	}
}

// Must returns v, or raises err.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Try runs f, and returns what it raised. Any other panic becomes an ErrInternal, so that one template never ends a run.
func Try(f func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case exception:
			err = thrown.err
		default:
			err = fmt.Errorf("%w: %v", ErrInternal, thrown)
		}
	}()
	f()
	return nil
}

// CheckText raises if a text of count parts, each of some size, would be past the limit.
func CheckText(count, size int) {
	if size > 0 && count > value.MaxText/size {
		Raise("the text is longer than the limit of %d MiB", value.MaxText>>20)
	}
}

// CheckItems raises if a list of count parts, each of some length, would be past the limit.
func CheckItems(count, length int) {
	if length > 0 && count > MaxItems/length {
		Raise("the list is longer than the limit of %d items", MaxItems)
	}
}

// What an object may support, besides value.Object.
type (
	// Callable is a function.
	Callable interface{ Call(args value.Args) any }
	// Attributed has attributes.
	Attributed interface {
		Attr(name string) (any, bool)
	}
	// Keyed has items, and supports `in`.
	Keyed interface {
		Item(key any) (any, bool)
	}
	// Iterable can be looped over.
	Iterable interface{ Iter() Next }
	// Sized has a length.
	Sized interface{ Len() int }
	// Explainer words the error for an attribute or item that it lacks.
	Explainer interface{ Lacks(name string) string }
)

// Func is a function written in Go.
type Func struct {
	Name string
	Run  func(args value.Args) any
}

// TypeName implements value.Object.
func (*Func) TypeName() string { return "function" }

// Repr implements value.Object.
func (f *Func) Repr() string { return "<function " + f.Name + ">" }

// Call implements Callable.
func (f *Func) Call(args value.Args) any { return f.Run(args) }

// NewFunc returns a function whose arguments are bound by a signature, as Sig describes.
func NewFunc(name, signature string, run func(Params) any) *Func {
	sig := Sig(signature)
	return &Func{name, func(args value.Args) any { return run(sig.Bind(name, args)) }}
}

// Call calls f.
func Call(f any, args value.Args) any {
	if callable, ok := Defined(f).(Callable); ok {
		return callable.Call(args)
	}
	return Raise("'%s' object is not callable", value.TypeName(f))
}
