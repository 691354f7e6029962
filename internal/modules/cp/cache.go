package cp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

type cacheKey struct{}

// cacheRoot returns a private folder that lasts as long as the job.
func cacheRoot(job *engine.Job) (string, error) {
	return engine.Cached(job, cacheKey{}, func() (string, error) {
		dir, err := os.MkdirTemp("", host.Scratch(""))
		if err == nil {
			job.AtEnd(func() { _ = host.RemoveAll(dir) })
		}
		return dir, err
	})
}

// cachePath returns where a file is cached. One that is on the host already stays where it is.
func cachePath(job *engine.Job, file *fetch.File) (string, error) {
	name := path.Join("files", path.Clean("/"+file.Env), path.Clean("/"+file.Path))
	if file.Remote() {
		address, _, _ := strings.Cut(file.String(), "?")
		name = path.Join("downloads", fmt.Sprintf("%x", sha256.Sum256([]byte(address)))[:16], path.Base(path.Clean("/"+address)))
	} else if !file.InTree() {
		return file.Path, nil
	}
	root, err := cacheRoot(job)
	return filepath.Join(root, filepath.FromSlash(name)), err
}

func cache(ctx context.Context, job *engine.Job, file *fetch.File) (any, error) {
	dest, err := cachePath(job, file)
	if err != nil || !file.InTree() && !file.Remote() {
		return dest, err
	}
	return save(ctx, file, dest, true)
}

type cacheFileArgs struct {
	pathArgs
	// The hash that the content must have.
	SourceHash string `arg:"source_hash"`
	// When False, accept any certificate from an HTTPS server.
	VerifySSL *bool `arg:"verify_ssl"`
}

// cacheFile keeps a file on the host until the job ends, and returns its path, or False if there is no such file.
func cacheFile(ctx context.Context, job *engine.Job, args cacheFileArgs) (any, error) {
	spec := args.spec(job)
	spec.SourceHash, spec.VerifySSL = args.SourceHash, args.VerifySSL
	return withFile(ctx, job, spec, false, func(file *fetch.File) (any, error) { return cache(ctx, job, file) })
}

type cacheFilesArgs struct {
	// A list of URLs, or text with commas between them.
	Paths []string `arg:"paths,required,csv"`
	inEnv
}

// cacheFiles is cache_file for several files.
func cacheFiles(ctx context.Context, job *engine.Job, args cacheFilesArgs) ([]any, error) {
	paths := make([]any, len(args.Paths))
	for i, url := range args.Paths {
		var err error
		if paths[i], err = cacheFile(ctx, job, cacheFileArgs{pathArgs: pathArgs{url, args.inEnv}}); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

type cacheDirArgs struct {
	pathArgs
	// Only the paths that match this glob, or after E@ this regular expression.
	Include string `arg:"include_pat"`
	// Leave out the paths that match this.
	Exclude string `arg:"exclude_pat"`
}

// cacheDir keeps a folder of the state tree on the host until the job ends, and returns the files' paths.
func cacheDir(ctx context.Context, job *engine.Job, args cacheDirArgs) ([]any, error) {
	return eachFile(ctx, job, args.url(job, args.Path), func(file *fetch.File, _ string) (any, error) {
		if included, err := matches(args.Include, file.Path, true); !included {
			return nil, err
		}
		if excluded, err := matches(args.Exclude, file.Path, false); excluded || err != nil {
			return nil, err
		}
		return cache(ctx, job, file)
	})
}

func matches(pattern, name string, withoutPattern bool) (bool, error) {
	expr, isRegexp := strings.CutPrefix(pattern, "E@")
	if pattern == "" {
		return withoutPattern, nil
	} else if !isRegexp {
		return pyre.Fnmatch(pattern, name), nil
	}
	compiled, err := pyre.Compile(expr, 0)
	if err != nil {
		return false, err
	}
	found, err := compiled.Search(name)
	return found != nil, err
}

// isCached returns the path at which this job has cached a file, or empty text.
func isCached(ctx context.Context, job *engine.Job, args pathArgs) (any, error) {
	return withFile(ctx, job, args.spec(job), "", func(file *fetch.File) (any, error) {
		dest, err := cachePath(job, file)
		if _, missing := os.Stat(dest); missing != nil {
			dest = ""
		}
		return dest, err
	})
}
