//go:build platforms

// Package platforms type-checks the source, tests too, for every target platform. `make lint` runs it.
// go vet would compile every dependency for each of them, which takes many times as long.
package platforms

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestSourceTypeChecks(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	parse := func(files *token.FileSet, name string, text []byte) (*ast.File, error) {
		file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
		if err == nil && file.Name.Name != "main" && !strings.HasPrefix(name, root+string(filepath.Separator)) { // a test's main is in the cache
			dropBodies(file)
		}
		return file, err
	}
	for _, platform := range []string{"linux/arm64", "linux/386", "windows/amd64", "darwin/arm64", "freebsd/amd64"} {
		t.Run(platform, func(t *testing.T) {
			system, processor, _ := strings.Cut(platform, "/")
			loaded, err := packages.Load(&packages.Config{
				Mode: packages.LoadAllSyntax, Dir: root, Tests: true, ParseFile: parse,
				Env: append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"),
			}, "./...")
			if err != nil || len(loaded) == 0 {
				t.Fatalf("loaded %d packages: %v", len(loaded), err)
			}
			for _, own := range loaded {
				for _, fault := range own.Errors {
					t.Error(fault)
				}
			}
		})
	}
}

// dropBodies leaves only the declarations of a dependency's file.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
