package match

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

const maxNesting = 100

// prefixed is a word such as L@a,b or G@os:Debian; G, P, I and J may name a delimiter, as in I|@a|b.
var prefixed = lazy.Regexp(`^(?:([GPIJ])(.)?|([LNSER]))@(.+)$`)

// compound evaluates words joined by and, or, not and parentheses.
type compound struct {
	host        Host
	exactPillar bool
	groups      []string // the nodegroups being expanded
}

func (c compound) matches(words []string) (bool, error) {
	p := parser{compound: c, words: words}
	test := p.either()
	if len(p.words) > 0 {
		p.fail("expected 'and' or 'or' before '" + p.words[0] + "'")
	}
	if p.fault != "" {
		return false, malformed("in '%s': %s", strings.Join(words, " "), p.fault)
	}
	return test()
}

// A test is parsed before any is run, so that slow grains are read only if they decide.
type test func() (bool, error)

type parser struct {
	compound
	words []string
	depth int
	fault string
}

func (p *parser) fail(fault string) {
	if p.fault == "" {
		p.fault = fault
	}
	p.words = nil
}

func (p *parser) at(word string) bool { return len(p.words) > 0 && p.words[0] == word }

func (p *parser) take(word string) bool {
	found := p.at(word)
	if found {
		p.words = p.words[1:]
	}
	return found
}

func (p *parser) either() test {
	tests := []test{p.both()}
	for p.take("or") {
		tests = append(tests, p.both())
	}
	return until(true, tests)
}

func (p *parser) both() test {
	tests := []test{p.operand()}
	for p.take("and") || p.at("not") { // "a not b" is "a and not b"
		tests = append(tests, p.operand())
	}
	return until(false, tests)
}

// until runs tests until one gives the deciding result.
func until(deciding bool, tests []test) test {
	return func() (bool, error) {
		for _, test := range tests {
			if result, err := test(); err != nil || result == deciding {
				return result && err == nil, err
			}
		}
		return !deciding, nil
	}
}

func (p *parser) operand() test {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxNesting:
		p.fail("it is nested too deep")
	case p.take("not"):
		inner := p.operand()
		return func() (bool, error) {
			result, err := inner()
			return !result && err == nil, err
		}
	case p.take("("):
		inner := p.either()
		if !p.take(")") {
			p.fail("expected ')', with spaces around it")
		}
		return inner
	case len(p.words) == 0:
		p.fail("expected a target at the end")
	case isOperator(p.words[0]):
		p.fail("expected a target before '" + p.words[0] + "'")
	default:
		word := p.words[0]
		p.words = p.words[1:]
		return func() (bool, error) { return p.word(word) }
	}
	return nil
}

func isOperator(word string) bool {
	return slices.Contains([]string{"and", "or", "not", "(", ")"}, word)
}

func (c compound) word(word string) (bool, error) {
	parts := prefixed().FindStringSubmatch(word)
	if parts == nil {
		return c.host.Matches("glob", word, "")
	}
	letter, delimiter, pattern := parts[1]+parts[3], parts[2], parts[4]
	switch {
	case letter == "N":
		return c.nodegroup(pattern)
	case c.exactPillar && (letter == "I" || letter == "J"):
		return c.host.Matches("pillar_exact", pattern, delimiter)
	}
	kinds := map[string]string{
		"G": "grain", "P": "grain_pcre", "I": "pillar", "J": "pillar_pcre", "L": "list", "S": "ipcidr", "E": "pcre", "R": "range",
	}
	return c.host.Matches(kinds[letter], pattern, delimiter)
}

// nodegroup matches a group's compound target, or its plain list of IDs and regular expressions.
func (c compound) nodegroup(name string) (bool, error) {
	if c.host.Term != nil {
		if matched, decided, err := c.host.Term("nodegroup", name, ""); decided || err != nil {
			return matched, err
		}
	}
	definition, found := c.host.Nodegroups.Lookup(name)
	if !found {
		return false, malformed("there is no nodegroup '%s'%s", name, source.DidYouMean(name, c.host.Nodegroups.Names()))
	}
	if slices.Contains(c.groups, name) {
		return false, malformed("a nodegroup includes itself: %s -> %s", strings.Join(c.groups, " -> "), name)
	}
	if !value.Truth(definition) {
		return false, nil
	}
	c.groups = append(slices.Clip(c.groups), name)
	words := split(definition, strings.Fields)
	if slices.ContainsFunc(words, func(word string) bool {
		return isOperator(word) || strings.Contains(word, "*") || prefixed().MatchString(word)
	}) {
		return c.matches(words)
	}
	tests := make([]test, len(words))
	for i, word := range words {
		kind := "list"
		if strings.ContainsAny(word, `()[]{}\?`) {
			kind = "pcre"
		}
		tests[i] = func() (bool, error) { return c.host.Matches(kind, word, "") }
	}
	return until(true, tests)()
}
