package engine

import (
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/lang/value"
)

// Limits lists the arguments of a Salt function that its Pinch twin does not take, and the platforms that it works on.
type Limits struct {
	Refused []string // an error unless None, False or empty
	Ignored []string // known, and without effect
	Only    Platforms
}

// Admit fails if the arguments ask for something that Pinch does not do.
func (l Limits) Admit(args *value.Dict) error {
	for _, name := range l.Refused {
		if value.Truth(args.Get(name)) {
			return fmt.Errorf("the argument '%s' is not supported by Pinch", name)
		}
	}
	return nil
}

func (l Limits) withoutListed(args *value.Dict) *value.Dict {
	if args.Len() == 0 || len(l.Refused)+len(l.Ignored) == 0 {
		return args
	}
	args = args.Clone()
	for _, name := range slices.Concat(l.Refused, l.Ignored) {
		args.Delete(name)
	}
	return args
}
