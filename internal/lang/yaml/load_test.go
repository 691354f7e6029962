package yaml

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "None",
		"# only a comment\n":                  "None",
		"[0644, -0644, 000, 089, 0x1F, 0b11]": "[644, -420, 0, '089', 31, 3]",
		"[1_000, 22:22, 1:60, 1:30.5]":        "[1000, 1342, '1:60', 90.5]",
		"[1e3, 1.0e+3, .5, -.5, -.inf]":       "['1e3', 1000.0, 0.5, '-.5', -inf]",
		"36893488147419103232":                "36893488147419103232",
		"[yes, Off, y, yEs, ~, NULL, None]":   "[True, False, 'y', 'yEs', None, None, 'None']",
		"&anchor: 1":                          "{None: 1}",
		"2020-01-02":                          "'2020-01-02'",
		"[!!str 1, !!int '07', !!float 1]":    "['1', 7, 1.0]",
		"!!binary |\n  /w==\n":                `b'\xff'`,
		"[!!set {a}, !!pairs [a: 1]]":         "[{'a'}, [('a', 1)]]",
		"{1: a, no: b, ~: c, =: d}":           "{1: 'a', False: 'b', None: 'c', '=': 'd'}",
		"\ufeffa: |\r\n  x\r\n  y\r\n":        `{'a': 'x\ny\n'}`,
		"a:\n  b: [1,\n2]\n":                  "{'a': {'b': [1, 2]}}",
		"%YAML 1.2\n---\né: [-, 'x']#c":       "{'é': ['-', 'x']}",

		"top:\n    key: {a: &a '1',\n  b: *a, c: !!str 2}": "{'top': {'key': {'a': '1', 'b': '1', 'c': '2'}}}",

		"- &a {x: 1, y: 1}\n- &b {z: 1}\n- {y: 2, <<: [*a, *b]}": "[{'x': 1, 'y': 1}, {'z': 1}, {'z': 1, 'x': 1, 'y': 2}]",
	} {
		if got, err := Load(text); err != nil || value.Repr(got) != want {
			t.Errorf("Load(%q) = %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestLoadStandard(t *testing.T) {
	got, err := LoadStandard("{mode: 0644, text: '0644', zero: 00, odd: 089, a: 1, a: 2, <<: [{b: 1}, {b: 2}]}")
	if want := "{'b': 1, 'mode': 420, 'text': '0644', 'zero': 0, 'odd': '089', 'a': 2}"; err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

// doubling returns lines of which each holds the one before it twice, or once if narrow.
func doubling(lines int, narrow bool) string {
	text := "- &a0 x\n"
	for i := range lines {
		items := fmt.Sprintf("*a%d", i)
		if !narrow {
			items += ", " + items
		}
		text += fmt.Sprintf("- &a%d [%s]\n", i+1, items)
	}
	return text
}

func TestLoadRefuses(t *testing.T) {
	for _, c := range []struct {
		text, want string
		line       int
	}{
		{"a: 1\nb: 2\na: 3", "conflicting ID 'a': line 1", 3},
		{"1: a\n1.0: b", "conflicting ID", 2},
		{"a:\n  <<: [{x: 1}, {x: 2}]", "two merged mappings", 2},
		{"<<: 1", "merges a mapping", 1},
		{"a:\u00a01\nb: 2", "no-break space", 2},
		{"a:\n\tb: 1", "tab character", 2},
		{"a: 1\nb: c: d", "quote any value", 2},
		{"a:\n    b: {c: 1,\n  d: 2}\ne: f: g", "quote any value", 4},
		{"a:\n    b: {c: 1,\n  d: 2}\n---\ne: f", "single document", 4},
		{"a:\n    b: {c: 1,\n  c: 2}", "conflicting ID 'c'", 3},
		{"a: 1\n: 2", "key before this ':' is missing", 2},
		{"a: {{ b }}", "cannot be a key", 1},
		{"a: %x", "cannot start with '%'", 1},
		{"a: 1\n---\nb: 2", "single document", 2},
		{"a: !!python/object x", "tag !!python/object is unknown", 1},
		{"a: !!int x", "not a valid !!int", 1},
		{"a: =", "reserved", 1},
		{"a: 1\nb: \xe9", "0xe9 is not UTF-8", 2},
		{"a: \x1b", "U+001B", 1},
		{"a: &x 1\nb: &x 2", "duplicate anchor &x: line 1", 2},
		{"a: &x [*x]", "inside the value", 1},
		{strings.Repeat("1", maxDigits+1), "digits", 1},
		{strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1), "nested more than", 1},
		{strings.Repeat("[", 100_000), "nested more than", 1},
		{doubling(maxDepth, true), "nested more than", maxDepth},
		{doubling(60, false), "aliases expand", 21},
	} {
		v, err := Load(c.text)
		fault, ok := errors.AsType[*source.Error](err)
		if v != nil || !ok || !strings.Contains(err.Error(), c.want) || fault.Pos.Line != c.line {
			t.Errorf("Load(%.40q) gave %#v, %v; want %q on line %d", c.text, fault, err, c.want, c.line)
		}
	}
}

func TestLoadFileShowsThePlace(t *testing.T) {
	_, err := LoadFile("roster", []byte("\ufeffa: 1\r\na: 2\r\n"))
	if err == nil || !strings.HasPrefix(err.Error(), "roster:2:1: ") || !strings.Contains(err.Error(), ">    2 | a: 2") {
		t.Errorf("got %v", err)
	}
}

func TestKeyPos(t *testing.T) {
	doc, err := LoadDocument("a: &a {x: 1}\nb:\n  <<: *a\n  80: y\n")
	if err != nil {
		t.Fatal(err)
	}
	b := doc.Value.(*value.Dict).Dict("b")
	for key, want := range map[any][2]int{int64(80): {4, 3}, "x": {3, 7}, "missing": {}} {
		if line, column := doc.KeyPos(b, key); [2]int{line, column} != want {
			t.Errorf("KeyPos(%v) = %d:%d, want %v", key, line, column, want)
		}
	}
}

func TestParseArgs(t *testing.T) {
	args := ParseArgs([]string{
		"0644", "1_000", "None", "", "yes", "[1, a]", "{a: 1}", "a: 1", "- a", "echo #1", "|", "a==1", "X=1\necho $X",
		"20240101120000123456", "test=True", "pillar={k: [1]}", "empty=", "text=007", "a.b-c=1=2",
	}, []string{"text"})
	got := value.Repr(value.Tuple(args.Positional)) + value.Repr(args.Named)
	want := `(644, '1_000', None, '', True, [1, 'a'], {'a': 1}, 'a: 1', '- a', 'echo #1', '|', 'a==1', 'X=1\necho $X', ` +
		`'20240101120000123456'){'test': True, 'pillar': {'k': [1]}, 'empty': '', 'text': '007', 'a.b-c': '1=2'}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// FuzzLoad checks that any text gives either a located error, or a value that survives being written and read.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{"0644", "-1:30.5", "0x_", "[.NaN, 0b1_]", "!!int ''", "a: &a {b: ~}\nc: {<<: *a}", "[-]#"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Load(text)
		if _, located := errors.AsType[*source.Error](err); err != nil && !located {
			t.Fatalf("%q: the error has no place: %v", text, err)
		}
		if !strings.Contains(value.Repr(v), "(") { // tuples come back as lists
			checkRoundTrip(t, v, Style{})
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, states := range []int{1000, 10_000} {
		var text strings.Builder
		for i := range states {
			fmt.Fprintf(&text, "/etc/app/%d.conf:\n  file.managed:\n    - mode: 0644\n    - contents: text\n", i)
		}
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := LoadDocument(text.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
