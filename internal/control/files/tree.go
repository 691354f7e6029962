// Package files serves a controller's roots, to hosts and to itself.
package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/wire"
)

const (
	anyEnv = "__env__"
	// contentBudget bounds the small files that a Tree keeps in memory.
	contentBudget = 32 << 20
)

// Tree is a tree.Files over folders. It reads and hashes each file once for all hosts, so one serves one run.
type Tree struct {
	// Ignored files are neither listed nor served. Set it before the first use.
	Ignored config.Ignored

	roots  config.Roots
	guard  guard
	custom func() []wire.FileQuery
	// spellings is nil where a file has only one name.
	spellings *spellings

	mutex sync.Mutex
	files map[string]func() (file, error) // by real path
	kept  int64
}

type file struct {
	path    string // real
	info    tree.Info
	content []byte // nil unless small
}

// New returns the tree of these roots, without the files and folders that are private.
func New(roots config.Roots, private ...string) *Tree {
	t := &Tree{roots: roots, guard: newGuard(private), files: map[string]func() (file, error){}}
	if looseNames {
		t.spellings = new(spellings)
	}
	t.custom = sync.OnceValue(t.customQueries)
	return t
}

// Envs implements tree.Files.
func (t *Tree) Envs(context.Context) ([]string, error) {
	var envs []string
	for _, root := range t.roots {
		if root.Env != anyEnv && !slices.Contains(envs, root.Env) {
			envs = append(envs, root.Env)
		}
	}
	return envs, nil
}

// Stat implements tree.Files.
func (t *Tree) Stat(_ context.Context, env, name string) (tree.Info, error) {
	found, err := t.find(env, name)
	return found.info, err
}

// Read implements tree.Files.
func (t *Tree) Read(_ context.Context, env, name string) ([]byte, error) {
	found, err := t.find(env, name)
	if err != nil {
		return nil, err
	}
	return found.read()
}

// Open implements tree.Files.
func (t *Tree) Open(_ context.Context, env, name string) (io.ReadCloser, error) {
	found, err := t.find(env, name)
	if err != nil {
		return nil, err
	}
	return os.Open(found.path)
}

func (f file) read() ([]byte, error) {
	if f.content != nil {
		return f.content, nil
	}
	return os.ReadFile(f.path)
}

// dirs returns the real folders of an environment.
func (t *Tree) dirs(env string) []string {
	wanted := env
	if !slices.ContainsFunc(t.roots, func(root config.Root) bool { return root.Env == env }) {
		// The name becomes part of a path, and a host chooses it.
		if !servable(env) || env == "." || strings.Contains(env, "/") {
			return nil
		}
		wanted = anyEnv
	}
	var dirs []string
	for _, root := range t.roots {
		if root.Env != wanted || !t.spellsEnv(root.Dir, env) {
			continue
		}
		if dir, err := realPath(strings.ReplaceAll(root.Dir, anyEnv, env)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// spellsEnv reports whether an environment's name is exactly that of the folder which it picks, if it picks one.
func (t *Tree) spellsEnv(dir, env string) bool {
	before, _, picks := strings.Cut(dir+string(filepath.Separator), string(filepath.Separator)+anyEnv+string(filepath.Separator))
	return t.spellings == nil || !picks || t.spellings.exact(before+string(filepath.Separator), env)
}

// locate follows a path's symlinks, and reports false if it leads nowhere or to something private.
func (t *Tree) locate(root, name string) (string, fs.FileInfo, bool) {
	target, err := realPath(filepath.Join(root, filepath.FromSlash(name)))
	if err != nil || t.guard.hides(root, target) || t.spellings != nil && !t.spellings.exact(root, name) {
		return "", nil, false
	}
	info, err := os.Stat(target)
	return target, info, err == nil
}

func (t *Tree) find(env, name string) (file, error) {
	if clean := path.Clean(name); servable(clean) && !t.Ignored.Has(clean) {
		for _, root := range t.dirs(env) {
			if target, info, ok := t.locate(root, clean); ok && info.Mode().IsRegular() {
				found, err := t.load(target, info)
				if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
					err = fmt.Errorf("the controller cannot read salt://%s: %w", clean, pathErr.Err)
				}
				return found, err
			}
		}
	}
	return file{}, tree.NotFound(env, name)
}

func (t *Tree) load(target string, info fs.FileInfo) (file, error) {
	t.mutex.Lock()
	load, ok := t.files[target]
	if !ok {
		keep := info.Size() <= wire.InlineLimit && t.kept < contentBudget
		if keep {
			t.kept += info.Size()
		}
		load = sync.OnceValues(func() (file, error) { return digest(target, info, keep) })
		t.files[target] = load
	}
	t.mutex.Unlock()
	return load()
}

func digest(target string, info fs.FileInfo, keep bool) (file, error) {
	content, err := os.Open(target)
	if err != nil {
		return file{}, err
	}
	defer content.Close()
	found := file{path: target, info: tree.Info{Mode: Mode(content, info)}}
	hash := sha256.New()
	if keep {
		found.content, err = io.ReadAll(io.TeeReader(content, hash))
		found.info.Size = int64(len(found.content))
	} else {
		found.info.Size, err = io.Copy(hash, content)
	}
	found.info.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return found, err
}
