// Package fetch reads the sources that states name: salt:// and HTTP(S) URLs, and paths on the host.
// Content is streamed and checked against its hash on the way. No message holds a URL's credentials.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// Spec holds the arguments that name a source. States embed it.
type Spec struct {
	// Source is a salt://, http://, https:// or file:// URL, or a path on the host.
	// Of a list, the first that exists is used, and an item may be `URL: HASH`.
	Source any `arg:"source"`
	// SourceHash is what a download must match: a hash, TYPE=HASH, or the URL or path of a file of hashes.
	SourceHash string `arg:"source_hash,off"`
	// SourceHashName picks the line of a file of hashes, when neither the source's name nor the target's is in it.
	SourceHashName string `arg:"source_hash_name,off"`
	// SkipVerify accepts a download without checking its hash.
	SkipVerify bool `arg:"skip_verify"`
	// VerifySSL, when False, accepts any certificate from an HTTPS server.
	VerifySSL *bool `arg:"verify_ssl"`
}

// Find returns the first of the sources that exists, with the hash that it must have. It downloads nothing
// but a file of hashes, in which target (the path being managed, or "") helps to find the line.
// A download needs a hash or SkipVerify. The error for a missing source matches fs.ErrNotExist.
func (s Spec) Find(ctx context.Context, job *engine.Job, target string) (*File, error) {
	file, hash, err := s.choose(ctx, job)
	switch {
	case err != nil:
		return nil, err
	case file.InTree() || s.SkipVerify:
	case hash != "":
		s.SourceHash = hash
		if file.Hash, err = s.Expected(ctx, job, file.given, target); err != nil {
			return nil, err
		}
	case file.Remote():
		return nil, fmt.Errorf("%s cannot be verified: set source_hash, or skip_verify: True", file)
	}
	return file, nil
}

// Locate is Find for a source, or a list of them, that needs no hash.
func Locate(ctx context.Context, job *engine.Job, source any) (*File, error) {
	return Spec{Source: source, SkipVerify: true}.Find(ctx, job, "")
}

// Read returns the whole content of a source that needs no hash. The caller must not change it.
func Read(ctx context.Context, job *engine.Job, source any) ([]byte, error) {
	file, err := Locate(ctx, job, source)
	if err != nil {
		return nil, err
	}
	return file.Read(ctx)
}

// choose returns the source to use, and its source_hash.
func (s Spec) choose(ctx context.Context, job *engine.Job) (*File, string, error) {
	items, isList := value.Items(s.Source)
	if !isList {
		file, err := s.locate(ctx, job, s.Source)
		return file, s.SourceHash, err
	}
	var reasons []string
	for _, item := range items {
		hash := s.SourceHash
		if pair, ok := item.(*value.Dict); ok && pair.Len() == 1 {
			if item = pair.Keys()[0]; value.Truth(pair.Get(item)) {
				hash = pair.Text(item)
			}
		}
		file, err := s.locate(ctx, job, item)
		if err == nil && file.Remote() {
			if err = file.Probe(ctx); err != nil && ctx.Err() == nil {
				err = missing(err.Error()) // a mirror that is down is passed over
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return file, hash, err
		}
		reasons = append(reasons, "\n  "+err.Error())
	}
	return nil, "", missing("none of the sources was found" + strings.Join(reasons, ""))
}

func (s Spec) locate(ctx context.Context, job *engine.Job, source any) (*File, error) {
	url, ok := source.(string)
	if !ok {
		return nil, fmt.Errorf("a source must be a URL or a path, not this %s", value.TypeName(source))
	}
	scheme, rest, isURL := strings.Cut(url, "://")
	switch scheme = strings.ToLower(scheme); {
	case !isURL || filepath.IsAbs(url):
		return local(url, url)
	case scheme == "file":
		if host.Windows && filepath.IsAbs(strings.TrimPrefix(rest, "/")) {
			rest = strings.TrimPrefix(rest, "/") // file:///C:/x
		}
		return local(url, rest)
	case scheme == "salt":
		return inTree(ctx, job, "salt://"+rest)
	case scheme == "http" || scheme == "https":
		client := Client(job, s.VerifySSL == nil || *s.VerifySSL)
		open := func(ctx context.Context) (io.ReadCloser, error) { return download(ctx, client, url) }
		return &File{given: url, remote: true, Size: -1, open: open}, nil
	}
	return nil, fmt.Errorf("%s: Pinch reads only salt://, http://, https:// and file:// URLs", Redact(url))
}

func inTree(ctx context.Context, job *engine.Job, url string) (*File, error) {
	env, path, _ := tree.ParseURL(url, job.Env())
	info, err := job.Files.Stat(ctx, env, path)
	if err != nil {
		return nil, err
	}
	return &File{
		given: url, Env: env, Path: path, Size: info.Size, Mode: new(host.ModeOf(info.Mode)), Hash: Hash{"sha256", info.SHA256},
		open: func(ctx context.Context) (io.ReadCloser, error) { return job.Files.Open(ctx, env, path) },
	}, nil
}

func local(url, path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, missing(fmt.Sprintf("the source %s does not exist on the host", path))
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() && path != os.DevNull:
		return nil, fmt.Errorf("the source %s is not a regular file", path)
	}
	// The size is left unknown, since files in /proc and /sys misreport theirs.
	return &File{
		given: url, Path: path, Size: -1, Mode: new(host.ModeOf(info.Mode())),
		open: func(context.Context) (io.ReadCloser, error) { return os.Open(path) },
	}, nil
}

// missing is an error that matches fs.ErrNotExist.
type missing string

func (m missing) Error() string      { return string(m) }
func (missing) Is(target error) bool { return target == fs.ErrNotExist }
