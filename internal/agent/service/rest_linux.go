package service

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram lets go of the program's pages, most of which an idle agent never touches. They come back on demand.
func releaseProgram() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, they are merely kept
	var start, end uintptr
	readOnlyFile := false
	for line := range strings.Lines(string(mappings)) {
		fields := strings.Fields(line)
		if len(fields) >= 5 && strings.Contains(fields[0], "-") {
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && !strings.Contains(fields[1], "w") && fields[4] != "0"
		} else if len(fields) > 1 && (fields[0] == "Anonymous:" || fields[0] == "Swap:") && fields[1] != "0" {
			readOnlyFile = false // a page differs from the file, as after relocation
		} else if readOnlyFile && strings.HasPrefix(line, "VmFlags:") { // a mapping's last line
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
