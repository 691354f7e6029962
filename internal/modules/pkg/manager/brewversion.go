package manager

import (
	"cmp"
	"strings"
)

// Compare implements Manager, for VERSION_REVISION. 1.0rc1 and 1.0b2 come before 1.0, and 1.0a and 1.0p1 after it.
func (brew) Compare(a, b string) int {
	x, y := splitKegVersion(a), splitKegVersion(b)
	order := 0
	for order == 0 && x.version+y.version != "" {
		p, q := nextKegPart(&x.version), nextKegPart(&y.version)
		order = cmp.Or(cmp.Compare(p.rank, q.rank), cmp.Compare(p.word, q.word), compareNumbers(p.number, q.number))
	}
	return cmp.Or(order, compareNumbers(x.release, y.release))
}

func splitKegVersion(text string) (v fullVersion) {
	v.version = strings.ToLower(text)
	if at := strings.LastIndexByte(text, '_'); at >= 0 && strings.Trim(text[at+1:], "0123456789") == "" {
		v.version, v.release = strings.ToLower(text[:at]), text[at+1:]
	}
	return v
}

type kegPart struct {
	rank         int
	word, number string
}

// nextKegPart takes a number, or a word and its number, off the front of a version. Past the end, all are zero.
func nextKegPart(version *string) (part kegPart) {
	const preRelease, zero, patch, positive, head = 0, 1, 2, 3, 4
	_, *version = span(*version, func(c byte) bool { return !isDigit(c) && !isLetter(c) })
	part.word, *version = span(*version, isLetter)
	part.number, *version = span(*version, isDigit)
	switch word := part.word; {
	case word == "head":
		part.rank = head
	case word == "alpha", word == "beta", word == "pre", word == "rc", (word == "a" || word == "b") && part.number != "":
		part.rank, part.word = preRelease, word[:1]
	case word != "":
		part.rank = patch
	case strings.Trim(part.number, "0") == "":
		part.rank = zero
	default:
		part.rank = positive
	}
	return part
}
