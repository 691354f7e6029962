package jinja

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/lang/jinja/py"
)

// wrapper fills lines as Python's textwrap does.
type wrapper struct {
	width                   int
	breakWords, breakHyphen bool
}

func wordwrap(r *run, p py.Params) any {
	w, newline := wrapper{p.Int(1), p.Bool(2), p.Bool(4)}, r.file.Newline
	if p[3] != nil {
		newline = p.Text(3)
	}
	if w.width <= 0 {
		py.Raise("wordwrap needs a width above 0")
	}
	var lines []any
	for _, paragraph := range py.SplitLines(p.Text(0), false) {
		lines = append(lines, py.Join(w.wrap(w.chunks([]rune(paragraph))), newline))
	}
	return py.Join(lines, newline)
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// chunks cuts text into runs of blanks and the parts that stay together on a line.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isBlank(text[i]) != isBlank(text[i-1]) || w.breakHyphen && breaksAtHyphen(text, i) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// breaksAtHyphen reports whether a line may end before i: after the hyphen in a compound, or around a dash.
func breaksAtHyphen(text []rune, i int) bool {
	at := func(j int) rune {
		if j < 0 || j >= len(text) {
			return ' '
		}
		return text[j]
	}
	letter := func(j int) bool { return unicode.IsLetter(at(j)) || at(j) == '_' }
	word := func(j int) bool { return letter(j) || unicode.IsDigit(at(j)) }
	if at(i-1) == '-' && letter(i-2) && letter(i) {
		return (letter(i-3) || at(i-3) == '-' && letter(i-4)) && (letter(i+1) || at(i+1) == '-' && letter(i+2))
	}
	if (at(i-1) == '-') == (at(i) == '-') {
		return false
	}
	start, end := i, i
	for at(start-1) == '-' {
		start--
	}
	for at(end) == '-' {
		end++
	}
	return end-start >= 2 && word(end) && (word(start-1) || strings.ContainsRune(`!"'&.,?`, at(start-1)))
}

func (w wrapper) wrap(chunks [][]rune) (lines []any) {
	for len(chunks) > 0 {
		if len(lines) > 0 && (len(chunks[0]) == 0 || isBlank(chunks[0][0])) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.width
		for ; len(chunks) > 0 && len(chunks[0]) <= room; chunks = chunks[1:] {
			line, room = append(line, chunks[0]), room-len(chunks[0])
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords {
				cut := w.cut(chunks[0], room)
				line, chunks[0] = append(line, chunks[0][:cut]), chunks[0][cut:]
			} else if line == nil {
				line, chunks = chunks[:1], chunks[1:]
			}
		}
		if n := len(line); n > 0 && (len(line[n-1]) == 0 || isBlank(line[n-1][0])) {
			line = line[:n-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// cut returns how much of a long word goes in the room that is left.
func (w wrapper) cut(word []rune, room int) int {
	for i := room - 1; i > 0 && w.breakHyphen; i-- {
		if word[i] == '-' && slices.ContainsFunc(word[:i], func(r rune) bool { return r != '-' }) {
			return i + 1
		}
	}
	return room
}
