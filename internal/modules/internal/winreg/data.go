package winreg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/pinch/pinch/internal/lang/value"
)

// Type is the type of a value.
type Type uint32

// The types that can be written, by the numbers that winnt.h gives them.
const (
	None         Type = 0
	String       Type = 1
	ExpandString Type = 2
	Binary       Type = 3
	DWord        Type = 4
	MultiString  Type = 7
	QWord        Type = 11
)

func (t Type) String() string {
	names := []string{
		"REG_NONE", "REG_SZ", "REG_EXPAND_SZ", "REG_BINARY", "REG_DWORD", "REG_DWORD_BIG_ENDIAN", "REG_LINK", "REG_MULTI_SZ",
		"REG_RESOURCE_LIST", "REG_FULL_RESOURCE_DESCRIPTOR", "REG_RESOURCE_REQUIREMENTS_LIST", "REG_QWORD",
	}
	if t < Type(len(names)) {
		return names[t]
	}
	return fmt.Sprintf("%#x", uint32(t))
}

// ParseType reads the name of a type that can be written.
func ParseType(name string) (Type, error) {
	for _, t := range []Type{String, ExpandString, MultiString, DWord, QWord, Binary, None} {
		if strings.EqualFold(name, t.String()) {
			return t, nil
		}
	}
	return 0, fmt.Errorf("the vtype is REG_SZ, REG_EXPAND_SZ, REG_MULTI_SZ, REG_DWORD, REG_QWORD, REG_BINARY or REG_NONE, not '%s'", name)
}

// Data is a value as the registry stores it.
type Data struct {
	Type  Type
	Bytes []byte
}

// Text returns text as a value of one of the string types.
func Text(t Type, text string) Data {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text + "\x00")) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return Data{t, encoded}
}

// Encode converts one of Salt's values to a type.
func Encode(t Type, v any) (Data, error) {
	switch t {
	case String, ExpandString:
		text, err := textOf(v)
		return Text(t, text), err
	case MultiString:
		return encodeLines(v)
	case DWord:
		return encodeNumber(t, v, 4)
	case QWord:
		return encodeNumber(t, v, 8)
	}
	switch v.(type) {
	case nil:
		return Data{Type: t}, nil
	case string, value.Bytes:
		return Data{t, []byte(value.Raw(v))}, nil
	}
	return Data{}, fmt.Errorf("a %s is text or !!binary, not this %s", t, value.TypeName(v))
}

func textOf(v any) (string, error) {
	switch v.(type) {
	case nil:
		return "", nil
	case string, value.Bytes, bool, int64, *big.Int:
		if strings.Contains(value.Raw(v), "\x00") {
			return "", errors.New("text in the registry cannot hold a NUL")
		}
		return value.Raw(v), nil
	}
	return "", fmt.Errorf("the data must be text, not this %s; put it in quotes, or give another vtype", value.TypeName(v))
}

func encodeLines(v any) (Data, error) {
	items, isList := value.Items(v)
	if !isList && v != nil && v != "" {
		items = []any{v}
	}
	var joined strings.Builder
	for _, item := range items {
		text, err := textOf(item)
		if err != nil {
			return Data{}, err
		}
		joined.WriteString(text + "\x00")
	}
	return Text(MultiString, joined.String()), nil
}

// encodeNumber takes a negative number as its two's complement.
func encodeNumber(t Type, v any, size int) (Data, error) {
	text, base := strings.TrimSpace(value.Str(v)), 10
	if truth, ok := v.(bool); ok {
		text = map[bool]string{false: "0", true: "1"}[truth]
	} else if _, ok := v.(float64); ok {
		text = strings.TrimSuffix(text, ".0")
	} else if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		text, base = digits, 16
	}
	number, ok := new(big.Int).SetString(text, base)
	if !ok {
		return Data{}, fmt.Errorf("a %s is a whole number, not %s", t, value.Repr(v))
	}
	limit := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	if number.Cmp(limit) >= 0 || new(big.Int).Lsh(number, 1).CmpAbs(limit) > 0 && number.Sign() < 0 {
		return Data{}, fmt.Errorf("%s does not fit the %d bits of a %s", number, 8*size, t)
	}
	return Data{t, binary.LittleEndian.AppendUint64(nil, number.Mod(number, limit).Uint64())[:size]}, nil
}

// Value returns the data as one of Salt's values. What does not fit its type is bytes.
func (d Data) Value() any {
	switch {
	case d.Type == String || d.Type == ExpandString:
		text, _, _ := strings.Cut(d.text(), "\x00")
		return text
	case d.Type == MultiString:
		lines := strings.Split(strings.TrimSuffix(d.text(), "\x00"), "\x00")
		if last := len(lines) - 1; lines[last] == "" {
			lines = slices.Delete(lines, last, last+1)
		}
		return value.ListOf(lines)
	case d.Type == DWord && len(d.Bytes) == 4:
		return int64(binary.LittleEndian.Uint32(d.Bytes))
	case d.Type == QWord && len(d.Bytes) == 8:
		number := new(big.Int).SetUint64(binary.LittleEndian.Uint64(d.Bytes))
		if number.IsInt64() {
			return number.Int64()
		}
		return number
	}
	return value.Bytes(d.Bytes)
}

func (d Data) text() string {
	units := make([]uint16, len(d.Bytes)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(d.Bytes[2*i:])
	}
	return string(utf16.Decode(units))
}

// Equal overlooks how text is terminated, in which programs differ.
func (d Data) Equal(other Data) bool {
	return d.Type == other.Type && (bytes.Equal(d.Bytes, other.Bytes) || value.Equal(d.Value(), other.Value()))
}
