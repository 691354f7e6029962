package jinja

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
)

// maxSpans bounds the memory that a huge output spends on remembering its origins.
const maxSpans = 1 << 20

// Output is rendered text that remembers where each part of it was written.
type Output struct {
	text    strings.Builder
	mapped  bool
	spans   []span
	indexed sync.Once
	lines   syntax.Lines
}

// span is the origin of the output from start up to the next span.
type span struct {
	site
	start   int
	literal bool // copied from the template, rather than computed
}

func (o *Output) String() string { return o.text.String() }

func (o *Output) write(text string, from site, literal bool) {
	if o.mapped && text != "" && len(o.spans) < maxSpans {
		o.spans = append(o.spans, span{from, o.text.Len(), literal})
	}
	py.Write(&o.text, text)
}

// Origin returns where a line and column of the output were written: in literal text
// the very place, else the tag that printed them. The file is nil if that is not known.
func (o *Output) Origin(line, column int) (file *syntax.File, at syntax.Offset) {
	offset := o.offset(line, column)
	i, exact := slices.BinarySearchFunc(o.spans, offset, func(s span, offset int) int { return cmp.Compare(s.start, offset) })
	if !exact {
		i--
	}
	if i < 0 || i == maxSpans-1 {
		return nil, 0
	}
	s := o.spans[i]
	if s.literal {
		s.at += syntax.Offset(offset - s.start)
	}
	return s.file, s.at
}

func (o *Output) offset(line, column int) int {
	text := o.String()
	o.indexed.Do(func() { o.lines = syntax.IndexLines(text) })
	if line > len(o.lines) {
		return len(text)
	}
	start := o.lines[max(line, 1)-1]
	for i, r := range text[start:] {
		if column--; column <= 0 || r == '\n' {
			return start + i
		}
	}
	return len(text)
}
