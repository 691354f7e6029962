package mask

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func TestText(t *testing.T) {
	m := New([]string{"hunter2", "ter2000", "42", "", "{\n  first line\n  sécond\n}\n", `it's "x"`})
	for text, want := range map[string]string{
		"no secret here":                         "no secret here",
		"pw=hunter2; hunter2":                    "pw=*; *",
		"hunter2000!":                            "*!",
		"pin 42, port 8042, 420":                 "pin *, port 8042, 420",
		"+{\r\n+  first line\r\n-sécond\r\n+}":   "+{\r\n+  *\r\n-*\r\n+}",
		`"{\n  first line\n  s\u00e9cond\n}" ok`: `"*" ok`,
		`['it\'s "x"', "it's \"x\""]`:            `['*', "*"]`,
	} {
		if got := strings.ReplaceAll(m.Text(text), Hidden, "*"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestASecretIsHiddenWhereverItIsFoldedOrCut(t *testing.T) {
	const secret = "ZZ ZZZZ: ZZZZZ Z ZZZZ"
	m := New([]string{secret})
	for padding := range 200 {
		for _, quote := range []byte{0, '"'} {
			folded, err := yaml.Dump(value.NewDict("key", strings.Repeat("p", padding%90)+secret), yaml.Style{Quote: quote})
			if err != nil {
				t.Fatal(err)
			}
			diff, excerpt := strings.ReplaceAll(folded, "\n", "\n+"), source.Excerpt(folded, source.Pos{Line: 1, Column: 1})
			for _, text := range []string{folded, diff, excerpt} {
				if masked := m.Text(text); strings.Contains(masked, "Z") {
					t.Fatalf("%q became %q", text, masked)
				}
			}
		}
		cut := source.Excerpt(strings.Repeat("p", padding)+secret, source.Pos{Line: 1})
		if masked := m.Text(cut); strings.Count(masked, "Z") >= shortest {
			t.Fatalf("%q became %q", cut, masked)
		}
	}
}

func TestValueKeepsEveryEntryAndItsShape(t *testing.T) {
	state := func(secret string) *value.Dict {
		return value.NewDict("name", "echo "+secret, "result", true, "__run_num__", 1234, "changes", value.NewDict("pin", 1234, "all", value.NewList(value.Bytes(secret))))
	}
	run := value.NewDict("cmd_|-alpha", state("alpha"), "cmd_|-omega", state("omega"))
	before := value.Repr(run)
	got := strings.ReplaceAll(value.Repr(New([]string{"alpha", "omega", "1234", "result"}).Value(run)), Hidden, "#")
	entry := "{'name': 'echo #', 'result': True, '__run_num__': 1234, 'changes': {'pin': '#', 'all': [b'#']}}"
	if want := "{'cmd_|-#': " + entry + ", 'cmd_|-#*': " + entry + "}"; got != want {
		t.Errorf("got %s", got)
	}
	if value.Repr(run) != before {
		t.Error("the original changed")
	}
}

func TestNoSpellingOfASecretSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"'", `"`, `\`, "\n", "\t", "é", "😀", " ", "\x01", "q"}
	for range 500 {
		secret := "ZZZZ"
		for range random.IntN(8) {
			secret += pieces[random.IntN(len(pieces))] + "ZZZZ"
		}
		ascii, _ := value.JSON("<"+secret+">", value.JSONStyle{ASCII: true})
		for _, text := range []string{secret, ascii, value.Repr(`'"` + secret), value.Repr(value.Bytes(secret)), strings.ReplaceAll(secret, "\n", "\n+")} {
			if masked := New([]string{secret}).Text(text); strings.Contains(masked, "Z") {
				t.Fatalf("%q shows through %q as %q", secret, text, masked)
			}
		}
	}
}
