package jinja

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/value"
)

// linkPatterns are compiled on first use, since few runs need them.
var linkPatterns = sync.OnceValue(func() (p struct{ word, parts, web, mail *regexp.Regexp }) {
	const (
		label  = `[\pL\pN_%-]`
		named  = `(https?://|www\.)(` + label + `+\.)*([a-z]{2,63}|xn--[\w%]{2,59})`
		bare   = `(` + label + `{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`
		number = `https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}\])`
	)
	p.word = regexp.MustCompile(`\S+`)
	p.parts = regexp.MustCompile(`^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$`)
	p.web = regexp.MustCompile(`(?i)^(` + named + `|` + bare + `|` + number + `)(:\d{1,5})?([/?#]\S*)?$`)
	p.mail = regexp.MustCompile(`^\S+@\w[\w.-]*\.\w+$`)
	return p
})

// linker turns the addresses in a text into links.
type linker struct {
	attributes string
	limit      any // of the text shown
	schemes    []string
}

func urlize(r *run, p py.Params) any {
	rel := []string{"noopener"}
	if p.Bool(4) {
		rel = append(rel, strings.Fields(p.Text(4))...)
	}
	if p.Bool(2) {
		rel = append(rel, "nofollow")
	}
	slices.Sort(rel)
	l := linker{attributes: ` rel="` + string(py.Escape(strings.Join(slices.Compact(rel), " "))) + `"`, limit: p[1]}
	if p.Bool(3) {
		l.attributes += ` target="` + string(py.Escape(p[3])) + `"`
	}
	if p[5] != nil {
		l.schemes = value.Strings(py.Collect(p[5]))
	}
	return r.markup(linkPatterns().word.ReplaceAllStringFunc(string(py.Escape(p[0])), l.word))
}

func (l linker) word(word string) string {
	parts := linkPatterns().parts.FindStringSubmatch(word)
	middle, tail := parts[2], parts[3]
	// A closing bracket belongs to the address if the opening one does.
	for _, pair := range [][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
		opened := strings.Count(middle, pair[0])
		if opened <= strings.Count(middle, pair[1]) {
			continue
		}
		for range min(opened, strings.Count(tail, pair[1])) {
			end := strings.Index(tail, pair[1]) + len(pair[1])
			middle, tail = middle+tail[:end], tail[end:]
		}
	}
	return parts[1] + l.link(middle) + tail
}

func (l linker) link(text string) string {
	anchor := func(href, attributes, shown string) string {
		return `<a href="` + href + `"` + attributes + `>` + shown + `</a>`
	}
	address, isMailto := strings.CutPrefix(text, "mailto:")
	switch patterns := linkPatterns(); {
	case patterns.web.MatchString(text):
		href, shown := text, text
		if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
			href = "https://" + text
		}
		if l.limit != nil && py.Len(text) > py.Index(l.limit) {
			shown = py.Str(py.Slice(text, nil, l.limit, nil)) + "..."
		}
		return anchor(href, l.attributes, shown)
	case patterns.mail.MatchString(address) &&
		(isMailto || !strings.HasPrefix(text, "www.") && text[0] != '@' && !strings.Contains(text, ":")):
		return anchor("mailto:"+address, "", address)
	case slices.ContainsFunc(l.schemes, func(scheme string) bool { return text != scheme && strings.HasPrefix(text, scheme) }):
		return anchor(text, l.attributes, text)
	}
	return text
}
