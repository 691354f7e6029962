package remote

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Bootstrap is the work done on first contact, in the order of its fields. The agent is uploaded before After.
type Bootstrap struct {
	Files  []Copy
	Before []string
	// Script is a local file, which is run on the host with Args.
	Script string
	Args   []string
	After  []string

	// Forced does the work even if it has been done before.
	Forced bool
	// Deferred leaves the work to a later run.
	Deferred bool
}

// Copy names a local file or folder, and its path on the host.
type Copy struct{ Local, Remote string }

// Worker does the steps of a bootstrap on a host. A command or script whose status is not zero is an error.
type Worker interface {
	Run(ctx context.Context, command string) error
	RunScript(ctx context.Context, local string, args []string) error
	MakeFolder(ctx context.Context, path string) error
	// CopyFile puts the file inside the remote path if that is a folder, and makes the folders that are missing.
	CopyFile(ctx context.Context, file Copy) error
}

// Cache keeps track of a bootstrap, with a note beside the agent that it is pending.
type Cache interface {
	// AddNote leaves the note wherever there is a cache already.
	AddNote(ctx context.Context) error
	// Provide uploads the agent if need be, and leaves the note.
	Provide(ctx context.Context) error
	DropNote(ctx context.Context) error
}

// Empty reports whether there is no work.
func (b Bootstrap) Empty() bool {
	return len(b.Files)+len(b.Before)+len(b.Script)+len(b.After) == 0
}

// Do does the work without the agent.
func (b Bootstrap) Do(ctx context.Context, w Worker) error {
	if err := b.prepare(ctx, w); err != nil {
		return err
	}
	return runEach(ctx, w, "inline_script", b.After)
}

// DoWithAgent keeps a note in the cache while it works, so that the next run tries again after a failure.
func (b Bootstrap) DoWithAgent(ctx context.Context, w Worker, cache Cache) error {
	if b.Forced {
		if err := cache.AddNote(ctx); err != nil {
			return err
		}
	}
	if err := b.prepare(ctx, w); err != nil {
		return err
	}
	if err := cache.Provide(ctx); err != nil {
		return err
	}
	if err := runEach(ctx, w, "inline_script", b.After); err != nil {
		return err
	}
	return cache.DropNote(ctx)
}

func (b Bootstrap) prepare(ctx context.Context, w Worker) error {
	for _, files := range b.Files {
		if err := copyTree(ctx, w, files); err != nil {
			return fmt.Errorf("file_map: %w", err)
		}
	}
	if err := runEach(ctx, w, "preflight_cmds", b.Before); err != nil {
		return err
	}
	if b.Script != "" {
		if err := w.RunScript(ctx, b.Script, b.Args); err != nil {
			return fmt.Errorf("ssh_pre_flight: %w", err)
		}
	}
	return nil
}

// runEach names a failed command by its number, because its text may hold a secret.
func runEach(ctx context.Context, w Worker, field string, commands []string) error {
	for i, command := range commands {
		if err := w.Run(ctx, command); err != nil {
			return fmt.Errorf("%s, command %d: %w", field, i+1, err)
		}
	}
	return nil
}

func copyTree(ctx context.Context, w Worker, files Copy) error {
	info, err := os.Stat(files.Local)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return w.CopyFile(ctx, files)
	}
	return fs.WalkDir(os.DirFS(files.Local), ".", func(name string, entry fs.DirEntry, err error) error {
		remote := path.Join(files.Remote, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return w.MakeFolder(ctx, remote)
		}
		return w.CopyFile(ctx, Copy{Local: filepath.Join(files.Local, name), Remote: remote})
	})
}
