package output

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/lang/value"
)

// joins reports whether the document for many hosts can be made of the documents for each.
func (o Options) joins() bool {
	if o.Format == "yaml" {
		return o.Indent == nil || *o.Indent >= 0
	}
	return slices.Contains([]string{"highstate", "nested", "json", "raw", "txt", "newline_values_only", "quiet"}, o.Format)
}

// joined keeps each host's own document.
type joined struct {
	options Options
	texts   map[string]string
	// One host's unsafe character has all of a YAML document escaped, so escaped holds that form of each text that has one.
	escaped     map[string]string
	needsEscape bool
}

func (d *joined) Add(id string, returned any, _ bool) (err error) {
	var text string
	if document := value.NewDict(id, returned); d.options.Format == "yaml" {
		text, err = d.yaml(id, document)
	} else {
		text, err = d.options.format(document)
	}
	if err == nil {
		d.texts[id] = text
	}
	return err
}

func (d *joined) yaml(id string, document *value.Dict) (string, error) {
	text, escaped, err := d.options.yaml(document)
	d.needsEscape = d.needsEscape || escaped
	if err != nil || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text, err
	}
	ascii, err := d.options.dumpYAML(document, true)
	if err == nil {
		d.escaped[id] = ascii
	}
	return text, err
}

func (d *joined) Write(w io.Writer) error {
	if d.needsEscape {
		maps.Copy(d.texts, d.escaped)
	}
	ids := slices.Sorted(maps.Keys(d.texts))
	// Line ends wait for more text, since a document ends with just one.
	out, lineEnds, written := bufio.NewWriter(w), "", false
	for i, id := range ids {
		piece := d.options.inside(d.texts[id], i == 0, i == len(ids)-1)
		text := strings.TrimRight(piece, "\n")
		if text != "" {
			_, _ = out.WriteString(lineEnds) // Flush reports any fault
			_, _ = out.WriteString(text)
			lineEnds, written = "", true
		}
		lineEnds += piece[len(text):]
	}
	if written {
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

// inside fits one host's document into its place among the others.
func (o Options) inside(document string, first, last bool) string {
	braced := o.Format == "json" || o.Format == "raw"
	if braced && !first {
		document = strings.TrimPrefix(document, "{")
	}
	switch {
	case last:
	case braced && strings.HasSuffix(document, "\n}"):
		return strings.TrimSuffix(document, "\n}") + ","
	case braced:
		return strings.TrimSuffix(document, "}") + ", "
	case o.Format == "yaml" && strings.HasSuffix(document, "\n...\n"):
		return strings.TrimSuffix(document, "...\n")
	}
	return document
}
