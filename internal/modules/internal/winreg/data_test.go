package winreg

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestEncode(t *testing.T) {
	for _, c := range []struct {
		kind  Type
		given any
		want  string // the bytes, or part of the error
	}{
		{String, "é", "e9000000"}, {String, nil, "0000"}, {String, "a\x00b", "NUL"}, {String, value.NewList("a"), "must be text"},
		{MultiString, value.NewList("a", 1), "61000000310000000000"}, {MultiString, "ab", "6100620000000000"}, {MultiString, nil, "0000"},
		{DWord, int64(-1), "ffffffff"}, {DWord, int64(-1 << 31), "00000080"}, {DWord, int64(-1<<31 - 1), "does not fit"},
		{DWord, "0x1F", "1f000000"}, {DWord, "010", "0a000000"}, {DWord, true, "01000000"}, {DWord, 1.5, "whole number"}, {DWord, nil, "whole number"},
		{QWord, int64(1 << 32), "0000000001000000"}, {Binary, "é", "c3a9"}, {Binary, int64(1), "text or !!binary"},
	} {
		data, err := Encode(c.kind, c.given)
		if err == nil && fmt.Sprintf("%x", data.Bytes) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s gave %x, %v; want %s", c.kind, value.Repr(c.given), data.Bytes, err, c.want)
		}
	}
}

// Whatever another program stored, writing back what was read is no change.
func TestReadValuesEncodeToEqualData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		kind := []Type{String, ExpandString, MultiString, Binary, None, DWord, QWord}[random.IntN(7)]
		size, fixed := map[Type]int{DWord: 4, QWord: 8}[kind]
		if !fixed {
			size = random.IntN(14)
		}
		stored := Data{kind, make([]byte, size)}
		for i := range stored.Bytes {
			stored.Bytes[i] = []byte{0, 0, 'a', 0xd8, 0xff}[random.IntN(5)]
		}
		if again, err := Encode(kind, stored.Value()); err != nil || !again.Equal(stored) {
			t.Fatalf("%s %x became %x, %v", kind, stored.Bytes, again.Bytes, err)
		}
	}
}
