// Package pyre is Python's re and fnmatch. A byte that is not UTF-8 counts as one character, and is kept as it is.
package pyre

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/pinch/pinch/internal/lang/value"
)

const (
	timeLimit = 5 * time.Second
	// timePerMatch extends the limit, so that a simple pattern never meets it in a large file.
	timePerMatch = 100 * time.Microsecond
	// stackLimit lets a repeated group span a file of some megabytes.
	stackLimit = 32 << 20
)

// ErrTooSlow is wrapped by the error of a search that passes the limit on time or memory.
var ErrTooSlow = errors.New("backtracks too much on this text; simplify its nested repeats")

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	groups  int
	names   []string // by group number; "" for none
	limit   time.Duration

	anywhere, atStart, whole, advancing engine
}

// engine is one way to anchor the pattern, compiled when first used.
type engine func() (*regexp2.Regexp, error)

// Compile is re.compile.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	body, names, err := translate(pattern, flags)
	re := &Regexp{pattern: pattern, groups: len(names) - 1, names: names, limit: timeLimit}
	re.anywhere = re.engine(body)
	re.atStart = re.engine(`\A` + body)
	re.whole = re.engine(`\A` + body + `\z`)
	re.advancing = re.engine(body + `(?!\G)`)
	if err == nil {
		_, err = re.anywhere()
	}
	if err != nil {
		// The engine's message quotes the translated pattern, which the user never wrote.
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "error parsing regexp: "), " in `")
		return nil, fmt.Errorf("invalid regular expression '%s': %s", pattern, cause)
	}
	return re, nil
}

func (re *Regexp) engine(expr string) engine {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		compiled, err := regexp2.Compile(expr, regexp2.OptionMaxBacktrackingStackSize(stackLimit))
		if err == nil {
			compiled.MatchTimeout = re.limit
		}
		return compiled, err
	})
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// Search returns the first match anywhere in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) {
	return re.find(re.anywhere, newSubject(text), 0)
}

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.find(re.atStart, newSubject(text), 0) }

// FullMatch returns the match of all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) {
	return re.find(re.whole, newSubject(text), 0)
}

func (re *Regexp) find(using engine, in *subject, from int) (*Match, error) {
	compiled, err := using()
	if err != nil {
		return nil, err
	}
	var found *Match
	err = compiled.FindRunesMatches(in.runes, from, func(view regexp2.MatchView) bool {
		found = &Match{re: re, in: in, spans: make([]span, re.groups+1)}
		for group := range found.spans {
			start, length, ok := view.GroupRange(group)
			found.spans[group] = span{start, start + length, ok}
		}
		return false
	})
	if err != nil { // it quotes the text, which may be a secret
		return nil, re.tooSlow()
	}
	return found, nil
}

func (re *Regexp) tooSlow() error {
	return fmt.Errorf("the regular expression '%s' was stopped (the limit is %v): it %w", re.pattern, re.limit, ErrTooSlow)
}

// Matches is re.finditer, for the first count matches; 0 means all.
func (re *Regexp) Matches(text string, count int) ([]*Match, error) {
	in, using, from := newSubject(text), re.anywhere, 0
	deadline := time.Now().Add(re.limit)
	var matches []*Match
	for count == 0 || len(matches) < count {
		found, err := re.find(using, in, from)
		if found == nil {
			return matches, err
		}
		if deadline = deadline.Add(timePerMatch); time.Now().After(deadline) {
			return nil, re.tooSlow()
		}
		matches = append(matches, found)
		// An empty match may be followed by a longer one in the same place.
		if using, from = re.anywhere, found.spans[0].end; found.spans[0].start == from {
			using = re.advancing
		}
	}
	return matches, nil
}

// FindAll is re.findall: for each match its text, its only group, or a tuple of its groups.
func (re *Regexp) FindAll(text string) (*value.List, error) {
	matches, err := re.Matches(text, 0)
	list := value.NewList()
	for _, m := range matches {
		if re.groups <= 1 {
			list.Append(m.Text(re.groups))
			continue
		}
		groups := make(value.Tuple, re.groups)
		for i := range groups {
			groups[i] = m.Text(i + 1)
		}
		list.Append(groups)
	}
	return list, err
}

// Split is re.split, with at most count splits; 0 means no limit.
func (re *Regexp) Split(text string, count int) (*value.List, error) {
	matches, err := re.Matches(text, count)
	list, done := value.NewList(), 0
	for _, m := range matches {
		start, end := m.Span(0)
		list.Append(text[done:start])
		list.Append(m.Groups()...)
		done = end
	}
	list.Append(text[done:])
	return list, err
}

// Escape is re.escape.
func Escape(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

// decode returns the characters of text. As in Python, a stray byte becomes a lone surrogate.
func decode(text string) []rune {
	runes := make([]rune, 0, len(text))
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			r = 0xdc00 + rune(text[i])
		}
		runes = append(runes, r)
	}
	return runes
}
