package py

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/value"
)

type setOperation func(a, b *value.Set) *value.Set

var setMethods = methods[*value.Set]{
	"add":     act("element", func(s *value.Set, p Params) { s.Add(Key(p[0])) }),
	"discard": act("element", func(s *value.Set, p Params) { s.Remove(Key(p[0])) }),
	"clear":   act("", func(s *value.Set, _ Params) { *s = value.Set{} }),
	"copy":    def("", func(s *value.Set, _ Params) any { return toSet(s) }),
	"remove": act("element", func(s *value.Set, p Params) {
		if !s.Remove(Key(p[0])) {
			Raise("%s is not in the set", value.Repr(p[0]))
		}
	}),
	"pop": def("", func(s *value.Set, _ Params) any {
		item := popItem(NewList(s.Items()), 0)
		s.Remove(item)
		return item
	}),
	"issubset":   def("other", func(s *value.Set, p Params) any { return isSubset(s, toSet(p[0])) }),
	"issuperset": def("other", func(s *value.Set, p Params) any { return isSubset(toSet(p[0]), s) }),
	"isdisjoint": def("other", func(s *value.Set, p Params) any { return intersection(s, toSet(p[0])).Len() == 0 }),

	"union":                       def("*", setOperation(union).result),
	"update":                      act("*", setOperation(union).inPlace),
	"intersection":                def("*", setOperation(intersection).result),
	"intersection_update":         act("*", setOperation(intersection).inPlace),
	"difference":                  def("*", setOperation(difference).result),
	"difference_update":           act("*", setOperation(difference).inPlace),
	"symmetric_difference":        def("*", setOperation(symmetricDifference).result),
	"symmetric_difference_update": act("*", setOperation(symmetricDifference).inPlace),
}

func (op setOperation) result(s *value.Set, p Params) any {
	s = toSet(s)
	op.inPlace(s, p)
	return s
}

func (op setOperation) inPlace(s *value.Set, p Params) {
	for _, other := range p[0].(value.Tuple) {
		*s = *op(s, toSet(other))
	}
}

func toSet(iterable any) *value.Set {
	set := value.NewSet()
	for item := range Iter(iterable).All() {
		set.Add(Key(item))
	}
	return set
}

func union(a, b *value.Set) *value.Set { return value.NewSet(append(a.Items(), b.Items()...)...) }

func difference(a, b *value.Set) *value.Set {
	return value.NewSet(slices.DeleteFunc(a.Items(), b.Has)...)
}

func intersection(a, b *value.Set) *value.Set { return difference(a, difference(a, b)) }

func symmetricDifference(a, b *value.Set) *value.Set {
	return union(difference(a, b), difference(b, a))
}

func isSubset(a, b *value.Set) bool { return difference(a, b).Len() == 0 }

// subtractSets is a - b for two sets, or for a dict's view and any iterable; else nil.
func subtractSets(a, b any) any {
	_, leftIsSet := comparand(a).(*value.Set)
	_, rightIsSet := comparand(b).(*value.Set)
	_, leftIsView := a.(*View)
	_, rightIsView := b.(*View)
	if leftIsSet && (rightIsSet || leftIsView) || rightIsSet && rightIsView {
		return difference(toSet(a), toSet(b))
	}
	return nil
}
