package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// KeyValue sets keys in a file of lines such as `key=value`.
type KeyValue struct {
	// Name is the file's path.
	Name string `arg:"name,required"`
	// Key is the key to set.
	Key any `arg:"key"`
	// Value is its value.
	Value any `arg:"value"`
	// KeyValues maps several keys to their values, in place of key and value.
	KeyValues *value.Dict `arg:"key_values"`
	// Separator is what stands between a key and its value, with any spaces.
	Separator string `arg:"separator" default:"="`
	// AppendIfNotFound adds a missing key at the end.
	AppendIfNotFound bool `arg:"append_if_not_found"`
	// PrependIfNotFound adds a missing key at the start.
	PrependIfNotFound bool `arg:"prepend_if_not_found"`
	// ShowChanges, when False, keeps the content out of the report.
	ShowChanges bool `arg:"show_changes" default:"true"`
	// IgnoreIfMissing succeeds if the file does not exist.
	IgnoreIfMissing bool `arg:"ignore_if_missing"`
	// CreateIfMissing creates the file if it does not exist.
	CreateIfMissing bool `arg:"create_if_missing"`
	// Count is how many lines a key may have: the rest are removed. -1 sets them all.
	Count int `arg:"count" default:"1"`
	// Uncomment is the characters to strip from the start of a line, so that a key that is commented out is used.
	Uncomment *string `arg:"uncomment"`
	// KeyIgnoreCase finds keys whatever their letter case.
	KeyIgnoreCase bool `arg:"key_ignore_case"`
	// ValueIgnoreCase accepts a value whatever its letter case.
	ValueIgnoreCase bool `arg:"value_ignore_case"`
}

// setting is a key that is being set.
type setting struct {
	key   string
	value any
	room  int // how many more lines it may have; negative for any number
	seen  bool
}

// Check implements engine.Checker.
func (s KeyValue) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	settings, err := s.settings()
	if err != nil {
		return engine.Plan{}, err
	}
	e, err := startEdit(expandHome(ctx, job, s.Name))
	switch {
	case isMissing(err) && s.CreateIfMissing:
		s.AppendIfNotFound = true
	case isMissing(err) && s.IgnoreIfMissing:
		return engine.Satisfied("%s does not exist", e.path), nil
	case err != nil:
		return engine.Plan{}, err
	}
	var text, shown strings.Builder
	end := lineEnd(e.before)
	for line := range strings.Lines(e.before) {
		text.WriteString(s.revise(line, end, settings, &shown))
	}
	var report string
	if e.after, report = s.addMissing(text.String(), shown.String(), end, settings); !s.ShowChanges {
		report = hiddenDiff
	}
	return e.plan(job, report), nil
}

func (s KeyValue) settings() ([]*setting, error) {
	switch single := s.Key != nil && s.Value != nil; {
	case single && s.KeyValues.Len() > 0:
		return nil, errors.New("give key and value, or key_values, but not both")
	case single:
		s.KeyValues = value.NewDict(value.Str(s.Key), s.Value)
	case s.KeyValues.Len() == 0:
		return nil, errors.New("there is nothing to set: give key and value, or key_values")
	}
	if s.Separator == "" {
		return nil, errors.New("the separator is empty")
	}
	var all []*setting
	for key, v := range s.KeyValues.All() {
		all = append(all, &setting{key: value.Str(key), value: v, room: s.Count})
	}
	return all, nil
}

func equal(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }

// revise returns what becomes of a line, and adds that to the report in Salt's form.
func (s KeyValue) revise(line, end string, settings []*setting, shown *strings.Builder) string {
	stripped := strings.TrimLeftFunc(line, unicode.IsSpace)
	if s.Uncomment != nil {
		stripped = strings.TrimLeft(line, *s.Uncomment)
	}
	key, has, found := strings.Cut(stripped, s.Separator)
	for _, set := range settings {
		if !found || !equal(key, set.key, s.KeyIgnoreCase) {
			continue
		}
		right := equal(strings.TrimSpace(has), strings.TrimSpace(value.Str(set.value)), s.ValueIgnoreCase)
		room, commented := set.room, stripped != line
		if set.seen = set.seen || !commented || room > 0; room > 0 {
			set.room--
		}
		if commented && room <= 0 || !commented && room != 0 && right {
			return line
		}
		shown.WriteString("- " + line)
		if room == 0 {
			return ""
		}
		line = key + s.Separator + value.Str(set.value)
		if _, isText := set.value.(string); isText {
			shown.WriteString("+ " + line + "\n")
		} else {
			fmt.Fprintf(shown, "+ %s (from %s type)\n", line, value.TypeName(set.value))
		}
		return line + end
	}
	return line
}

func (s KeyValue) addMissing(text, shown, end string, settings []*setting) (string, string) {
	var added, report string
	for _, set := range settings {
		if set.room == 0 || set.room < 0 && set.seen {
			continue
		}
		if line := set.key + s.Separator + value.Str(set.value); s.AppendIfNotFound {
			added, report = added+line+end, report+"+ "+line+"\n"
		} else {
			added, report = line+end+added, "+ "+line+"\n"+report
		}
	}
	switch {
	case added != "" && s.AppendIfNotFound:
		return terminated(text) + added, shown + "- <EOF>\n" + report + "+ <EOF>\n"
	case added != "" && s.PrependIfNotFound:
		return added + text, "  <SOF>\n" + report + shown
	}
	return text, shown
}
