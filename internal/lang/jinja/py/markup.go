package py

import (
	"html"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// Markup is text that is safe in HTML. Text that is combined with it gets escaped.
type Markup string

// TypeName implements value.Object.
func (Markup) TypeName() string { return "Markup" }

// Repr implements value.Object.
func (m Markup) Repr() string { return "Markup(" + value.Repr(string(m)) + ")" }

func (m Markup) String() string { return string(m) }

// Truth reports whether there is any text.
func (m Markup) Truth() bool { return m != "" }

// IsMarkup reports whether v is Markup.
func IsMarkup(v any) bool {
	_, ok := v.(Markup)
	return ok
}

// Escape makes v safe in HTML, unless it already is.
func Escape(v any) Markup {
	if markup, ok := v.(Markup); ok {
		return markup
	}
	escaped := html.EscapeString(Str(v))
	CheckText(1, len(escaped))
	return Markup(escaped)
}

// Like returns text as Markup if the original is.
func Like(original any, text string) any {
	if IsMarkup(original) {
		return Markup(text)
	}
	return text
}

var tags = lazy.Regexp(`(?s)<!--.*?-->|<.*?>`)

// StripTags removes HTML's tags and comments, and tidies white space.
func StripTags(s string) string {
	return html.UnescapeString(strings.Join(strings.Fields(tags().ReplaceAllString(s, "")), " "))
}

var markupMethods = methods[string]{
	"striptags": convert(StripTags),
	"unescape":  convert(html.UnescapeString),
}

// Attr implements Attributed: str's methods, with what they insert escaped and their results Markup.
func (m Markup) Attr(name string) (any, bool) {
	plain, ok := stringMethods[name]
	if !ok {
		return markupMethods.bind(string(m), name)
	}
	return &Func{name, func(args value.Args) any {
		p := append(Params{}, plain.Bind(name, args)...)
		switch name {
		case "format":
			return Markup(formatFields(string(m), args, true))
		case "replace":
			p[1] = Escape(p[1])
		case "join":
			p[0] = mapTexts(NewList(Collect(p[0])), func(v any) any { return Escape(v) }, 1)
		}
		return mapTexts(plain.run(string(m), p), func(v any) any {
			if text, ok := v.(string); ok {
				return Markup(text)
			}
			return v
		}, 1)
	}}, true
}
