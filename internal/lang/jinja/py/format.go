package py

import (
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var (
	fieldPattern    = lazy.Regexp(`^(?s)([^.\[!:]*)((?:\.[^.\[!:]+|\[[^\]]+\])*)(?:!(.))?(?::(.*))?$`)
	accessorPattern = lazy.Regexp(`\.[^.\[]+|\[[^\]]+\]`)
)

// formatFields is str.format.
func formatFields(format string, args value.Args, escape bool) string {
	f := formatter{args: args, escape: escape}
	return f.expand(format, 2)
}

type formatter struct {
	args      value.Args
	escape    bool
	automatic int // how many fields had no number
	numbered  bool
}

func (f *formatter) expand(format string, depth int) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			return out.String() + format
		}
		out.WriteString(format[:i])
		if format = format[i:]; len(format) > 1 && format[1] == format[0] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		if end <= 0 || depth == 0 {
			Raise("unmatched '%c' in a format string: double it to mean the brace itself", format[0])
		}
		Write(&out, f.field(format[1:end], depth))
		format = format[end+1:]
	}
}

func closingBrace(s string) int {
	open := 0
	for i := range len(s) {
		switch s[i] {
		case '{':
			open++
		case '}':
			if open--; open <= 0 {
				return i
			}
		}
	}
	return -1
}

func (f *formatter) field(field string, depth int) string {
	if field == "" && !f.escape {
		return Str(f.argument(""))
	}
	match := fieldPattern().FindStringSubmatch(field)
	if match == nil {
		Raise("{%s} is not a valid field of a format string", field)
	}
	v := f.argument(match[1])
	for _, accessor := range accessorPattern().FindAllString(match[2], -1) {
		v = access(v, accessor)
	}
	if match[3] != "" {
		v = converted(v, match[3])
	}
	text := Format(v, f.expand(match[4], depth-1))
	if f.escape && !IsMarkup(v) {
		return string(Escape(text))
	}
	return text
}

func (f *formatter) argument(name string) any {
	i, err := strconv.Atoi(name)
	switch {
	case name == "":
		i = f.automatic
		f.automatic++
	case err != nil || i < 0:
		return lookUpField(f.args.Named, name)
	default:
		f.numbered = true
	}
	if f.numbered && f.automatic > 0 {
		Raise("a format string cannot mix {} with numbered fields")
	}
	if i >= len(f.args.Positional) {
		Raise("the format string needs at least %d arguments, but has %d", i+1, len(f.args.Positional))
	}
	return f.args.Positional[i]
}

// access follows .name or [key]. As elsewhere in a template, either finds both items and attributes.
func access(of any, accessor string) any {
	name := strings.TrimSuffix(accessor[1:], "]")
	var key any = name
	if i, err := strconv.ParseUint(name, 10, 63); err == nil && accessor[0] == '[' {
		key = int64(i)
	}
	if v, ok := Item(of, key); ok {
		return v
	}
	if v, ok := Attr(of, name); ok {
		return v
	}
	return Raise("%s", Lacks(of, key))
}
