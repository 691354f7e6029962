package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

const modulePath = "github.com/pinch/pinch/"

// sources finds the comments on what the registry holds. It reads the files of every platform.
type sources struct {
	checkout  string
	positions *token.FileSet
	packages  map[string][]*ast.File
	failure   error // the first
}

// declaration is a Go type or function.
type declaration struct {
	pkg, name, comment string
	node               ast.Node // nil if it was not found
}

func newSources(checkout string) *sources {
	return &sources{checkout: checkout, positions: token.NewFileSet(), packages: map[string][]*ast.File{}}
}

func (s *sources) files(pkg string) []*ast.File {
	if files, known := s.packages[pkg]; known {
		return files
	}
	names, err := filepath.Glob(filepath.Join(s.checkout, strings.TrimPrefix(pkg, modulePath), "*.go"))
	s.failure = cmp.Or(s.failure, err)
	var files []*ast.File
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(s.positions, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if s.failure = cmp.Or(s.failure, err); err == nil {
			files = append(files, file)
		}
	}
	s.packages[pkg] = files
	return files
}

func (s *sources) packageComment(pkg string) string {
	for _, file := range s.files(pkg) {
		if file.Doc != nil {
			return prose(strings.TrimPrefix(file.Doc.Text(), "Package "), file.Name.Name)
		}
	}
	return ""
}

func (s *sources) ofType(t reflect.Type) declaration {
	name, _, _ := strings.Cut(t.Name(), "[")
	return s.named(t.PkgPath(), name)
}

// named finds a type or a function. Where platforms each have one, it takes the one with a comment.
func (s *sources) named(pkg, name string) declaration {
	found := declaration{pkg: pkg, name: name}
	offer := func(ident *ast.Ident, node ast.Node, doc *ast.CommentGroup) {
		if ident.Name == name && found.comment == "" {
			found.node, found.comment = node, doc.Text()
		}
	}
	for _, file := range s.files(pkg) {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil {
					offer(decl.Name, decl, decl.Doc)
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.TypeSpec); ok {
						offer(spec.Name, spec, cmp.Or(spec.Doc, decl.Doc))
					}
				}
			}
		}
	}
	return found
}

// ofFunction finds a function or a method. A closure is described by the function that it is written in.
func (s *sources) ofFunction(function reflect.Value) declaration {
	compiled := runtime.FuncForPC(function.Pointer())
	symbol := strings.ReplaceAll(compiled.Name(), "[...]", "")
	dir, rest := path.Split(symbol)
	parts := strings.Split(rest, ".")
	pkg := dir + parts[0]
	if len(parts) == 2 {
		return s.named(pkg, parts[1])
	}
	method, isMethod := strings.CutSuffix(parts[len(parts)-1], "-fm")
	name, line := compiled.FileLine(compiled.Entry())
	for _, file := range s.files(pkg) {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			start, end := s.positions.Position(decl.Pos()), s.positions.Position(decl.End())
			encloses := filepath.Base(start.Filename) == path.Base(name) && start.Line <= line && line <= end.Line
			if encloses || isMethod && decl.Name.Name == method && receiver(decl) == strings.Trim(parts[1], "(*)") {
				return declaration{pkg, decl.Name.Name, decl.Doc.Text(), decl}
			}
		}
	}
	return declaration{pkg: pkg}
}

func receiver(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if ident, ok := node.(*ast.Ident); ok {
				return ident.Name
			}
		}
	}
	return ""
}

// fieldComment returns the comment on a field, which may be that of an embedded struct.
func (s *sources) fieldComment(home declaration, owner reflect.Type, index []int) string {
	if len(index) > 1 {
		owner = owner.FieldByIndex(index[:len(index)-1]).Type
	}
	if owner.Name() != "" {
		home = s.ofType(owner)
	}
	name := owner.Field(index[len(index)-1]).Name
	for home.node != nil {
		for node := range ast.Preorder(home.node) {
			if field, ok := node.(*ast.Field); ok && field.Tag != nil && len(field.Names) > 0 && field.Names[0].Name == name {
				return cmp.Or(field.Doc, field.Comment).Text()
			}
		}
		home = s.underlying(home)
	}
	return ""
}

// underlying follows `type A B`.
func (s *sources) underlying(d declaration) declaration {
	if spec, ok := d.node.(*ast.TypeSpec); ok {
		if other, ok := spec.Type.(*ast.Ident); ok {
			return s.named(d.pkg, other.Name)
		}
	}
	return declaration{}
}
