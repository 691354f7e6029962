package serial

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// writeTOML follows the layout of Python's toml package, so that files that Salt wrote stay as they are.
func writeTOML(v any, options *value.Dict) (string, error) {
	if _, err := decode[struct{}](options); err != nil {
		return "", err
	}
	root, ok := v.(*value.Dict)
	if !ok {
		return "", fmt.Errorf("toml needs a mapping, not this %s", value.TypeName(v))
	}
	if _, err := value.JSON(root, value.JSONStyle{}); err != nil { // refuses cycles
		return "", err
	}
	body, queue := table{content: root}.split()
	out := []byte(body)
	for ; len(queue) > 0; queue = queue[1:] {
		body, inner := queue[0].split()
		if queue = append(queue, inner...); body == "" && len(inner) > 0 {
			continue
		}
		if len(out) > 0 && !strings.HasSuffix(string(out[max(len(out)-2, 0):]), "\n\n") {
			out = append(out, '\n')
		}
		out = append(out, queue[0].header()+body...)
	}
	return string(out), nil
}

type table struct {
	path    string
	content *value.Dict
}

func (t table) header() string { return "[" + t.path + "]\n" }

// split returns the text of a table's values and arrays of tables, and its subtables. None is left out.
func (t table) split() (body string, inner []table) {
	var values, arrays strings.Builder
	for key, v := range t.content.All() {
		path := strings.TrimPrefix(t.path+"."+tomlKey(key), ".")
		items, _ := value.Items(v)
		switch dict, isDict := v.(*value.Dict); {
		case isDict:
			inner = append(inner, table{path, dict})
		case len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { return value.TypeName(item) != "dict" }):
			for _, item := range items {
				arrays.WriteString(table{path, item.(*value.Dict)}.asArrayItem())
			}
		case v != nil:
			fmt.Fprintf(&values, "%s = %s\n", tomlKey(key), tomlValue(v))
		}
	}
	return values.String() + arrays.String(), inner
}

func (t table) asArrayItem() string {
	body, queue := t.split()
	if strings.HasPrefix(body, "[") {
		body = "\n" + body
	} else {
		body += "\n"
	}
	for ; len(queue) > 0; queue = queue[1:] {
		values, inner := queue[0].split()
		if queue = append(queue, inner...); values != "" || len(inner) == 0 {
			body += queue[0].header() + values
		}
	}
	return "[[" + t.path + "]]\n" + body
}

var bareKey = lazy.Regexp(`^[\w-]+$`)

func tomlKey(key any) string {
	name := value.Str(key)
	if bareKey().MatchString(name) {
		return name
	}
	return tomlValue(name)
}

func tomlValue(v any) string {
	if items, ok := value.Items(v); ok {
		var b strings.Builder
		for _, item := range items {
			b.WriteString(" " + tomlValue(item) + ",")
		}
		return "[" + b.String() + "]"
	}
	switch v := v.(type) {
	case bool, int64:
		return strings.ToLower(value.Str(v))
	case float64:
		return strings.NewReplacer("e+0", "e+", "e-0", "e-").Replace(value.Str(v))
	case tomlTime:
		return v.Repr()
	case *value.Dict:
		var pairs []string
		for key, item := range v.All() {
			pairs = append(pairs, tomlKey(key)+" = "+tomlValue(item))
		}
		return "{ " + strings.Join(pairs, ", ") + " }"
	}
	quoted, _ := value.JSON(value.Raw(v), value.JSONStyle{}) // text cannot fail
	return strings.ReplaceAll(quoted, "\x7f", `\u007f`)
}

// tomlTime keeps a date unquoted when its file is merged and written again.
type tomlTime struct{ text string }

func (tomlTime) TypeName() string { return "datetime" }
func (t tomlTime) Repr() string   { return t.text }

func readTOML(text string, _ *value.Dict) (any, error) {
	var root map[string]any
	meta, err := toml.Decode(text, &root)
	if err != nil {
		return nil, err
	}
	order := keyOrder{}
	for i, key := range slices.Backward(meta.Keys()) {
		for length := range key {
			order[key[:length+1].String()] = i
		}
	}
	return order.convert(root, nil), nil
}

// keyOrder says where each dotted key first occurs.
type keyOrder map[string]int

func (o keyOrder) convert(v any, path toml.Key) any {
	list := value.NewList()
	switch v := v.(type) {
	case map[string]any:
		to := func(key string) toml.Key { return append(slices.Clip(path), key) }
		dict := value.NewDict()
		for _, key := range slices.SortedFunc(maps.Keys(v), func(a, b string) int {
			return cmp.Or(o[to(a).String()]-o[to(b).String()], cmp.Compare(a, b))
		}) {
			dict.Set(key, o.convert(v[key], to(key)))
		}
		return dict
	case []map[string]any:
		for _, item := range v {
			list.Append(o.convert(item, path))
		}
	case []any:
		for _, item := range v {
			list.Append(o.convert(item, path))
		}
	case time.Time:
		layout := map[string]string{
			"date-local": time.DateOnly, "time-local": "15:04:05.999999999", "datetime-local": "2006-01-02T15:04:05.999999999",
		}[v.Location().String()]
		return tomlTime{v.Format(cmp.Or(layout, time.RFC3339Nano))}
	default:
		return v
	}
	return list
}
