package manager

import (
	"cmp"
	"slices"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// The parts of an Alpine version, NUMBER{.NUMBER}[LETTER]{_SUFFIX[NUMBER]}[~HASH][-rNUMBER]. Where two versions
// go on with different kinds of part, the one with the kind that is later here is older.
const (
	apkFirstNumber = iota
	apkNumber
	apkLetter
	apkSuffix
	apkSuffixNumber
	apkHash
	apkRevision
	apkEnd
	apkInvalid
)

type apkPart struct {
	kind int
	text string
}

var apkSyntax = lazy.Regexp(`^(?:\.(\d+)|([a-z])|_(alpha|beta|pre|rc|cvs|svn|git|hg|p)|(\d+)|~([0-9a-f]+)|-r(\d+))`)

func apkParts(version string) []apkPart {
	digits, rest := span(version, isDigit)
	parts := []apkPart{{apkFirstNumber, digits}}
	for rest != "" {
		match := apkSyntax().FindStringSubmatch(rest)
		if match == nil {
			return append(parts, apkPart{kind: apkInvalid})
		}
		group := slices.IndexFunc(match[1:], func(text string) bool { return text != "" })
		parts, rest = append(parts, apkPart{apkNumber + group, match[1+group]}), rest[len(match[0]):]
	}
	return append(parts, apkPart{kind: apkEnd})
}

// suffixRank is negative for a pre-release.
func (p apkPart) suffixRank() int {
	if p.kind != apkSuffix {
		return 0
	}
	return slices.Index([]string{"alpha", "beta", "pre", "rc", "", "cvs", "svn", "git", "hg", "p"}, p.text) - 4
}

func (p apkPart) compare(q apkPart) int {
	switch {
	case p.kind != q.kind:
		return cmp.Or(cmp.Compare(min(p.suffixRank(), 0), min(q.suffixRank(), 0)), cmp.Compare(q.kind, p.kind))
	case p.kind == apkSuffix:
		return cmp.Compare(p.suffixRank(), q.suffixRank())
	case p.kind == apkLetter, p.kind == apkHash, p.kind == apkNumber && (p.text[0] == '0' || q.text[0] == '0'):
		return cmp.Compare(p.text, q.text)
	}
	return compareNumbers(p.text, q.text)
}

// Compare implements Manager.
func (apk) Compare(a, b string) int {
	return slices.CompareFunc(apkParts(a), apkParts(b), apkPart.compare)
}
