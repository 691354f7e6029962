package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
)

func randomPair(random *rand.Rand, lines, kinds int) (a, b []string) {
	line := func() string { return fmt.Sprintln(random.IntN(kinds)) }
	for range lines {
		switch shared := line(); random.IntN(20) {
		case 0:
			a = append(a, shared)
		case 1:
			b = append(b, shared)
		default:
			a, b = append(a, shared), append(b, shared)
		}
	}
	return a, b
}

func TestShortTextsMatchDifflib(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		a, b := randomPair(random, random.IntN(80), 1+random.IntN(30))
		want, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: a, B: b, FromFile: "a", ToFile: "b", Context: 3})
		if got := Named("a", "b", strings.Join(a, ""), strings.Join(b, "")); got != want || err != nil {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestEditsOfLongTextsAreRightAndFew(t *testing.T) {
	a, b := randomPair(rand.New(rand.NewPCG(3, 4)), 20000, 1e6)
	b = slices.Insert(b, 5000, slices.Repeat([]string{"inserted\n"}, 3*windowLines)...)
	var patched []string
	at, removed := 0, 0
	for _, edit := range editsOf(a, b) {
		patched = append(append(patched, a[at:edit.I1]...), b[edit.J1:edit.J2]...)
		at, removed = edit.I2, removed+edit.I2-edit.I1
	}
	if !slices.Equal(append(patched, a[at:]...), b) || removed > len(a)/10 {
		t.Errorf("the edits remove %d of %d lines, or give another text", removed, len(a))
	}
}

func TestLatin1AndAMissingNewline(t *testing.T) {
	if got, want := Unified("caf\xe9", "tea\n"), "--- \n+++ \n@@ -1 +1 @@\n-café+tea\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Changing every other line is the worst case of matching a text whole.
func BenchmarkEveryOtherLine(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		var before, after strings.Builder
		for i := range lines / 2 {
			fmt.Fprintf(&before, "same %d\nold %d\n", i, i)
			fmt.Fprintf(&after, "same %d\nnew %d\n", i, i)
		}
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				Unified(before.String(), after.String())
			}
		})
	}
}
