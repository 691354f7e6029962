package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

type tokenKind int

const (
	tokenEOF tokenKind = iota
	tokenText
	tokenPrintStart
	tokenTagStart
	tokenEnd // of a tag or a print
	tokenName
	tokenOperator
	tokenString
	tokenNumber
)

type token struct {
	kind  tokenKind
	at    Offset
	text  string
	value any // of a number
}

type openerKind int

const (
	opensTag openerKind = iota
	opensPrint
	opensComment
	opensLineStatement
	opensLineComment
)

// opener is a delimiter that ends literal text. Its next match is remembered, to keep lexing linear.
type opener struct {
	kind       openerKind
	text       string
	start, end int // start is -1 before the first search, and past the text after the last match
}

type lexer struct {
	Options
	src     string
	pos     int
	openers []opener
	tokens  []token
}

func lex(src string, options Options) []token {
	l := lexer{Options: options, src: src}
	for kind, text := range []string{l.BlockStart, l.VariableStart, l.CommentStart, l.LineStatement, l.LineComment} {
		if text != "" {
			l.openers = append(l.openers, opener{kind: openerKind(kind), text: text, start: -1})
		}
	}
	slices.SortStableFunc(l.openers, func(a, b opener) int { return cmp.Compare(len(b.text), len(a.text)) })
	for next := l.nextOpener(); next.start <= len(src); next = l.nextOpener() {
		l.open(next)
	}
	l.emitText(src[l.pos:])
	l.emit(tokenEOF, len(src), "")
	return l.tokens
}

func (l *lexer) emit(kind tokenKind, at int, text string) {
	l.tokens = append(l.tokens, token{kind: kind, at: Offset(at), text: text})
}

// emitText emits literal text that starts at l.pos.
func (l *lexer) emitText(text string) {
	if text != "" && l.Newline == "\n" {
		l.emit(tokenText, l.pos, text)
		return
	}
	// A token for each line keeps offsets true when line ends change length.
	at := l.pos
	for line := range strings.Lines(text) {
		l.emit(tokenText, at, strings.Replace(line, "\n", l.Newline, 1))
		at += len(line)
	}
}

func (l *lexer) nextOpener() opener {
	first := opener{start: len(l.src) + 1}
	for i := range l.openers {
		o := &l.openers[i]
		if o.start < l.pos {
			l.search(o)
		}
		if o.start < first.start {
			first = *o
		}
	}
	return first
}

func (l *lexer) search(o *opener) {
	for from := l.pos; ; from = o.end {
		i := strings.Index(l.src[from:], o.text)
		if i < 0 {
			o.start = len(l.src) + 1
			return
		}
		o.start, o.end = from+i, from+i+len(o.text)
		if o.kind >= opensLineStatement {
			o.start = l.pos + len(strings.TrimRight(l.src[l.pos:o.start], " \t\v"))
		}
		if o.kind != opensLineStatement || l.startsLine(o.start) {
			return
		}
	}
}

func (l *lexer) startsLine(at int) bool { return at == 0 || l.src[at-1] == '\n' }

// open lexes the text before an opener, and then what it opens.
func (l *lexer) open(o opener) {
	l.textBefore(o.start, o.end, o.kind != opensPrint)
	switch o.kind {
	case opensTag:
		if end, ok := l.loneWord(l.pos, "raw", false); ok {
			l.pos = end
			l.raw(o.start)
			return
		}
		l.emit(tokenTagStart, o.start, o.text)
		l.code(o, l.BlockEnd)
	case opensPrint:
		l.emit(tokenPrintStart, o.start, o.text)
		l.code(o, l.VariableEnd)
	case opensLineStatement:
		l.emit(tokenTagStart, o.start, o.text)
		l.code(o, "")
	case opensComment:
		l.comment(o.start)
	case opensLineComment:
		rest, _, _ := strings.Cut(l.src[l.pos:], "\n")
		l.pos += len(rest)
	}
}

// textBefore emits the text up to a delimiter, and moves past the delimiter and its sign.
func (l *lexer) textBefore(start, end int, isBlock bool) {
	text, sign := l.src[l.pos:start], l.sign(end)
	if sign == "-" {
		text = strings.TrimRightFunc(text, IsSpace)
	} else if sign == "" && isBlock && l.LstripBlocks {
		line := strings.LastIndexByte(text, '\n') + 1
		if l.startsLine(l.pos+line) && strings.TrimFunc(text[line:], IsSpace) == "" {
			text = text[:line]
		}
	}
	l.emitText(text)
	l.pos = end + len(sign)
}

func (l *lexer) sign(at int) string {
	if at < len(l.src) && (l.src[at] == '-' || l.src[at] == '+') {
		return l.src[at : at+1]
	}
	return ""
}

// closes reports whether a closing delimiter is at an offset, and where the text after it starts.
func (l *lexer) closes(at int, delimiter string, isBlock bool) (int, bool) {
	sign := l.sign(at)
	if after := at + len(sign); sign != "" && strings.HasPrefix(l.src[after:], delimiter) {
		if sign == "-" {
			return l.skipSpace(after + len(delimiter)), true
		}
		return after + len(delimiter), isBlock
	}
	if !strings.HasPrefix(l.src[at:], delimiter) {
		return 0, false
	}
	if at += len(delimiter); isBlock && l.TrimBlocks && strings.HasPrefix(l.src[at:], "\n") {
		at++
	}
	return at, true
}

// loneWord matches the rest of a tag that holds just one word.
func (l *lexer) loneWord(at int, word string, trims bool) (int, bool) {
	if at = l.skipSpace(at); !strings.HasPrefix(l.src[at:], word) {
		return 0, false
	}
	return l.closes(l.skipSpace(at+len(word)), l.BlockEnd, trims)
}

func (l *lexer) raw(opened int) {
	for from := l.pos; ; {
		i := strings.Index(l.src[from:], l.BlockStart)
		if i < 0 {
			fail(Offset(opened), "this 'raw' block has no 'endraw'")
		}
		start := from + i
		after := start + len(l.BlockStart)
		if end, ok := l.loneWord(after+len(l.sign(after)), "endraw", true); ok {
			l.textBefore(start, after, true)
			l.pos = end
			return
		}
		from = start + 1
	}
}

func (l *lexer) comment(opened int) {
	i := strings.Index(l.src[l.pos:], l.CommentEnd)
	if i < 0 {
		fail(Offset(opened), "this comment has no closing '%s'; if it is meant as text, put it in a 'raw' block", l.CommentEnd)
	}
	at := l.pos + i
	if i > 0 && l.sign(at-1) != "" {
		at--
	}
	l.pos, _ = l.closes(at, l.CommentEnd, true)
}

func (l *lexer) skipSpace(at int) int {
	return len(l.src) - len(strings.TrimLeftFunc(l.src[at:], IsSpace))
}

// IsSpace is Python's idea of white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
