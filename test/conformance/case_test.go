package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/pinch/pinch/internal/lang/value"
)

const expectations = "expect.json"

// testCase is a case file, laid out in a folder.
type testCase struct {
	*txtar.Archive
	path, dir string
}

func loadCase(t *testing.T, path string) testCase {
	t.Helper()
	c := testCase{Archive: must(txtar.ParseFile(path))(t), path: path, dir: t.TempDir()}
	for _, formula := range c.settings("formula") {
		c.addFormula(t, formula)
	}
	for _, name := range []string{"salt", "pillar", "etc"} {
		check(t, os.MkdirAll(filepath.Join(c.dir, name), 0o755))
	}
	for _, file := range c.Files {
		if file.Name != "steps" && file.Name != expectations {
			c.write(t, file.Name, string(file.Data))
		}
	}
	for _, line := range c.settings("copy") {
		from, to, _ := strings.Cut(line, " ")
		c.write(t, to, string(must(os.ReadFile(filepath.Join(c.dir, from)))(t)))
	}
	return c
}

func (c testCase) write(t *testing.T, name, text string) {
	t.Helper()
	path, mode := filepath.Join(c.dir, name), os.FileMode(0o644)
	if strings.HasPrefix(text, "#!/") {
		mode = 0o755
	}
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), mode))
}

// addFormula unpacks OWNER/NAME@COMMIT from the clones under -formulas.
func (c testCase) addFormula(t *testing.T, formula string) {
	t.Helper()
	repository, commit, _ := strings.Cut(formula, "@")
	name := filepath.Base(repository)
	if *formulas == "" {
		t.Fatalf("the case needs a clone of %s: pass -formulas", repository)
	}
	dir := filepath.Join(c.dir, "formulas", name)
	check(t, os.MkdirAll(dir, 0o755))
	unpack := exec.Command("bash", "-o", "pipefail", "-c", `git -C "$0" archive "$1" | tar -x -C "$2"`, filepath.Join(*formulas, name), commit, dir)
	if said, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("unpacking %s: %v: %s", formula, err, said)
	}
}

func (c testCase) settings(name string) []string {
	var values []string
	for line := range strings.Lines(string(c.Comment)) {
		if rest, ok := strings.CutPrefix(line, name+": "); ok {
			values = append(values, strings.TrimSpace(rest))
		}
	}
	return values
}

func (c testCase) section(name string) string {
	for _, file := range c.Files {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}

func (c testCase) steps() []string {
	return strings.FieldsFunc(c.section("steps"), func(r rune) bool { return r == '\n' })
}

func (c testCase) expected(t *testing.T) []any {
	t.Helper()
	outcomes, _ := value.Items(must(value.ParseJSON([]byte(c.section(expectations))))(t))
	if len(outcomes) != len(c.steps()) {
		t.Fatalf("%d steps, but %d recorded outcomes", len(c.steps()), len(outcomes))
	}
	return outcomes
}

func (c testCase) record(t *testing.T, outcomes []any) {
	t.Helper()
	text := must(value.JSON(value.ListOf(outcomes), value.JSONStyle{Indent: new(" ")}))(t)
	steps, _, _ := strings.Cut(string(txtar.Format(c.Archive)), "-- "+expectations+" --\n")
	check(t, os.WriteFile(c.path, []byte(steps+"-- "+expectations+" --\n"+text+"\n"), 0o644))
}

// configuration returns the roots, as seen from where the tool runs, and then the case's own options.
func (c testCase) configuration(t *testing.T, seenAt string) string {
	t.Helper()
	text := ""
	for _, kind := range [][2]string{{"file_roots", "salt"}, {"pillar_roots", "pillar"}} {
		roots := value.NewDict()
		for _, entry := range must(os.ReadDir(c.dir))(t) {
			if family, env, named := strings.Cut(entry.Name(), "-"); family == kind[1] && entry.IsDir() {
				if !named {
					env = "base"
				}
				roots.Set(env, value.NewList(filepath.Join(seenAt, entry.Name())))
			}
		}
		if kind[1] == "salt" {
			for _, formula := range must(filepath.Glob(filepath.Join(c.dir, "formulas", "*")))(t) {
				roots.Get("base").(*value.List).Append(filepath.Join(seenAt, "formulas", filepath.Base(formula)))
			}
		}
		text += kind[0] + ": " + must(value.JSON(roots, value.JSONStyle{}))(t) + "\n"
	}
	return text + c.section("config")
}

// grains returns the case's grains as a YAML key at this depth, or "".
func (c testCase) grains(depth int) string {
	if c.section("grains") == "" {
		return ""
	}
	indent := strings.Repeat(" ", depth)
	text := indent + "grains:\n"
	for line := range strings.Lines(c.section("grains")) {
		text += indent + "  " + line
	}
	return text
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return v
	}
}
