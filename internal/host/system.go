package host

import "runtime"

// Whose tools manage this machine. They are constants so that the linker drops the code for the others.
const (
	FreeBSD = runtime.GOOS == "freebsd"
	MacOS   = runtime.GOOS == "darwin"
)
