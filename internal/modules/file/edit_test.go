package file

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// converge applies a state to a file with some content, and returns what the file then holds.
// It fails the test if checking changes the file, or if a second run would.
func converge(t *testing.T, state, arguments, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	read := func() string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	args, err := yaml.Load("{" + arguments + "}")
	if err != nil {
		t.Fatal(err)
	}
	function, _ := engine.NewRegistry(Module()).State("file." + state)
	checker, err := function.Bind(withName(args.(*value.Dict), path))
	if err != nil {
		return read(), err
	}
	job := engine.NewJob(engine.Job{})
	plan, err := checker.Check(t.Context(), job)
	if read() != content {
		t.Errorf("checking %s {%s} changed the file", state, arguments)
	}
	if err != nil || plan.Apply == nil {
		return read(), err
	}
	if _, err := plan.Apply(t.Context()); err != nil {
		return read(), err
	}
	if again, err := checker.Check(t.Context(), job); err != nil || again.Apply != nil {
		t.Errorf("%s {%s} on %q does not settle: %v, %v", state, arguments, content, value.Repr(again.Preview), err)
	}
	return read(), nil
}

// These are where Pinch differs from Salt on purpose, so no recorded case can show them.
func TestEditsThatSaltGetsWrong(t *testing.T) {
	for _, test := range []struct{ state, arguments, before, after string }{
		{"append", "text: b", "a\r\n", "a\r\nb\r\n"},
		{"append", "text: b", "caf\xe9 au lait\n", "caf\xe9 au lait\nb\n"},
		{"append", "text: 'x=(1+2', ignore_whitespace: false", "", "x=(1+2\n"},
		{"prepend", "text: b", "\ufeffa\n", "\ufeffb\na\n"},
		{"replace", "pattern: ^a, repl: b", "\ufeffa\n", "\ufeffb\n"},
		{"replace", "pattern: ^x, repl: b, append_if_not_found: true, flags: [IGNORECASE]", "a\n", "a\nb\n"},
		{"line", "content: b, mode: ensure, after: a", "  a\n", "  a\n  b\n"},
		{"line", "content: b, mode: insert, after: a, before: c", "a\nc\n", "a\nb\nc\n"},
		{"comment", "regex: ^a$, char: '* '", "a\r\n", "* a\r\n"},
		{"keyvalue", "key: b, value: 2, append_if_not_found: true", "a=1", "a=1\nb=2\n"},
		{"keyvalue", "key: b, value: 2, append_if_not_found: true, count: -1", "a=1\r\n", "a=1\r\nb=2\r\n"},
		{"blockreplace", "marker_start: '#=', marker_end: '#=', content: x", "#=\nold\n#=\nrest\n", "#=\nx\n#=\nrest\n"},
		{"blockreplace", "marker_start: S, marker_end: E, content: x, insert_after_match: a", "a", "a\nS\nx\nE\n"},
		{"managed", `contents: "a\fb"`, "", "a\fb\n"},
		{"managed", "contents: é, encoding: latin-1", "", "\xe9\n"},
		{"serialize", "dataset: {b: 2}, serializer: json, merge_if_exists: true", "\ufeff{}", "{\n  \"b\": 2\n}\n"},
	} {
		if got, err := converge(t, test.state, test.arguments, test.before); got != test.after || err != nil {
			t.Errorf("%s {%s}: got %q and the error %v, want %q", test.state, test.arguments, got, err, test.after)
		}
	}
}

func TestBadInputIsNamedAndLosesNothing(t *testing.T) {
	const content = "S\nmine\nS\nold\nE\n"
	for _, test := range []struct{ state, arguments, want string }{
		{"blockreplace", "marker_start: S, marker_end: E", "comes twice"},
		{"replace", "pattern: '(', repl: x", "("},
		{"append", "", "nothing to add"},
		{"line", "content: x, mode: ensure, after: S", "finds 2"},
		{"managed", "contents: x, mode: 999", "not an octal mode"},
		{"managed", "contents: é, encoding: ascii", "line 1"},
		{"decode", "encoded_data: '!'", "base64"},
		{"serialize", "dataset: {a: 1}, merge_if_exists: true", "mapping"},
		{"tidied", "size: 10 megs", "not a size"},
	} {
		if got, err := converge(t, test.state, test.arguments, content); got != content || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s {%s}: got %q and the error %v, want one with %q", test.state, test.arguments, got, err, test.want)
		}
	}
}

func TestAdditionsSettleAndKeepEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "b c", " ", "\t", "#", "é", "\n", "\n", "\r\n"}
	for range 20 {
		var content string
		for range random.IntN(12) {
			content += pieces[random.IntN(len(pieces))]
		}
		for _, test := range [][2]string{
			{"append", "text: new"}, {"prepend", "text: new, header: true"},
			{"keyvalue", "key: new, value: 1, append_if_not_found: true"},
			{"blockreplace", "content: new, append_if_not_found: true, backup: false"},
			{"replace", "pattern: ^old, repl: new, append_if_not_found: true, backup: false"},
		} {
			if got, err := converge(t, test[0], test[1], content); err != nil || !strings.Contains(got, content) || !strings.Contains(got, "new") {
				t.Errorf("%v on %q: got %q and the error %v", test, content, got, err)
			}
		}
	}
}
