package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/source"
)

// MaxNesting bounds how deeply tags and brackets may nest within one file.
const MaxNesting = 300

// Options are the settings of Jinja's Environment that affect parsing. The zero value is Jinja's default.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
	Newline                    string
	TrimBlocks, LstripBlocks   bool
	KeepTrailingNewline        bool
}

func (o Options) withDefaults() (Options, error) {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.Newline = cmp.Or(o.Newline, "\n")
	if o.BlockStart == o.VariableStart || o.BlockStart == o.CommentStart || o.VariableStart == o.CommentStart {
		return o, errors.New("Jinja's block, variable and comment start strings must all differ")
	}
	if !slices.Contains([]string{"\n", "\r\n", "\r"}, o.Newline) {
		return o, fmt.Errorf(`Jinja's newline_sequence is %q; it must be "\n", "\r\n" or "\r", in double quotes`, o.Newline)
	}
	return o, nil
}

// File is a parsed template. It never changes, so goroutines may share it.
type File struct {
	Name    string
	Source  string // with LF line ends
	Newline string // what ends a line of output
	Body    Body
	Blocks  []*Block
	Needs   []*Apply // the filters and tests that no condition guards, so that they must exist
	lines   Lines
}

// Parse parses a template. A fault in it is a *source.Error.
func Parse(name, text string, options Options) (file *File, err error) {
	if options, err = options.withDefaults(); err != nil {
		return nil, &source.Error{Pos: source.Pos{File: name}, Err: err}
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	file = &File{Name: name, Source: text, Newline: options.Newline, lines: IndexLines(text)}
	if !options.KeepTrailingNewline {
		text = strings.TrimSuffix(text, "\n")
	}
	defer func() {
		if thrown := recover(); thrown != nil {
			fault, ok := thrown.(fault)
			if !ok {
				panic(thrown)
			}
			file, err = nil, file.ErrorAt(fault.at, Malformed{fault.err})
		}
	}()
	p := parser{file: file, tokens: lex(text, options)}
	file.Body, _ = p.statements(nil)
	return file, nil
}

// Malformed is a fault in a template's text, whatever its variables hold.
type Malformed struct{ error }

func (m Malformed) Unwrap() error { return m.error }

// fault unwinds the lexer and the parser to Parse.
type fault struct {
	at  Offset
	err error
}

func fail(at Offset, format string, args ...any) {
	panic(fault{at, fmt.Errorf(format, args...)})
}

// Position returns the line and column of an offset.
func (f *File) Position(at Offset) source.Pos {
	end := min(int(at), len(f.Source))
	line, exact := slices.BinarySearch(f.lines, end)
	if exact {
		line++
	}
	return source.Pos{File: f.Name, Line: line, Column: 1 + utf8.RuneCountInString(f.Source[f.lines[line-1]:end])}
}

// ErrorAt places an error in the file, with an excerpt.
func (f *File) ErrorAt(at Offset, err error) *source.Error {
	pos := f.Position(at)
	return &source.Error{Pos: pos, Err: err, Excerpt: source.Excerpt(f.Source, pos)}
}

// Lines holds the offset at which each line of a text starts.
type Lines []int

// IndexLines finds the lines of a text.
func IndexLines(text string) Lines {
	lines, end := Lines{0}, 0
	for line := range strings.Lines(text) {
		if end += len(line); end < len(text) {
			lines = append(lines, end)
		}
	}
	return lines
}
