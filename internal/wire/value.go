package wire

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Value carries one of Salt's values, with its types, its order and its bytes.
type Value struct{ Any any }

// Dict returns the value if it is a dict, else nil.
func (v Value) Dict() *value.Dict {
	dict, _ := v.Any.(*value.Dict)
	return dict
}

// Weight estimates the bytes that the value takes in memory.
func (v Value) Weight() int { return weigh(v.Any) }

func weigh(v any) int {
	const overhead = 48
	weight := overhead
	items, _ := value.Items(v)
	for _, item := range items {
		weight += weigh(item)
	}
	switch v := v.(type) {
	case string, value.Bytes:
		weight += len(value.Raw(v))
	case *big.Int:
		weight += v.BitLen() / 8
	case *value.Dict:
		for key, item := range v.All() {
			weight += weigh(key) + weigh(item)
		}
	}
	return weight
}

// flat is a value in prefix order. Unlike nested CBOR, its size bounds the memory that decoding it takes.
type flat struct {
	_      struct{} `cbor:",toarray"`
	Kinds  []byte
	Ints   []int64 // integers, and the lengths of containers
	Floats []float64
	Texts  []string

	indentation int64 // the levels by which all that was taken would be indented in print
}

const (
	kindNone byte = iota
	kindFalse
	kindTrue
	kindInt
	kindBigInt
	kindFloat
	kindText
	kindBytes
	kindList
	kindTuple
	kindSet
	kindDict
)

// maxItems bounds the scalars and containers of one value.
const maxItems = 2 << 20

// maxIndentation bounds the sum of the depths of a value's lines. A few megabytes that lie 500 deep would print as gigabytes.
const maxIndentation = 16 * maxItems

var (
	errMalformed = errors.New("malformed value")
	errSprawling = errors.New("the value has too many lines for how deeply they are nested")
)

// MarshalCBOR implements cbor.Marshaler.
func (v Value) MarshalCBOR() ([]byte, error) {
	var f flat
	if err := f.put(value.Of(v.Any), 0); err != nil {
		return nil, err
	}
	return encoding.Marshal(f)
}

// UnmarshalCBOR implements cbor.Unmarshaler.
func (v *Value) UnmarshalCBOR(data []byte) (err error) {
	var f flat
	if err := decoding.Unmarshal(data, &f); err != nil {
		return err
	}
	if len(f.Kinds) > maxItems {
		return errMalformed
	}
	if v.Any, err = f.take(0); f.indentation > maxIndentation {
		return errSprawling
	}
	return err
}

func (f *flat) put(v any, depth int) error {
	if depth > value.MaxDepth {
		return fmt.Errorf("the value contains itself, or is nested more than %d deep", value.MaxDepth)
	}
	if len(f.Kinds) >= maxItems {
		return fmt.Errorf("the value has more than %d items", maxItems)
	}
	kind := kindNone
	switch v := v.(type) {
	case nil:
	case bool:
		if kind = kindFalse; v {
			kind = kindTrue
		}
	case int64:
		kind, f.Ints = kindInt, append(f.Ints, v)
	case *big.Int:
		kind, f.Texts = kindBigInt, append(f.Texts, v.Text(16))
	case float64:
		kind, f.Floats = kindFloat, append(f.Floats, v)
	case value.Bytes:
		kind, f.Texts = kindBytes, append(f.Texts, string(v))
	case *value.List:
		return f.putAll(kindList, v.Items, depth)
	case value.Tuple:
		return f.putAll(kindTuple, v, depth)
	case *value.Set:
		return f.putAll(kindSet, v.Items(), depth)
	case *value.Dict:
		pairs := make([]any, 0, 2*v.Len())
		for key, item := range v.All() {
			pairs = append(pairs, key, item)
		}
		return f.putAll(kindDict, pairs, depth)
	default:
		kind, f.Texts = kindText, append(f.Texts, value.Str(v))
	}
	f.Kinds = append(f.Kinds, kind)
	return nil
}

func (f *flat) putAll(kind byte, items []any, depth int) error {
	f.Kinds, f.Ints = append(f.Kinds, kind), append(f.Ints, int64(len(items)))
	for _, item := range items {
		if err := f.put(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func shift[T any](queue *[]T) (first T, err error) {
	if len(*queue) == 0 {
		return first, errMalformed
	}
	first, *queue = (*queue)[0], (*queue)[1:]
	return first, nil
}

func (f *flat) take(depth int) (any, error) {
	kind, err := shift(&f.Kinds)
	if err != nil || depth > value.MaxDepth {
		return nil, errMalformed
	}
	f.indentation += int64(depth+1) * int64(f.lines(kind, depth))
	switch kind {
	case kindNone:
		return nil, nil
	case kindFalse, kindTrue:
		return kind == kindTrue, nil
	case kindInt:
		return shift(&f.Ints)
	case kindFloat:
		return shift(&f.Floats)
	case kindText:
		return shift(&f.Texts)
	case kindBytes:
		text, err := shift(&f.Texts)
		return value.Bytes(text), err
	case kindBigInt:
		const mostDigits = 1 << 16 // printing takes more than linear time
		if text, _ := shift(&f.Texts); len(text) <= mostDigits {
			if n, ok := new(big.Int).SetString(text, 16); ok {
				return value.Of(n), nil
			}
		}
		return nil, errMalformed
	}
	return f.takeContainer(kind, depth)
}

// lines returns how many lines the next item may take in print.
func (f *flat) lines(kind byte, depth int) int {
	const margin = 32 // from about this depth, YAML has room for only a word on each line
	switch {
	case kind != kindText && kind != kindBytes || len(f.Texts) == 0:
		return 1
	case depth > margin:
		return 1 + len(f.Texts[0])
	}
	return 1 + strings.Count(f.Texts[0], "\n")
}

func (f *flat) takeContainer(kind byte, depth int) (any, error) {
	count, err := shift(&f.Ints)
	if err != nil {
		return nil, err
	}
	const modest = 64 // the count is only a claim
	items := slices.Grow([]any(nil), int(min(max(count, 0), modest)))
	for i := range count {
		item, err := f.take(depth + 1)
		if isKey := kind == kindSet || kind == kindDict && i%2 == 0; err != nil || isKey && !value.Hashable(item) {
			return nil, errMalformed
		}
		items = append(items, item)
	}
	switch {
	case kind == kindList:
		return &value.List{Items: items}, nil
	case kind == kindTuple:
		return value.Tuple(items), nil
	case kind == kindSet:
		return value.NewSet(items...), nil
	case kind == kindDict && len(items)%2 == 0:
		return value.NewDict(items...), nil
	}
	return nil, errMalformed
}
