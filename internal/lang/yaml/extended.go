package yaml

import (
	"slices"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	aggregateTag = "!aggregate"
	resetTag     = "!reset"
)

// LoadExtended is LoadDocument for Salt's yamlex. A repeated key replaces the earlier value,
// unless both values are tagged !aggregate and the later key is not tagged !reset.
func LoadExtended(text string) (Document, error) {
	root, err := parse(text)
	if root == nil {
		return Document{}, err
	}
	aggregated := aggregates{}
	aggregated.fold(root, 0)
	b := builder{keys: map[keyOf]source.Pos{}}
	v, err := b.build(root)
	return Document{Value: v, keys: b.keys}, err
}

// aggregates holds the nodes that were tagged !aggregate.
type aggregates map[*goyaml.Node]bool

// fold rewrites a node as plain YAML, without those tags or repeated keys.
func (a aggregates) fold(node *goyaml.Node, depth int) {
	if depth > maxDepth {
		return // the builder refuses it
	}
	untag(node, resetTag)
	if a[node] = untag(node, aggregateTag); a[node] && node.Kind == goyaml.ScalarNode {
		item := *node
		item.Anchor, node.Kind = "", goyaml.SequenceNode
		if v, err := scalar(&item, ""); v != nil || err != nil {
			node.Content = []*goyaml.Node{&item}
		}
	}
	if node.Kind != goyaml.MappingNode {
		for _, child := range node.Content {
			a.fold(child, depth+1)
		}
		return
	}
	var pairs []*goyaml.Node
	index := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, v := pair[0], pair[1]
		if untag(key, aggregateTag) {
			v.Tag, v.Style = aggregateTag, v.Style|goyaml.TaggedStyle
		}
		reset := untag(key, resetTag)
		a.fold(v, depth+1)
		if i, repeated := index[key.Value]; !repeated || key.Kind != goyaml.ScalarNode {
			index[key.Value], pairs = len(pairs)+1, append(pairs, key, v)
		} else if reset {
			pairs[i] = v
		} else {
			pairs[i] = a.combine(pairs[i], v)
		}
	}
	node.Content = pairs
}

func untag(node *goyaml.Node, tag string) bool {
	tagged := explicitTag(node) == tag
	if tagged {
		node.Style &^= goyaml.TaggedStyle
	}
	return tagged
}

// combine returns the value of a key that is given twice.
func (a aggregates) combine(earlier, later *goyaml.Node) *goyaml.Node {
	both := a[earlier] && a[later]
	switch {
	case earlier.Kind != later.Kind:
	case later.Kind == goyaml.SequenceNode && both:
		known := earlier.Content
		for _, item := range later.Content {
			if !slices.ContainsFunc(known, func(other *goyaml.Node) bool { return sameValue(item, other) }) {
				earlier.Content = append(earlier.Content, item)
			}
		}
		return earlier
	case later.Kind == goyaml.MappingNode:
		for pair := range slices.Chunk(later.Content, 2) {
			if i := valueIndex(earlier, pair[0]); i > 0 {
				pair[1] = a.combine(earlier.Content[i], pair[1])
				earlier.Content[i] = pair[1]
			} else {
				earlier.Content = append(earlier.Content, pair...)
			}
		}
		if both {
			return earlier
		}
	}
	return later
}

// valueIndex returns where a mapping's content has the value of a key, or 0.
func valueIndex(mapping, key *goyaml.Node) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key.Value {
			return i + 1
		}
	}
	return 0
}

func sameValue(a, b *goyaml.Node) bool {
	x, errX := new(builder).build(a)
	y, errY := new(builder).build(b)
	return errX == nil && errY == nil && value.Equal(x, y)
}
