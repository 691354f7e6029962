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

// Static gathers hosts' returns into one document, in the order of their IDs.
// Where the layout allows, it keeps each as text, which takes a fraction of the memory.
type Static struct {
	options Options
	// returns holds each host's value or, if the layout joins, its text.
	returns map[string]any
	// One host's unsafe character has all of a YAML document escaped, so escaped holds that form of each text that has one.
	escaped     map[string]any
	needsEscape bool
}

// Static returns an empty document.
func (o Options) Static() *Static {
	return &Static{options: o, returns: map[string]any{}, escaped: map[string]any{}}
}

// joins reports whether the document for many hosts can be made of the documents for each.
func (o Options) joins() bool {
	if o.Format == "yaml" {
		return o.Indent == nil || *o.Indent >= 0
	}
	return slices.Contains([]string{"highstate", "nested", "json", "txt", "newline_values_only", "quiet"}, o.Format)
}

// Add takes one host's return.
func (s *Static) Add(id string, returned any, failed bool) (err error) {
	if failed {
		s.options.Failed = append(s.options.Failed, id)
	}
	switch {
	case !s.options.joins():
	case s.options.Format == "yaml":
		returned, err = s.yaml(id, value.NewDict(id, returned))
	default:
		returned, err = s.options.format(value.NewDict(id, returned))
	}
	if err == nil {
		s.returns[id] = returned
	}
	return err
}

func (s *Static) yaml(id string, document *value.Dict) (string, error) {
	text, escaped, err := s.options.yaml(document)
	s.needsEscape = s.needsEscape || escaped
	if err != nil || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text, err
	}
	ascii, err := s.options.dumpYAML(document, true)
	if err == nil {
		s.escaped[id] = ascii
	}
	return text, err
}

// Write prints the document, unless it is empty.
func (s *Static) Write(w io.Writer) error {
	if s.needsEscape {
		maps.Copy(s.returns, s.escaped)
	}
	ids := slices.Sorted(maps.Keys(s.returns))
	if len(ids) > 0 && !s.options.joins() {
		all := value.NewDict()
		for _, id := range ids {
			all.Set(id, s.returns[id])
		}
		return s.options.Write(w, all)
	}
	// Line ends wait for more text, since a document ends with just one.
	out, lineEnds, written := bufio.NewWriter(w), "", false
	for i, id := range ids {
		piece := s.options.inside(value.Str(s.returns[id]), i == 0, i == len(ids)-1)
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
	if o.Format == "json" && !first {
		document = strings.TrimPrefix(document, "{")
	}
	switch {
	case last:
	case o.Format == "json" && strings.HasSuffix(document, "\n}"):
		return strings.TrimSuffix(document, "\n}") + ","
	case o.Format == "json":
		return strings.TrimSuffix(document, "}") + ", "
	case o.Format == "yaml" && strings.HasSuffix(document, "\n...\n"):
		return strings.TrimSuffix(document, "...\n")
	}
	return document
}
