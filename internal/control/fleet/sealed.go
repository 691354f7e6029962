package fleet

// Sealed lets the public client's types hold one of ours without showing it.
// A type defined as a Sealed has no fields or methods of it, and only this module can convert one back.
type Sealed[T any] struct{ content T }

// Seal wraps a value.
func Seal[T any](content T) Sealed[T] { return Sealed[T]{content} }

// Open returns the value.
func (s Sealed[T]) Open() T { return s.content }
