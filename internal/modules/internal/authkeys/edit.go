package authkeys

import (
	"slices"
	"strings"
)

// Action is what happens to a key, in the words of Salt's changes.
type Action string

// The actions.
const (
	Added   Action = "New"
	Updated Action = "Updated"
	Removed Action = "Removed"
)

// Change is one key's fate.
type Change struct {
	Key    Key
	Action Action
}

// Edit is a wish for a file. Remarks, and the lines of keys that need no change, stay byte for byte.
type Edit struct {
	// Want lists the keys to add or update. A key may have several lines, each with its own options.
	Want []Key
	// Drop, if set, picks the keys to remove from those that are not wanted.
	Drop func(Key) bool
	// Exact leaves no more lines of a wanted key than are listed.
	Exact bool
}

// Keys returns the keys in a file's content.
func Keys(content string) []Key {
	var keys []Key
	for line := range strings.Lines(content) {
		if key, ok := Parse(line); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// Apply returns the edited content, and one change for each key that it affects.
func (e Edit) Apply(content string) (string, []Change) {
	wanted := map[string][]Key{}
	for _, key := range e.Want {
		if id := key.ID(); !slices.ContainsFunc(wanted[id], key.equal) {
			wanted[id] = append(wanted[id], key)
		}
	}
	var edited strings.Builder
	var changes changeList
	seen := map[string]int{}
	for line := range strings.Lines(content) {
		key, ok := Parse(line)
		id := key.ID()
		forms, nth := wanted[id], seen[id]
		seen[id]++
		switch {
		case !ok:
		case len(forms) == 0:
			if e.Drop != nil && e.Drop(key) {
				line = changes.note(key, Removed, "")
			}
		case nth >= len(forms) && e.Exact:
			line = changes.note(forms[0], Updated, "")
		default:
			if form := forms[min(nth, len(forms)-1)]; !form.equal(key) {
				line = changes.note(form, Updated, form.Line())
			}
		}
		edited.WriteString(line)
	}
	for _, key := range e.Want {
		id := key.ID()
		for _, form := range wanted[id][min(seen[id], len(wanted[id])):] {
			if text := edited.String(); text != "" && !strings.HasSuffix(text, "\n") {
				edited.WriteByte('\n')
			}
			action := Added
			if seen[id]++; seen[id] > 1 {
				action = Updated
			}
			edited.WriteString(changes.note(form, action, form.Line()))
		}
	}
	return edited.String(), changes.list
}

type changeList struct {
	list  []Change
	noted map[string]bool
}

// note records a key's first change, and returns the line that results from it.
func (c *changeList) note(key Key, action Action, line string) string {
	if c.noted == nil {
		c.noted = map[string]bool{}
	}
	if id := key.ID(); !c.noted[id] {
		c.noted[id], c.list = true, append(c.list, Change{key, action})
	}
	return line
}

// Among returns a test for whether a key is one of these.
func Among(keys []Key) func(Key) bool {
	ids := map[string]bool{}
	for _, key := range keys {
		ids[key.ID()] = true
	}
	return func(key Key) bool { return ids[key.ID()] }
}
