// Package data looks into, merges and matches nested values by Salt's rules.
package data

import (
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// DefaultDelimiter separates the parts of a key such as "a:b:c". Functions here take "" to mean it.
const DefaultDelimiter = ":"

func orDefault(delimiter string) string {
	if delimiter == "" {
		return DefaultDelimiter
	}
	return delimiter
}

// Traverse returns the value at a nested key, and whether there is one. In a list,
// a part names a key of the first mapping that has it, or else an index.
func Traverse(root any, key, delimiter string) (any, bool) {
	for part := range strings.SplitSeq(key, orDefault(delimiter)) {
		var found bool
		if root, found = step(root, part); !found {
			return nil, false
		}
	}
	return root, true
}

// TraverseKey is Traverse for a key that may also be a number, or a list of its parts.
func TraverseKey(root, key any, delimiter string) (any, bool) {
	if text, ok := key.(string); ok {
		return Traverse(root, text, delimiter)
	}
	parts, ok := value.Items(key)
	if !ok {
		parts = []any{key}
	}
	for _, part := range parts {
		if root, ok = step(root, part); !ok {
			return nil, false
		}
	}
	return root, true
}

func step(from, part any) (any, bool) {
	switch from := from.(type) {
	case *value.List:
		return stepInList(from.Items, part)
	case *value.Dict:
		v, found := from.Lookup(part)
		if text, isText := part.(string); isText && !found && !isWord(text) {
			// "80" and "true" also name the keys 80 and True.
			if typed := yaml.ParseArg(text); value.Hashable(typed) {
				return from.Lookup(typed)
			}
		}
		return v, found
	}
	return nil, false
}

// isWord spares the commonest missing keys a trip through the YAML parser.
func isWord(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return len(text) > len("false") && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789_-.") == ""
}

func stepInList(items []any, part any) (any, bool) {
	index, err := strconv.Atoi(strings.TrimSpace(value.Str(part)))
	if err == nil {
		part = index
	}
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok && dict.Has(part) {
			return dict.Get(part), true
		}
	}
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

// Parent returns the mapping that holds a nested key, and the key's last part.
// Whatever is missing on the way, or is not a mapping, becomes an empty one.
func Parent(root *value.Dict, key, delimiter string) (parent *value.Dict, last string) {
	parts := strings.Split(key, orDefault(delimiter))
	for _, part := range parts[:len(parts)-1] {
		if root.Dict(part) == nil {
			root.Set(part, value.NewDict())
		}
		root = root.Dict(part)
	}
	return root, parts[len(parts)-1]
}

// Set stores v at a nested key, making the mappings on the way as Parent does.
func Set(root *value.Dict, key, delimiter string, v any) {
	parent, last := Parent(root, key, delimiter)
	parent.Set(last, v)
}
