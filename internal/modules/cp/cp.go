// Package cp lists the state tree, and copies its files to the host.
package cp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Module returns the cp module.
func Module() engine.Module {
	return engine.Module{Name: "cp", Functions: []engine.Function{
		engine.Pure("envs", envs),
		engine.Pure("list_master", listMaster),
		engine.Pure("list_master_dirs", listMasterDirs),
		engine.Pure("list_master_symlinks", listMasterSymlinks),
		engine.Pure("list_states", listStates),
		engine.Func("get_file_str", getFileStr),
		engine.Func("hash_file", hashFile),
		engine.Func("stat_file", statFile),
		engine.Func("get_file", getFile).Ignores("gzip"),
		engine.Func("get_url", getURL),
		engine.Func("get_dir", getDir).Ignores("gzip"),
		engine.Func("get_template", getTemplate),
		engine.Func("cache_file", cacheFile).Ignores("use_etag"),
		engine.Func("cache_files", cacheFiles),
		engine.Func("cache_dir", cacheDir).Ignores("include_empty"),
		engine.Func("is_cached", isCached),
	}}
}

// envs returns the names of the environments.
func envs(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return job.Files.Envs(ctx)
}

type inEnv struct {
	// The environment; the current one unless given.
	Env string `arg:"saltenv"`
}

func (e inEnv) name(job *engine.Job) string { return cmp.Or(e.Env, job.Env()) }

// url pins a salt:// URL to the environment, unless it names its own.
func (e inEnv) url(job *engine.Job, url string) string {
	if env, name, ok := tree.ParseURL(url, e.name(job)); ok {
		return "salt://" + name + "?saltenv=" + env
	}
	return url
}

type listArgs struct {
	inEnv
	// List only the paths that start with this.
	Prefix string `arg:"prefix"`
}

func (args listArgs) list(ctx context.Context, job *engine.Job) (tree.Listing, error) {
	prefix := strings.Trim(args.Prefix, "/")
	dir, _ := path.Split(prefix)
	listing, err := job.Files.List(ctx, args.name(job), strings.TrimSuffix(dir, "/"))
	outside := func(name string) bool { return !strings.HasPrefix(name, prefix) }
	links := map[string]string{}
	for name, target := range listing.Symlinks {
		if !outside(name) {
			links[name] = target
		}
	}
	return tree.Listing{
		Files: slices.DeleteFunc(slices.Clone(listing.Files), outside), Dirs: slices.DeleteFunc(slices.Clone(listing.Dirs), outside), Symlinks: links,
	}, err
}

// listMaster returns the paths of the state tree's files.
func listMaster(ctx context.Context, job *engine.Job, args listArgs) ([]string, error) {
	listing, err := args.list(ctx, job)
	return listing.Files, err
}

// listMasterDirs returns the paths of the state tree's folders.
func listMasterDirs(ctx context.Context, job *engine.Job, args listArgs) ([]string, error) {
	listing, err := args.list(ctx, job)
	return listing.Dirs, err
}

// listMasterSymlinks returns the state tree's symlinks and their targets.
func listMasterSymlinks(ctx context.Context, job *engine.Job, args listArgs) (map[string]string, error) {
	listing, err := args.list(ctx, job)
	return listing.Symlinks, err
}

// listStates returns the names of the SLS files.
func listStates(ctx context.Context, job *engine.Job, args inEnv) ([]string, error) {
	listing, err := job.Files.List(ctx, args.name(job), "")
	return listing.States(), err
}

type pathArgs struct {
	// A salt:// or HTTP(S) URL, or a path on the host.
	Path string `arg:"path,required"`
	inEnv
}

// withFile calls use on a source, or returns missing if there is no such file, as Salt's cp functions do.
func withFile(ctx context.Context, job *engine.Job, spec fetch.Spec, missing any, use func(*fetch.File) (any, error)) (any, error) {
	spec.SkipVerify = spec.SourceHash == ""
	file, err := spec.Find(ctx, job, "")
	if errors.Is(err, fs.ErrNotExist) {
		return missing, nil
	} else if err != nil {
		return nil, err
	}
	return use(file)
}

func (args pathArgs) spec(job *engine.Job) fetch.Spec {
	return fetch.Spec{Source: args.url(job, args.Path)}
}

// getFileStr returns a file's text, or False if there is no such file.
func getFileStr(ctx context.Context, job *engine.Job, args pathArgs) (any, error) {
	return withFile(ctx, job, args.spec(job), false, func(file *fetch.File) (any, error) {
		content, err := file.Read(ctx)
		return string(content), err
	})
}

// hashFile returns a file's SHA-256.
func hashFile(ctx context.Context, job *engine.Job, args pathArgs) (any, error) {
	return withFile(ctx, job, args.spec(job), "", func(file *fetch.File) (any, error) {
		hash, err := file.Sum(ctx)
		return value.NewDict("hsum", hash.Sum, "hash_type", hash.Type), err
	})
}

type statArgs struct {
	pathArgs
	// Return the permissions as octal text, rather than st_mode as a number.
	Octal bool `arg:"octal" default:"true"`
}

// statFile returns a file's permissions, or None if there is no such file.
func statFile(ctx context.Context, job *engine.Job, args statArgs) (any, error) {
	const regularFile = 0o100000
	return withFile(ctx, job, args.spec(job), nil, func(file *fetch.File) (any, error) {
		switch {
		case file.Mode == nil:
			return nil, nil
		case args.Octal:
			return file.Mode.String(), nil
		}
		return regularFile | int64(*file.Mode), nil
	})
}
