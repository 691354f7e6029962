package ansible

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var (
	pythonString = lazy.Regexp(`^(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`)
	pythonWord   = lazy.Regexp(`^[-+\w.]+`)
	pythonInt    = lazy.Regexp(`^[-+]?(?:0+|[1-9][\d_]*|0[xXoObB]\w+)$`)
	pythonFloat  = lazy.Regexp(`^[-+]?(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)$`)
	pythonEscape = lazy.Regexp(`\\(?:[abfnrtv\\'"]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4})`)
)

// literal reads a value in an INI inventory: a Python literal if it is one, and otherwise text.
func literal(text string) any {
	p := literalParser{rest: text}
	if items, comma := p.sequence(""); !p.failed && len(items) > 0 {
		return parenthesised(items, comma)
	}
	return text
}

type literalParser struct {
	rest   string
	depth  int
	failed bool
}

// take passes over a token if it comes next. The token "" is the end, which may be a comment.
func (p *literalParser) take(token string) (found bool) {
	if p.rest = strings.TrimLeft(p.rest, " \t"); token == "" {
		return p.rest == "" || p.rest[0] == '#'
	}
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

// sequence reads items up to a closing token, and reports whether the last had a comma after it.
// Between braces, keys and values alternate.
func (p *literalParser) sequence(closing string) (items []any, comma bool) {
	p.depth++
	p.failed = p.failed || p.depth > value.MaxDepth
	for !p.failed && !p.take(closing) {
		p.failed = len(items) > 0 && !comma
		if items = append(items, p.item()); closing == "}" {
			p.failed = p.failed || !p.take(":") || !value.Hashable(items[len(items)-1])
			items = append(items, p.item())
		}
		comma = p.take(",")
	}
	p.depth--
	return items, comma
}

func parenthesised(items []any, comma bool) any {
	if len(items) == 1 && !comma {
		return items[0]
	}
	return value.NewList(items...)
}

func (p *literalParser) item() any {
	switch {
	case p.failed:
		return nil
	case p.take("("):
		return parenthesised(p.sequence(")"))
	case p.take("["):
		items, _ := p.sequence("]")
		return value.NewList(items...)
	case p.take("{"):
		if pairs, _ := p.sequence("}"); !p.failed {
			return value.NewDict(pairs...)
		}
		return nil
	}
	if quoted := pythonString().FindString(p.rest); quoted != "" {
		p.rest = p.rest[len(quoted):]
		return pythonEscape().ReplaceAllStringFunc(quoted[1:len(quoted)-1], unescape)
	}
	word := pythonWord().FindString(p.rest)
	p.rest = p.rest[len(word):]
	return p.scalar(word)
}

func unescape(escape string) string {
	char, _, _, _ := strconv.UnquoteChar(escape, escape[1]) // the pattern admits only what this reads
	return string(char)
}

func (p *literalParser) scalar(word string) any {
	if constant, ok := map[string]any{"True": true, "False": false, "None": nil}[word]; ok {
		return constant
	}
	if n, ok := new(big.Int).SetString(word, 0); ok && pythonInt().MatchString(word) {
		return value.Of(n)
	}
	number, err := strconv.ParseFloat(word, 64)
	p.failed = err != nil || !pythonFloat().MatchString(word)
	return number
}
