// Package pytime formats times as Python does on Linux, in the C locale.
package pytime

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// directive is a conversion with glibc's flag and width, such as %-d or %3j.
var directive = lazy.Regexp(`%([-_0^]?)(\d{0,3})[EO]?(.)`)

// Strftime is time.strftime, with datetime's %f. An unknown directive is left as it is.
func Strftime(t time.Time, format string) string {
	return directive().ReplaceAllStringFunc(format, func(whole string) string {
		parts := directive().FindStringSubmatch(whole)
		flag, letter := parts[1], parts[3][0]
		width, _ := strconv.Atoi(parts[2]) // none is 0
		if n, digits, ok := number(t, letter); ok {
			switch {
			case flag == "-":
				return fmt.Sprintf("%*d", width, n)
			case flag == "_", flag == "" && strings.Contains("ekl", parts[3]):
				return fmt.Sprintf("%*d", max(width, digits), n)
			}
			return fmt.Sprintf("%0*d", max(width, digits), n)
		}
		text, ok := words(t, letter)
		if !ok {
			return whole
		}
		if flag == "^" {
			text = strings.ToUpper(text)
		}
		return fmt.Sprintf("%*s", width, text)
	})
}

func number(t time.Time, letter byte) (n int64, digits int, ok bool) {
	isoYear, isoWeek := t.ISOWeek()
	weekday := int(t.Weekday())
	sinceMonday, hour12 := (weekday+6)%7, (t.Hour()+11)%12+1
	field, ok := map[byte]struct{ n, digits int }{
		'C': {t.Year() / 100, 2}, 'Y': {t.Year(), 1}, 'y': {t.Year() % 100, 2},
		'G': {isoYear, 1}, 'g': {isoYear % 100, 2}, 'V': {isoWeek, 2},
		'U': {(t.YearDay() + 6 - weekday) / 7, 2}, 'W': {(t.YearDay() + 6 - sinceMonday) / 7, 2},
		'm': {int(t.Month()), 2}, 'd': {t.Day(), 2}, 'e': {t.Day(), 2}, 'j': {t.YearDay(), 3},
		'u': {sinceMonday + 1, 1}, 'w': {weekday, 1},
		'H': {t.Hour(), 2}, 'k': {t.Hour(), 2}, 'I': {hour12, 2}, 'l': {hour12, 2},
		'M': {t.Minute(), 2}, 'S': {t.Second(), 2}, 'f': {t.Nanosecond() / 1000, 6},
	}[letter]
	if letter == 's' {
		return t.Unix(), 1, true
	}
	return int64(field.n), field.digits, ok
}

func words(t time.Time, letter byte) (string, bool) {
	layout, ok := map[byte]string{
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'p': "PM", 'P': "pm",
		'c': time.ANSIC, 'D': "01/02/06", 'x': "01/02/06", 'F': time.DateOnly,
		'T': time.TimeOnly, 'X': time.TimeOnly, 'R': "15:04", 'r': "03:04:05 PM",
		'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
	}[letter]
	return t.Format(layout), ok
}

// StrftimeNaive is Strftime for a datetime that has no time zone, whose %z and %Z are empty.
func StrftimeNaive(t time.Time, format string) string {
	return Strftime(t, strings.NewReplacer("%%", "%%", "%z", "", "%Z", "").Replace(format))
}
