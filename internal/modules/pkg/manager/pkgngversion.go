package manager

import (
	"cmp"
	"strings"
)

// Compare implements Manager, for VERSION_REVISION,EPOCH. A plus divides a version into sections that are compared in turn.
func (pkgng) Compare(a, b string) int {
	x, y := splitPortVersion(a), splitPortVersion(b)
	order := compareNumbers(x.epoch, y.epoch)
	for a, b = x.version, y.version; order == 0 && a+b != ""; {
		var left, right string
		left, a, _ = strings.Cut(a, "+")
		right, b, _ = strings.Cut(b, "+")
		for order == 0 && left+right != "" {
			p, q := nextPortPart(&left), nextPortPart(&right)
			order = cmp.Or(compareOrMissing(p.number, q.number), cmp.Compare(p.letter, q.letter), compareOrMissing(p.patch, q.patch))
		}
	}
	return cmp.Or(order, compareNumbers(x.release, y.release))
}

func splitPortVersion(text string) (v fullVersion) {
	text, v.epoch, _ = strings.Cut(strings.ToLower(text), ",")
	v.version, v.release, _ = strings.Cut(text, "_")
	return v
}

// compareOrMissing orders runs of digits, of which an empty one comes before zero.
func compareOrMissing(a, b string) int {
	return cmp.Or(cmp.Compare(min(len(a), 1), min(len(b), 1)), compareNumbers(a, b))
}

// portPart is a number, a word of which only the first letter counts, and another number: 10b2.
type portPart struct {
	number string
	letter byte
	patch  string
}

// nextPortPart takes a part off the front of a section. Past the end, all are zero.
func nextPortPart(section *string) portPart {
	part := portPart{number: "0", patch: "0"}
	if *section == "" {
		return part
	}
	part.number, *section = span(*section, isDigit)
	word, rest := span(*section, isLetter)
	// These words start a part of their own, which has no number and so comes early: 1.0rc1 is before 1.0.
	stage := strings.Contains(" pl snap alpha beta pre rc ", " "+word+" ")
	if word != "" && (!stage || part.number == "") {
		if part.patch, *section = span(rest, isDigit); word != "pl" {
			part.letter = word[0]
		}
	}
	_, *section = span(*section, func(c byte) bool { return !isDigit(c) && !isLetter(c) })
	return part
}
