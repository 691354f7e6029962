package data

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

// Syntax is how SubdictMatch reads the pattern in an expression.
type Syntax int

// The syntaxes. All of them ignore letter case.
const (
	Glob Syntax = iota
	Regex
	Exact
)

// SubdictMatch reports whether root matches "key:subkey:pattern", with the key ending at any of
// the delimiters. Only expr is ever a pattern. It fails when a regular expression runs too long.
func SubdictMatch(root *value.Dict, expr, delimiter string, syntax Syntax) (bool, error) {
	m := subdictMatcher{syntax: syntax}
	matched := m.nested(root, expr, orDefault(delimiter))
	return matched && m.err == nil, m.err
}

type subdictMatcher struct {
	syntax Syntax
	depth  int
	err    error
}

func (m *subdictMatcher) nested(root *value.Dict, expr, delimiter string) bool {
	parts := strings.Split(expr, delimiter)
	for i := len(parts) - 1; i > 0; i-- {
		key, pattern := strings.Join(parts[:i], delimiter), strings.Join(parts[i:], delimiter)
		if key == "*" {
			if root.Len() > 0 && m.dict(root, "*:"+pattern) {
				return true
			}
		} else if target, found := Traverse(root, key, delimiter); found && m.target(target, pattern) {
			return true
		}
	}
	return false
}

func (m *subdictMatcher) target(target any, pattern string) bool {
	if dict, ok := target.(*value.Dict); ok {
		return dict.Len() > 0 && m.dict(dict, pattern)
	}
	for _, item := range itemsOrSelf(target) {
		if dict, ok := item.(*value.Dict); ok && m.dict(dict, pattern) || m.text(item, pattern) {
			return true
		}
	}
	return false
}

// dict matches a key of the mapping or something within it. "*:" stands for any key.
func (m *subdictMatcher) dict(dict *value.Dict, pattern string) bool {
	if m.depth > value.MaxDepth {
		return false
	}
	m.depth++
	defer func() { m.depth-- }()
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	if pattern == "*" || dict.Has(pattern) || m.nested(dict, pattern, DefaultDelimiter) {
		return true
	}
	if !anyKey {
		return false
	}
	for _, v := range dict.All() {
		if inner, ok := v.(*value.Dict); ok {
			if m.dict(inner, pattern) {
				return true
			}
			continue
		}
		for _, item := range itemsOrSelf(v) {
			if m.text(item, pattern) {
				return true
			}
		}
	}
	return false
}

func itemsOrSelf(v any) []any {
	if items, ok := value.Items(v); ok {
		return items
	}
	return []any{v}
}

func (m *subdictMatcher) text(target any, pattern string) bool {
	text := strings.ToLower(value.Str(target))
	switch {
	case m.err != nil:
		return false
	case m.syntax == Exact:
		return text == strings.ToLower(pattern)
	case m.syntax == Glob:
		return pyre.Fnmatch(strings.ToLower(pattern), text)
	}
	// Salt lowers the pattern instead, which turns \S into \s.
	re, err := pyre.Compile(pattern, pyre.IgnoreCase)
	if err != nil {
		return false // splitting at a colon inside a pattern leaves a broken one
	}
	found, err := re.Match(text)
	m.err = err
	return found != nil
}
