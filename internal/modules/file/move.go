package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pinch/pinch/internal/host"
)

// move puts one path in place of another. Between filesystems it copies, and then removes.
func move(from, to string, renameOnly bool) error {
	if err := refuseHalfMoved(from, to); err != nil {
		return err
	}
	err := renameOver(from, to)
	const otherDrive = syscall.Errno(17) // ERROR_NOT_SAME_DEVICE
	copies := !renameOnly && (errors.Is(err, syscall.EXDEV) || host.Windows && errors.Is(err, otherDrive))
	if copies {
		err = placeEntry(to, func(draft string) error {
			if err := copyTree(from, draft, perms{}); err != nil {
				return err
			}
			return copyTimes(from, draft)
		})
	}
	if err != nil {
		return err
	}
	_ = os.Remove(moveNoteOf(to)) // which was about an earlier copy
	if copies {
		return removeOriginal(from, to)
	}
	return nil
}

// removeOriginal sees to it that, if it is stopped, no later run moves what is left over the whole copy.
func removeOriginal(from, to string) error {
	if draft := draftOf(from); host.RemoveAll(draft) == nil && os.Rename(from, draft) == nil {
		return removeAll(draft)
	}
	if !isFolder(from) {
		return removeAll(from)
	}
	// Neither a mount point nor a folder of a container's image can be renamed.
	if err := host.WriteBytes(moveNoteOf(to), []byte(host.Fold(entryPath(from))), host.WriteOptions{NoFollow: true}); err != nil {
		return err
	}
	if err := removeAll(from); err != nil {
		return err
	}
	return os.Remove(moveNoteOf(to))
}

// moveNoteOf names a file that says which original is being removed, now that its copy is at a path.
func moveNoteOf(path string) string { return hiddenBeside(path, "-moved") }

func isMoveNoted(from, to string) bool {
	noted, err := os.ReadFile(moveNoteOf(to))
	return err == nil && string(noted) == host.Fold(entryPath(from))
}

// isFolder is isDir, but false for a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func refuseHalfMoved(from, to string) error {
	if !isMoveNoted(from, to) || !isFolder(from) || !isFolder(to) {
		return nil
	}
	return fmt.Errorf("an earlier move copied %s to %s, but did not finish removing the original; "+
		"compare the two, then remove the original, or remove %s to let it replace the copy", from, to, moveNoteOf(to))
}

// tidyMove clears what a move left that was stopped while it removed its original.
func tidyMove(from, to string) {
	_ = host.RemoveAll(draftOf(from)) // the next run tries again
	if isMoveNoted(from, to) && !isFolder(from) {
		_ = os.Remove(moveNoteOf(to))
	}
}

// backupMove moves aside what is in a state's way.
type backupMove struct {
	from, to   string
	replaces   bool // an earlier backup
	renameOnly bool
}

// backupPath returns where a backupname leads.
func backupPath(path string, name word) (string, error) {
	to := trimSlashes(string(name))
	if to == filepath.Base(to) && to != "/" {
		return filepath.Join(filepath.Dir(path), to), nil
	}
	if !filepath.IsAbs(to) {
		return "", fmt.Errorf("backupname must be an absolute path or a plain name, not '%s'", name)
	}
	return to, nil
}

func newBackupMove(path string, name word, force bool) (backupMove, error) {
	to, err := backupPath(path, name)
	if err != nil {
		return backupMove{}, err
	}
	m := backupMove{from: path, to: to}
	old, err := inspect(m.to, false)
	if m.replaces = old != nil; m.replaces && !force {
		err = fmt.Errorf("the backup %s: %w; force would replace it", m.to, fs.ErrExist)
	}
	return m, cmp.Or(err, refuseOverlap(m.from, m.to), refuseHalfMoved(m.from, m.to))
}

func (m backupMove) run() error { return move(m.from, m.to, m.renameOnly) }
