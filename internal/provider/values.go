package provider

import (
	"encoding/json"
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// attributes are those of a Terraform object, or the entries of a map. One that is missing reads as null.
type attributes map[string]tftypes.Value

// attributesOf returns a copy of an object's attributes. Any other value has none.
func attributesOf(object tftypes.Value) attributes {
	var all map[string]tftypes.Value
	if object.IsNull() || object.As(&all) != nil {
		return attributes{}
	}
	return maps.Clone(all)
}

// like returns an object of the same type as another.
func (a attributes) like(other tftypes.Value) tftypes.Value {
	return tftypes.NewValue(other.Type(), map[string]tftypes.Value(a))
}

// isObject reports whether a value is an object or a map, or is null or unknown.
func isObject(v tftypes.Value) bool {
	return v.IsNull() || !v.IsKnown() || v.Type().Is(tftypes.Object{}) || v.Type().Is(tftypes.Map{})
}

// plain returns a value as encoding/json would decode it, with exact numbers. What is unknown becomes nil.
func plain(v tftypes.Value) any {
	if v.IsNull() || !v.IsKnown() {
		return nil
	}
	var (
		text    string
		truth   bool
		number  big.Float
		items   []tftypes.Value
		entries = map[string]any{}
	)
	switch {
	case v.As(&text) == nil:
		return text
	case v.As(&truth) == nil:
		return truth
	case v.As(&number) == nil:
		if number.IsInt() {
			return json.Number(number.Text('f', 0))
		}
		nearest, _ := number.Float64()
		return nearest
	case v.As(&items) == nil:
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = plain(item)
		}
		return list
	}
	for name, item := range attributesOf(v) {
		entries[name] = plain(item)
	}
	return entries
}

// terraformValue is the reverse of plain. Lists become tuples, since their items may differ in type.
func terraformValue(v any) tftypes.Value {
	switch v := v.(type) {
	case bool:
		return tftypes.NewValue(tftypes.Bool, v)
	case json.Number:
		number, _, _ := big.ParseFloat(v.String(), 10, 512, big.ToNearestEven) // as HCL reads one
		return tftypes.NewValue(tftypes.Number, number)
	case []any:
		items, kinds := make([]tftypes.Value, len(v)), make([]tftypes.Type, len(v))
		for i, item := range v {
			items[i] = terraformValue(item)
			kinds[i] = items[i].Type()
		}
		return tftypes.NewValue(tftypes.Tuple{ElementTypes: kinds}, items)
	case map[string]any:
		entries, kinds := map[string]tftypes.Value{}, map[string]tftypes.Type{}
		for name, item := range v {
			entries[name] = terraformValue(item)
			kinds[name] = entries[name].Type()
		}
		return tftypes.NewValue(tftypes.Object{AttributeTypes: kinds}, entries)
	}
	return tftypes.NewValue(tftypes.String, v)
}

// textsIn returns every string in a plain value.
func textsIn(v any) (texts []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	}
	return texts
}

// isBlank reports whether a value is null, or the zero that stands for null in the state of an older provider.
func isBlank(v tftypes.Value) bool {
	switch v := plain(v).(type) {
	case map[string]any:
		return len(v) == 0
	case string, bool, json.Number:
		return v == "" || v == "0" || v == false || v == json.Number("0")
	}
	return v.IsNull()
}
