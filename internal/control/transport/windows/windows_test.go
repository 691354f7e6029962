package windows

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/shell"
)

func TestCommandLineMeansTheSameToEveryShell(t *testing.T) {
	line := commandLine()
	if odd := strings.Trim(strings.ToLower(line), "abcdefghijklmnopqrstuvwxyz0123456789 -+/="); odd != "" || len(line) > 2000 {
		t.Errorf("the line has %d characters, among them %q", len(line), odd)
	}
}

func TestArgumentsSurviveSplitting(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("\\\\\" é\n%")
	for range 2000 {
		text := make([]rune, random.IntN(8))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		line := argument(string(text)) + " next"
		if got := shell.SplitWindows(line); !slices.Equal(got, []string{string(text), "next"}) {
			t.Fatalf("%q became %s, which is %q", string(text), line, got)
		}
	}
}

func TestPlainText(t *testing.T) {
	const start = `<Objs Version="1.1.0.1" xmlns="http://schemas.microsoft.com/powershell/2004/04">`
	for output, want := range map[string]string{
		"plain <b>\r\n": "plain <b>\r\n",
		"#< CLIXML\r\nnative\n" + start + `<Obj S="progress" RefId="0"><MS><PR N="Record"><AV>Preparing modules</AV></PR></MS></Obj></Objs>`: "native\n",
		"#< CLIXML\r\n" + start + "<S S=\"Error\">caf\x82 &lt;1&gt;_x000D__x000A_</S><S S=\"Error\">_x005F_x0041_</S></Objs>":                "caf? <1>\r\n_x0041_",
	} {
		if got := plainText(output); got != want {
			t.Errorf("%q became %q, want %q", output, got, want)
		}
	}
}

// In quadratic time, this would outlast any test.
func TestUnclosedDocumentsAreLeftAlone(t *testing.T) {
	const count = 100_000
	if got := plainText(strings.Repeat("<Objs #< CLIXML\n", count)); got != strings.Repeat("<Objs ", count) {
		t.Errorf("got %.40q, in %d bytes", got, len(got))
	}
}

func TestScriptsAreSavedForTheirInterpreters(t *testing.T) {
	for _, c := range [][3]string{
		{".ps1", "é\n", "\uFEFFé\n"}, {".ps1", "\uFEFFé", "\uFEFFé"}, {".ps1", "\xff\xfea\x00", "\xff\xfea\x00"},
		{".cmd", "\uFEFFa\nb\r\n", "a\r\nb\r\n"},
	} {
		if got, _, err := prepareScript(c[0], []byte(c[1]), nil); err != nil || string(got) != c[2] {
			t.Errorf("%q in a %s file became %q, %v", c[1], c[0], got, err)
		}
	}
}
