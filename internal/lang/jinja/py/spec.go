package py

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var specPattern = lazy.Regexp(`^(?s)(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?([a-zA-Z%])?$`)

// spec says how to lay a value out, in format() and in %.
type spec struct {
	fill, sign, grouping, kind string
	align                      byte
	alternate                  bool
	width, precision           int // precision is -1 if not given
}

// Format is format(v, layout).
func Format(v any, layout string) string {
	if layout == "" {
		return Str(v)
	}
	s := parseSpec(layout, IsNumber(v))
	text, isText := AsText(v)
	switch isInteger := IsInteger(number(v)); {
	case isText && (s.kind == "" || s.kind == "s") && s.align != '=' && s.sign+s.grouping == "":
		return s.text(text)
	case isInteger && s.kind == "c":
		return s.text(character(v))
	case isInteger && strings.Contains("bdnoxX", s.kind) && s.precision < 0:
		return s.integer(toBig(number(v)))
	case IsNumber(v) && strings.Contains("eEfFgGn%", s.kind) && (!isInteger || s.kind != ""):
		return s.float(Float(v))
	}
	Raise("the format '%s' does not suit a value of type '%s'", layout, value.TypeName(Defined(v)))
	return ""
}

func parseSpec(layout string, numeric bool) spec {
	match := specPattern().FindStringSubmatch(layout)
	if match == nil {
		Raise("'%s' is not a valid format", layout)
	}
	fill, align := " ", "<"
	if numeric {
		align = ">"
	}
	if match[5] != "" {
		if fill = "0"; numeric {
			align = "="
		}
	}
	s := spec{
		fill: cmp.Or(match[1], fill), align: cmp.Or(match[2], align)[0], sign: strings.Trim(match[3], "-"),
		alternate: match[4] != "", width: formatNumberPart(match[6]), grouping: match[7], precision: -1, kind: match[9],
	}
	if match[8] != "" {
		s.precision = formatNumberPart(match[8])
	}
	return s
}

func (s spec) text(text string) string {
	if s.precision >= 0 {
		text = text[:byteOffset(text, s.precision)]
	}
	return pad(text, s.width, s.fill, s.align)
}

func (s spec) integer(n *big.Int) string {
	base, prefix, group := 10, "", 3
	if i := slices.Index([]string{"b", "o", "x", "X"}, s.kind); i >= 0 {
		if base, group = []int{2, 8, 16, 16}[i], 4; s.alternate {
			prefix = "0" + s.kind
		}
	}
	digits := pad(new(big.Int).Abs(n).Text(base), s.precision, "0", '>')
	if s.kind == "X" {
		digits = strings.ToUpper(digits)
	}
	return s.number(n.Sign() < 0, prefix, digits, "", group)
}

func (s spec) float(f float64) string {
	CheckText(1, s.precision)
	suffix := ""
	if s.kind == "%" {
		f, s.kind, suffix = f*100, "f", "%"
	}
	text := s.magnitude(math.Abs(f))
	if IsUpper(s.kind) {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	whole := text[:len(text)-len(rest)]
	if s.alternate && isFinite(f) && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	return s.number(math.Signbit(f) && !math.IsNaN(f), "", whole, rest+suffix, 3)
}

func (s spec) magnitude(f float64) string {
	precision := s.precision
	if !isFinite(f) || s.kind == "" && precision < 0 {
		return value.FormatFloat(f)
	} else if precision < 0 {
		precision = 6
	}
	if kind := strings.ToLower(s.kind); kind == "e" || kind == "f" {
		return strconv.FormatFloat(f, kind[0], precision, 64)
	}
	return s.general(f, max(precision, 1))
}

// general is the format g, or no format at all, which keeps a digit after the point.
func (s spec) general(f float64, significant int) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', significant-1, 64), "e")
	power, limit := Must(strconv.Atoi(exponent)), significant
	if s.kind == "" {
		limit--
	}
	if exponent = "e" + exponent; power >= -4 && power < limit {
		digits, exponent = strconv.FormatFloat(f, 'f', significant-1-power, 64), ""
	}
	if !s.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if s.kind == "" && exponent == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

// number lays out a sign, a base's prefix, the whole digits in groups, and whatever follows them.
func (s spec) number(negative bool, prefix, digits, rest string, group int) string {
	if negative {
		s.sign = "-"
	}
	prefix = s.sign + prefix
	if s.grouping != "" && digits != "" {
		if room := s.width - len(prefix) - len(rest); s.fill == "0" && s.align == '=' {
			digits = pad(digits, room-(room-1)/(group+1), "0", '>')
		}
		first := (len(digits)-1)%group + 1
		groups := []string{digits[:first]}
		for i := first; i < len(digits); i += group {
			groups = append(groups, digits[i:i+group])
		}
		digits = strings.Join(groups, s.grouping)
	}
	if s.align == '=' {
		return prefix + pad(digits+rest, s.width-len(prefix), s.fill, '>')
	}
	return pad(prefix+digits+rest, s.width, s.fill, s.align)
}
