package files

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/pinch/pinch/internal/host"
)

// looseNames says that a file here answers to other names than its own: in another letter case, with a dot at the end,
// in 8.3 form, or with characters that the file system ignores. The guard and file_ignore_glob know only the one.
const looseNames = runtime.GOOS == "windows" || runtime.GOOS == "darwin"

// Misspelt reports whether this machine might find something at a slash-separated path below dir where Linux would not.
func Misspelt(dir, name string) bool { return looseNames && !new(spellings).exact(dir, name) }

// spellings holds the names in each folder that has been asked about. It is safe for concurrent use.
type spellings struct{ folders sync.Map }

// exact reports whether each part of a slash-separated path below dir is written as its folder lists it.
// Accents may be composed or not, since the Finder and git differ on that.
func (s *spellings) exact(dir, name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part != "." && !s.names(dir)[norm.NFC.String(part)] {
			return false
		}
		dir = filepath.Join(dir, part)
	}
	return true
}

func (s *spellings) names(dir string) map[string]bool {
	if known, ok := s.folders.Load(dir); ok {
		return known.(map[string]bool)
	}
	names := map[string]bool{}
	entries, _ := os.ReadDir(dir) // What cannot be listed is not served.
	for _, entry := range entries {
		names[norm.NFC.String(entry.Name())] = true
	}
	s.folders.Store(dir, names)
	return names
}

// folded returns a path in the form in which the guard compares it.
func folded(path string) string {
	if looseNames {
		path = norm.NFC.String(path)
	}
	return strings.ToLower(path)
}

// realPath follows symlinks, and on Windows junctions too.
func realPath(path string) (string, error) {
	if runtime.GOOS != "windows" {
		return filepath.EvalSymlinks(path)
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return host.RealPath(path), nil
}

// Mode returns the permissions that a local file should have on a host.
func Mode(file *os.File, info fs.FileInfo) fs.FileMode {
	if runtime.GOOS != "windows" {
		return info.Mode().Perm()
	}
	return modeByContent(file)
}

// modeByContent is for Windows, where every file would seem writable by all, and none executable.
func modeByContent(file io.ReaderAt) fs.FileMode {
	start := make([]byte, 4)
	_, _ = file.ReadAt(start, 0) // A shorter file leaves zeros, and a failure shows when it is read in full.
	for _, magic := range []string{"#!", "\x7fELF", "MZ\x90", "\xcf\xfa\xed\xfe"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return 0o755
		}
	}
	return 0o644
}
