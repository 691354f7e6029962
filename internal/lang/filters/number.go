package filters

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pytime"
	"github.com/pinch/pinch/internal/lang/value"
)

func numberFilters() map[string]Filter {
	return map[string]Filter{
		"to_bool":        plain(toBool),
		"to_num":         unary(toNumber),
		"str_to_num":     unary(toNumber),
		"is_hex":         plain(isHex),
		"human_to_bytes": total(humanToBytes),
		"avg":            unary(average),
		"strftime":       typed(formatTime),
		"date_format":    typed(formatTime),
	}
}

func toBool(v any) bool {
	switch v := v.(type) {
	case string:
		return v == "1" || strings.EqualFold(v, "yes") || strings.EqualFold(v, "true")
	case int64:
		return v > 0
	case *big.Int:
		return v.Sign() > 0
	case bool:
		return v
	}
	return !value.Hashable(v) && value.Truth(v)
}

// The forms that Python's int() and float() read.
var (
	hexForm     = lazy.Regexp(`^\s*[-+]?(?:0[xX]_?)?[[:xdigit:]]+(?:_[[:xdigit:]]+)*\s*$`)
	decimalForm = lazy.Regexp(`(?i)^[-+]?(?:(?:\d+(?:_\d+)*|\.)+(?:e[-+]?\d+)?|inf|infinity|nan)$`)
)

func isHex(v any) bool {
	digits, ok := v.(string)
	return ok && hexForm().MatchString(digits)
}

func toNumber(v any) (any, error) {
	switch v := v.(type) {
	case string:
		return parseNumber(v), nil
	case int64, *big.Int:
		return v, nil
	case float64:
		return truncate(v), nil
	case bool:
		return bind.As[int64](v)
	}
	return nil, fmt.Errorf("expected text or a number, not this %s", value.TypeName(v))
}

// parseNumber returns the int or float that some text spells, or else the text.
func parseNumber(spelled string) any {
	digits := strings.TrimSpace(spelled)
	if !decimalForm().MatchString(digits) {
		return spelled
	}
	digits = strings.ReplaceAll(digits, "_", "")
	if whole, ok := new(big.Int).SetString(digits, 10); ok {
		return value.Of(whole)
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return f
	}
	return spelled
}

func truncate(f float64) any { return parseNumber(strconv.FormatFloat(math.Trunc(f), 'f', 0, 64)) }

type sizeArgs struct {
	Size        string `arg:"size,required"`
	DefaultUnit string `arg:"default_unit" default:"B"`
	Metric      bool   `arg:"handle_metric"`
}

var sizeForm = lazy.Regexp(`^([0-9.]+)\s*(?:b|([kmgtpezy])(i?b)?)$`)

// humanToBytes reads a size such as "1.5 GiB". As in Salt, what is not a size is 0.
func humanToBytes(a sizeArgs) any {
	size := strings.TrimSpace(a.Size)
	if strings.Trim(size, "0123456789.") == "" {
		size += a.DefaultUnit
	}
	parts := sizeForm().FindStringSubmatch(strings.ToLower(size))
	if parts == nil {
		return 0
	}
	base := int64(1024)
	if a.Metric && parts[3] == "b" {
		base = 1000
	}
	power := strings.Index("bkmgtpezy", parts[2])
	unit := new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(power)), nil)
	if whole, ok := new(big.Int).SetString(parts[1], 10); ok {
		return whole.Mul(whole, unit)
	}
	fraction, _ := strconv.ParseFloat(parts[1], 64) // "1.2.3" gives 0
	scale, _ := unit.Float64()
	return truncate(fraction * scale)
}

func average(v any) (float64, error) {
	numbers, err := bind.As[[]float64](v)
	if err != nil || len(numbers) == 0 {
		return 0, errors.New("needs a number, or a list of some")
	}
	sum := 0.0
	for _, n := range numbers {
		sum += n
	}
	return sum / float64(len(numbers)), nil
}

type timeArgs struct {
	Date   any    `arg:"date"`
	Format string `arg:"format" default:"%Y-%m-%d"`
}

func formatTime(a timeArgs) (string, error) {
	t, err := timeOf(a.Date)
	return pytime.StrftimeNaive(t, a.Format), err
}

// timeOf reads seconds since 1970 or an ISO date, in local time. None is now.
func timeOf(date any) (time.Time, error) {
	if date == nil || date == "now" {
		return time.Now(), nil
	}
	const year10000 = 253402300800
	if seconds, err := bind.As[float64](date); err == nil && math.Abs(seconds) < year10000 {
		whole, fraction := math.Modf(seconds)
		return time.Unix(int64(whole), int64(math.RoundToEven(fraction*1e6))*1000), nil
	}
	written := strings.NewReplacer("/", "-", "T", " ").Replace(value.Str(date))
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "Z07:00"} {
		if t, err := time.ParseInLocation(layout, written, time.Local); err == nil {
			return t.Local(), nil
		}
	}
	return time.Time{}, fmt.Errorf("cannot read '%s' as a time; give seconds since 1970, or a date such as 2024-12-31", value.Str(date))
}
