package yaml

import (
	"encoding/base64"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// The forms of YAML 1.1's numbers.
var (
	intForm = lazy.Regexp(
		`^[-+]?(?:0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(?::[0-5]?[0-9])*)$`)
	octalForm = lazy.Regexp(`^0[0-7_]+$`)
	floatForm = lazy.Regexp(
		`^(?:(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?` +
			`|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// maxDigits is Python's limit, which keeps the conversion of an integer from taking quadratic time.
const maxDigits = 4300

// implicitTag returns the type of an unquoted scalar.
func implicitTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "yes", "Yes", "YES", "no", "No", "NO", "true", "True", "TRUE", "false", "False", "FALSE",
		"on", "On", "ON", "off", "Off", "OFF":
		return "!!bool"
	case "<<", "=":
		return "!!reserved"
	}
	switch {
	case strings.IndexByte("-+.0123456789", text[0]) < 0:
	case intForm().MatchString(text):
		return "!!int"
	case floatForm().MatchString(text):
		return "!!float"
	}
	return "!!str"
}

func scalar(node *goyaml.Node, tag string) (any, error) {
	if node.Style == 0 {
		tag = implicitTag(node.Value)
	}
	var v any
	ok := false
	switch tag {
	case "", "!!str", "!!timestamp", "!!python/unicode":
		return node.Value, nil
	case "!!null":
		return nil, nil
	case "!!reserved":
		return nil, errorAt(node, "a bare %s is reserved in YAML; put it in quotes", node.Value)
	case "!!bool":
		v, ok = parseBool(node.Value)
	case "!!int":
		if len(node.Value) > maxDigits {
			return nil, errorAt(node, "this integer has more than %d digits; put it in quotes", maxDigits)
		}
		v, ok = parseInt(node.Value)
	case "!!float":
		v, ok = parseFloat(node.Value)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), ""))
		v, ok = value.Bytes(data), err == nil
	default:
		return nil, errorAt(node, "the tag %s is unknown, or does not fit this value; quote text that starts with '!'", tag)
	}
	if !ok {
		return nil, errorAt(node, "this is not a valid %s value", tag)
	}
	return v, nil
}

func parseBool(text string) (truth, ok bool) {
	switch strings.ToLower(text) {
	case "yes", "true", "on":
		return true, true
	case "no", "false", "off":
		return false, true
	}
	return false, false
}

// unsigned splits off a number's sign, and drops its underscores.
func unsigned(text string) (digits string, negative bool) {
	digits, negative = strings.CutPrefix(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), "-")
	return strings.TrimPrefix(digits, "+"), negative
}

func parseInt(text string) (any, bool) {
	// Salt reads 0644 as decimal, for the sake of file modes. With a sign it is still octal.
	if strings.HasPrefix(text, "0") && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		if text = strings.TrimLeft(text, "0"); strings.Trim(text, "_") == "" {
			return int64(0), true
		}
	}
	digits, negative := unsigned(text)
	n := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		base := 10
		if strings.HasPrefix(digits, "0") {
			base = 0 // by its prefix
		}
		place, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		n.Mul(n, big.NewInt(60)).Add(n, place)
	}
	if negative {
		n.Neg(n)
	}
	return value.Of(n), true
}

func parseFloat(text string) (float64, bool) {
	digits, negative := unsigned(strings.ToLower(text))
	if digits == ".nan" {
		return math.NaN(), true
	}
	parts := strings.Split(strings.Replace(digits, ".inf", "inf", 1), ":")
	total, unit := 0.0, 1.0
	for i := len(parts) - 1; i >= 0; i-- {
		place, err := strconv.ParseFloat(parts[i], 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return 0, false
		}
		total += float64(place * unit) // the conversion prevents a fused multiply-add
		unit *= 60
	}
	if negative {
		total = -total
	}
	return total, true
}
