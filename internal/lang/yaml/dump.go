package yaml

import (
	"fmt"
	"math"
	"slices"

	"github.com/pinch/pinch/internal/lang/value"
)

// maxOutput bounds a dump whose shared values are written out each time.
const maxOutput = 256 << 20

// Dump writes v byte for byte as Salt does, which is PyYAML on libyaml.
// Text that is not UTF-8 becomes !!binary, and an object becomes its text.
func Dump(v any, style Style) (string, error) {
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	if style.Width < 0 {
		style.Width = math.MaxInt
	} else if style.Width <= 2*style.Indent {
		style.Width = 80
	}
	d := dumper{writer: writer{Style: style, indent: -1, afterSpace: true, inIndent: true}}
	if !style.NoAliases {
		d.anchors = map[any]*anchor{}
		d.findShared(v, 0)
	}
	if style.ExplicitStart {
		d.token("---")
	}
	d.node(v, place{})
	if d.err != nil {
		return "", d.err
	}
	d.startLine()
	if style.ExplicitEnd || d.openEnded {
		d.token("...")
		d.startLine()
	}
	return d.out.String(), nil
}

type dumper struct {
	writer
	anchors   map[any]*anchor // by *List or *Dict; nil for one that occurs once
	named     int
	flowLevel int
	depth     int
	err       error
}

type anchor struct {
	name    string
	written bool
}

// place is where a node stands.
type place struct{ inMapping, simpleKey bool }

// findShared names the collections that occur twice.
func (d *dumper) findShared(v any, depth int) {
	if depth > value.MaxDepth {
		return
	}
	if hasIdentity(v) {
		if known, seen := d.anchors[v]; seen {
			if known == nil {
				d.named++
				d.anchors[v] = &anchor{name: fmt.Sprintf("id%03d", d.named)}
			}
			return
		}
		d.anchors[v] = nil
	}
	children, _ := d.children(v)
	for _, child := range children {
		d.findShared(child, depth+1)
	}
}

func hasIdentity(v any) bool {
	switch v.(type) {
	case *value.List, *value.Dict, *value.Set:
		return true
	}
	return false
}

// children returns a sequence's items, or a mapping's alternating keys and values.
func (d *dumper) children(v any) (children []any, isMapping bool) {
	var keys []any
	var dict *value.Dict
	switch v := v.(type) {
	case *value.Dict:
		keys, dict = v.Keys(), v
	case *value.Set:
		keys = v.Items()
	default:
		items, _ := value.Items(v)
		return items, false
	}
	if spared := d.SpareOrdered && dict != nil && dict.Ordered; d.SortKeys && !spared {
		// PyYAML leaves keys of mixed types in their order.
		if sorted := slices.Clone(keys); value.Sort(sorted) == nil {
			keys = sorted
		}
	}
	children = make([]any, 0, 2*len(keys))
	for _, key := range keys {
		children = append(children, key, dict.Get(key))
	}
	return children, true
}

func isCollection(v any) bool {
	_, isTuple := v.(value.Tuple)
	return isTuple || hasIdentity(v)
}

func (d *dumper) node(v any, at place) {
	switch {
	case d.err != nil:
	case d.depth > value.MaxDepth:
		d.err = fmt.Errorf("the value contains itself, or is nested more than %d deep", value.MaxDepth)
	case d.out.Len() > maxOutput:
		d.err = fmt.Errorf("the YAML would be larger than %d MiB", maxOutput>>20)
	case !isCollection(v):
		d.scalar(spell(v), at.simpleKey, d.flowLevel > 0)
	case !d.aliased(v):
		d.depth++
		d.collection(v, at)
		d.depth--
	}
}

// aliased writes a shared value's anchor or alias, and reports whether it was the alias.
func (d *dumper) aliased(v any) bool {
	if !hasIdentity(v) || d.anchors[v] == nil {
		return false
	}
	a := d.anchors[v]
	if a.written {
		d.token("*" + a.name)
		return true
	}
	a.written = true
	d.token("&" + a.name)
	return false
}

func (d *dumper) collection(v any, at place) {
	if _, isSet := v.(*value.Set); isSet {
		d.token("!!set")
	}
	children, isMapping := d.children(v)
	flow := d.flowLevel > 0 || d.Layout == Flow || len(children) == 0 ||
		d.Layout == Mixed && d.Quote == 0 && !slices.ContainsFunc(children, needsBlock)
	outer := d.indent
	switch {
	case flow && isMapping:
		d.flow("{", "}", children, 2, d.flowPair)
	case flow:
		d.flow("[", "]", children, 1, func(item []any) { d.node(item[0], place{}) })
	case isMapping:
		d.deeper(false)
		for pair := range slices.Chunk(children, 2) {
			d.blockPair(pair)
		}
	default:
		if !at.inMapping || d.inIndent { // else the dashes line up with their key
			d.deeper(false)
		}
		for _, item := range children {
			d.bullet("-")
			d.node(item, place{})
		}
	}
	d.indent = outer
}

func needsBlock(v any) bool { return isCollection(v) || isBinary(v) }

func (d *dumper) flow(opening, closing string, children []any, stride int, entry func([]any)) {
	d.token(opening)
	d.afterSpace = true
	d.deeper(true)
	d.flowLevel++
	for i := 0; i < len(children); i += stride {
		if i > 0 {
			d.attach(",")
		}
		d.wrap()
		entry(children[i : i+stride])
	}
	d.flowLevel--
	d.attach(closing)
}

func (d *dumper) flowPair(pair []any) {
	if isSimpleKey(pair[0]) {
		d.node(pair[0], place{inMapping: true, simpleKey: true})
		d.attach(":")
	} else {
		d.token("?")
		d.node(pair[0], place{inMapping: true})
		d.wrap()
		d.token(":")
	}
	d.node(pair[1], place{inMapping: true})
}

func (d *dumper) blockPair(pair []any) {
	if isSimpleKey(pair[0]) {
		d.startLine()
		d.node(pair[0], place{inMapping: true, simpleKey: true})
		d.attach(":")
	} else {
		d.bullet("?")
		d.node(pair[0], place{inMapping: true})
		d.bullet(":")
	}
	d.node(pair[1], place{inMapping: true})
}

// isSimpleKey reports whether a key can be written without a '?'.
func isSimpleKey(key any) bool {
	if isCollection(key) {
		return !value.Truth(key)
	}
	const longest = 128
	text := spell(key).text
	return len(text) <= longest && !hasBreak(text)
}
