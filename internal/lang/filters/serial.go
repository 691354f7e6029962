package filters

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/pprint"
	"github.com/pinch/pinch/internal/lang/serial"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func serialFilters() map[string]Filter {
	return map[string]Filter{
		"json":                    typed(formatJSON),
		"tojson":                  typed(toJSON),
		"yaml":                    typed(formatYAML),
		"yaml_encode":             unary(encodeYAML),
		"yaml_dquote":             plain(func(v any) string { return yaml.Quote(value.Str(v), '"') }),
		"yaml_squote":             plain(func(v any) string { return yaml.Quote(value.Str(v), '\'') }),
		"dict_to_sls_yaml_params": typed(slsParams),
		"python":                  plain(pprint.Format),
		"xml":                     unary(formatXML),
		"load_yaml":               unary(loadYAML),
		"load_json":               unary(func(t text) (any, error) { return serial.Deserialize("json", string(t), nil) }),
		"load_text":               plain(loadText),
		"json_encode_list":        unary(encodeText),
		"json_decode_list":        unary(encodeText),
		"json_encode_dict":        unary(encodeText),
		"json_decode_dict":        unary(encodeText),
	}
}

type jsonArgs struct {
	Value    any  `arg:"value,required"`
	SortKeys bool `arg:"sort_keys" default:"true"`
	Indent   any  `arg:"indent"`
}

func formatJSON(a jsonArgs) (string, error) {
	return serial.Serialize("json", a.Value, value.NewDict("sort_keys", a.SortKeys, "indent", a.Indent))
}

type toJSONArgs struct {
	Value   any         `arg:"value,required"`
	Indent  any         `arg:"indent"`
	Options *value.Dict `arg:"**"`
}

func toJSON(a toJSONArgs) (string, error) {
	options := value.NewDict("ensure_ascii", true, "indent", a.Indent)
	options.Update(a.Options)
	encoded, err := serial.Serialize("json", a.Value, options)
	return htmlSafe.Replace(encoded), err
}

var htmlSafe = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)

type yamlArgs struct {
	Value     any `arg:"value,required"`
	FlowStyle any `arg:"flow_style" default:"true"`
}

func formatYAML(a yamlArgs) (string, error) {
	return dumpYAML(a.Value, yaml.LayoutOf(a.FlowStyle))
}

func dumpYAML(v any, layout yaml.Layout) (string, error) {
	dumped, err := yaml.Dump(v, yaml.Style{Layout: layout, SortKeys: true, SpareOrdered: true})
	return strings.TrimSuffix(strings.TrimSuffix(dumped, "\n"), "\n..."), err
}

func encodeYAML(v any) (string, error) {
	switch v := v.(type) {
	case string, value.Object:
		return yaml.Quote(value.Str(v), '"'), nil
	case *value.Dict, *value.List, *value.Set, value.Tuple, value.Bytes:
		return "", fmt.Errorf("works only on text, numbers, booleans and None, not this %s; use the yaml filter", value.TypeName(v))
	}
	return dumpYAML(v, yaml.Block)
}

type paramsArgs struct {
	Value     *value.Dict `arg:"value,required"`
	FlowStyle bool        `arg:"flow_style"`
}

func slsParams(a paramsArgs) (string, error) {
	params := value.NewList()
	for key, v := range a.Value.All() {
		params.Append(value.NewDict(key, v))
	}
	return dumpYAML(params, yaml.LayoutOf(a.FlowStyle))
}

func loadYAML(t text) (any, error) {
	v, err := yaml.LoadUnshared(string(t))
	// The position is in the piped text, so it must not pass for one in the template.
	if fault, ok := errors.AsType[*source.Error](err); ok {
		return nil, fmt.Errorf("invalid YAML on line %d of this text: %w\n%s", fault.Pos.Line, fault.Err, source.Excerpt(string(t), fault.Pos))
	}
	return v, err
}

func loadText(v any) any {
	if module, ok := v.(value.Object); ok {
		return value.Str(module)
	}
	return v
}

// encodeText turns all text within v into bytes, which is what Salt's json_decode_* and json_encode_* both do.
func encodeText(v any) (any, error) {
	if _, err := value.JSON(v, value.JSONStyle{}); err != nil { // refuses cycles
		return nil, err
	}
	return encoded(v), nil
}

func encoded(v any) any {
	switch v := v.(type) {
	case string:
		return value.Bytes(v)
	case *value.Dict:
		dict := value.NewDict()
		for key, item := range v.All() {
			dict.Set(encoded(key), encoded(item))
		}
		return dict
	}
	items, ok := value.Items(v)
	if !ok {
		return v
	}
	list := value.NewList()
	for _, item := range items {
		list.Append(encoded(item))
	}
	return list
}
