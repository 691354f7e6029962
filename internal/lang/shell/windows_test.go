package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitWindows(t *testing.T) {
	for line, want := range map[string][]string{
		`"a b c" d e`: {"a b c", "d", "e"}, `"ab\"c" "\\" d`: {`ab"c`, `\`, "d"}, `a\\\b d"e f"g h`: {`a\\\b`, "de fg", "h"},
		`a\\\"b c d`: {`a\"b`, "c", "d"}, `a\\\\"b c" d e`: {`a\\b c`, "d", "e"}, `a"b"" c d`: {`ab" c d`},
	} {
		if got := SplitWindows(line); !slices.Equal(got, want) {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func FuzzQuoteCmd(f *testing.F) {
	for _, text := range []string{"", "a", `a "&b`, `C:\a b\`, `\"|`, "%PATH%", "^!(x)"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted := QuoteCmd(text)
		if strings.Contains(strings.ReplaceAll(quoted, "%%cd:~,%", ""), "%") {
			t.Errorf("%s could name a variable", quoted)
		}
		expanded := strings.ReplaceAll(quoted, "%%cd:~,%", "%")
		for i, part := range strings.Split(expanded, `"`) {
			if i%2 == 0 && strings.ContainsAny(part, "&|<>^() ") {
				t.Errorf("%s leaves %q outside the quotes", quoted, part)
			}
		}
		if got := SplitWindows(expanded); !slices.Equal(got, []string{text}) {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}
