package render_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/jinja/py"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// recording is a template and what Salt 3007.1, on Jinja 3.1.6, made of it.
//
// In testdata/recorded, each is a line with ⏎ for its line ends, then "=> " and the output in JSON,
// or the word error. A line "@ {...}" sets jinja_env and allow_undefined for those after it.
type recording struct {
	place, template, want string
	fails                 bool
	opts                  *value.Dict
}

func recordings(t testing.TB) (all []recording) {
	paths, _ := filepath.Glob("testdata/recorded/*.txt")
	for _, path := range paths {
		var opts *value.Dict
		lines := strings.Split(string(must(os.ReadFile(path))), "\n")
		for i, line := range lines {
			if options, ok := strings.CutPrefix(line, "@ "); ok {
				opts = must(value.ParseJSON([]byte(options))).(*value.Dict)
				opts.Set("jinja_env", opts.Clone())
			} else if result, ok := strings.CutPrefix(line, "=> "); ok {
				r := recording{fmt.Sprint(path, ":", i), strings.ReplaceAll(lines[i-1], "⏎", "\n"), "", result == "error", opts}
				if !r.fails {
					r.want = must(value.ParseJSON([]byte(result))).(string)
				}
				all = append(all, r)
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("no recordings")
	}
	return all
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func library() tree.Memory {
	root, files := os.DirFS("testdata/tree"), map[string]string{}
	for _, name := range must(fs.Glob(root, "lib/*")) {
		files[name] = string(must(fs.ReadFile(root, name)))
	}
	return tree.Memory{"base": files}
}

func TestAgreesWithSalt(t *testing.T) {
	files := library()
	for _, c := range recordings(t) {
		r := render.Renderer{Files: files, Opts: c.opts}
		got, err := r.Text(t.Context(), "jinja", render.File{Path: "t", Text: []byte(c.template)})
		if (err != nil) != c.fails || got != c.want || errors.Is(err, py.ErrInternal) {
			t.Errorf("%s\n got %q, %.200v\nwant %q, error: %v", c.place, got, err, c.want, c.fails)
		}
	}
}

// FuzzRender checks that no template reaches a fault in the engine itself.
func FuzzRender(f *testing.F) {
	for _, c := range recordings(f) {
		f.Add(c.template)
	}
	r := render.Renderer{Files: library()}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := r.Data(t.Context(), render.File{Path: "t", Text: []byte(text)}); errors.Is(err, py.ErrInternal) {
			t.Fatal(err)
		}
	})
}

// TestAnyArguments applies every filter and method in the recordings to odd values.
func TestAnyArguments(t *testing.T) {
	values := strings.Fields(`none nope true 0 -1 3 2**70 -1.5 1e999 '' 'é' '%s{}' 'a'|e 'a'.encode() [] [1,'a'] [[]] (1,2) {'a':1} {1:2}.items() range(3) range`)
	names := map[string]bool{}
	for _, c := range recordings(t) {
		for _, name := range regexp.MustCompile(`[|.][a-z_]+`).FindAllString(c.template, -1) {
			names[name] = true
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return values[random.IntN(len(values))] }
	var r render.Renderer
	for _, name := range slices.Sorted(maps.Keys(names)) {
		for range 150 {
			args := []string{pick(), pick(), pick()}[:random.IntN(4)]
			text := fmt.Sprintf("{%% set v = (%s)%s(%s) %%}{{ v|list if v is iterable else v }}", pick(), name, strings.Join(args, ", "))
			if _, err := r.Text(t.Context(), "jinja", render.File{Text: []byte(text)}); errors.Is(err, py.ErrInternal) {
				t.Fatal(err)
			}
		}
	}
}
