package cp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

type transfer struct {
	// A salt:// URL.
	Path string `arg:"path,required"`
	// Where to put it on the host.
	Dest string `arg:"dest,required"`
}

// render runs both paths through a template engine, if one is named.
func (t *transfer) render(ctx context.Context, job *engine.Job, template string) error {
	for _, text := range []*string{&t.Path, &t.Dest} {
		rendered, err := fetch.Templating{Template: template}.Render(ctx, job, fetch.Bytes([]byte(*text)), nil)
		if err != nil {
			return err
		}
		content, err := rendered.Read(ctx)
		if err != nil {
			return err
		}
		*text = string(content)
	}
	return nil
}

type getFileArgs struct {
	transfer
	inEnv
	// Make the destination's folder if it is missing.
	Makedirs bool `arg:"makedirs"`
	// A template engine to render both paths with.
	Template string `arg:"template"`
}

// getFile copies a file to the host and returns its path there, or empty text if there is no such file.
func getFile(ctx context.Context, job *engine.Job, args getFileArgs) (any, error) {
	if err := args.render(ctx, job, args.Template); err != nil {
		return nil, err
	}
	return withFile(ctx, job, fetch.Spec{Source: args.url(job, args.Path)}, "", func(file *fetch.File) (any, error) {
		return save(ctx, file, args.Dest, args.Makedirs)
	})
}

type getURLArgs struct {
	// A salt:// or HTTP(S) URL.
	Path string `arg:"path,required"`
	// Where to put it on the host. Without one it is cached; with None its text is returned.
	Dest bind.Optional `arg:"dest"`
	inEnv
	// Make the destination's folder if it is missing.
	Makedirs bool `arg:"makedirs"`
	// The hash that the content must have.
	SourceHash string `arg:"source_hash"`
}

// getURL downloads a file to the host and returns its path there, or False if there is no such file.
func getURL(ctx context.Context, job *engine.Job, args getURLArgs) (any, error) {
	spec := fetch.Spec{Source: args.url(job, args.Path), SourceHash: args.SourceHash}
	return withFile(ctx, job, spec, false, func(file *fetch.File) (any, error) {
		dest, isPath := args.Dest.Value.(string)
		if args.Dest.Given && !isPath {
			content, err := file.Read(ctx)
			return string(content), err
		}
		if dest == "" {
			return cache(ctx, job, file)
		}
		return save(ctx, file, dest, args.Makedirs)
	})
}

type getDirArgs struct {
	transfer
	inEnv
	// A template engine to render both paths with.
	Template string `arg:"template"`
}

// getDir copies a folder of the state tree into a folder on the host, and returns the files' paths.
func getDir(ctx context.Context, job *engine.Job, args getDirArgs) ([]any, error) {
	if err := args.render(ctx, job, args.Template); err != nil {
		return nil, err
	}
	return eachFile(ctx, job, args.url(job, args.Path), func(file *fetch.File, dir string) (any, error) {
		below := strings.TrimPrefix(file.Path, path.Dir(dir)+"/")
		return save(ctx, file, filepath.Join(args.Dest, filepath.FromSlash(below)), true)
	})
}

// eachFile returns what use, which is also told the folder, makes of each file below a salt:// URL. It leaves out None.
func eachFile(ctx context.Context, job *engine.Job, url string, use func(file *fetch.File, dir string) (any, error)) ([]any, error) {
	env, dir, ok := tree.ParseURL(url, "")
	if !ok {
		return nil, fmt.Errorf("'%s' is not a salt:// URL", fetch.Redact(url))
	}
	dir = strings.TrimSuffix(dir, "/")
	listing, err := job.Files.List(ctx, env, dir)
	if err != nil {
		return nil, err
	}
	var results []any
	for _, name := range listing.Files {
		result, err := withFile(ctx, job, fetch.Spec{Source: inEnv{env}.url(job, "salt://"+name)}, nil, func(file *fetch.File) (any, error) {
			return use(file, dir)
		})
		if err != nil {
			return nil, err
		} else if result != nil {
			results = append(results, result)
		}
	}
	return results, nil
}

type getTemplateArgs struct {
	transfer
	// The template engine.
	Template string `arg:"template" default:"jinja"`
	inEnv
	// Make the destination's folder if it is missing.
	Makedirs bool `arg:"makedirs"`
	// Variables for the template.
	Vars *value.Dict `arg:"**"`
}

// getTemplate renders a file onto the host and returns its path there, or empty text if there is no such file.
func getTemplate(ctx context.Context, job *engine.Job, args getTemplateArgs) (any, error) {
	return withFile(ctx, job, fetch.Spec{Source: args.url(job, args.Path)}, "", func(file *fetch.File) (any, error) {
		templating := fetch.Templating{Template: args.Template, Context: args.Vars.Dict("context"), Defaults: args.Vars.Dict("defaults")}
		rendered, err := templating.Render(ctx, job, file, args.Vars)
		if err != nil {
			return nil, err
		}
		if args.Dest != "" {
			return save(ctx, rendered, args.Dest, args.Makedirs)
		}
		dir, err := cacheRoot(job)
		if err != nil {
			return nil, err
		}
		return rendered.Save(ctx, dir, "rendered-")
	})
}

// save writes a file at path, and returns that path.
func save(ctx context.Context, file *fetch.File, dest string, makedirs bool) (any, error) {
	if info, err := os.Stat(dest); strings.HasSuffix(dest, "/") || err == nil && info.IsDir() {
		dest = filepath.Join(dest, path.Base(cmp.Or(filepath.ToSlash(file.Path), file.String())))
	}
	if makedirs {
		if err := os.MkdirAll(filepath.Dir(dest), 0o755); err != nil {
			return nil, err
		}
	}
	return dest, file.Write(ctx, dest, host.WriteOptions{})
}
