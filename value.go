package pinch

import (
	"encoding/json"
	"math/big"

	"github.com/pinch/pinch/internal/lang/value"
)

// saltValue converts a caller's value. One that is already Salt's keeps what JSON would lose: order, types and bytes.
func saltValue(v any) (any, error) {
	switch v.(type) {
	case nil, bool, int64, float64, string, *big.Int, value.Bytes, value.Tuple, value.Object, *value.Dict, *value.List, *value.Set:
		return value.Of(v), nil
	}
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return value.ParseJSON(text)
}

// saltDict converts a map, and gives nil for a nil one.
func saltDict[V any](entries map[string]V) (*value.Dict, error) {
	converted, err := saltValue(entries)
	dict, _ := converted.(*value.Dict)
	return dict, err
}
