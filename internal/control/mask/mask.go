// Package mask hides secrets in results, diffs, errors and logs.
package mask

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/lang/value"
)

// Hidden stands in for a secret.
const Hidden = "**********"

// shortest is the length from which a secret is hidden wherever it occurs.
// A shorter one is hidden only as a whole word, or it would garble everything.
const shortest = 4

// Mask hides one set of secrets. A nil *Mask hides nothing. It is safe for concurrent use.
type Mask struct {
	byStart map[string][]string // each spelling, by its first bytes
	short   []string
}

// New returns a mask for the secrets, or nil if there are none. It knows each of
// them whole, line by line (as in a diff), and as JSON, Python, YAML and the shell escape it.
func New(secrets []string) *Mask {
	var all []string
	for _, secret := range secrets {
		all = append(all, spellings(strings.TrimSpace(secret))...)
		for line := range strings.Lines(secret) {
			// A line of punctuation, such as a closing brace, tells nothing.
			if line = strings.TrimSpace(line); strings.ContainsFunc(line, isWordRune) {
				all = append(all, spellings(line)...)
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	m := &Mask{byStart: map[string][]string{}}
	for _, spelling := range slices.Compact(all) {
		if len(spelling) < shortest {
			m.short = append(m.short, spelling)
		} else {
			m.byStart[startOf(spelling)] = append(m.byStart[startOf(spelling)], spelling)
		}
	}
	return m
}

func spellings(secret string) []string {
	if secret == "" {
		return nil
	}
	unquoted := func(text string) string { return text[1 : len(text)-1] }
	ascii, _ := value.JSON(secret, value.JSONStyle{ASCII: true}) // text always has a JSON form
	plain, _ := value.JSON(secret, value.JSONStyle{})
	// Python escapes a single quote only in text that also has a double one.
	escapedRepr := strings.TrimSuffix(unquoted(value.Repr(secret+`"`)), `"`)
	return []string{
		secret, unquoted(ascii), unquoted(plain), unquoted(strconv.Quote(secret)),
		unquoted(value.Repr(secret)), escapedRepr, unquoted(value.Repr(value.Bytes(secret))[1:]),
		strings.ReplaceAll(secret, "'", "''"), strings.ReplaceAll(secret, "'", `'"'"'`), strings.ReplaceAll(secret, "'", `'\''`),
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Text returns text with each secret, or run of overlapping secrets, replaced by Hidden.
func (m *Mask) Text(text string) string {
	if m == nil {
		return text
	}
	var masked strings.Builder
	done := 0 // the end of the last secret
	for i := range len(text) {
		length := m.longestAt(text, i)
		if length == 0 {
			continue
		}
		if i >= done {
			masked.WriteString(text[done:i])
			masked.WriteString(Hidden)
		}
		done = max(done, i+length)
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

// longestAt returns the length of the longest secret that starts at i, or 0.
func (m *Mask) longestAt(text string, i int) (length int) {
	rest := text[i:]
	for _, spelling := range m.byStart[startOf(rest)] {
		length = max(length, extent(rest, spelling))
	}
	inWord := func(at int) bool { return at >= 0 && at < len(text) && isWordRune(rune(text[at])) }
	for _, spelling := range m.short {
		if strings.HasPrefix(rest, spelling) && !inWord(i-1) && !inWord(i+len(spelling)) {
			length = max(length, len(spelling))
		}
	}
	return length
}

// Value returns a copy of v with the secrets hidden, in keys too. It leaves
// alone what gives a state's result its shape: the names of its fields, and its counters.
func (m *Mask) Value(v any) any {
	if m == nil {
		return v
	}
	return m.value(v, 0)
}

func (m *Mask) value(v any, depth int) any {
	if depth > value.MaxDepth {
		return Hidden
	}
	switch v := v.(type) {
	case nil, bool, float64:
		return v
	case string:
		return m.Text(v)
	case value.Bytes:
		return value.Bytes(m.Text(string(v)))
	case *value.Dict:
		return m.dict(v, depth)
	}
	items, ok := value.Items(v)
	if !ok {
		if text := value.Str(v); len(text) >= shortest && m.Text(text) == Hidden {
			return Hidden
		}
		return v
	}
	masked := make(value.Tuple, len(items))
	for i, item := range items {
		masked[i] = m.value(item, depth+1)
	}
	if _, ok := v.(value.Tuple); ok {
		return masked
	}
	return &value.List{Items: masked}
}

func (m *Mask) dict(dict *value.Dict, depth int) *value.Dict {
	if dict == nil {
		return nil
	}
	masked := value.NewDict()
	for key, item := range dict.All() {
		switch key {
		case "__run_num__", "start_time", "duration":
			masked.Set(key, item)
		case "name", "result", "changes", "comment", "warnings", "__id__", "__sls__":
			masked.Set(key, m.value(item, depth+1))
		default:
			masked.Set(m.key(key, masked), m.value(item, depth+1))
		}
	}
	return masked
}

// key hides the secrets in a key. Keys that differ only in their secrets must stay apart, or an entry would be lost.
func (m *Mask) key(key any, taken *value.Dict) any {
	text, ok := key.(string)
	if !ok {
		return key
	}
	text = m.Text(text)
	for taken.Has(text) && strings.Contains(text, Hidden) {
		text = strings.Replace(text, Hidden, Hidden+"*", 1)
	}
	return text
}
