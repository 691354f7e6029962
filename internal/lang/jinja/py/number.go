package py

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var (
	integerText = lazy.Regexp(`^([+-]?)([0-9a-z](?:_?[0-9a-z])*)$`)
	floatText   = lazy.Regexp(`^[+-]?(inf|infinity|nan|(\d(_?\d)*\.?|(\d(_?\d)*)?\.\d(_?\d)*)(e[+-]?\d(_?\d)*)?)$`)
)

// ParseInt is int(text, base).
func ParseInt(text string, base int) (any, bool) {
	match := integerText().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil || len(text) > syntax.MaxDigits || base < 0 || base == 1 || base > 36 {
		return nil, false
	}
	digits := strings.ReplaceAll(match[2], "_", "")
	for prefix, implied := range map[string]int{"0b": 2, "0o": 8, "0x": 16} {
		if rest, ok := strings.CutPrefix(digits, prefix); ok && (base == 0 || base == implied) {
			digits, base = rest, implied
			break
		}
	}
	if base == 0 {
		base = 10
	}
	n, ok := new(big.Int).SetString(match[1]+digits, base)
	if !ok {
		return nil, false
	}
	return value.Of(n), true
}

// ParseFloat is float(text).
func ParseFloat(text string) (float64, bool) {
	if text = strings.ToLower(strings.TrimSpace(text)); !floatText().MatchString(text) {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return math.NaN(), true // with a sign, which Go refuses
	}
	return f, true
}

// Truncate is int() of a number.
func Truncate(v any) any {
	f, ok := v.(float64)
	if !ok {
		return Positive(v)
	}
	if !isFinite(f) {
		Raise("cannot convert float %s to integer", value.FormatFloat(f))
	}
	whole, _ := big.NewFloat(f).Int(nil)
	return value.Of(whole)
}

// Round is round(v, digits): halves go to the even neighbour, and an int stays one.
func Round(v any, digits int) any {
	const beyondFloats = 400
	f, isFloat := v.(float64)
	switch {
	case !isFloat && digits >= 0:
		return Positive(v)
	case !isFloat:
		return roundExact(new(big.Rat).SetInt(toBig(Positive(v))), digits)
	case !isFinite(f) || digits > beyondFloats:
		return f
	case digits < 0:
		return math.Copysign(Float(roundExact(new(big.Rat).SetFloat64(f), max(digits, -beyondFloats))), f)
	}
	return Must(strconv.ParseFloat(strconv.FormatFloat(f, 'f', digits, 64), 64))
}

// roundExact rounds to a negative number of digits.
func roundExact(x *big.Rat, digits int) any {
	unit := Arithmetic("**", int64(10), int64(-digits))
	x.Quo(x, new(big.Rat).SetInt(toBig(unit)))
	whole, rest := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(x.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return Arithmetic("*", value.Of(whole), unit)
}

func numberAttr(n any, name string) (any, bool) {
	f, isFloat := n.(float64)
	switch {
	case name == "real", name == "numerator" && !isFloat:
		return n, true
	case name == "imag" && isFloat:
		return 0.0, true
	case isFloat:
		return floatMethods.bind(f, name)
	case name == "imag":
		return int64(0), true
	case name == "denominator":
		return int64(1), true
	}
	return intMethods.bind(toBig(n), name)
}

var intMethods = methods[*big.Int]{
	"bit_length": def("", func(n *big.Int, _ Params) any { return int64(n.BitLen()) }),
	"bit_count":  def("", func(n *big.Int, _ Params) any { return int64(strings.Count(n.Text(2), "1")) }),
	"conjugate":  def("", func(n *big.Int, _ Params) any { return value.Of(n) }),
	"to_bytes":   def("length byteorder signed=False", intToBytes),

	"as_integer_ratio": def("", func(n *big.Int, _ Params) any { return value.Tuple{value.Of(n), int64(1)} }),
}

func intToBytes(n *big.Int, p Params) any {
	size, magnitude, signBits := p.Int(0), n, 0
	checkBits(min(size, maxBits) * 8)
	if p.Bool(2) {
		signBits = 1
		if n.Sign() < 0 {
			magnitude = new(big.Int).Not(n)
		}
	}
	if size < 0 || magnitude.Sign() < 0 || n.Sign() != 0 && magnitude.BitLen()+signBits > size*8 {
		Raise("%s does not fit in %d bytes", n, size)
	}
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(size*8))
	encoded := value.Bytes(new(big.Int).Mod(n, modulus).FillBytes(make([]byte, size)))
	if p.Text(1) == "little" {
		return Slice(encoded, nil, nil, int64(-1))
	}
	return encoded
}

var floatMethods = methods[float64]{
	"is_integer": def("", func(f float64, _ Params) any { return isFinite(f) && f == math.Trunc(f) }),
	"conjugate":  def("", func(f float64, _ Params) any { return f }),
	"as_integer_ratio": def("", func(f float64, _ Params) any {
		if !isFinite(f) {
			Raise("%s is not a ratio of integers", value.FormatFloat(f))
		}
		ratio := new(big.Rat).SetFloat64(f)
		return value.Tuple{value.Of(ratio.Num()), value.Of(ratio.Denom())}
	}),
}
