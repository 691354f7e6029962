package match

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// GrainsRead returns the names of the grains that can decide a target, sorted.
func GrainsRead(kind, expr string, nodegroups *value.Dict) []string {
	words := strings.Fields(expr)
	if letter, ok := map[string]string{"grain": "G", "grain_pcre": "P", "ipcidr": "S", "nodegroup": "N"}[kind]; ok {
		words = []string{letter + "@" + expr}
	} else if !strings.HasPrefix(kind, "compound") {
		return nil
	}
	var grains []string
	expanded := map[string]bool{}
	for i := 0; i < len(words); i++ {
		parts := prefixed().FindStringSubmatch(words[i])
		if parts == nil {
			continue
		}
		switch letter, pattern := parts[1]+parts[3], parts[4]; {
		case letter == "G" || letter == "P":
			name, _, _ := strings.Cut(pattern, cmp.Or(parts[2], ":"))
			grains = append(grains, name)
		case letter == "S" && strings.Contains(pattern, ":"):
			grains = append(grains, "ipv6")
		case letter == "S":
			grains = append(grains, "ipv4")
		case letter == "N" && !expanded[pattern]:
			expanded[pattern], words = true, append(words, split(nodegroups.Get(pattern), strings.Fields)...)
		}
	}
	slices.Sort(grains)
	return slices.Compact(grains)
}
