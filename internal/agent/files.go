package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/wire"
)

// remoteFiles is the controller's tree. It remembers every answer for the length of a job.
type remoteFiles struct {
	peer wire.Peer

	mutex    sync.Mutex
	envs     []string
	files    map[place]wire.File
	listings map[place]tree.Listing
	used     map[wire.FileQuery]bool
	kept     int // bytes of content
}

// maxKept bounds the content that is remembered, which a large folder of small files would otherwise all become.
const maxKept = 32 << 20

type place struct{ env, path string }

func newRemoteFiles(peer wire.Peer, first wire.Bundle) *remoteFiles {
	r := &remoteFiles{
		peer: peer, envs: first.Envs,
		files: map[place]wire.File{}, listings: map[place]tree.Listing{}, used: map[wire.FileQuery]bool{},
	}
	r.remember(first)
	return r
}

func (r *remoteFiles) Envs(context.Context) ([]string, error) { return slices.Clone(r.envs), nil }

func (r *remoteFiles) Stat(ctx context.Context, env, name string) (tree.Info, error) {
	file, err := r.file(ctx, wire.FileQuery{Env: env, Path: name, Want: wire.WantInfo})
	return file.Info, err
}

func (r *remoteFiles) Read(ctx context.Context, env, name string) ([]byte, error) {
	file, err := r.file(ctx, wire.FileQuery{Env: env, Path: name, Want: wire.WantContent})
	if err != nil || whole(file) {
		return file.Content, err
	}
	content, err := r.stream(ctx, file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (r *remoteFiles) Open(ctx context.Context, env, name string) (io.ReadCloser, error) {
	file, err := r.file(ctx, wire.FileQuery{Env: env, Path: name, Want: wire.WantContent})
	if err != nil {
		return nil, err
	}
	if whole(file) {
		return io.NopCloser(bytes.NewReader(file.Content)), nil
	}
	return r.stream(ctx, file)
}

func (r *remoteFiles) List(ctx context.Context, env, dir string) (tree.Listing, error) {
	query := wire.FileQuery{Env: env, Path: strings.Trim(dir, "/"), Want: wire.WantListing}
	return answer(ctx, r, query, func() (tree.Listing, bool) {
		listing, ok := r.listings[place{env, query.Path}]
		return listing, ok
	})
}

func (r *remoteFiles) file(ctx context.Context, query wire.FileQuery) (wire.File, error) {
	query.Path = path.Clean(query.Path)
	file, err := answer(ctx, r, query, func() (wire.File, bool) {
		if file, ok := r.files[place{query.Env, query.Path}]; ok {
			return file, query.Want == wire.WantInfo || whole(file) || file.Info.Size > wire.InlineLimit
		}
		// A formula's listing rules out the many paths that it merely tries.
		folder, _, nested := strings.Cut(query.Path, "/")
		listing, listed := r.listings[place{query.Env, folder}]
		_, exists := slices.BinarySearch(listing.Files, query.Path)
		return wire.File{Missing: true}, nested && listed && !exists && !belowLink(listing, query.Path)
	})
	if err == nil && file.Missing {
		err = tree.NotFound(query.Env, query.Path)
	}
	return file, err
}

// belowLink reports whether a path goes through a link. A listing stops where links loop, so it may lack such a path.
func belowLink(listing tree.Listing, name string) bool {
	for i, char := range name {
		if char == '/' && listing.Symlinks[name[:i]] != "" {
			return true
		}
	}
	return false
}

func whole(file wire.File) bool { return int64(len(file.Content)) == file.Info.Size }

// answer asks the controller unless recall, which runs under the lock, already knows.
func answer[T any](ctx context.Context, r *remoteFiles, query wire.FileQuery, recall func() (T, bool)) (T, error) {
	r.mutex.Lock()
	r.used[query] = true
	known, ok := recall()
	r.mutex.Unlock()
	if ok {
		return known, nil
	}
	bundle, err := wire.FetchFiles.Call(ctx, r.peer, query)
	if err != nil {
		return known, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.remember(bundle)
	if known, ok = recall(); !ok {
		return known, fmt.Errorf("the controller did not answer for salt://%s", query.Path)
	}
	return known, nil
}

func (r *remoteFiles) remember(bundle wire.Bundle) {
	if r.kept > maxKept {
		for where, file := range r.files {
			file.Content = nil
			r.files[where] = file
		}
		r.kept = 0
	}
	for _, file := range bundle.Files {
		if old, ok := r.files[place{file.Env, file.Path}]; !ok || !whole(old) {
			r.files[place{file.Env, file.Path}] = file
			r.kept += len(file.Content)
		}
	}
	for _, listing := range bundle.Listings {
		r.listings[place{listing.Env, listing.Dir}] = listing.Listing
	}
}

func (r *remoteFiles) usedQueries() []wire.FileQuery {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Collect(maps.Keys(r.used))
}

func (r *remoteFiles) stream(ctx context.Context, file wire.File) (io.ReadCloser, error) {
	_, stream, err := wire.OpenFile.Open(ctx, r.peer, wire.FileQuery{Env: file.Env, Path: file.Path})
	if err != nil {
		return nil, err
	}
	return &download{ctx: ctx, ReadCloser: stream, file: file, hash: sha256.New()}, nil
}

// download fails, rather than ends, when a file arrives cut short or is not the one that was described.
type download struct {
	ctx context.Context
	io.ReadCloser
	file wire.File
	hash hash.Hash
}

func (d *download) Read(p []byte) (int, error) {
	if d.ctx.Err() != nil {
		return 0, context.Cause(d.ctx)
	}
	n, err := d.ReadCloser.Read(p)
	d.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(d.hash.Sum(nil)) != d.file.Info.SHA256 {
		err = fmt.Errorf("salt://%s arrived incomplete, or changed on the controller during the run", d.file.Path)
	}
	return n, err
}
