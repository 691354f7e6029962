package manager

import (
	"cmp"
	"strings"
)

// Compare implements Manager, by section 5.6.12 of Debian's policy.
func (Apt) Compare(a, b string) int {
	x, y := splitVersion(a), splitVersion(b)
	return cmp.Or(compareNumbers(x.epoch, y.epoch), compareDebian(x.version, y.version), compareDebian(x.release, y.release))
}

// fullVersion is EPOCH:VERSION-RELEASE, of which the first and last may be missing.
type fullVersion struct{ epoch, version, release string }

func splitVersion(text string) (v fullVersion) {
	if digits, rest := span(text, isDigit); strings.HasPrefix(rest, ":") {
		v.epoch, text = digits, rest[1:]
	}
	v.version = text
	if dash := strings.LastIndexByte(text, '-'); dash >= 0 {
		v.version, v.release = text[:dash], text[dash+1:]
	}
	return v
}

// WithoutEpoch drops a version's epoch.
func WithoutEpoch(version string) string {
	if _, rest, found := strings.Cut(version, ":"); found {
		return rest
	}
	return version
}

func compareDebian(a, b string) int {
	for a != "" || b != "" {
		for debianWeight(a) != 0 || debianWeight(b) != 0 {
			if order := cmp.Compare(debianWeight(a), debianWeight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var x, y string
		x, a = span(a, isDigit)
		y, b = span(b, isDigit)
		if order := compareNumbers(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// debianWeight ranks the first character: a tilde, then a digit or the end, then letters, then the rest.
func debianWeight(text string) int {
	switch {
	case text == "" || isDigit(text[0]):
		return 0
	case text[0] == '~':
		return -1
	case isLetter(text[0]):
		return int(text[0])
	}
	return int(text[0]) + 256
}

// compareNumbers orders runs of digits of any length. An empty one is zero.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// span splits text after its leading characters of a class.
func span(text string, class func(byte) bool) (leading, rest string) {
	n := 0
	for n < len(text) && class(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
