package roster

import (
	"bytes"
	"errors"
	"io"
	"math/big"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/pinch/pinch/internal/lang/value"
)

// unpack reads MessagePack into Salt's values, keeping the order of keys.
func unpack(data []byte) (any, error) {
	return unpackValue(msgpack.NewDecoder(bytes.NewReader(data)), 0)
}

func unpackValue(d *msgpack.Decoder, depth int) (any, error) {
	code, err := d.PeekCode()
	switch {
	case err != nil:
		return nil, io.ErrUnexpectedEOF
	case depth > value.MaxDepth:
		return nil, errors.New("it is nested too deep")
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return unpackMap(d, depth+1)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return unpackArray(d, depth+1)
	case msgpcode.IsExt(code): // a date, or one of Salt's constants
		return nil, d.Skip()
	}
	scalar, err := d.DecodeInterfaceLoose()
	if n, ok := scalar.(uint64); ok {
		return value.Of(new(big.Int).SetUint64(n)), err
	}
	return scalar, err
}

func unpackMap(d *msgpack.Decoder, depth int) (any, error) {
	n, err := d.DecodeMapLen()
	dict := value.NewDict()
	for ; n > 0 && err == nil; n-- {
		var key, item any
		if key, err = unpackValue(d, depth); err == nil {
			item, err = unpackValue(d, depth)
		}
		if err == nil && value.Hashable(key) {
			dict.Set(key, item)
		}
	}
	return dict, err
}

func unpackArray(d *msgpack.Decoder, depth int) (any, error) {
	n, err := d.DecodeArrayLen()
	list := value.NewList()
	for ; n > 0 && err == nil; n-- {
		var item any
		if item, err = unpackValue(d, depth); err == nil {
			list.Append(item)
		}
	}
	return list, err
}
