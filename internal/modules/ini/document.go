package ini

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

const byteOrderMark = "\ufeff"

var header = lazy.Regexp(`^\s*\[(.+?)\]\s*$`)

// document is an INI file. It is written as Salt writes it, with one spacing throughout.
type document struct {
	separator, mark, newline string
	option                   *regexp.Regexp
	blocks                   []*block // the first has no name, and holds what precedes every header
}

// block is one header and its lines. A section that the file repeats has several.
type block struct {
	name  string
	lines []*line
}

// line is an option, with the lines that continue it, or else has no key.
type line struct {
	indent, key, value string
	verbatim           string // set if the line is to be kept as it is
}

func parse(text, separator string) *document {
	d := &document{
		separator: separator, newline: "\n", blocks: []*block{{}},
		option: regexp.MustCompile(`^(\s*)(.+?)\s*` + regexp.QuoteMeta(separator) + `\s*(.*)`),
	}
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		d.mark, text = byteOrderMark, rest
	}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	} else if !strings.Contains(text, "\n") {
		d.newline = host.LineEnd()
	}
	for raw := range strings.Lines(text) {
		d.read(strings.TrimRight(raw, "\r\n"))
	}
	for _, b := range d.blocks {
		for len(b.lines) > 0 && b.last().key == "" && strings.TrimSpace(b.last().verbatim) == "" {
			b.lines = b.lines[:len(b.lines)-1]
		}
	}
	return d
}

func (b *block) last() *line { return b.lines[len(b.lines)-1] }

func (d *document) read(raw string) {
	b, text := d.blocks[len(d.blocks)-1], strings.TrimLeft(raw, " \t")
	name, option := header().FindStringSubmatch(raw), d.option.FindStringSubmatch(raw)
	switch {
	case name != nil:
		d.blocks = append(d.blocks, &block{name: name[1]})
	case text == "" && len(b.lines) == 0:
	case text == "" || text[0] == '#' || text[0] == ';':
		b.lines = append(b.lines, &line{verbatim: raw})
	case len(b.lines) > 0 && b.last().key != "" && len(raw)-len(text) > len(b.last().indent):
		b.last().value += "\n" + raw
		if b.last().verbatim != "" {
			b.last().verbatim += "\n" + raw
		}
	case option == nil:
		b.lines = append(b.lines, &line{verbatim: raw})
	case option[1] == "":
		b.lines = append(b.lines, &line{key: option[2], value: option[3]})
	default:
		b.lines = append(b.lines, &line{indent: option[1], key: option[2], value: option[3], verbatim: raw})
	}
}

func (d *document) String() string {
	var out strings.Builder
	between := " " + d.separator + " "
	if d.separator == " " {
		between = " "
	}
	for _, b := range d.blocks {
		if b.name != "" {
			out.WriteString("\n[" + b.name + "]\n")
		}
		for _, l := range b.lines {
			if l.key == "" || l.verbatim != "" {
				out.WriteString(l.verbatim + "\n")
			} else {
				out.WriteString(l.indent + l.key + between + l.value + "\n")
			}
		}
	}
	return d.mark + strings.ReplaceAll(strings.TrimLeft(out.String(), "\n"), "\n", d.newline)
}

// find returns a section's last block, or nil.
func (d *document) find(section string) *block {
	for _, b := range slices.Backward(d.blocks) {
		if b.name == section {
			return b
		}
	}
	return nil
}

// options returns a section's options. Of one that is repeated, the last counts.
func (d *document) options(section string) *value.Dict {
	options := value.NewDict()
	for _, b := range d.blocks {
		for _, l := range b.lines {
			if b.name == section && l.key != "" {
				options.Set(l.key, l.value)
			}
		}
	}
	return options
}

// set gives an option one line, in a section that exists. A new one takes the place of a comment that shows it.
func (d *document) set(section, key, text string) {
	var first *line
	d.drop(section, func(l *line) bool {
		if l.key == key && first == nil {
			first = l
		}
		return l.key == key && l != first
	})
	if first != nil {
		first.value, first.verbatim = text, ""
		return
	}
	b, added := d.find(section), &line{key: key, value: text}
	at := slices.IndexFunc(b.lines, func(l *line) bool {
		shown := d.option.FindStringSubmatch(strings.TrimLeft(l.verbatim, "#"))
		return strings.HasPrefix(l.verbatim, "#") && shown != nil && shown[2] == key
	})
	if at < 0 {
		at, b.lines = len(b.lines), append(b.lines, nil)
	}
	b.lines[at] = added
	// It is indented like its neighbours, or the next would read as its continuation.
	for _, l := range b.lines {
		if l.key != "" && len(l.indent) > len(added.indent) {
			added.indent = l.indent
		}
	}
}

func (d *document) drop(section string, unwanted func(*line) bool) {
	for _, b := range d.blocks {
		if b.name == section {
			b.lines = slices.DeleteFunc(b.lines, unwanted)
		}
	}
}

// remove deletes an option, and returns its value or nil.
func (d *document) remove(section, key string) any {
	old := d.options(section).Get(key)
	d.drop(section, func(l *line) bool { return l.key != "" && l.key == key })
	return old
}

// removeSection deletes a section, and returns its options or nil.
func (d *document) removeSection(section string) any {
	if section == "" || d.find(section) == nil {
		return nil
	}
	old := d.options(section)
	d.blocks = slices.DeleteFunc(d.blocks, func(b *block) bool { return b.name == section })
	return old
}
