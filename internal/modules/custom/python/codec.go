package python

import (
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
)

// JSON has no tuples, sets, bytes or keys other than text. So every container travels as an array that begins
// with the name of its type, as do bytes, text that is not UTF-8, and floats that are not finite.

func encode(v any) (string, error) {
	var t tagger
	tagged := t.tag(v, 0)
	if t.overflowed {
		return "", errors.New("the value contains itself, or is too large or too deep to hand to Python")
	}
	return value.JSON(tagged, value.JSONStyle{ASCII: true})
}

type tagger struct {
	parts      int
	overflowed bool
}

func (t *tagger) tag(v any, depth int) any {
	const maxDepth, maxParts = 200, 4 << 20
	if t.parts++; t.overflowed || depth > maxDepth || t.parts > maxParts {
		t.overflowed = true
		return nil
	}
	items, isContainer := value.Items(v)
	switch v := v.(type) {
	case string:
		if !utf8.ValidString(v) {
			return value.Tuple{"str", hex.EncodeToString([]byte(v))}
		}
	case value.Bytes:
		return value.Tuple{"bytes", hex.EncodeToString([]byte(v))}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return value.Tuple{"float", value.FormatFloat(v)}
		}
	case *value.Dict:
		isContainer = true
		for key, item := range v.All() {
			items = append(items, key, item)
		}
	}
	if !isContainer {
		return v
	}
	tagged := value.Tuple{containerName(v)}
	for _, item := range items {
		tagged = append(tagged, t.tag(item, depth+1))
	}
	return tagged
}

func containerName(v any) string {
	if _, ok := v.(*value.Dict); ok {
		return "dict"
	}
	return value.TypeName(v)
}

// decode returns nil for a line that is not a message.
func decode(line []byte) *value.Dict {
	tagged, _ := value.ParseJSON(line)
	message, _ := untag(tagged).(*value.Dict)
	return message
}

func untag(v any) any {
	tagged, _ := value.Items(v)
	if len(tagged) == 0 {
		return v
	}
	items := tagged[1:]
	for i, item := range items {
		items[i] = untag(item)
	}
	switch tagged[0] {
	case "dict":
		return value.NewDict(items...)
	case "tuple":
		return value.Tuple(items)
	case "set":
		return value.NewSet(items...)
	case "float":
		number, _ := strconv.ParseFloat(value.Str(items[0]), 64)
		return number
	case "str":
		raw, _ := hex.DecodeString(value.Str(items[0]))
		return string(raw)
	case "bytes":
		raw, _ := hex.DecodeString(value.Str(items[0]))
		return value.Bytes(raw)
	}
	return &value.List{Items: items}
}
