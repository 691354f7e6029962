package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/value"
)

// fileTree is the ext_pillar file_tree: folders become mappings, and files their values.
type fileTree struct {
	Root        string `arg:"root_dir,required"`
	FollowLinks bool   `arg:"follow_dir_links"`
	Debug       bool   `arg:"debug"`
	KeepNewline any    `arg:"keep_newline"`
	Pipeline    string `arg:"render_default"`
	Template    bool   `arg:"template"`
}

func (c *compiler) fileTree(ctx context.Context, args value.Args) (*value.Dict, error) {
	tree, err := bind.Call[fileTree](args)
	if err != nil {
		return nil, err
	}
	folders, err := c.hostFolders()
	if err != nil {
		return nil, err
	}
	roots := slices.DeleteFunc(c.treeRoots(tree.Root), func(root string) bool {
		_, err := os.Stat(root)
		return errors.Is(err, fs.ErrNotExist)
	})
	if len(roots) == 0 {
		return nil, fmt.Errorf("its root_dir '%s' does not exist", tree.Root)
	}
	pillar := value.NewDict()
	for _, root := range roots {
		for _, folder := range folders {
			if files.Misspelt(root, folder) { // The host WEB1 must not get the pillar of web1.
				continue
			}
			more, err := tree.read(ctx, c, filepath.Join(root, folder), ".")
			if err != nil {
				return nil, err
			}
			data.Update(pillar, more, false)
		}
	}
	return pillar, nil
}

// PrivatePaths returns the folders of file_tree and the identity file of age, which no host may be served.
func PrivatePaths(c *config.Config) []string {
	paths := []string{identityPath(c.BaseDir, c.Dir, c.Options)}
	entries, _ := bind.As[[]*value.Dict](c.Options.Get("ext_pillar")) // Compile reports a malformed one
	for _, entry := range entries {
		if tree, err := bind.Call[fileTree](arguments(entry.Get("file_tree"))); err == nil && tree.Root != "" {
			paths = append(paths, c.Path(tree.Root))
		}
	}
	return paths
}

// treeRoots finds a relative root_dir in the pillarenv's roots, as Salt does, or else in the Salt folder.
func (c *compiler) treeRoots(root string) []string {
	bases, _ := bind.As[[]string](c.Roots.Get(c.PillarEnv))
	if c.PillarEnv == "" || filepath.IsAbs(root) {
		bases = nil
	}
	roots := []string{config.Resolve(c.BaseDir, root)}
	for _, base := range bases {
		roots = append(roots, filepath.Join(config.Resolve(c.BaseDir, base), root))
	}
	return roots
}

// hostFolders returns the folders of the host's node groups, then its own.
func (c *compiler) hostFolders() ([]string, error) {
	id := c.job.ID()
	if strings.ContainsAny(id, `/\`) || id == "." || !filepath.IsLocal(id) {
		return nil, fmt.Errorf("the ID '%s' cannot name a folder", id)
	}
	host := match.Host{ID: id, Grains: c.job.Grains, Nodegroups: c.Nodegroups}
	var folders []string
	for _, group := range slices.Sorted(slices.Values(c.Nodegroups.Names())) {
		if member, err := host.Matches("nodegroup", group, ""); member {
			folders = append(folders, path.Join("nodegroups", group))
		} else if err != nil && !errors.Is(err, match.ErrMalformed) {
			return nil, err
		}
	}
	return append(folders, path.Join("hosts", id)), nil
}

// read returns the mapping for dir, a slash-separated path below top.
func (t fileTree) read(ctx context.Context, c *compiler, top, dir string) (*value.Dict, error) {
	mapping := value.NewDict()
	entries, err := os.ReadDir(filepath.Join(top, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		info, err := os.Stat(filepath.Join(top, name))
		var v any
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			v, err = t.readFile(ctx, c, top, name)
		case !info.IsDir():
			continue
		case entry.IsDir() || t.FollowLinks:
			v, err = t.read(ctx, c, top, name)
		default:
			v = value.NewDict()
		}
		if err != nil {
			return nil, err
		}
		mapping.Set(entry.Name(), v)
	}
	return mapping, nil
}

func (t fileTree) readFile(ctx context.Context, c *compiler, top, name string) (any, error) {
	full := filepath.Join(top, name)
	content, err := os.ReadFile(full)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(content) {
		return value.Bytes(content), nil
	}
	text := string(content)
	if !t.keepsNewline(name) {
		text = strings.TrimSuffix(text, "\n")
	}
	namesRenderers := strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#!/")
	if !t.Template || t.Pipeline == "" && !namesRenderers {
		return text, nil
	}
	return c.render(ctx, render.File{Env: cmp.Or(c.PillarEnv, "base"), Path: full, Text: []byte(text), Pipeline: t.Pipeline})
}

func (t fileTree) keepsNewline(name string) bool {
	patterns, ok := value.Items(t.KeepNewline)
	if !ok {
		return value.Truth(t.KeepNewline)
	}
	return slices.ContainsFunc(value.Strings(patterns), func(pattern string) bool { return pyre.Fnmatch(path.Clean(pattern), name) })
}
