package lint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// checkSources checks what a state takes from the tree and the pillar. It returns the text of the state's templates.
func (s state) checkSources(ctx context.Context) string {
	var templates strings.Builder
	for _, arg := range []string{"source", "name", "source_hash", "key_url", "requirements", "query_file", "sources"} {
		if !s.signature.Has(arg) || arg == "name" && (!s.signature.Has("source") || value.Truth(s.Args.Get("source"))) {
			continue
		}
		choices := [][]string{urlsOf(s.Args.Get(arg))}
		if arg == "sources" { // all are needed, where elsewhere the first that exists will do
			choices = slices.Collect(slices.Chunk(choices[0], 1))
		}
		for _, urls := range choices {
			for _, file := range s.find(ctx, arg, urls) {
				if arg != "source_hash" && arg != "key_url" {
					templates.WriteString(s.checkTemplate(ctx, file))
				}
			}
		}
	}
	if s.signature.Has("contents_pillar") {
		s.checkPillarKeys(ctx)
		templates.WriteString(value.Str(s.Args.Get("contents")))
	}
	if !value.Truth(s.Args.Get("template")) {
		return ""
	}
	return templates.String()
}

// urlsOf reads one URL or a list, whose items may be `URL: HASH` or `PACKAGE: URL`.
func urlsOf(given any) (urls []string) {
	items, _ := bind.As[[]any](given) // any value is a list of one
	for _, item := range items {
		pair, _ := item.(*value.Dict)
		for key, v := range pair.All() {
			if item = v; strings.Contains(value.Str(key), "/") {
				item = key
			}
		}
		urls = append(urls, value.Str(item))
	}
	return urls
}

// find returns the files of the first URL that exists, and reports it if none can.
func (s state) find(ctx context.Context, arg string, urls []string) []render.File {
	var env, name string
	for _, url := range urls {
		var inTree bool
		if env, name, inTree = tree.ParseURL(url, cmp.Or(s.Args.Text("saltenv"), s.Env)); !inTree {
			return nil // the host may have it
		}
		if arg == "name" {
			name, _, _ = strings.Cut(name, " ") // a script's arguments follow it
		}
		files, err := s.filesAt(ctx, env, name, url)
		if err == nil {
			return files
		} else if !errors.Is(err, fs.ErrNotExist) {
			s.flag(Error, kindSource, s.ArgPos(arg), "%w", err)
			return nil
		}
	}
	if len(urls) == 0 || slices.ContainsFunc(urls, s.mayBeGuess) {
		return nil
	}
	if len(urls) > 1 {
		s.flag(s.gravity(), kindSource, s.ArgPos(arg), "none of the sources was found in the environment '%s': %s", env, strings.Join(urls, ", "))
		return nil
	}
	top, _, _ := strings.Cut(name, "/")
	if top == name {
		top = ""
	}
	nearby, _ := s.job.Files.List(ctx, env, top) // without a listing there is just no hint
	hint := source.DidYouMean(name, slices.Concat(nearby.Files, nearby.Dirs))
	s.flag(s.gravity(), kindSource, s.ArgPos(arg), "the source salt://%s was not found in the environment '%s'%s", name, env, hint)
	return nil
}

func (s state) mayBeGuess(url string) bool {
	return !s.file.spellsOut(path.Base(url)) || s.file.doubtful && showsGuess(url)
}

// gravity is the severity of a fault that shows only when the state does its work.
func (s state) gravity() Severity {
	for _, guard := range []string{"onlyif", "unless", "creates", "onfail"} {
		if value.Truth(s.Args.Get(guard)) {
			return Warning
		}
	}
	if s.Args.Get("replace") == false || s.Args.Get("create") == false {
		return Warning
	}
	return Error
}

