package jinja

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

var globals = map[string]any{
	"range":     py.NewFunc("range", "start stop=? step=1", newRange),
	"dict":      &py.Func{Name: "dict", Run: func(args value.Args) any { return NewDict(args) }},
	"namespace": &py.Func{Name: "namespace", Run: func(args value.Args) any { return &namespace{NewDict(args)} }},
	"cycler":    py.NewFunc("cycler", "*", newCycler),
	"joiner":    py.NewFunc("joiner", "sep=?", newJoiner),
	"lipsum":    py.NewFunc("lipsum", "n=5 html=True min=20 max=100", lipsum),
}

// NewDict is dict().
func NewDict(args value.Args) *value.Dict {
	dict := value.NewDict()
	py.Update(dict, args)
	return dict
}

func newRange(p py.Params) any {
	r := py.Range{Stop: p.Int(0), Step: p.Int(2)}
	if p.Given(1) {
		r.Start, r.Stop = r.Stop, p.Int(1)
	}
	if r.Step == 0 {
		py.Raise("the step of a range cannot be zero")
	}
	// Larger numbers have been clamped, which on 32 bits begins at about 500 million.
	if far := py.Index(int64(math.MaxInt64)); max(r.Start, -r.Start, r.Stop, -r.Stop, r.Step, -r.Step) == far {
		py.Raise("on this processor, the numbers of a range must be between %d and %d", -far, far)
	}
	if r.Len() > maxRange {
		py.Raise("the range is longer than the limit of %d items", maxRange)
	}
	return r
}

// namespace is the one object whose attributes a template may set.
type namespace struct{ attrs *value.Dict }

func (*namespace) TypeName() string { return "Namespace" }

func (n *namespace) Repr() string { return value.Repr(n) }

func (n *namespace) Unwrap() (before string, inner any, after string) {
	return "<Namespace ", n.attrs, ">"
}

func (n *namespace) Attr(name string) (any, bool) { return n.attrs.Lookup(name) }

type cycler struct {
	items value.Tuple
	pos   int
}

func newCycler(p py.Params) any {
	if !p.Bool(0) {
		py.Raise("cycler() needs something to cycle through")
	}
	return &cycler{items: p[0].(value.Tuple)}
}

func (*cycler) TypeName() string { return "Cycler" }

func (*cycler) Repr() string { return "<Cycler>" }

func (c *cycler) Attr(name string) (any, bool) {
	switch name {
	case "current":
		return c.items[c.pos], true
	case "pos":
		return int64(c.pos), true
	case "next":
		return py.NewFunc(name, "", func(py.Params) any {
			item := c.items[c.pos]
			c.pos = (c.pos + 1) % len(c.items)
			return item
		}), true
	case "reset":
		return py.NewFunc(name, "", func(py.Params) any {
			c.pos = 0
			return nil
		}), true
	}
	return c.items, name == "items"
}

func newJoiner(p py.Params) any {
	var sep, next any = ", ", ""
	if p.Given(0) {
		sep = p[0]
	}
	return py.NewFunc("joiner", "", func(py.Params) any {
		current := next
		next = sep
		return current
	})
}

const loremWords = `lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et
	dolore magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris nisi aliquip ex ea commodo`

func lipsum(p py.Params) any {
	words, fewest, most := strings.Fields(loremWords), max(p.Int(2), 1), p.Int(3)
	py.CheckItems(p.Int(0), max(fewest, most))
	paragraphs := make([]string, max(p.Int(0), 0))
	for i := range paragraphs {
		chosen := make([]string, fewest+rand.IntN(max(most-fewest, 1)))
		for j := range chosen {
			chosen[j] = words[rand.IntN(len(words))]
		}
		paragraphs[i] = py.Capitalize(strings.Join(chosen, " ")) + "."
	}
	if p.Bool(1) {
		return py.Markup("<p>" + strings.Join(paragraphs, "</p>\n<p>") + "</p>")
	}
	return strings.Join(paragraphs, "\n\n")
}
