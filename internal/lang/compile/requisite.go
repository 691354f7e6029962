package compile

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/value"
)

// Kind is a kind of requisite, and the name of its argument.
type Kind string

// The requisites, once the _in forms have been turned round. Prerequired is the other end of a prereq.
const (
	Require      Kind = "require"
	RequireAny   Kind = "require_any"
	Watch        Kind = "watch"
	WatchAny     Kind = "watch_any"
	Prereq       Kind = "prereq"
	OnFail       Kind = "onfail"
	OnFailAny    Kind = "onfail_any"
	OnChanges    Kind = "onchanges"
	OnChangesAny Kind = "onchanges_any"
	OnFailAll    Kind = "onfail_all"
	Prerequired  Kind = "prerequired"
	Listen       Kind = "listen"
)

// orderingKinds returns the kinds that run their targets first, in the order in which they do.
func orderingKinds() [11]Kind {
	return [...]Kind{Require, RequireAny, Watch, WatchAny, Prereq, OnFail, OnFailAny, OnChanges, OnChangesAny, OnFailAll, Prerequired}
}

// IsRequisite reports whether an argument is one of the kinds.
func IsRequisite(name string) bool {
	kinds := orderingKinds()
	return Kind(name) == Listen || slices.Contains(kinds[:], Kind(name))
}

// These stand where a module would in a Ref.
const (
	byID  = "id"
	bySLS = "sls"
)

// Ref is how a requisite names its targets: a module, "id" or "sls", and a name or glob.
type Ref struct{ Module, Name string }

func (r Ref) String() string { return r.Module + ": " + r.Name }

// Bare reports whether the target was named without a module.
func (r Ref) Bare() bool { return r.Module == byID }

// refOf reads an item of a list of requisites. One without a name, which a template can leave, names nothing.
func refOf(item any) (Ref, bool) {
	dict, ok := item.(*value.Dict)
	if !ok {
		return Ref{byID, value.Str(item)}, item != nil
	}
	for module, name := range dict.All() {
		return Ref{value.Str(module), value.Str(name)}, name != nil
	}
	return Ref{}, false
}
