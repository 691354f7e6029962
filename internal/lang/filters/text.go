package filters

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
)

func textFilters() map[string]Filter {
	return map[string]Filter{
		"skip":                plain(func(any) string { return "" }),
		"quote":               unary(quote),
		"to_bytes":            typed(toBytes),
		"contains_whitespace": plain(func(t text) bool { return strings.ContainsFunc(string(t), unicode.IsSpace) }),
		"to_snake_case":       plain(snakeCase),
		"to_camelcase":        total(camelCase),
		"path_join":           joinPath,
		"mysql_to_dict":       typed(parseTable),
	}
}

func quote(v any) (string, error) {
	var word text
	if value.Truth(v) {
		if err := word.UnmarshalValue(v); err != nil {
			return "", err
		}
	}
	return shell.Quote(string(word)), nil
}

type bytesArgs struct {
	Text     text   `arg:"s,required"`
	Encoding string `arg:"encoding" default:"utf-8"`
}

func toBytes(a bytesArgs) (value.Bytes, error) {
	if !slices.Contains([]string{"utf-8", "utf8", "utf_8"}, strings.ToLower(a.Encoding)) {
		return "", fmt.Errorf("encodes only as UTF-8, not as '%s'", a.Encoding)
	}
	return value.Bytes(a.Text), nil
}

func snakeCase(t text) string {
	letters := []rune(string(t))
	lowerAt := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	var b strings.Builder
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && (lowerAt(i-1) || lowerAt(i+1)) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(letter))
	}
	return b.String()
}

type camelArgs struct {
	Text  text `arg:"snake_input,required"`
	Upper bool `arg:"uppercamel"`
}

func camelCase(a camelArgs) string {
	words := strings.Split(string(a.Text), "_")
	for i, word := range words {
		if word != "" && (i > 0 || a.Upper) {
			letters := []rune(strings.ToLower(word))
			letters[0] = unicode.ToTitle(letters[0])
			words[i] = string(letters)
		}
	}
	return strings.Join(words, "")
}

// networkShare starts a path such as //server/share, whose two slashes POSIX keeps.
var networkShare = lazy.Regexp(`^//(?:[^/]|$)`)

// joinPath joins with slashes, which Windows takes too, so use_posixpath changes nothing.
func joinPath(args value.Args) (any, error) {
	var parts []string
	for _, arg := range args.Positional {
		var part text
		if err := part.UnmarshalValue(arg); err != nil {
			return nil, err
		}
		parts = append(parts, path.Clean(string(part)))
	}
	joined := path.Join(parts...)
	if len(parts) > 0 && networkShare().MatchString(value.Raw(args.Positional[0])) {
		joined = "/" + joined
	}
	return joined, nil
}

type tableArgs struct {
	Lines []string `arg:"data,required"`
	Key   string   `arg:"key,required"`
}

// parseTable reads the mysql client's table into its rows, by the value of one column.
func parseTable(a tableArgs) (*value.Dict, error) {
	rows := value.NewDict()
	var columns []string
	for number, line := range a.Lines {
		cells := strings.Split(line, "|")
		if len(cells) < 3 || line[0] == '+' {
			continue
		}
		if cells = cells[1 : len(cells)-1]; columns == nil {
			columns = cells
			continue
		}
		row := value.NewDict()
		for i, cell := range cells[:min(len(cells), len(columns))] {
			row.Set(strings.TrimSpace(columns[i]), parseNumber(strings.TrimSpace(cell)))
		}
		if !row.Has(a.Key) {
			return nil, fmt.Errorf("line %d has no column '%s'", number+1, a.Key)
		}
		rows.Set(row.Get(a.Key), row)
	}
	return rows, nil
}
