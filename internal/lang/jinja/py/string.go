package py

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/value"
)

const searchSignature = "sub start=None end=None"

var stringMethods = methods[string]{
	"lower":      convert(Lower),
	"upper":      convert(Upper),
	"casefold":   convert(func(s string) string { return strings.ToLower(Upper(s)) }),
	"capitalize": convert(Capitalize),
	"title":      convert(title),
	"swapcase":   convert(swapCase),

	"isalpha":   every(unicode.IsLetter),
	"isalnum":   every(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
	"isdecimal": every(unicode.IsDigit),
	"isdigit": every(func(r rune) bool {
		return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", r)
	}),
	"isnumeric":    every(unicode.IsNumber),
	"isspace":      every(syntax.IsSpace),
	"isascii":      convert(func(s string) bool { return all(s, isASCII) }),
	"isprintable":  convert(func(s string) bool { return all(s, unicode.IsPrint) }),
	"isidentifier": convert(isIdentifier),
	"islower":      convert(IsLower),
	"isupper":      convert(IsUpper),
	"istitle":      convert(func(s string) bool { return strings.ContainsFunc(s, isCased) && title(s) == s }),

	"strip":        strip(strings.TrimFunc),
	"lstrip":       strip(strings.TrimLeftFunc),
	"rstrip":       strip(strings.TrimRightFunc),
	"removeprefix": def("prefix", func(s string, p Params) any { return strings.TrimPrefix(s, p.Text(0)) }),
	"removesuffix": def("suffix", func(s string, p Params) any { return strings.TrimSuffix(s, p.Text(0)) }),

	"startswith": affix(strings.HasPrefix),
	"endswith":   affix(strings.HasSuffix),
	"find":       search(strings.Index, false),
	"rfind":      search(strings.LastIndex, false),
	"index":      search(strings.Index, true),
	"rindex":     search(strings.LastIndex, true),
	"count": def(searchSignature, func(s string, p Params) any {
		if part, _, ok := window(s, p); ok {
			return int64(strings.Count(part, p.Text(0)))
		}
		return int64(0)
	}),

	"split":      def("sep=None maxsplit=-1", func(s string, p Params) any { return value.ListOf(split(s, p)) }),
	"rsplit":     def("sep=None maxsplit=-1", rsplit),
	"splitlines": def("keepends=False", func(s string, p Params) any { return value.ListOf(SplitLines(s, p.Bool(0))) }),
	"partition":  def("sep", func(s string, p Params) any { return partition(s, p, strings.Index, value.Tuple{s, "", ""}) }),
	"rpartition": def("sep", func(s string, p Params) any { return partition(s, p, strings.LastIndex, value.Tuple{"", "", s}) }),
	"join":       def("iterable", joinTexts),
	"replace":    def("old new count=-1", func(s string, p Params) any { return Replace(s, p.Text(0), p.Text(1), p.Int(2)) }),

	"ljust":      justify('<'),
	"rjust":      justify('>'),
	"center":     justify('c'),
	"zfill":      def("width", zfill),
	"expandtabs": def("tabsize=8", expandTabs),
	"translate":  def("table", translate),
	"maketrans":  def("x y=? z=", makeTrans),
	"encode":     def("encoding=utf-8 errors=strict", encode),
}

// The methods that format can reach any attribute, and so the table itself.
func init() {
	stringMethods["format"] = def("* **", func(s string, p Params) any { return formatFields(s, p.Rest(0), false) })
	stringMethods["format_map"] = def("mapping", func(s string, p Params) any {
		return formatFields(s, value.Args{Named: Mapping(p[0])}, false)
	})
}

// Mapping returns v, which must be a dict.
func Mapping(v any) *value.Dict {
	dict, ok := Defined(v).(*value.Dict)
	if !ok {
		Raise("expected a mapping, not '%s'", value.TypeName(v))
	}
	return dict
}

func convert[T any](f func(string) T) method[string] {
	return def("", func(s string, _ Params) any { return f(s) })
}

func all(s string, f func(rune) bool) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !f(r) })
}

func every(f func(rune) bool) method[string] {
	return convert(func(s string) bool { return s != "" && all(s, f) })
}

func strip(trim func(string, func(rune) bool) string) method[string] {
	return def("chars=None", func(s string, p Params) any {
		if p[0] == nil {
			return trim(s, syntax.IsSpace)
		}
		chars := p.Text(0)
		return trim(s, func(r rune) bool { return strings.ContainsRune(chars, r) })
	})
}

