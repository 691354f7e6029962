package yaml

import (
	"slices"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	maxDepth = 200
	tooDeep  = "the YAML is nested more than %d deep"

	// maxAliased bounds what aliases add to a document: a few lines of them can stand for terabytes.
	maxAliased = 256 << 20
	// nodeSize is roughly what a value costs in memory, besides its text.
	nodeSize = 64
)

// builder turns nodes into values. As in Python, an alias shares its anchor's value.
type builder struct {
	keys     map[keyOf]source.Pos // nil except for a Document
	unshared bool                 // an alias is a copy
	standard bool                 // without Salt's rules for leading zeros and repeated keys
	anchored map[string]anchored
	depth    int
	deepest  int
	size     int // of all that was built, with aliases expanded
	aliased  int // the part of size that aliases gave
}

// anchored is a finished node that aliases may refer to.
type anchored struct {
	node         *goyaml.Node
	value        any
	size, height int
}

func (b *builder) build(node *goyaml.Node) (any, error) {
	if node.Kind == goyaml.AliasNode {
		return b.alias(node)
	}
	if b.depth++; b.depth > maxDepth {
		return nil, errorAt(node, tooDeep, maxDepth)
	}
	sizeBefore, deepestBefore := b.size, b.deepest
	b.size += nodeSize + len(node.Value)
	b.deepest = b.depth
	v, err := b.construct(node)
	b.depth--
	if node.Anchor != "" && err == nil {
		err = b.define(anchored{node, v, b.size - sizeBefore, b.deepest - b.depth})
	}
	b.deepest = max(b.deepest, deepestBefore)
	return v, err
}

func (b *builder) define(a anchored) error {
	if other := b.anchored[a.node.Anchor].node; other != nil && other != a.node {
		return errorAt(a.node, "found the duplicate anchor &%s: line %d has it too", a.node.Anchor, other.Line)
	}
	if b.anchored == nil {
		b.anchored = map[string]anchored{}
	}
	b.anchored[a.node.Anchor] = a
	return nil
}

func (b *builder) alias(node *goyaml.Node) (any, error) {
	target := b.anchored[node.Value]
	if target.node != node.Alias {
		return nil, errorAt(node, "the alias *%s is inside the value that it names", node.Value)
	}
	b.size += target.size
	if b.aliased += target.size; b.aliased > maxAliased {
		return nil, errorAt(node, "the YAML's aliases expand to more than %d MiB", maxAliased>>20)
	}
	if b.deepest = max(b.deepest, b.depth+target.height); b.deepest > maxDepth {
		return nil, errorAt(node, tooDeep, maxDepth)
	}
	if b.unshared {
		return value.DeepCopy(target.value), nil
	}
	return target.value, nil
}

func (b *builder) construct(node *goyaml.Node) (any, error) {
	tag := explicitTag(node)
	isList, isMapping := node.Kind == goyaml.SequenceNode, node.Kind == goyaml.MappingNode
	switch {
	case node.Kind == goyaml.ScalarNode && b.standard && node.Style == 0 && octalForm().MatchString(node.Value):
		signed := *node // Salt's rule spares a number with a sign
		signed.Value = "+" + node.Value
		return scalar(&signed, tag)
	case node.Kind == goyaml.ScalarNode:
		return scalar(node, tag)
	case isList && (tag == "" || tag == "!!seq"):
		return b.list(node)
	case isList && (tag == "!!omap" || tag == "!!pairs"):
		return b.pairs(node)
	case isMapping && (tag == "" || tag == "!!map" || tag == "!!omap"):
		return b.mapping(node)
	case isMapping && tag == "!!set":
		dict, err := b.mapping(node)
		return value.NewSet(dict.Keys()...), err
	}
	return nil, errorAt(node, "the tag %s is unknown, or does not fit this value", tag)
}

func explicitTag(node *goyaml.Node) string {
	if node.Style&goyaml.TaggedStyle == 0 {
		return ""
	}
	return node.Tag
}

