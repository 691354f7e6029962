//go:build platforms

// Package platforms type-checks and vets the source for every target platform. `make lint` runs it.
// go vet would compile every dependency for each of them, which takes many times as long.
package platforms

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"
)

func TestEveryTargetVets(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// On these, which cover each system and 32 bits, all of the source is checked with its tests.
	whole := []string{"linux-arm64", "linux-386", "windows-amd64", "darwin-arm64", "freebsd-amd64"}
	controllers := makeVariable(t, root, "CONTROLLERS")
	for _, platform := range makeVariable(t, root, "PLATFORMS") {
		pattern := "./cmd/pinch-agent"
		switch {
		case platform == runtime.GOOS+"-"+runtime.GOARCH: // the linter's
			continue
		case slices.Contains(whole, platform):
			pattern = "./..."
		case slices.Contains(controllers, platform):
			pattern = "./cmd/..."
		}
		t.Run(platform, func(t *testing.T) {
			for _, fault := range faults(t, load(t, root, platform, pattern)) {
				t.Error(fault)
			}
		})
	}
}

// Leaving out the dependencies must not silence the checks.
func TestFaultsAreFound(t *testing.T) {
	for want, body := range map[string]string{
		"too small for shift": `func F(n uint) uint { fmt.Println(); return n << 32 }`,
		"wrong type":          `func F() { fmt.Printf("%d", "text") }`,
		"overflows":           `func F() int { fmt.Println(); return 1 << 40 }`,
	} {
		root := t.TempDir()
		for name, text := range map[string]string{"go.mod": "module faulty\ngo 1.26\n", "f.go": "package f\nimport \"fmt\"\n" + body} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(faults(t, load(t, root, "linux-arm", ".")), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func makeVariable(t *testing.T, root, name string) []string {
	t.Helper()
	output, err := exec.Command("make", "--no-print-directory", "-C", root, "print-"+name).Output()
	if err != nil || len(output) < 2 {
		t.Fatalf("the Makefile's %s is %q: %v", name, output, err)
	}
	return strings.Fields(string(output))
}

// load returns the module's packages that a pattern matches or imports, cut off from those of other modules.
func load(t *testing.T, root, platform, pattern string) (own []*packages.Package) {
	t.Helper()
	parse := func(files *token.FileSet, name string, text []byte) (*ast.File, error) {
		if strings.HasPrefix(name, root+string(filepath.Separator)) {
			return parser.ParseFile(files, name, text, parser.ParseComments)
		}
		file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
		if err == nil && file.Name.Name != "main" { // a test's main is in the cache
			dropBodies(file)
		}
		return file, err
	}
	system, processor, _ := strings.Cut(platform, "-")
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: root, Tests: pattern == "./...", ParseFile: parse,
		Env: append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"),
	}, pattern)
	if err != nil || len(loaded) == 0 {
		t.Fatalf("loaded %d packages: %v", len(loaded), err)
	}
	foreign := func(p *packages.Package) bool {
		return !slices.Contains(loaded, p) && (p.Module == nil || !p.Module.Main)
	}
	own = slices.DeleteFunc(slices.Collect(packages.Postorder(loaded)), foreign)
	for _, p := range own {
		maps.DeleteFunc(p.Imports, func(_ string, imported *packages.Package) bool { return foreign(imported) })
		p.IllTyped = false // which dropping bodies made them
	}
	return own
}

// dropBodies leaves only the declarations of a dependency's file.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}

// faults returns the packages' errors or, if there are none, what vet says of them.
func faults(t *testing.T, own []*packages.Package) (found []string) {
	t.Helper()
	for _, p := range own {
		for _, fault := range p.Errors {
			found = append(found, fault.Error())
		}
	}
	if found != nil {
		return found
	}
	// The library's suite is ahead of this Go's vet in checking scanners.
	suite := slices.DeleteFunc(slices.Clone(vet.Suite), func(a *analysis.Analyzer) bool { return a.Name == "scannererr" })
	graph, err := checker.Analyze(suite, own, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			found = append(found, action.String()+": "+action.Err.Error())
		}
		for _, diagnostic := range action.Diagnostics {
			found = append(found, action.Package.Fset.Position(diagnostic.Pos).String()+": "+diagnostic.Message)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
