package yaml

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// namedArg is key=value. Like Salt's, it matches one line only, so a script that starts with X=1 stays whole.
var namedArg = lazy.Regexp(`^([\pL_][\pL\pN_.-]*)=([^=\n].*)?\n?$`)

// ParseArgs types a function's command-line arguments, of which key=value are named.
// The values of the names in noParse stay text.
func ParseArgs(words, noParse []string) value.Args {
	args := value.Args{Named: value.NewDict()}
	for _, word := range words {
		switch parts := namedArg().FindStringSubmatch(word); {
		case parts == nil:
			args.Positional = append(args.Positional, keepJobID(word, ParseArg(word)))
		case slices.Contains(noParse, parts[1]):
			args.Named.Set(parts[1], parts[2])
		default:
			args.Named.Set(parts[1], ParseArg(parts[2]))
		}
	}
	return args
}

// keepJobID leaves a job's 20-digit ID as text.
func keepJobID(word string, v any) any {
	if len(word) == 20 && value.TypeName(v) == "int" && value.Str(v) == word {
		return word
	}
	return v
}

// ParseArg reads one word as YAML, unless that would lose part of what the user typed.
func ParseArg(word string) any {
	bare := strings.TrimSpace(word)
	switch {
	case word == "None":
		return nil
	case bare == "", bare == "---", bare == "...", word == "|", word == "!",
		strings.Contains(word, "_") && strings.Trim(bare, "0123456789_") == "",
		strings.ContainsAny(word, "\t\r\n"):
		return word
	}
	v, err := Load(word)
	if err != nil {
		return word
	}
	commented := strings.Contains(word, "#")
	typed := false
	switch v.(type) {
	case nil, string:
		typed = !commented
	case *value.Dict:
		typed = word[0] == '{'
	case *value.List:
		typed = word[0] == '['
	case value.Bytes, *value.Set:
	default:
		typed = true
	}
	if !typed {
		return word
	}
	return v
}
