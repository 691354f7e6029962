package jmespath

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// The kinds of token that are not their own text.
const (
	name    = "a name"
	quoted  = "a quoted name"
	literal = "a literal"
	number  = "a number"
	end     = "the end"
)

type token struct {
	kind  string
	value any
}

var tokenForm = lazy.Regexp(`(?s)^(?:[A-Za-z_]\w*|-?\d+` +
	`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`" +
	`|\[[]?]?|\|\|?|&&?|[<>!]=?|==|[].*,:@(){}])`)

func lex(expr string) ([]token, error) {
	var tokens []token
	for {
		if expr = strings.TrimSpace(expr); expr == "" {
			return append(tokens, token{kind: end}), nil
		}
		text := tokenForm().FindString(expr)
		if text == "" {
			return nil, fmt.Errorf("cannot read it from %.20q on", expr)
		}
		next, err := tokenOf(text)
		if err != nil {
			return nil, err
		}
		tokens, expr = append(tokens, next), expr[len(text):]
	}
}

func tokenOf(text string) (token, error) {
	unquoted := func() string { return strings.ReplaceAll(text[1:len(text)-1], `\`+text[:1], text[:1]) }
	switch c := text[0]; {
	case c == '"':
		v, err := value.ParseJSON([]byte(text))
		return token{quoted, v}, err
	case c == '\'':
		return token{literal, unquoted()}, nil
	case c == '`':
		v, err := value.ParseJSON([]byte(unquoted()))
		if err != nil { // an old form of text, which Python's library still reads
			v, err = value.ParseJSON([]byte(`"` + strings.TrimLeft(unquoted(), " ") + `"`))
		}
		return token{literal, v}, err
	case c == '-' || c >= '0' && c <= '9':
		return token{number, text}, nil
	case c == '_' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
		return token{name, text}, nil
	}
	return token{kind: text}, nil
}
