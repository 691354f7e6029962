// Package jmespath evaluates JMESPath (jmespath.org) on Salt's values.
// The Go libraries for it lose the order of keys and turn integers into floats.
package jmespath

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/pinch/pinch/internal/lang/value"
)

const maxTokens = 5000

// Search returns what an expression selects from data.
func Search(expr string, data any) (any, error) {
	tokens, err := lex(expr)
	if len(tokens) > maxTokens {
		return nil, errors.New("the JMESPath expression is too long")
	}
	p := parser{tokens: tokens, err: err}
	query := p.expression(0)
	if p.expect(end); p.err != nil {
		return nil, fmt.Errorf("invalid JMESPath '%s': %w", expr, p.err)
	}
	return query(data)
}

// query is a compiled expression, applied to the current value.
type query func(any) (any, error)

// parser is a Pratt parser. After an error it sees only the end of the input.
type parser struct {
	tokens []token
	err    error
}

// The binding powers that are needed by name.
const (
	comparisonPower = 5
	flattenPower    = 9 // an operator this weak or weaker ends a projection
	starPower       = 20
	filterPower     = 21
	dotPower        = 40
	notPower        = 45
)

func power(kind string) int {
	switch kind {
	case "|":
		return 1
	case "||":
		return 2
	case "&&":
		return 3
	case "==", "!=", "<", "<=", ">", ">=":
		return comparisonPower
	case "[]":
		return flattenPower
	case "[?":
		return filterPower
	case ".":
		return dotPower
	case "[":
		return 55
	}
	return 0
}

func (p *parser) peek(ahead int) string {
	if p.err != nil || ahead >= len(p.tokens) {
		return end
	}
	return p.tokens[ahead].kind
}

func (p *parser) next() token {
	if p.peek(0) == end {
		return token{kind: end}
	}
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

func (p *parser) take(kind string) bool {
	found := p.peek(0) == kind
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(kind string) {
	if !p.take(kind) {
		p.fail("expected %s, but found %s", kind, p.peek(0))
	}
}

func (p *parser) fail(format string, args ...any) query {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	return nil
}

func (p *parser) expression(minimum int) query {
	left := p.prefix(p.next())
	for minimum < power(p.peek(0)) {
		left = p.infix(left, p.next().kind)
	}
	return left
}

func (p *parser) prefix(t token) query {
	switch t.kind {
	case literal:
		return constant(t.value)
	case name, quoted:
		if t.kind == name && p.take("(") {
			return p.call(value.Str(t.value))
		}
		return field(t.value)
	case "@":
		return current
	case "*":
		return project(valuesOf, p.projected(starPower))
	case "[":
		if after := p.peek(0); after == number || after == ":" || after == "*" && p.peek(1) == "]" {
			return p.bracket()
		}
		return selectList(p.list("]"))
	case "[]", "[?":
		return p.infix(current, t.kind)
	case "{":
		return p.selectDict()
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "!":
		return pipe(p.expression(notPower), func(v any) (any, error) { return !truth(v), nil })
	}
	return p.fail("did not expect %s", t.kind)
}

func (p *parser) infix(left query, operator string) query {
	switch operator {
	case ".":
		if p.take("*") {
			return project(pipe(left, valuesOf), p.projected(dotPower))
		}
		return pipe(left, p.afterDot(dotPower))
	case "|":
		return pipe(left, p.expression(power(operator)))
	case "||", "&&":
		return shortCircuit(left, p.expression(power(operator)), operator == "||")
	case "[":
		return pipe(left, p.bracket())
	case "[]":
		return project(pipe(left, flatten), p.projected(flattenPower))
	case "[?":
		condition := p.expression(0)
		p.expect("]")
		return project(left, where(condition, p.projected(filterPower)))
	}
	return comparison(operator, left, p.expression(comparisonPower))
}

// projected parses what a projection applies to each item.
func (p *parser) projected(minimum int) query {
	switch {
	case power(p.peek(0)) <= flattenPower:
		return current
	case p.take("."):
		return p.afterDot(minimum)
	}
	return p.expression(minimum)
}

func (p *parser) afterDot(minimum int) query {
	switch kind := p.peek(0); {
	case kind == name || kind == quoted || kind == "*":
		return p.expression(minimum)
	case p.take("["):
		return selectList(p.list("]"))
	case p.take("{"):
		return p.selectDict()
	}
	return p.fail("did not expect %s after a dot", p.peek(0))
}

// bracket parses the rest of [*], an index or a slice.
func (p *parser) bracket() query {
	if p.take("*") {
		p.expect("]")
		return project(current, p.projected(starPower))
	}
	var bounds [3]*int
	colons := 0
	for ; ; colons++ {
		if p.peek(0) == number {
			n, _ := strconv.ParseInt(value.Str(p.next().value), 10, 31) // one out of range is clamped
			bounds[colons] = new(int(n))
		}
		if colons == 2 || !p.take(":") {
			break
		}
	}
	p.expect("]")
	switch {
	case colons > 0:
		return project(slice(bounds), p.projected(starPower))
	case bounds[0] == nil:
		return p.fail("expected an index")
	}
	return index(*bounds[0])
}

func (p *parser) list(closing string) []query {
	items := []query{p.expression(0)}
	for p.take(",") {
		items = append(items, p.expression(0))
	}
	p.expect(closing)
	return items
}

func (p *parser) selectDict() query {
	var keys []any
	var items []query
	for more := true; more; more = p.take(",") {
		key := p.next()
		if key.kind != name && key.kind != quoted {
			return p.fail("expected a key, but found %s", key.kind)
		}
		p.expect(":")
		keys, items = append(keys, key.value), append(items, p.expression(0))
	}
	p.expect("}")
	return pipe(selectList(items), onList(func(values []any) (any, error) {
		dict := value.NewDict()
		for i, key := range keys {
			dict.Set(key, values[i])
		}
		return dict, nil
	}))
}

func (p *parser) call(function string) query {
	var args []query
	for p.peek(0) != end && p.peek(0) != ")" {
		if p.take("&") {
			args = append(args, constant(p.expression(0)))
		} else {
			args = append(args, p.expression(0))
		}
		if p.peek(0) != ")" {
			p.expect(",")
		}
	}
	p.expect(")")
	return func(v any) (any, error) {
		values, err := evaluateAll(args, v)
		if err != nil {
			return nil, err
		}
		return call(function, values)
	}
}