// filesAt returns a file or, for file.recurse, those of a folder. They are not yet read.
func (s state) filesAt(ctx context.Context, env, name, url string) ([]render.File, error) {
	if s.StateFunction() != "file.recurse" {
		_, err := s.job.Files.Stat(ctx, env, name)
		return []render.File{{Env: env, Path: name, Vars: value.NewDict("source", url)}}, err
	}
	name = strings.Trim(path.Clean("/"+name), "/")
	listing, err := s.job.Files.List(ctx, env, name)
	if err == nil && len(listing.Files)+len(listing.Dirs)+len(listing.Symlinks) == 0 {
		parent, _ := s.job.Files.List(ctx, env, strings.Trim(path.Dir("/"+name), "/")) // it tells an empty folder from none
		if !slices.Contains(parent.Dirs, name) {
			return nil, fs.ErrNotExist
		}
	}
	if s.Args.Has("include_pat") || s.Args.Has("exclude_pat") || s.Args.Has("maxdepth") {
		return nil, err // some are not templates
	}
	var files []render.File
	for _, file := range listing.Files {
		files = append(files, render.File{Env: env, Path: file, Vars: value.NewDict("source", "salt://"+file)})
	}
	return files, err
}

// checkTemplate renders a source as the state would, and returns its text.
func (s state) checkTemplate(ctx context.Context, file render.File) string {
	engine := s.Args.Text("template")
	if !s.signature.Has("template") || !value.Truth(s.Args.Get("template")) || engine == "False" {
		return ""
	}
	var err error
	if file.Text, err = s.job.Files.Read(ctx, file.Env, file.Path); err != nil || !utf8.Valid(file.Text) {
		return ""
	}
	file.Vars.Update(s.variables())
	attempt := func(renderer *render.Renderer) error {
		_, err := renderer.Text(ctx, engine, file)
		if placed := innermost(err); placed != nil && placed.Pos.Line == 0 {
			placed.Pos = s.ArgPos("template")
		}
		return err
	}
	before := len(s.findings)
	if s.file.doubtful {
		// Its variables may be guesses, so only its syntax counts. A fault is reported on the way.
		_ = s.renderGuessing(ctx, file, attempt)
	} else if s.render(ctx, file, attempt) != nil && s.findings[before].Severity == Error {
		s.findings[before].Severity = s.gravity()
	}
	return string(file.Text)
}

// variables returns what a state's template sees, besides Salt's own.
func (s state) variables() *value.Dict {
	vars := value.NewDict()
	for _, arg := range s.Args.Names() {
		if !s.signature.Has(arg) {
			vars.Set(arg, s.Args.Get(arg))
		}
	}
	for _, arg := range []string{"name", "user", "group", "mode", "attrs"} {
		vars.Set(arg, s.Args.Get(arg))
	}
	if gathered := s.accumulated[s.Name]; gathered != nil {
		vars.Set("accumulator", gathered)
	}
	vars.Update(s.Args.Dict("defaults"))
	vars.Update(s.Args.Dict("context"))
	return value.DeepCopy(vars)
}

// accumulated returns, for each file, the lines that file.accumulated gathers under each name.
func accumulated(chunks []*compile.Chunk) map[string]*value.Dict {
	byFile := map[string]*value.Dict{}
	for _, chunk := range chunks {
		if file := chunk.Args.Text("filename"); chunk.StateFunction() == "file.accumulated" {
			byFile[file] = cmp.Or(byFile[file], value.NewDict())
			lines, _ := value.Items(byFile[file].Get(chunk.Name))
			more, _ := bind.As[[]any](chunk.Args.Get("text")) // any value is a list of one
			byFile[file].Set(chunk.Name, value.ListOf(slices.Concat(lines, more)))
		}
	}
	return byFile
}

func (s state) checkPillarKeys(ctx context.Context) {
	pillar, _ := s.job.Pillar(ctx) // set by WithPillar, so never fetched
	keys, _ := bind.As[[]string](s.Args.Get("contents_pillar"))
	for _, key := range keys {
		_, found := data.Traverse(pillar, key, cmp.Or(s.Args.Text("contents_delimiter"), ":"))
		if !found && !s.vaguePillar && s.file.spellsOut(key) {
			s.flag(s.gravity(), kindSource, s.ArgPos("contents_pillar"), "the pillar key '%s' does not exist", key)
		}
	}
}
