package host

import (
	"io/fs"
	"os"
)

const (
	openNoWait        = 0
	processUmask Mode = 0
)

// OwnerOf returns a file's user and group. Both are 0 where files have none.
func OwnerOf(fs.FileInfo) (uid, gid uint32) { return 0, 0 }

// tryLock has nothing to do: os.Remove cannot take a file that is open.
func tryLock(*os.File) bool { return true }

func removeAbandoned(dir *os.Root, name string) {
	_ = os.Remove(dir.Name() + `\` + name) // if it stays, the next name is tried
}

func (d *draft) rename(name string) error {
	d.file.Close()
	if err := d.dir.Rename(d.name, name); err != nil {
		return err
	}
	d.name = ""
	return nil
}

func (d *draft) discard() {
	d.file.Close()
	if d.name != "" {
		_ = d.dir.Remove(d.name) // if it stays, the next write removes it
	}
}

func isDead(pid int) bool {
	process, err := os.FindProcess(pid)
	if err == nil {
		_ = process.Release()
	}
	return err != nil && !os.IsPermission(err)
}
