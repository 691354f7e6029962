package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pinch/pinch/internal/host"
)

// listing is an archive's entries, in order.
type listing []entry

// vet fails if any entry could reach outside the folder. A symlink may lead anywhere, but nothing goes through one.
func (l listing) vet() error {
	links, files := map[string]bool{}, map[string]bool{}
	for _, e := range l {
		if e.Kind == symlink {
			links[host.Fold(e.path())] = true
		}
	}
	for _, e := range l {
		if host.Windows {
			if err := e.vetForWindows(); err != nil {
				return err
			}
		}
		if slices.Contains(strings.Split(e.Name, "/"), "..") || !filepath.IsLocal(e.path()) || e.path() == "." && e.Kind != folder {
			return fmt.Errorf("the entry %q leads out of the folder", e.Name)
		}
		for above := e.path(); above != "."; above = path.Dir(above) {
			if links[host.Fold(above)] && (above != e.path() || e.Kind != symlink) {
				return fmt.Errorf("the entry %q goes through the archive's symlink %q", e.Name, above)
			}
		}
		if e.Kind == hardLink && !files[e.target] {
			return fmt.Errorf("the entry %q is a hard link to %q, which is not a file of the archive", e.Name, e.target)
		}
		files[e.path()] = e.Kind == regular || e.Kind == hardLink
	}
	return nil
}

func (e entry) vetForWindows() error {
	for name := range strings.SplitSeq(e.Name, "/") {
		if err := host.CheckWindowsName(name); err != nil && name != "." && name != ".." {
			return fmt.Errorf("in the entry %q, %w", e.Name, err)
		}
	}
	return nil
}

// tops returns what the archive puts directly in the folder.
func (l listing) tops() []string {
	var tops []string
	for _, e := range l {
		if top, _, _ := strings.Cut(e.path(), "/"); top != "." {
			tops = append(tops, top)
		}
	}
	slices.Sort(tops)
	return slices.Compact(tops)
}

func (l listing) names() []string {
	names := make([]string, len(l))
	for i, e := range l {
		names[i] = e.Name
	}
	return names
}

// compare reports whether an entry is missing from a folder, and which are there as another kind of thing.
func (l listing) compare(dir string) (missing bool, wrong []string, err error) {
	for _, e := range l {
		info, err := os.Lstat(filepath.Join(dir, e.path()))
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			missing = true
		case err != nil:
			return false, nil, err
		case e.path() == ".":
		case info.IsDir() != (e.Kind == folder), host.IsLink(info) != (e.Kind == symlink):
			wrong = append(wrong, e.path())
		}
	}
	return missing, wrong, nil
}

// summary is a listing as archive.list has it. Folders end in a slash.
type summary struct{ folders, files, links []string }

func (l listing) summary(format string) (s summary) {
	for _, e := range l {
		switch e.Kind {
		case folder:
			s.folders = append(s.folders, e.Name+"/")
		case symlink:
			s.links = append(s.links, e.Name)
		default:
			s.files = append(s.files, e.Name)
			if parent, _ := path.Split(e.Name); parent != "" && format == "zip" {
				s.folders = append(s.folders, parent)
			}
		}
	}
	slices.Sort(s.folders)
	slices.Sort(s.files)
	slices.Sort(s.links)
	s.folders = slices.Compact(s.folders)
	return s
}

// top follows Salt in going by slashes alone, so an archive of "." has the one top-level folder "./".
func (s summary) top() summary {
	with := func(slashes int, names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Count(name, "/") != slashes })
	}
	top := summary{with(1, s.folders), with(0, s.files), with(0, s.links)}
	if len(top.folders) == 0 && len(s.folders) > 0 {
		if first, _, _ := strings.Cut(s.folders[0], "/"); strings.HasPrefix(s.folders[len(s.folders)-1], first+"/") {
			top.folders = []string{first + "/"}
		}
	}
	return top
}
