package pyre

import (
	"slices"
	"strings"
)

// HasGlob reports whether Fnmatch would read any of text as a wildcard.
func HasGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

// Fnmatch is Python's fnmatchcase: * and ? match any character, / too, and [!a-z] is a set.
// Its time is at most the product of the two lengths.
func Fnmatch(pattern, name string) bool {
	if !HasGlob(pattern) {
		return pattern == name
	}
	glob, text := decode(pattern), decode(name)
	g, t := 0, 0
	afterStar, starEnd := -1, 0
	for t < len(text) {
		if g < len(glob) && glob[g] == '*' {
			g++
			afterStar, starEnd = g, t
		} else if width := matchOne(glob[g:], text[t]); width > 0 {
			g, t = g+width, t+1
		} else if afterStar >= 0 {
			starEnd++
			g, t = afterStar, starEnd
		} else {
			return false
		}
	}
	return strings.Trim(string(glob[g:]), "*") == ""
}

// matchOne returns the length of the glob's first element if that matches r, else 0.
func matchOne(glob []rune, r rune) int {
	if len(glob) == 0 {
		return 0
	}
	if set, negated, width := parseSet(glob); width > 0 {
		if inSet(set, r) == negated {
			return 0
		}
		return width
	}
	if glob[0] == '?' || glob[0] == r {
		return 1
	}
	return 0
}

// parseSet reads the set that a glob starts with. A bracket that is never closed is no set.
func parseSet(glob []rune) (set []rune, negated bool, width int) {
	if glob[0] != '[' || len(glob) < len("[a]") {
		return nil, false, 0
	}
	start := 1
	if negated = glob[1] == '!'; negated {
		start++
	}
	end := slices.Index(glob[start+1:], ']') // the first member may be a ']'
	if end < 0 {
		return nil, false, 0
	}
	end += start + 1
	return glob[start:end], negated, end + 1
}

func inSet(set []rune, r rune) bool {
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			high = set[i+2]
			i += 2
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
