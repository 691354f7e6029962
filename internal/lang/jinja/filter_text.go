package jinja

import (
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var wordPattern = lazy.Regexp(`[\pL\pN_]+`)

func textFilters() table {
	return table{
		"string":     unary(softString),
		"lower":      recase(py.Lower),
		"upper":      recase(py.Upper),
		"capitalize": recase(py.Capitalize),
		"title":      unary(func(v any) string { return titleCase(py.Str(v)) }),
		"trim":       pure("chars=None", func(p py.Params) any { return callMethod(softString(p[0]), "strip", p[1]) }),
		"center":     pure("width=80", func(p py.Params) any { return callMethod(softString(p[0]), "center", p[1]) }),
		"wordcount":  unary(func(v any) int64 { return int64(len(wordPattern().FindAllStringIndex(py.Str(v), -1))) }),
		"replace":    def("old new count=None", replace),
		"format":     pure("* **", format),
		"indent":     pure("width=4 first=False blank=False", indent),
		"truncate":   pure("length=255 killwords=False end=... leeway=None", truncate),
		"wordwrap":   def("width=79 break_long_words=True wrapstring=None break_on_hyphens=True", wordwrap),
		"default": pure("default_value= boolean=False", func(p py.Params) any {
			if py.IsUndefined(p[0]) || p.Bool(2) && !p.Bool(0) {
				return p[1]
			}
			return p[0]
		}),
		"attr": def("name", func(r *run, p py.Params) any {
			if v, ok := py.Attr(p[0], py.Str(p[1])); ok {
				return v
			}
			return r.undefined(func() string { return py.Lacks(p[0], p[1]) })
		}),
	}
}

// softString is str(), except that Markup stays Markup.
func softString(v any) any { return py.Like(v, py.Str(v)) }

func recase(change func(string) string) builtin {
	return unary(func(v any) any { return py.Like(v, change(py.Str(v))) })
}

func callMethod(of any, name string, args ...any) any {
	method, _ := py.Attr(of, name)
	return py.Call(method, value.Args{Positional: args})
}

// titleCase differs from str.title: an apostrophe or a digit does not end a word.
func titleCase(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		change := unicode.ToUpper
		if inWord {
			change = unicode.ToLower
		}
		inWord = !syntax.IsSpace(r) && !strings.ContainsRune("-({[<", r)
		return change(r)
	}, s)
}

func replace(r *run, p py.Params) any {
	count := -1
	if p[3] != nil {
		count = p.Int(3)
	}
	if r.autoescape && (py.IsMarkup(p[0]) || py.IsMarkup(p[1]) || py.IsMarkup(p[2])) {
		return callMethod(py.Escape(p[0]), "replace", softString(p[1]), softString(p[2]), int64(count))
	}
	return py.Replace(py.Str(p[0]), py.Str(p[1]), py.Str(p[2]), count)
}

func format(p py.Params) any {
	args := p[1]
	if p.Bool(2) {
		if p.Bool(1) {
			py.Raise("format takes positional arguments or named ones, not both")
		}
		args = p[2]
	}
	return py.Arithmetic("%", softString(p[0]), args)
}

func indent(p py.Params) any {
	margin, ok := py.AsText(p[1])
	if !ok {
		margin = py.Repeat(" ", p.Int(1))
	}
	var out strings.Builder
	for i, line := range py.SplitLines(p.Text(0)+"\n", false) {
		if i > 0 {
			out.WriteByte('\n')
		}
		if i == 0 && p.Bool(2) || i > 0 && (line != "" || p.Bool(3)) {
			py.Write(&out, margin)
		}
		out.WriteString(line)
	}
	return py.Like(p[0], out.String())
}

func truncate(p py.Params) any {
	length, end, leeway := p.Int(1), p.Text(3), 5
	if p[4] != nil {
		leeway = p.Int(4)
	}
	if length < py.Len(end) || leeway < 0 {
		py.Raise("truncate needs a length of at least %d, and a leeway that is not negative", py.Len(end))
	}
	if py.Len(p[0]) <= length+leeway {
		return p[0]
	}
	kept := py.Str(py.Slice(p.Text(0), nil, int64(length-py.Len(end)), nil))
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !p.Bool(2) {
		kept = kept[:space]
	}
	return py.Arithmetic("+", py.Like(p[0], kept), end)
}