// window returns the part of s between a search's start and end, if there is one, and where it starts.
func window(s string, p Params) (part string, start int, ok bool) {
	if p[1] == nil && p[2] == nil {
		return s, 0, true
	}
	size := utf8.RuneCountInString(s)
	r := sliceRange(size, p[1], p[2], nil)
	return sliceText(s, size, r), r.Start, r.Start <= r.Stop && (p[1] == nil || p.Int(1) <= size)
}

func affix(has func(s, affix string) bool) method[string] {
	return def(searchSignature, func(s string, p Params) any {
		choices := p[:1]
		if tuple, ok := p[0].(value.Tuple); ok {
			choices = Params(tuple)
		}
		part, _, ok := window(s, p)
		for i := range choices {
			if has(part, choices.Text(i)) {
				return ok
			}
		}
		return false
	})
}

func search(index func(s, sub string) int, must bool) method[string] {
	return def(searchSignature, func(s string, p Params) any {
		part, start, ok := window(s, p)
		if i := index(part, p.Text(0)); ok && i >= 0 {
			return int64(start + utf8.RuneCountInString(part[:i]))
		}
		if must {
			Raise("substring %s not found", value.Repr(p[0]))
		}
		return int64(-1)
	})
}

func separator(p Params) string {
	if p.Text(0) == "" {
		Raise("empty separator")
	}
	return p.Text(0)
}

func split(s string, p Params) []string {
	cuts := p.Int(1)
	if cuts < 0 {
		cuts = len(s)
	}
	if p[0] != nil {
		parts := min(cuts, strings.Count(s, separator(p))) + 1
		CheckItems(1, parts)
		return strings.SplitN(s, p.Text(0), parts)
	}
	var fields []string
	for s = strings.TrimLeftFunc(s, syntax.IsSpace); s != ""; s = strings.TrimLeftFunc(s, syntax.IsSpace) {
		end := strings.IndexFunc(s, syntax.IsSpace)
		if end < 0 || len(fields) == cuts {
			end = len(s)
		}
		fields, s = append(fields, s[:end]), s[end:]
		CheckItems(1, len(fields))
	}
	return fields
}

// rsplit is split in a mirror.
func rsplit(s string, p Params) any {
	mirror := func(s string) string { return Slice(s, nil, nil, int64(-1)).(string) }
	if p[0] != nil {
		p = Params{mirror(p.Text(0)), p[1]}
	}
	parts := split(mirror(s), p)
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = mirror(part)
	}
	return value.ListOf(parts)
}

// SplitLines is str.splitlines.
func SplitLines(s string, keepEnds bool) []string {
	var lines []string
	for s != "" {
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, s)
		}
		next := end + byteOffset(s[end:], 1)
		if strings.HasPrefix(s[end:], "\r\n") {
			next++
		}
		if keepEnds {
			end = next
		}
		lines, s = append(lines, s[:end]), s[next:]
		CheckItems(1, len(lines))
	}
	return lines
}

func partition(s string, p Params, index func(s, sep string) int, unsplit value.Tuple) value.Tuple {
	sep := separator(p)
	if i := index(s, sep); i >= 0 {
		return value.Tuple{s[:i], sep, s[i+len(sep):]}
	}
	return unsplit
}

func joinTexts(sep string, p Params) any {
	items := Collect(p[0])
	for i, item := range items {
		if _, ok := AsText(Defined(item)); !ok {
			Raise("join() needs strings, but item %d is '%s'; the join filter takes any values", i, value.TypeName(item))
		}
	}
	return Join(items, sep)
}

// Join joins the text of each item.
func Join(items []any, sep string) string {
	var out strings.Builder
	for i, item := range items {
		if i > 0 {
			out.WriteString(sep)
		}
		Write(&out, Str(item))
	}
	return out.String()
}

// Write adds to a text, within the limit on its length.
func Write(out *strings.Builder, text string) {
	if size := out.Len() + len(text); size > value.MaxText {
		CheckText(1, size)
	}
	out.WriteString(text)
}

// Replace is str.replace.
func Replace(s, old, replacement string, count int) string {
	if count < 0 {
		count = len(s) + 1
	}
	CheckText(min(count, strings.Count(s, old)), len(replacement)-len(old))
	s = strings.Replace(s, old, replacement, count)
	CheckText(1, len(s))
	return s
}
