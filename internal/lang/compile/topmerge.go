package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

func topPath(stateTop string) string {
	return strings.TrimLeft(strings.TrimPrefix(stateTop, "salt://"), "/")
}

// mergedTop has one section for each environment, and in it one target for each expression.
type mergedTop struct {
	sections []section
	places   map[[2]string]int // an environment and an expression, to the index in its section
}

func (m *mergedTop) find(env string) int {
	return slices.IndexFunc(m.sections, func(s section) bool { return s.env == env })
}

// add adds a section's targets. One that is already there is replaced, or with combine, extended.
func (m *mergedTop) add(s section, combine bool) {
	if len(s.targets) == 0 {
		return
	}
	if m.find(s.env) < 0 {
		m.sections = append(m.sections, section{env: s.env})
	}
	merged := &m.sections[m.find(s.env)]
	for _, t := range s.targets {
		key := [2]string{s.env, value.Repr(t.expr)}
		i, known := m.places[key]
		if !known {
			m.places[key] = len(merged.targets)
			merged.targets = append(merged.targets, t)
			continue
		}
		if combine {
			t.entries = combineEntries(merged.targets[i].entries, t.entries)
		}
		merged.targets[i] = t
	}
}

// combineEntries keeps the SLS names of both lists, and the last matcher.
func combineEntries(first, second any) *value.List {
	combined := value.NewList()
	var names []string
	for _, entry := range slices.Concat(listed(first), listed(second)) {
		if _, isMatcher := entry.(*value.Dict); isMatcher {
			combined.Items = []any{entry}
		} else {
			names = append(names, value.Str(entry))
		}
	}
	combined.Append(value.ListOf(union(nil, names)).Items...)
	return combined
}

// mergeTops follows the option top_file_merging_strategy.
func mergeTops(tops []envTop, opts *value.Dict) []section {
	merged := mergedTop{places: map[[2]string]int{}}
	switch opts.Text("top_file_merging_strategy") {
	case "merge_all":
		for _, top := range tops {
			for _, s := range top.sections {
				merged.add(s, true)
			}
		}
	case "same":
		merged.addOwn(tops, sectionsOf(tops, cmp.Or(opts.Text("default_top"), "base")))
	default:
		merged.addBaseFirst(tops)
	}
	return merged.sections
}

// addOwn takes each environment from its own top file, or if it has none, from the fallback.
func (m *mergedTop) addOwn(tops []envTop, fallback []section) {
	for _, top := range tops {
		if len(top.sections) == 0 {
			top.sections = fallback
		}
		for _, s := range top.sections {
			if s.env == top.env {
				m.add(s, false)
			}
		}
	}
}

// addBaseFirst takes all of base's top file, then each environment that it left out from its own.
func (m *mergedTop) addBaseFirst(tops []envTop) {
	for _, s := range sectionsOf(tops, "base") {
		m.add(s, false)
	}
	for _, top := range tops {
		for _, s := range top.sections {
			if s.env == top.env && m.find(s.env) < 0 {
				m.add(s, false)
			}
		}
	}
}

func sectionsOf(tops []envTop, env string) []section {
	if i := slices.IndexFunc(tops, func(top envTop) bool { return top.env == env }); i >= 0 {
		return tops[i].sections
	}
	return nil
}
