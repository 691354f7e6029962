package output

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func written(t *testing.T, o Options, returns *value.Dict) string {
	t.Helper()
	var b strings.Builder
	if err := o.Write(&b, returns); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Each testdata/RETURNS.FORMAT[.STATE_OUTPUT[.quiet]].txt is what Salt 3007.1 printed for RETURNS.json.
func TestLayoutsMatchSalt(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		words := strings.Split(strings.TrimSuffix(path, ".txt")+"..", ".")
		returns, err := value.ParseJSON([]byte(read(t, words[0]+".json")))
		if err != nil {
			t.Fatal(err)
		}
		o := Options{
			Format: words[1], StateOutput: words[2], StateVerbose: words[3] != "quiet",
			StateTerse: []string{"None"}, StateExclude: []string{"True"},
		}
		if got, want := written(t, o, returns.(*value.Dict)), read(t, path); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	returns := value.NewDict("h", value.NewList("a"))
	for want, o := range map[string]Options{
		"":                           {Format: "quiet"},
		"a\n":                        {Format: "newline_values_only"},
		"{'h': ['a']}\n":             {Format: "pprint"},
		"h:\n    - a\n":              {},
		`{"h": ["a"]}` + "\n":        {Format: "json", Indent: new(-1)},
		"{\n\"h\": [\n\"a\"\n]\n}\n": {Format: "json", Indent: new(0)},
		"{h: [a]}\n":                 {Format: "yaml", Indent: new(-1)},

		"\x1b[0;36mh\x1b[0;0m:\n    \x1b[0;32m- a\x1b[0;0m\n": {Color: true},
	} {
		if got := written(t, o, returns); got != want {
			t.Errorf("%+v gave %q, want %q", o, got, want)
		}
	}
	for _, o := range []Options{{Format: "jsno"}, {StateOutput: "short"}, {Indent: new(1 << 30)}} {
		if o.Check() == nil {
			t.Errorf("%+v passed", o)
		}
	}
}

const hostile = "\x1b]0;title\a\r\b\x7f\u009b2J\u202e\u2066\u2028\nforged:"

func TestEscape(t *testing.T) {
	if got, want := Escape("é\t\xff"+hostile), "é\t"+`\xff\x1b]0;title\x07\r\x08\x7f\u009b2J\u202e\u2066\u2028`+"\nforged:"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMachineFormatsKeepHostileText(t *testing.T) {
	returns := value.NewDict("h", hostile)
	fromJSON, jsonErr := value.ParseJSON([]byte(written(t, Options{Format: "json"}, returns)))
	fromYAML, yamlErr := yaml.Load(written(t, Options{Format: "yaml"}, returns))
	if !value.Equal(fromJSON, returns) || !value.Equal(fromYAML, returns) {
		t.Error(value.Repr(fromJSON), jsonErr, value.Repr(fromYAML), yamlErr)
	}
}

func TestAResultThatIsNotTrueOrNoneIsAFailure(t *testing.T) {
	got := written(t, Options{}, value.NewDict("h", value.NewDict("a_|-b_|-c_|-d", value.NewDict("result", "True"))))
	if !strings.Contains(got, "Failed:    1") {
		t.Error(got)
	}
}

func TestMalformedAndHostileReturnsAreSafeToPrint(t *testing.T) {
	ours := regexp.MustCompile("\x1b\\[0;[0-9;]+m")
	unsafe := regexp.MustCompile(`(?m)[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}\x{2066}\x{2028}]|^forged`)
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		returns := value.NewDict(hostile, junk(r, 3))
		for _, format := range Formats() {
			o := Options{Format: format, Color: true, StateVerbose: true, StateOutput: StateOutputs()[r.IntN(2)]}
			if got := ours.ReplaceAllString(written(t, o, returns), ""); unsafe.MatchString(got) || !utf8.ValidString(got) {
				t.Fatalf("%s printed %q", format, got)
			}
		}
	}
}

// junk returns hostile values, often in the shape of a state run.
func junk(r *rand.Rand, depth int) any {
	if depth == 0 || r.IntN(4) == 0 {
		return []any{nil, true, false, 1.5, hostile, "\xff", value.Bytes(hostile), value.NewList(hostile)}[r.IntN(8)]
	}
	if r.IntN(3) == 0 {
		return value.NewDict("out", "highstate", "ret", value.NewDict(hostile, junk(r, depth-1)))
	}
	fields := value.NewDict()
	for _, key := range []string{"result", "comment", "changes", "warnings", "duration", "start_time", "__run_num__"} {
		if r.IntN(8) > 0 {
			fields.Set(key, junk(r, depth-1))
		}
	}
	return value.NewDict(strings.Repeat(hostile+"_|-", 2+r.IntN(4))+hostile, fields)
}