func (b *builder) list(node *goyaml.Node) (*value.List, error) {
	list := &value.List{Items: make([]any, len(node.Content))}
	for i, child := range node.Content {
		var err error
		if list.Items[i], err = b.build(child); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (b *builder) pairs(node *goyaml.Node) (*value.List, error) {
	list, err := b.list(node)
	if err != nil {
		return nil, err
	}
	for i, item := range list.Items {
		pair, _ := item.(*value.Dict)
		if pair.Len() != 1 {
			return nil, errorAt(node.Content[i], "each item of %s must be a mapping with one key", node.Tag)
		}
		for key, v := range pair.All() {
			list.Items[i] = value.Tuple{key, v}
		}
	}
	return list, nil
}

// merge is a mapping that a `<<` key brings in.
type merge struct {
	dict *value.Dict
	at   *goyaml.Node
}

func (b *builder) mapping(node *goyaml.Node) (*value.Dict, error) {
	dict := value.NewDict()
	var merges []merge
	for pair := range slices.Chunk(node.Content, 2) {
		if isMergeKey(pair[0]) {
			more, err := b.merges(pair[1])
			if err != nil {
				return nil, err
			}
			merges = append(merges, more...)
			continue
		}
		key, err := b.key(pair[0])
		if err != nil {
			return nil, err
		}
		if dict.Has(key) && !b.standard {
			return nil, errorAt(pair[0], "found conflicting ID '%s': line %d already has this key", value.Str(key), b.firstLine(node, key))
		}
		v, err := b.build(pair[1])
		if err != nil {
			return nil, err
		}
		dict.Set(key, v)
		b.place(dict, key, pair[0])
	}
	err := b.inherit(dict, merges)
	dict.Ordered = b.keys != nil
	return dict, err
}

func isMergeKey(node *goyaml.Node) bool {
	return node.Kind == goyaml.ScalarNode && (node.Style == 0 && node.Value == "<<" || explicitTag(node) == "!!merge")
}

func (b *builder) key(node *goyaml.Node) (any, error) {
	if node.Kind == goyaml.ScalarNode && node.Style == 0 {
		switch node.Value {
		case "=":
			return "=", nil
		case "":
			if node.Anchor == "" { // `&name: value` has the key None
				return nil, errorAt(node, "the key before this ':' is missing; did a Jinja expression give nothing?")
			}
		}
	}
	key, err := b.build(node)
	if err == nil && !value.Hashable(key) {
		return nil, errorAt(node, "a %s cannot be a key; is this a '{{ ... }}' that Jinja did not render?", value.TypeName(key))
	}
	return key, err
}

// firstLine returns the line on which a mapping first has a key.
func (b *builder) firstLine(node *goyaml.Node, key any) int {
	for pair := range slices.Chunk(node.Content, 2) {
		if earlier, err := b.key(pair[0]); err == nil && value.Equal(earlier, key) {
			return pair[0].Line
		}
	}
	return node.Line
}

func (b *builder) place(dict *value.Dict, key any, node *goyaml.Node) {
	if b.keys != nil {
		b.keys[keyOf{dict, key}] = posOf(node)
	}
}

// merges returns the mappings that the value of a `<<` key names, last first.
func (b *builder) merges(node *goyaml.Node) ([]merge, error) {
	v, err := b.build(node)
	if err != nil {
		return nil, err
	}
	items, isList := value.Items(v)
	if !isList {
		items = []any{v}
	}
	var merges []merge
	for _, item := range slices.Backward(items) {
		dict, ok := item.(*value.Dict)
		if !ok {
			return nil, errorAt(node, "'<<' merges a mapping or a list of mappings, not this %s", value.TypeName(item))
		}
		merges = append(merges, merge{dict, node})
	}
	return merges, nil
}

// inherit puts the merged keys that dict lacks before its own. Unlike the YAML
// standard, Salt refuses a key that two merged mappings share.
func (b *builder) inherit(dict *value.Dict, merges []merge) error {
	if len(merges) == 0 {
		return nil
	}
	all := value.NewDict()
	for _, m := range merges {
		for key, v := range m.dict.All() {
			if dict.Has(key) {
				continue
			}
			if all.Has(key) && !b.standard {
				return errorAt(m.at, "found conflicting ID '%s': two merged mappings have this key; set it here to choose", value.Str(key))
			}
			all.Set(key, v)
			b.place(dict, key, m.at)
		}
	}
	all.Update(dict)
	*dict = *all
	return nil
}
