package bind

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// As coerces one value as a field of type T would be. Its error reads on from a name: "must be ...".
func As[T any](v any) (T, error) {
	var target T
	err := coerce(reflect.ValueOf(&target).Elem(), v)
	return target, err
}

func coerce(field reflect.Value, v any) error {
	switch target := field.Addr().Interface().(type) {
	case Unmarshaler:
		if err := target.UnmarshalValue(v); err != nil {
			return fmt.Errorf("is not valid: %w", err)
		}
		return nil
	case *any:
		*target = v
		return nil
	case **value.Dict:
		return assign(target, v, "a mapping")
	case **value.List:
		if items, ok := v.(value.Tuple); ok {
			v = value.ListOf(items)
		}
		return assign(target, v, "a list")
	}
	if v == nil && field.Kind() != reflect.Bool {
		return nil
	}
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return coerce(field.Elem(), v)
	case reflect.Slice:
		return coerceSlice(field, v)
	case reflect.String:
		return coerceText(field, v)
	case reflect.Bool:
		return coerceBool(field, v)
	default:
		return coerceNumber(field, v)
	}
}

func assign[T any](target *T, v any, want string) error {
	typed, ok := v.(T)
	if !ok && v != nil {
		return mismatch(want, v)
	}
	*target = typed
	return nil
}

// mismatch names the type alone, because the value may be a secret.
func mismatch(want string, v any) error {
	return fmt.Errorf("must be %s, not this %s", want, value.TypeName(v))
}

func coerceSlice(field reflect.Value, v any) error {
	items, ok := value.Items(v)
	if !ok {
		items = []any{v}
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := coerce(field.Index(i), item); err != nil {
			return fmt.Errorf("has an item that %w", err)
		}
	}
	return nil
}

func coerceText(field reflect.Value, v any) error {
	switch v.(type) {
	case *value.Dict, *value.List, *value.Set, value.Tuple:
		return mismatch("text", v)
	}
	field.SetString(value.Raw(v))
	return nil
}

func coerceBool(field reflect.Value, v any) error {
	truth := value.Truth(v)
	if text, ok := v.(string); ok {
		// Python finds "False" true, which nobody who writes it means.
		switch strings.ToLower(text) {
		case "false", "no", "off", "none", "0":
			truth = false
		}
	}
	field.SetBool(truth)
	return nil
}

func coerceNumber(field reflect.Value, v any) error {
	var text string
	switch v := v.(type) {
	case bool:
		text = "0"
		if v {
			text = "1"
		}
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case string, int64, *big.Int:
		text = strings.TrimSpace(value.Str(v))
	}
	if field.CanFloat() {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) {
			return mismatch("a number", v)
		}
		field.SetFloat(f)
		return nil
	}
	n, err := strconv.ParseInt(text, 10, field.Type().Bits())
	if err != nil {
		return mismatch("a whole number", v)
	}
	field.SetInt(n)
	return nil
}
