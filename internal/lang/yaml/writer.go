package yaml

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// writer lays out tokens and scalars, breaking lines where libyaml does.
type writer struct {
	Style
	out        strings.Builder
	column     int
	indent     int  // -1 outside of any collection
	afterSpace bool // the next token needs no space before it
	inIndent   bool // the line has only indentation and bullets so far
	openEnded  bool // a block scalar keeps its last line ends, so the document must be closed
}

// attach writes ASCII text with no space before it.
func (w *writer) attach(text string) {
	w.out.WriteString(text)
	w.column += len(text)
	w.afterSpace, w.inIndent = false, false
}

func (w *writer) token(text string) {
	if !w.afterSpace {
		w.attach(" ")
	}
	w.attach(text)
}

// bullet starts a line with a '-', '?' or ':', which what follows may treat as indentation.
func (w *writer) bullet(mark string) {
	w.startLine()
	w.attach(mark)
	w.inIndent = true
}

func (w *writer) character(r rune) {
	w.out.WriteRune(r)
	w.column++
	if w.inIndent = isBreak(r); w.inIndent {
		w.column = 0
	}
}

func (w *writer) startLine() {
	indent := max(w.indent, 0)
	if !w.inIndent || w.column > indent || w.column == indent && !w.afterSpace {
		w.character('\n')
	}
	w.attach(strings.Repeat(" ", indent-w.column))
	w.afterSpace, w.inIndent = true, true
}

func (w *writer) wrap() {
	if w.column > w.Width {
		w.startLine()
	}
}

func (w *writer) deeper(flow bool) {
	if w.indent < 0 && !flow {
		w.indent = 0
	} else {
		w.indent = max(w.indent, 0) + w.Indent
	}
}

func (w *writer) scalar(s spelled, simpleKey, inFlow bool) {
	quote := w.quoteFor(s, simpleKey, inFlow)
	if s.kind == binaryKind {
		w.token("!!binary")
	} else if s.kind == typedKind && quote != 0 {
		w.token("!")
	}
	outer := w.indent
	w.deeper(true)
	switch quote {
	case 0:
		w.token("")
		w.flowing(s.text, !simpleKey)
	case '\'':
		w.token("'")
		w.flowing(strings.ReplaceAll(s.text, "'", "''"), !simpleKey)
		w.attach("'")
	case '"':
		w.token(`"`)
		w.escaped(s.text, !simpleKey)
		w.attach(`"`)
	default:
		w.block(s.text, quote)
	}
	w.indent = outer
}

// mayFold reports whether the space at i can become a line break.
func (w *writer) mayFold(text string, i int) bool {
	return w.column > w.Width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// flowing writes the text of a plain or single-quoted scalar.
func (w *writer) flowing(text string, fold bool) {
	afterBreak := false
	for i, r := range text {
		if r == ' ' && fold && w.mayFold(text, i) && text[i+1] != ' ' {
			w.startLine()
			continue
		}
		if r == '\n' && !afterBreak {
			w.character('\n') // a lone line end would be read as a space
		} else if afterBreak && !isBreak(r) {
			w.startLine()
		}
		w.character(r)
		afterBreak = isBreak(r)
	}
	if afterBreak {
		w.startLine()
	}
	w.afterSpace = false
}

func (w *writer) escaped(text string, fold bool) {
	for i, r := range text {
		switch {
		case !w.printable(r) || isBreak(r) || r == '"' || r == '\\':
			w.attach(escape(r))
		case r == ' ' && fold && w.mayFold(text, i):
			w.startLine()
			if text[i+1] == ' ' {
				w.attach(`\`)
			}
		default:
			w.character(r)
		}
	}
}

func escape(r rune) string {
	const characters, letters = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029", `0abtnvfre"\N_LP`
	switch i := strings.IndexRune(characters, r); {
	case i >= 0:
		return `\` + string(letters[utf8.RuneCountInString(characters[:i])])
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// block writes a literal (|) or folded (>) scalar.
func (w *writer) block(text string, mark byte) {
	w.blockHeader(text, mark)
	folded, afterBreak, indented := mark == '>', true, true
	for i, r := range text {
		switch {
		case isBreak(r):
			if folded && r == '\n' && !afterBreak && !indented {
				if next := strings.TrimLeft(text[i:], lineBreaks); next != "" && next[0] != ' ' {
					w.character('\n')
				}
			}
		case afterBreak:
			w.startLine()
			indented = r == ' '
		case folded && r == ' ' && w.column > w.Width && !strings.HasPrefix(text[i+1:], " "):
			w.startLine()
			w.inIndent = false
			continue
		}
		w.character(r)
		afterBreak = isBreak(r)
	}
}

func (w *writer) blockHeader(text string, mark byte) {
	w.token(string(mark))
	if first, _ := utf8.DecodeRuneInString(text); first == ' ' || isBreak(first) {
		w.attach(fmt.Sprint(w.Indent))
	}
	body := strings.TrimRight(text, lineBreaks)
	ends := utf8.RuneCountInString(text[len(body):])
	if w.openEnded = ends > 1 || body == ""; w.openEnded {
		w.attach("+")
	} else if ends == 0 {
		w.attach("-")
	}
	w.character('\n')
	w.afterSpace = true
}

// Quote returns text in YAML's single (') or double (") quotes, in ASCII if double, and never folded.
func Quote(text string, quote byte) string {
	w := writer{Style: Style{ASCII: true}, afterSpace: true}
	if quote == '"' {
		w.escaped(text, false)
	} else {
		w.flowing(strings.ReplaceAll(text, "'", "''"), false)
	}
	return string(quote) + w.out.String() + string(quote)
}
