package pyre

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/lang/value"
)

func compile(t testing.TB, pattern string) *Regexp {
	t.Helper()
	re, err := Compile(pattern, 0)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestSub(t *testing.T) {
	for _, c := range [][4]string{
		{`(?P<k>\w)=(\w)`, `\2=\g<k>\g<1>0`, "k=v", "v=kk0"},
		{`(?P<q>["'])(.*)(?P=q)`, `\2`, `x"y"`, "xy"},
		{`(a)(b)?`, `<\2>$1\n\.\\`, "a", "<>$1\n\\.\\"},
		{`x*`, "-", "axb", "-a--b-"},
		{`|a`, "-", "a", "---"},
		{`a$`, "-", "a\n", "-\n"},
		{`a\Z`, "-", "a\n", "a\n"},
		{`a{,2}b{x}`, "-", "aaab{x}", "a-"},
		{`[a-c-[b]]`, "-", "b] []", "- -"},
		{`b(?i)`, "-", "Bb", "--"},
		{"(?x) a \\  b # comment\n [ #]", "-", "a b#", "-"},
		{`(?a)\b\w+\b|[\W]`, "-", "aé", "--"},
		{`(<)?a(?(1)>|!)`, "-", "<a> a!", "- -"},
		{`\101\x42\u0043\_`, `\101`, "ABC_", "A"},
		{`é(.)`, `\1\1`, "\xfe é\xff\ufffd", "\xfe \xff\xff\ufffd"},
		{"\xff", "-", "\xfe\xff\ufffd", "\xfe-\ufffd"},
	} {
		if got, _, err := compile(t, c[0]).Sub(c[1], c[2], 0); err != nil || got != c[3] {
			t.Errorf("sub%q = %q, %v", c, got, err)
		}
	}
	if got, n, err := compile(t, "a").Sub("b", "aaa", 2); err != nil || got != "bba" || n != 2 {
		t.Errorf("with a count: %q, %d, %v", got, n, err)
	}
}

func TestAnchoringAndGroups(t *testing.T) {
	re := compile(t, `(?P<first>a)(x)?|(ab)`)
	search, _ := re.Search("éab")
	match, _ := re.Match("éab")
	full, _ := re.FullMatch("ab")
	all, _ := re.FindAll("a ax")
	parts, _ := re.Split("1a2a3", 1)
	start, end := search.Span(0)
	got := value.Repr(value.NewList(start, end, search.Named(), match == nil, full.Groups(), all, parts))
	want := `[2, 3, {'first': 'a'}, True, (None, None, 'ab'), [('a', '', ''), ('a', 'x', '')], ['1', 'a', None, None, '2a3']]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for _, pattern := range []string{`(`, `a)(`, `[a`, `*`, `\q`, `\1`, `a\`, `(?<n>a)`, `(?P=n)`, `\x4`, strings.Repeat("(", 1000)} {
		if _, err := Compile(pattern, 0); err == nil || !strings.Contains(err.Error(), "'"+pattern+"'") {
			t.Errorf("Compile(%q) gave %v", pattern, err)
		}
	}
	for _, template := range []string{`\2`, `\d`, `\g<x>`, `\g<1`, `\`} {
		if _, _, err := compile(t, "(a)").Sub(template, "", 0); err == nil {
			t.Errorf("the replacement %q passed", template)
		}
	}
}

func TestTimeLimitKeepsTheTextSecret(t *testing.T) {
	re := compile(t, `(\w+\s?)+\1$`)
	re.limit = time.Millisecond // FullMatch compiles when first used
	_, err := re.FullMatch(strings.Repeat("secret", 20) + "!")
	if !errors.Is(err, ErrTooSlow) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestParseFlags(t *testing.T) {
	if got, err := ParseFlags(value.NewList("ignorecase", "M", 16)); err != nil || got != 2|8|16 {
		t.Errorf("got %d, %v", got, err)
	}
	if _, err := ParseFlags("GLOBAL"); err == nil {
		t.Error("an unknown flag passed")
	}
}

func TestEscapedTextMatchesItself(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := make([]byte, r.IntN(12))
		for i := range text {
			text[i] = byte(r.UintN(256))
		}
		re, err := Compile(Escape(string(text)), Verbose)
		if err != nil {
			t.Fatal(err)
		}
		if m, err := re.FullMatch(string(text)); m == nil || m.Text(0) != string(text) {
			t.Fatalf("%q does not match itself: %v", text, err)
		}
	}
}

func TestFnmatch(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"web*", "web/1\n"}: true, {"web?", "webé"}: true, {"Web*", "web"}: false, {"*a*b", "aab"}: true, {"*a", "ab"}: false,
		{"[!a-c]", "d"}: true, {"[!a-c]", "b"}: false, {"[^a]", "^"}: true, {"[]a]", "]"}: true, {"[a-]", "-"}: true,
		{"[a", "[a"}: true, {"[!]", "[!]"}: true, {`\*`, `\x`}: true, {"[c-a]", "b"}: false,
		{strings.Repeat("*a", 50) + "b", strings.Repeat("a", 500)}: false,
	} {
		if Fnmatch(c[0], c[1]) != want {
			t.Errorf("Fnmatch%q is not %v", c, want)
		}
	}
}

func BenchmarkSubInEachLine(b *testing.B) {
	re, text := compile(b, `(?m)^(\w+) = é$`), strings.Repeat("setting = é\n", 100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, _, err := re.Sub(`\1`, text, 0); err != nil {
			b.Fatal(err)
		}
	}
}
