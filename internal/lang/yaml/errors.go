package yaml

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/pinch/pinch/internal/lang/source"
)

func posOf(node *goyaml.Node) source.Pos { return source.Pos{Line: node.Line, Column: node.Column} }

func errorAt(node *goyaml.Node, format string, args ...any) error {
	return source.Errorf(posOf(node), format, args...)
}

// checkCharacters refuses what the parser would, but with a position.
func checkCharacters(text string) error {
	pos := source.Pos{Line: 1}
	for i, r := range text {
		pos.Column++
		switch {
		case r == '\n':
			pos = source.Pos{Line: pos.Line + 1}
		case r >= ' ' && r <= '~', r == '\t', r == '\r':
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return source.Errorf(pos, "the byte 0x%02x is not UTF-8; save the file as UTF-8, or write binary data with !!binary", text[i])
		case r < 0xa0 && r != 0x85, r == 0xfffe, r == 0xffff:
			return source.Errorf(pos, "the control character %U is not allowed in YAML; write it as an escape in double quotes", r)
		}
	}
	return nil
}

// syntaxError rewords a parser's error for the author of text.
func syntaxError(text string, fault *goyaml.LoadError) error {
	pos := source.Pos{Line: fault.Mark.Line, Column: fault.Mark.Column}
	found, _ := utf8.DecodeRuneInString(textFrom(text, fault.Mark))
	switch {
	case found == '\t', strings.Contains(fault.Message, "tab character"):
		return source.Errorf(pos, "illegal tab character; YAML is indented with spaces")
	case strings.Contains(fault.Message, "max depth"):
		return source.Errorf(pos, tooDeep, maxDepth)
	case strings.Contains(fault.Message, "cannot start any token"):
		return source.Errorf(pos, "a plain value cannot start with %q; put the value in quotes", found)
	}
	message := fault.Message
	if start := fault.ContextMark.Line; fault.ContextMsg != "" && start > 0 && start != pos.Line {
		message += fmt.Sprintf(" (%s that starts on line %d)", fault.ContextMsg, start)
	}
	return source.Errorf(pos, "%s%s", message, cmp.Or(blameNoBreakSpace(text, pos.Line), hint(fault.Message)))
}

// blameNoBreakSpace points out what cannot be seen: a space from a web page, on the line of a fault or the one before.
func blameNoBreakSpace(text string, line int) string {
	for number := max(line-1, 1); number <= line; number++ {
		own, _, _ := strings.Cut(textFrom(text, goyaml.Mark{Line: number}), "\n")
		if strings.Contains(own, "\u00a0") {
			return "; there is a no-break space (U+00A0) on or just above this line, which YAML does not take for a space"
		}
	}
	return ""
}

func hint(message string) string {
	has := func(words string) bool { return strings.Contains(message, words) }
	switch {
	case has(misplacedValue):
		return "; check the indentation, and quote any value that holds ': '"
	case has("expected key"), has("expected '-'"), has("sequence entries are not allowed"):
		return "; check the indentation and the quotes"
	case has("expected ':'"):
		return "; a key needs a colon and a space after it, and the lines of a value must be indented"
	case has("unknown escape"):
		return "; double the backslash, or use single quotes"
	case has("unknown anchor"), has("alphabetic or numeric"):
		return "; quote a value that starts with '*' or '&'"
	case has("end of stream"):
		return "; a quote or bracket is not closed"
	}
	return ""
}
