package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// maxNested bounds templates that render others through functions such as slsutil.renderer.
const maxNested = 50

type nestedKey struct{}

// template is one rendering of a file, and the jinja.Host of all that it imports.
type template struct {
	*Renderer
	ctx     context.Context
	env     string
	options syntax.Options
	globals map[string]any
}

// jinja renders text. As an SLS file, it has the variables that say where it is.
func (r *Renderer) jinja(ctx context.Context, file File, text string, asSLS bool) (string, *jinja.Output, error) {
	nested, _ := ctx.Value(nestedKey{}).(int)
	if nested >= maxNested {
		return "", nil, source.Errorf(file.pos(), "templates render each other more than %d deep", maxNested)
	}
	t := &template{Renderer: r, ctx: context.WithValue(ctx, nestedKey{}, nested+1), env: cmp.Or(file.Env, "base")}
	t.globals = t.variables(file, asSLS)
	t.options = r.jinjaOptions(value.Truth(t.globals["sls"]))
	parsed, err := r.Cache.parse(file.Path, text, t.options)
	if err != nil {
		return "", nil, err
	}
	env := jinja.Env{Host: t, Globals: t.globals, AllowUndefined: value.Truth(r.Opts.Get("allow_undefined"))}
	out, err := jinja.Render(t.ctx, env, parsed)
	if err != nil {
		return "", nil, err
	}
	// Jinja drops a final newline, and Salt puts one back, whatever white space control did.
	if strings.HasSuffix(text, "\n") {
		return out.String() + "\n", out, nil
	}
	return out.String(), out, nil
}

func (r *Renderer) jinjaOptions(forSLS bool) syntax.Options {
	name := "jinja_env"
	if forSLS {
		name = "jinja_sls_env"
	}
	env := value.NewDict()
	for key, setting := range r.Opts.Dict(name).All() {
		env.Set(strings.ToLower(value.Str(key)), setting)
	}
	return syntax.Options{
		BlockStart: env.Text("block_start_string"), BlockEnd: env.Text("block_end_string"),
		VariableStart: env.Text("variable_start_string"), VariableEnd: env.Text("variable_end_string"),
		CommentStart: env.Text("comment_start_string"), CommentEnd: env.Text("comment_end_string"),
		LineStatement: env.Text("line_statement_prefix"), LineComment: env.Text("line_comment_prefix"),
		Newline:             env.Text("newline_sequence"),
		TrimBlocks:          value.Truth(env.Get("trim_blocks")) || value.Truth(r.Opts.Get("jinja_trim_blocks")),
		LstripBlocks:        value.Truth(env.Get("lstrip_blocks")) || value.Truth(r.Opts.Get("jinja_lstrip_blocks")),
		KeepTrailingNewline: value.Truth(env.Get("keep_trailing_newline")),
	}
}

// Load implements jinja.Host. Like Salt's loader, it leaves tpldir and its kin naming the file that was loaded last.
func (t *template) Load(name string, from *syntax.File) (*syntax.File, error) {
	first, _, _ := strings.Cut(name, "/")
	found, dir := path.Clean(strings.TrimLeft(name, "/")), path.Dir(name)
	candidates := []string{found}
	if first == "." || first == ".." {
		// Salt starts from tpldir, which an earlier import may have moved; the importer's own folder comes second.
		dir, candidates = path.Dir(from.Name), []string{path.Join(path.Dir(from.Name), name)}
		if tpldir, ok := t.globals["tpldir"].(string); ok {
			dir, candidates = tpldir, append([]string{path.Join(tpldir, name)}, candidates...)
		}
	}
	var data []byte
	var err error
	for _, found = range candidates {
		if data, err = t.read(found); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return nil, t.suggestFile(err, name, found)
	}
	t.globals["tplfile"], t.globals["tpldir"], t.globals["tpldot"] = name, dir, joinedBy(dir, ".")
	return t.Cache.parse(found, strings.TrimPrefix(string(data), byteOrderMark), t.options)
}

func (t *template) read(name string) ([]byte, error) {
	if t.Files == nil || !fs.ValidPath(name) {
		return nil, tree.NotFound(t.env, name)
	}
	return t.Files.Read(t.ctx, t.env, name)
}

func (t *template) suggestFile(err error, name, tried string) error {
	if t.Files == nil || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return missingImport{err, func() string {
		if rest, ok := strings.CutPrefix(name, "salt://"); ok {
			return fmt.Sprintf("; an import takes a plain path: '%s'", rest)
		}
		top, _, nested := strings.Cut(tried, "/")
		if !nested || !fs.ValidPath(tried) {
			return ""
		}
		listing, _ := t.Files.List(t.ctx, t.env, top) // without a listing there is just no hint
		return source.DidYouMean(tried, listing.Files)
	}}
}

// missingImport works its hint out late, since `ignore missing` never needs it.
type missingImport struct {
	err  error
	hint func() string
}

func (m missingImport) Error() string { return m.err.Error() + m.hint() }

func (m missingImport) Unwrap() error { return m.err }

// Decode implements jinja.Host.
func (*template) Decode(format string, out *jinja.Output) (v any, err error) {
	if format == "json" {
		v, err = parseJSON(out.String())
	} else {
		v, err = yaml.LoadUnshared(out.String())
	}
	return v, origin{output: out}.place(err, out.String())
}
