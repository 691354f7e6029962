package postgres

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Datadir names a data folder.
type Datadir struct {
	// The data folder.
	Name string `arg:"name,required"`
}

// datadirExists reports whether a data folder has been initialised.
func datadirExists(_ context.Context, _ *engine.Job, args Datadir) (bool, error) {
	_, err := os.Stat(filepath.Join(args.Name, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Initdb makes sure that a data folder has been initialised.
type Initdb struct {
	Datadir
	// How clients log in, at first.
	Auth string `arg:"auth" default:"password"`
	// The superuser's name, by default that of runas.
	User string `arg:"user"`
	// The superuser's password.
	Password string `arg:"password"`
	// The default encoding.
	Encoding string `arg:"encoding" default:"UTF8"`
	// The default locale.
	Locale string `arg:"locale"`
	// The folder for the write-ahead log.
	WALDir string `arg:"waldir"`
	// Keep checksums of the pages.
	Checksums bool `arg:"checksums"`
	// The system user who owns the data, by default postgres.
	RunAs string `arg:"runas"`
}

// Check implements engine.Checker.
func (i Initdb) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	exists, err := datadirExists(ctx, job, i.Datadir)
	return tool.Thing{Kind: "Data folder", Name: i.Name, Exists: exists, Err: err}.Present(func(ctx context.Context) error { return i.run(ctx, job) })
}

func (i Initdb) run(ctx context.Context, job *engine.Job) error {
	owner := cmp.Or(i.RunAs, serverUser(job))
	words := tool.Words{"--pgdata=" + i.Name, "--username=" + cmp.Or(i.User, owner), "--auth=" + i.Auth, "--encoding=" + i.Encoding}
	words.Option("--locale", i.Locale)
	words.Option("--waldir", i.WALDir)
	words.Flag("--data-checksums", i.Checksums)
	if i.Password != "" {
		// initdb takes a password only from a file.
		file, remove, err := tool.Private(ctx, job, owner, "password", []byte(i.Password))
		if err != nil {
			return err
		}
		defer remove()
		words.Option("--pwfile", file)
	}
	initdb, err := command(ctx, job, "initdb", owner, words...)
	if err == nil {
		_, err = job.Host.Check(ctx, initdb)
	}
	return err
}

// datadirInit initialises a data folder. It returns False if that has been done.
func datadirInit(ctx context.Context, job *engine.Job, args Initdb) (bool, error) {
	plan, err := args.Check(ctx, job)
	return tool.Carry(ctx, plan, err)
}
