package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
)

type parser struct {
	file   *File
	tokens []token // what is left; the last is tokenEOF
	depth  int
	place
	reads struct{ varargs, kwargs, caller int } // how often each special name was read so far
}

// place is what the enclosing tags allow.
type place struct {
	inLoop  bool // break and continue
	inScope bool // forbids extends
	guarded bool // by a condition, so that an unknown filter fails only if it is reached
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) second() token { return p.tokens[min(1, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether the token is one of these keywords or operators.
func (t token) is(words ...string) bool {
	return (t.kind == tokenName || t.kind == tokenOperator) && slices.Contains(words, t.text)
}

func (t token) String() string {
	switch t.kind {
	case tokenEOF:
		return "the end of the file"
	case tokenEnd:
		return "the end of the tag"
	case tokenString:
		return "a string"
	}
	return fmt.Sprintf("'%s'", t.text)
}

func (p *parser) accept(word string) bool {
	found := p.peek().is(word)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected("'" + word + "'")
	}
}

func (p *parser) expectKind(kind tokenKind, description string) token {
	if p.peek().kind != kind {
		p.unexpected(description)
	}
	return p.next()
}

func (p *parser) name() token { return p.expectKind(tokenName, "a name") }

func (p *parser) endOfTag() { p.expectKind(tokenEnd, "the end of the tag") }

func (p *parser) unexpected(wanted string) {
	hint := ""
	if p.peek().is("for") {
		hint = "; Jinja has no comprehensions, so use the filters map and select"
	}
	fail(p.peek().at, "expected %s, found %s%s", wanted, p.peek(), hint)
}

func (p *parser) descend() {
	if p.depth++; p.depth > MaxNesting {
		fail(p.peek().at, "tags and brackets are nested more than %d deep", MaxNesting)
	}
}

// statements parses up to one of the tags that end the one that opened, and returns the name of that.
func (p *parser) statements(opened *token, ends ...string) (Body, string) {
	p.descend()
	var body Body
	for {
		switch t := p.next(); t.kind {
		case tokenText:
			body = append(body, &Text{t.at, t.text})
		case tokenPrintStart:
			body = append(body, &Print{t.at, p.tuple(p.expression)})
			p.endOfTag()
		case tokenTagStart:
			tag := p.expectKind(tokenName, "a tag's name")
			if tag.is(ends...) {
				p.depth--
				return body, tag.text
			}
			node := p.statement(tag)
			if node == nil {
				p.unknownTag(tag, opened, ends)
			}
			body = append(body, node)
			p.endOfTag()
		default:
			if opened != nil {
				fail(opened.at, "this '%s' has no '%s'", opened.text, ends[0])
			}
			return body, ""
		}
	}
}

func (p *parser) unknownTag(tag token, opened *token, ends []string) {
	closes := strings.HasPrefix(tag.text, "end") || tag.is("else", "elif")
	switch {
	case closes && opened != nil:
		fail(tag.at, "unexpected '%s': the '%s' on line %d needs its '%s' first",
			tag.text, opened.text, p.file.Position(opened.at).Line, ends[0])
	case closes:
		fail(tag.at, "unexpected '%s': no block is open here", tag.text)
	}
	fail(tag.at, "unknown tag '%s'%s", tag.text, source.DidYouMean(tag.text, slices.Concat(ends, strings.Fields(tagNames))))
}

// body finishes the opening tag, and parses what it encloses as being in a given place.
func (p *parser) body(opened token, inside place, ends ...string) (Body, string) {
	p.accept(":")
	p.endOfTag()
	outside := p.place
	p.place = inside
	body, end := p.statements(&opened, ends...)
	p.place = outside
	return body, end
}

// scopedBody parses the body of a tag that has its own variables.
func (p *parser) scopedBody(opened token, end string) Body {
	body, _ := p.body(opened, place{inLoop: p.inLoop, inScope: true}, end)
	return body
}

// detachedBody parses a body that runs apart from the loops around it.
func (p *parser) detachedBody(opened token, end string) Body {
	body, _ := p.body(opened, place{inScope: true}, end)
	return body
}

// separated parses items with commas between them, and perhaps one after, up to a closing bracket.
func (p *parser) separated(closing string, item func()) {
	for !p.accept(closing) {
		item()
		if !p.peek().is(closing) && !p.accept(",") {
			p.unexpected("',' or '" + closing + "'")
		}
	}
}
