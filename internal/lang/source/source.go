// Package source locates faults in the files that users write.
package source

import (
	"fmt"
	"strings"
)

// Pos is a place in a user's file. Line and Column count from 1; 0 means unknown.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is a fault at a place in a user's file.
type Error struct {
	Pos     Pos
	Err     error
	Excerpt string // the lines around Pos
	Chain   []Pos  // the imports, includes and calls that led here, innermost first
}

// Errorf returns an error at pos.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	var b strings.Builder
	if e.Pos.File != "" {
		b.WriteString(e.Pos.String() + ": ")
	}
	b.WriteString(e.Err.Error())
	if e.Excerpt != "" {
		b.WriteString("\n" + e.Excerpt)
	}
	for _, pos := range e.Chain {
		b.WriteString("\n  reached from " + pos.String())
	}
	return b.String()
}

func (e *Error) Unwrap() error { return e.Err }

// Cut ends a line of an excerpt that was too long to show whole.
const Cut = "…"

// Excerpt returns the numbered lines of text around pos, with that place marked.
func Excerpt(text string, pos Pos) string {
	const around, widest = 2, 200
	var rows []string
	number := 0
	for line := range strings.Lines(text) {
		if number++; number < pos.Line-around {
			continue
		} else if number > pos.Line+around {
			break
		}
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", " ")
		mark := " "
		if number == pos.Line {
			mark = ">"
		}
		if start := fmt.Sprintf("%.*s", widest, line); start != line {
			line = start + Cut
		}
		rows = append(rows, strings.TrimRight(fmt.Sprintf("%s %4d | %s", mark, number, line), " "))
		if number == pos.Line && pos.Column > 0 && pos.Column <= widest {
			rows = append(rows, fmt.Sprintf("       | %*s", pos.Column, "^"))
		}
	}
	return strings.Join(rows, "\n")
}

// Text returns a configuration file's text without a byte order mark, and with LF line ends.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}
