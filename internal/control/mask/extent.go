package mask

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
)

// fold is what YAML puts for a space when it wraps a long value, with the margin of a diff or of an error's excerpt.
var fold = lazy.Regexp(`^\\?\n(?: +\| +\^\n)?(?:[> ] +\d+ \||[-+])? *(?:\\ )?`)

// startOf returns the first bytes of text, up to where a fold could be.
func startOf(text string) string {
	start := text[:min(len(text), shortest)]
	if i := strings.IndexAny(start, " \n\\"); i >= 0 {
		return start[:i]
	}
	return start
}

// extent returns how much of the start of text is the secret, or 0. It may be folded, or cut short by an excerpt.
func extent(text, secret string) int {
	at := 0
	for i := range len(secret) {
		switch rest := text[at:]; {
		case rest != "" && rest[0] == secret[i]:
			at++
		case strings.HasPrefix(rest, source.Cut):
			return at
		case secret[i] == ' ' && fold().MatchString(rest):
			at += len(fold().FindString(rest))
		default:
			return 0
		}
	}
	return at
}
