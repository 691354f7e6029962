package serial

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// iniOptions are those of Python's ConfigParser. A % is never interpolated, so that a merge leaves it as it was.
type iniOptions struct {
	AllowNoValue   bool     `arg:"allow_no_value"`
	Delimiters     []string `arg:"delimiters"`
	Comments       []string `arg:"comment_prefixes"`
	InlineComments []string `arg:"inline_comment_prefixes"`
	Strict         bool     `arg:"strict" default:"true"`
	DefaultSection string   `arg:"default_section" default:"DEFAULT"`
	Interpolation  any      `arg:"interpolation"`
}

func decodeINI(options *value.Dict) (iniOptions, error) {
	o, err := decode[iniOptions](options)
	if len(o.Delimiters) == 0 {
		o.Delimiters = []string{"=", ":"}
	}
	if o.Comments == nil {
		o.Comments = []string{"#", ";"}
	}
	return o, err
}

func writeINI(v any, options *value.Dict) (string, error) {
	o, err := decodeINI(options)
	if err != nil {
		return "", err
	}
	sections, ok := v.(*value.Dict)
	if !ok {
		return "", fmt.Errorf("configparser needs a mapping of sections, not this %s", value.TypeName(v))
	}
	ordered := value.NewDict()
	if value.Truth(sections.Get(o.DefaultSection)) {
		ordered.Set(o.DefaultSection, nil) // it goes first
	}
	ordered.Update(sections)
	var b strings.Builder
	for name, section := range ordered.All() {
		if name == o.DefaultSection && !value.Truth(section) {
			continue
		}
		if err := o.writeSection(&b, value.Str(name), section); err != nil {
			return "", err
		}
	}
	return b.String(), nil
}

func (o iniOptions) writeSection(b *strings.Builder, name string, section any) error {
	given, ok := section.(*value.Dict)
	if !ok {
		return fmt.Errorf("the section '%s' must be a mapping, not this %s", name, value.TypeName(section))
	}
	settings := value.NewDict()
	for key, v := range given.All() {
		settings.Set(strings.ToLower(value.Str(key)), v)
	}
	fmt.Fprintf(b, "[%s]\n", name)
	for key, v := range settings.All() {
		switch {
		case v != nil:
			fmt.Fprintf(b, "%s %s %s\n", key, o.Delimiters[0], strings.ReplaceAll(value.Str(v), "\n", "\n\t"))
		case o.AllowNoValue:
			fmt.Fprintf(b, "%s\n", key)
		default:
			return fmt.Errorf("'%s' in the section '%s' has no value; set the option allow_no_value to write it so", key, name)
		}
	}
	b.WriteString("\n")
	return nil
}

func readINI(text string, options *value.Dict) (any, error) {
	o, err := decodeINI(options)
	if err != nil {
		return nil, err
	}
	r := iniReader{iniOptions: o, sections: value.NewDict()}
	for i, line := range strings.Split(source.Text([]byte(text)), "\n") {
		if err := r.read(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	// As in Python, each section inherits the defaults, which are no section of their own.
	defaults := r.sections.Dict(o.DefaultSection)
	r.sections.Delete(o.DefaultSection)
	for _, name := range r.sections.Keys() {
		section := defaults.Clone()
		section.Update(r.sections.Dict(name))
		r.sections.Set(name, section)
	}
	return r.sections, nil
}

type iniReader struct {
	iniOptions
	sections, section *value.Dict
	key               string // the last one, which an indented line continues
	indent, blanks    int
}

func (r *iniReader) read(line string) error {
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	for _, mark := range r.InlineComments {
		line, _, _ = strings.Cut(line, " "+mark)
	}
	line = strings.TrimSpace(line)
	blanks := r.blanks
	switch r.blanks = 0; {
	case line == "":
		r.blanks = blanks + 1
	case slices.ContainsFunc(r.Comments, func(mark string) bool { return strings.HasPrefix(line, mark) }):
		r.blanks = blanks
	case r.key != "" && indent > r.indent:
		r.section.Set(r.key, r.section.Text(r.key)+strings.Repeat("\n", blanks+1)+line)
	case line[0] == '[' && strings.LastIndex(line, "]") > 1:
		return r.open(line[1:strings.LastIndex(line, "]")])
	default:
		r.indent = indent
		return r.set(line)
	}
	return nil
}

func (r *iniReader) open(name string) error {
	if !r.sections.Has(name) {
		r.sections.Set(name, value.NewDict())
	} else if r.Strict && name != r.DefaultSection {
		return fmt.Errorf("the section '%s' is there twice", name)
	}
	r.section, r.key = r.sections.Dict(name), ""
	return nil
}

func (r *iniReader) set(line string) error {
	key := line
	var setting any
	for _, delimiter := range r.Delimiters {
		if before, after, found := strings.Cut(line, delimiter); found && len(before) < len(key) {
			key, setting = before, strings.TrimSpace(after)
		}
	}
	switch r.key = strings.ToLower(strings.TrimSpace(key)); {
	case r.section == nil:
		return fmt.Errorf("expected a [section] before '%s'", r.key)
	case r.key == "" || setting == nil && !r.AllowNoValue:
		return fmt.Errorf("expected a key, '%s' and a value", r.Delimiters[0])
	case r.Strict && r.section.Has(r.key):
		return fmt.Errorf("the key '%s' is there twice", r.key)
	}
	r.section.Set(r.key, setting)
	return nil
}
