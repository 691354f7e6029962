package serial

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/pprint"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

type jsonOptions struct {
	Indent     any      `arg:"indent"`
	SortKeys   bool     `arg:"sort_keys"`
	ASCII      bool     `arg:"ensure_ascii"`
	Separators []string `arg:"separators"`
}

func writeJSON(v any, options *value.Dict) (string, error) {
	o, err := decode[jsonOptions](options)
	if err != nil {
		return "", err
	}
	style := value.JSONStyle{SortKeys: o.SortKeys, ASCII: o.ASCII}
	const widestIndent = 1000
	if width, ok := o.Indent.(int64); ok {
		style.Indent = new(strings.Repeat(" ", int(min(max(width, 0), widestIndent))))
	} else if flag, ok := o.Indent.(bool); ok { // Python's True is 1
		style.Indent = new(map[bool]string{true: " "}[flag])
	} else if o.Indent != nil {
		style.Indent = new(value.Str(o.Indent))
	}
	if len(o.Separators) == 2 {
		style.ItemComma, style.KeyColon = o.Separators[0], o.Separators[1]
	} else if o.Separators != nil {
		return "", errors.New("separators must be a pair: one between items, one after keys")
	}
	return value.JSON(v, style)
}

func readJSON(text string, _ *value.Dict) (any, error) { return value.ParseJSON([]byte(text)) }

func writeYAML(v any, options *value.Dict) (string, error) {
	style, err := yaml.Style{Layout: yaml.Mixed, SortKeys: true, ASCII: true}.With(options)
	if err != nil {
		return "", err
	}
	text, err := yaml.Dump(v, style)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n..."), err
}

func readYAML(text string, _ *value.Dict) (any, error) {
	v, err := yaml.LoadStandard(text)
	if fault, ok := errors.AsType[*source.Error](err); ok {
		return nil, fmt.Errorf("line %d: %w", fault.Pos.Line, fault.Err)
	}
	return v, err
}

// writePython goes through JSON, as Salt does, so that keys become text and tuples lists.
func writePython(v any, options *value.Dict) (string, error) {
	style, err := decode[pprint.Style](options)
	if err != nil {
		return "", err
	}
	text, err := value.JSON(v, value.JSONStyle{})
	if err != nil {
		return "", err
	}
	v, err = value.ParseJSON([]byte(text))
	return style.Format(v), err
}

type keyValueOptions struct {
	Separator  string `arg:"separator" default:"="`
	LineEnding string `arg:"line_ending" default:"\n"`
	Quoting    any    `arg:"quoting"` // True adds quotes when writing; False removes them when reading
}

func writeKeyValue(v any, options *value.Dict) (string, error) {
	o, err := decode[keyValueOptions](options)
	if err != nil {
		return "", err
	}
	pairs, ok := value.Items(v)
	if dict, isDict := v.(*value.Dict); isDict {
		for key, item := range dict.All() {
			pairs = append(pairs, value.Tuple{key, item})
		}
	} else if !ok {
		return "", fmt.Errorf("keyvalue needs a mapping or a list of pairs, not this %s", value.TypeName(v))
	}
	lines := make([]string, len(pairs))
	for i, item := range pairs {
		pair, _ := value.Items(item)
		if len(pair) != 2 {
			return "", fmt.Errorf("item %d is not a key and a value", i+1)
		}
		text := value.Str(pair[1])
		if value.Truth(o.Quoting) {
			text = shell.Quote(text)
		}
		lines[i] = value.Str(pair[0]) + o.Separator + text
	}
	return strings.Join(lines, o.LineEnding), nil
}

func readKeyValue(text string, options *value.Dict) (any, error) {
	o, err := decode[keyValueOptions](options)
	if err != nil {
		return nil, err
	}
	dict := value.NewDict()
	for i, line := range strings.Split(source.Text([]byte(text)), "\n") {
		key, item, found := strings.Cut(line, o.Separator)
		if strings.TrimSpace(line) == "" {
			continue
		} else if !found {
			return nil, fmt.Errorf("line %d has no '%s'", i+1, o.Separator)
		}
		if last := len(item) - 1; o.Quoting == false && last > 0 && item[0] == item[last] && strings.Contains(`'"`, item[:1]) {
			item = item[1:last]
		}
		dict.Set(key, item)
	}
	return dict, nil
}
