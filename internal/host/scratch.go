package host

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Scratch returns a pattern for os.CreateTemp or os.MkdirTemp, before which a dot may go.
// It names this process, for RemoveDeadScratch.
func Scratch(suffix string) string {
	return fmt.Sprint(scratchPrefix(), os.Getpid(), "-*", suffix)
}

// scratchPrefix names the namespace in which a process's ID holds, since containers may share a folder.
func scratchPrefix() string {
	namespace, _ := os.Readlink("/proc/self/ns/pid") // other systems have just one
	return "pinch-tmp" + strings.Trim(namespace, "pid:[]") + "-"
}

// RemoveDeadScratch removes the temporary files of killed processes from a folder. They may hold secrets.
func RemoveDeadScratch(dir string) {
	entries, _ := os.ReadDir(dir) // what stays is tried again by the next run
	prefix := scratchPrefix()
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(strings.TrimPrefix(entry.Name(), "."), prefix)
		number, _, _ := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(number); ours && err == nil && isDead(pid) {
			_ = RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
