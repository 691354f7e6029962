package py

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// number returns v as an int64, *big.Int or float64, or nil if it is no number.
func number(v any) any {
	switch b := v.(type) {
	case int64, float64, *big.Int:
		return v
	case bool:
		if b {
			return int64(1)
		}
		return int64(0)
	}
	return nil
}

// IsNumber reports whether v is an int, a float or a bool.
func IsNumber(v any) bool { return number(v) != nil }

// IsInteger reports whether v is an int, and not a bool.
func IsInteger(v any) bool {
	switch v.(type) {
	case int64, *big.Int:
		return true
	}
	return false
}

func toBig(integer any) *big.Int {
	if n, ok := integer.(int64); ok {
		return big.NewInt(n)
	}
	return integer.(*big.Int)
}

// Float returns a number as a float.
func Float(v any) float64 {
	switch n := number(v).(type) {
	case float64:
		return n
	case int64:
		return float64(n)
	case *big.Int:
		f, _ := n.Float64()
		if math.IsInf(f, 0) {
			Raise("int too large to convert to float")
		}
		return f
	}
	Raise("must be a number, not %s", value.TypeName(Defined(v)))
	return 0
}

// Negate is -v.
func Negate(v any) any {
	if f, ok := v.(float64); ok {
		return -f
	}
	return Arithmetic("-", int64(0), Positive(v))
}

// Positive is +v.
func Positive(v any) any {
	if !IsNumber(v) {
		Raise("expected a number, not '%s'", value.TypeName(Defined(v)))
	}
	return number(v)
}

// Arithmetic applies +, -, *, /, //, % or **.
func Arithmetic(op string, a, b any) any {
	if x, y := number(a), number(b); x != nil && y != nil {
		return calculate(op, x, y)
	}
	var result any
	switch Defined(a); op {
	case "+":
		result = join(a, b)
	case "-":
		result = subtractSets(a, b)
	case "*":
		if IsNumber(a) {
			result = repeat(b, a)
		} else {
			result = repeat(a, b)
		}
	case "%":
		result = interpolate(a, b)
	}
	if result == nil {
		hint := ""
		if op == "+" && (value.TypeName(a) == "str" || value.TypeName(b) == "str") {
			hint = "; '~' joins any values as text"
		}
		Raise("unsupported operand types for %s: '%s' and '%s'%s", op, value.TypeName(a), value.TypeName(Defined(b)), hint)
	}
	return result
}

func join(a, b any) any {
	x, xIsText := AsText(a)
	if y, ok := AsText(b); ok && xIsText {
		CheckText(1, len(x)+len(y))
		if IsMarkup(a) || IsMarkup(b) {
			return Escape(a) + Escape(b)
		}
		return x + y
	}
	switch x := a.(type) {
	case value.Bytes:
		if y, ok := b.(value.Bytes); ok {
			CheckText(1, len(x)+len(y))
			return x + y
		}
	case *value.List:
		if y, ok := b.(*value.List); ok {
			return NewList(joinItems(x.Items, y.Items))
		}
	case value.Tuple:
		if y, ok := b.(value.Tuple); ok {
			return value.Tuple(joinItems(x, y))
		}
	}
	return nil
}

func joinItems(a, b []any) []any {
	CheckItems(1, len(a)+len(b))
	return slices.Concat(a, b)
}

func repeat(sequence, times any) any {
	if !IsInteger(number(times)) {
		return nil
	}
	n := max(0, Index(times))
	switch s := sequence.(type) {
	case string:
		return Repeat(s, n)
	case Markup:
		return Markup(Repeat(string(s), n))
	case value.Bytes:
		return value.Bytes(Repeat(string(s), n))
	case *value.List:
		CheckItems(n, len(s.Items))
		return NewList(slices.Repeat(s.Items, n))
	case value.Tuple:
		CheckItems(n, len(s))
		return slices.Repeat(s, n)
	}
	return nil
}

// Repeat is s * n.
func Repeat(s string, n int) string {
	CheckText(n, len(s))
	return strings.Repeat(s, max(n, 0))
}

func calculate(op string, a, b any) any {
	if (op == "/" || op == "//" || op == "%") && !value.Truth(b) {
		Raise("division by zero")
	}
	if !IsInteger(a) || !IsInteger(b) || op == "**" && toBig(b).Sign() < 0 {
		return calculateFloats(op, Float(a), Float(b))
	}
	x, xFits := a.(int64)
	y, yFits := b.(int64)
	if xFits && yFits && op != "**" && min(x, y) > math.MinInt32 && max(x, y) < math.MaxInt32 {
		return calculateSmall(op, x, y)
	}
	return calculateBig(op, toBig(a), toBig(b))
}

func calculateSmall(op string, x, y int64) any {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return float64(x) / float64(y)
	}
	quotient, rest := x/y, x%y
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient, rest = quotient-1, rest+y
	}
	if op == "%" {
		return rest
	}
	return quotient
}

func calculateBig(op string, x, y *big.Int) any {
	z := new(big.Int)
	switch op {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		z.Mul(x, y)
	case "/":
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		return f
	case "**":
		if x.BitLen() > 1 {
			checkBits((x.BitLen() - 1) * min(Index(value.Of(y)), maxBits/(x.BitLen()-1)+1))
		}
		z.Exp(x, y, nil)
	default:
		quotient, rest := z.QuoRem(x, y, new(big.Int))
		if rest.Sign() != 0 && rest.Sign() != y.Sign() {
			quotient.Sub(quotient, big.NewInt(1))
			rest.Add(rest, y)
		}
		if op == "%" {
			z = rest
		}
	}
	checkBits(z.BitLen())
	return value.Of(z)
}

func checkBits(n int) {
	if n > maxBits {
		Raise("the integer is larger than the limit of %d bits", maxBits)
	}
}

func calculateFloats(op string, x, y float64) any {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		z := math.Pow(x, y)
		if isFinite(x) && isFinite(y) && !isFinite(z) {
			Raise("%s ** %s is not a finite real number", value.FormatFloat(x), value.FormatFloat(y))
		}
		return z
	}
	rest := math.Mod(x, y)
	quotient := (x - rest) / y
	if rest == 0 {
		rest = math.Copysign(0, y)
	} else if (rest < 0) != (y < 0) {
		quotient, rest = quotient-1, rest+y
	}
	if op == "%" {
		return rest
	}
	return math.Copysign(math.Round(quotient), x/y)
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
