package shell

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                     nil,
		" a\tb\n":              {"a", "b"},
		`a'b c'"d e" '' # x`:   {"ab cd e", "", "#", "x"},
		`a\ b "\"\\\$" '\' $x`: {"a b", `"\\$`, `\`, "$x"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
	for _, line := range []string{`a\`, `"a`, `'a`} {
		if _, err := Split(line); err == nil {
			t.Errorf("Split(%q) did not fail", line)
		}
	}
}

func FuzzQuoteSplits(f *testing.F) {
	for _, seed := range []string{"", "plain", "it's", "a $b\n`c`", `\"`, "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if words, err := Split(Quote(text)); err != nil || !slices.Equal(words, []string{text}) {
			t.Errorf("%q came back as %q, %v", text, words, err)
		}
	})
}
