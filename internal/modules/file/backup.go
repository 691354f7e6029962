package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// backupStamp ends a backup's name as in Salt, but for the dot, which is an underscore there.
func backupStamp() string {
	if host.Windows {
		return "Mon_Jan_02_15-04-05.000000_2006"
	}
	return "Mon_Jan_02_15:04:05.000000_2006"
}

// backupDir is the same as a minion's, so that its backups stay in reach.
func backupDir(job *engine.Job, path string) string {
	if host.Windows {
		path = strings.ReplaceAll(path, ":", "_")
	}
	return filepath.Join(cmp.Or(job.Opts.Text("cachedir"), "/var/cache/salt/minion"), "file_backup", filepath.Dir(path))
}

func backUp(job *engine.Job, path string) error {
	dir := backupDir(job, path)
	// Private, since the file may rely on its own folder to keep others out.
	err := host.MkdirOwn(dir, 0o700)
	if err == nil {
		stamp := strings.Replace(time.Now().Format(backupStamp()), ".", "_", 1)
		err = copyFile(path, filepath.Join(dir, filepath.Base(path)+"_"+stamp))
	}
	if err != nil {
		return fmt.Errorf("backing up %s: %w", path, err)
	}
	return nil
}

type backup struct {
	path string
	made time.Time
}

// backupsOf returns a file's backups, the newest first.
func backupsOf(job *engine.Job, path string) ([]backup, error) {
	dir := backupDir(job, path)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []backup
	dot := strings.Index(backupStamp(), ".")
	for _, entry := range entries {
		stamp, ok := strings.CutPrefix(entry.Name(), filepath.Base(path)+"_")
		if !ok || len(stamp) != len(backupStamp()) {
			continue
		}
		if made, err := time.Parse(backupStamp(), stamp[:dot]+"."+stamp[dot+1:]); err == nil {
			all = append(all, backup{filepath.Join(dir, entry.Name()), made})
		}
	}
	slices.SortFunc(all, func(a, b backup) int { return b.made.Compare(a.made) })
	return all, nil
}

type listBackupsArgs struct {
	pathArgs
	// Limit is the most to list.
	Limit *int `arg:"limit"`
}

// listBackups lists the copies that `backup: minion` kept of a file, numbered from the newest.
func listBackups(ctx context.Context, job *engine.Job, args listBackupsArgs) (*value.Dict, error) {
	all, err := backupsOf(job, args.path(ctx, job))
	listed := value.NewDict()
	for id, backup := range all {
		if args.Limit != nil && id >= *args.Limit {
			break
		}
		info, err := os.Stat(backup.path)
		if err != nil {
			return nil, err
		}
		listed.Set(int64(id), value.NewDict(
			"Backup Time", backup.made.Format("Mon Jan 02 2006 15:04:05.000000"), "Size", info.Size(), "Location", backup.path))
	}
	return listed, err
}

type backupArgs struct {
	pathArgs
	// ID is the backup's number in file.list_backups.
	ID int `arg:"backup_id,required"`
}

func (args backupArgs) find(job *engine.Job, path string) (string, error) {
	all, err := backupsOf(job, path)
	if err != nil {
		return "", err
	}
	if args.ID < 0 || args.ID >= len(all) {
		return "", fmt.Errorf("%s has no backup number %d; see file.list_backups", path, args.ID)
	}
	return all[args.ID].path, nil
}

// restoreBackup puts a backup's content back, after backing up what is there.
func restoreBackup(ctx context.Context, job *engine.Job, args backupArgs) (*value.Dict, error) {
	path := args.path(ctx, job)
	location, err := args.find(job, path)
	if err != nil {
		return nil, err
	}
	if !isFile(path) {
		err = copyFile(location, path)
	} else if err = backUp(job, path); err == nil {
		err = copyContent(location, path, host.WriteOptions{})
	}
	return value.NewDict("result", true, "comment", "Successfully restored "+location+" to "+path), err
}

// deleteBackup removes one of a file's backups.
func deleteBackup(ctx context.Context, job *engine.Job, args backupArgs) (*value.Dict, error) {
	location, err := args.find(job, args.path(ctx, job))
	if err != nil {
		return nil, err
	}
	return value.NewDict("result", true, "comment", "Successfully removed "+location), os.Remove(location)
}
