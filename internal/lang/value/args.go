package value

// Args are the arguments of a call.
type Args struct {
	Positional []any
	Named      *Dict // may be nil
}

// NewArgs returns positional arguments, each converted by Of.
func NewArgs(positional ...any) Args { return Args{Positional: ListOf(positional).Items} }

// With returns a copy that also has a named argument.
func (a Args) With(name string, v any) Args {
	a.Named = a.Named.Clone()
	a.Named.Set(name, v)
	return a
}
