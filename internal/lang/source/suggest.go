package source

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Closest returns the candidate that word is most likely a misspelling of, or "".
func Closest(word string, candidates []string) string {
	best, least := "", min(len(word)/3+1, 3)+1
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if candidate != word && distance < min(least, len(word)) {
			best, least = candidate, distance
		}
	}
	return best
}

// DidYouMean returns a question to end a message about word with, or "" if no candidate is close.
func DidYouMean(word string, candidates []string) string {
	if best := Closest(word, candidates); best != "" {
		return fmt.Sprintf("; did you mean '%s'?", best)
	}
	return ""
}
