package tool

import (
	"cmp"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

var versionPart = lazy.Regexp(`[0-9]+|[a-z]+`)

// CompareVersions orders versions by their numbers. Missing parts count as 0, and letters mark a pre-release.
func CompareVersions(a, b string) int {
	left, right := versionPart().FindAllString(strings.ToLower(a), -1), versionPart().FindAllString(strings.ToLower(b), -1)
	for i := range max(len(left), len(right)) {
		if order := compareParts(partAt(left, i), partAt(right, i)); order != 0 {
			return order
		}
	}
	return 0
}

func partAt(parts []string, i int) string {
	if i >= len(parts) {
		return ""
	}
	return strings.TrimLeft(parts[i], "0")
}

func compareParts(a, b string) int {
	switch aIsWord, bIsWord := a >= "a", b >= "a"; {
	case aIsWord && bIsWord:
		return strings.Compare(a, b)
	case aIsWord:
		return -1
	case bIsWord:
		return 1
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
