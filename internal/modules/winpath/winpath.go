// Package winpath manages the machine's PATH on Windows. The job's own PATH follows.
package winpath

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

// Module returns the win_path states and functions.
func Module() engine.Module {
	return engine.Module{
		Name:   "win_path",
		States: []engine.StateFunction{engine.State[Exists]("exists"), engine.State[Absent]("absent")},
		Functions: []engine.Function{
			engine.Func("get_path", getPath),
			engine.Func("exists", exists),
			engine.Func("add", add).Ignores("rehash"),
			engine.Func("remove", remove).Ignores("rehash"),
			engine.Func("rehash", rehash),
		},
	}
}

// folders are the entries of a PATH, as they were written.
type folders []string

func split(text string) folders {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ';' })
}

// normal is Python's ntpath.normpath.
func normal(folder string) string {
	folder = strings.ReplaceAll(folder, `\`, "/")
	var root string
	if len(folder) > 1 && folder[1] == ':' {
		root, folder = folder[:2], folder[2:]
	} else if strings.HasPrefix(folder, "//") {
		root, folder = "/", folder[1:]
	}
	if folder != "" {
		folder = path.Clean(folder)
	}
	return strings.ReplaceAll(root+folder, "/", `\`)
}

func same(folder string) func(string) bool {
	return func(entry string) bool { return strings.EqualFold(normal(strings.Trim(entry, `"`)), normal(folder)) }
}

func (f folders) without(folder string) folders {
	return slices.DeleteFunc(slices.Clone(f), same(folder))
}

// with puts a folder at an index, which counts from the end if it is negative. Without one, the folder stays or goes last.
func (f folders) with(folder string, index *int) folders {
	current, rest := slices.IndexFunc(f, same(folder)), f.without(folder)
	place := len(rest)
	if index != nil && *index < 0 {
		place = max(len(rest)+1+*index, 0)
	} else if index != nil {
		place = min(*index, len(rest))
	}
	if current >= 0 && (index == nil || current == place || current-len(f) == *index) {
		return f
	}
	return slices.Insert(rest, place, normal(folder))
}

// position returns a folder's index, counted as the wanted one is, or None.
func (f folders) position(folder string, wanted *int) any {
	switch i := slices.IndexFunc(f, same(folder)); {
	case i < 0:
		return nil
	case wanted != nil && *wanted < 0:
		return i - len(f)
	default:
		return i
	}
}

func read() (folders, error) {
	data, err := winreg.Environment(winreg.LocalMachine).Get("Path")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	text, ok := data.Value().(string)
	if err == nil && !ok {
		err = fmt.Errorf("the machine's PATH is a %s, and not text", data.Type)
	}
	return split(text), err
}

// edit changes a folder's place in the machine's PATH, and in the job's.
func edit(job *engine.Job, folder string, change func(folders, string) folders) error {
	before, err := read()
	if err != nil {
		return err
	}
	if after := change(before, folder); !slices.Equal(before, after) {
		if err := winreg.Environment(winreg.LocalMachine).Set("Path", winreg.Text(winreg.ExpandString, strings.Join(after, ";"))); err != nil {
			return fmt.Errorf("writing the machine's PATH: %w", err)
		}
		winreg.Announce(job, "Environment")
	}
	job.Host.Env.Set("PATH", strings.Join(change(split(job.Host.Env.Get("PATH")), job.Host.Env.ExpandPercents(folder)), ";"))
	return nil
}

type folderArgs struct {
	// Folder may hold variables such as %ProgramFiles%. Letter case and a backslash at the end make no difference.
	Folder string `arg:"name|path,required"`
}

// Exists makes sure that a folder is in the machine's PATH.
type Exists struct {
	folderArgs
	// Index is its place, from 0, or from -1 for the last. Without it, a new folder goes last.
	Index *int `arg:"index"`
}

// Check implements engine.Checker.
func (s Exists) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if strings.Contains(s.Folder, ";") || normal(s.Folder) == "." || strings.TrimSpace(s.Folder) == "" {
		return engine.Plan{}, fmt.Errorf("'%s' cannot go in the PATH: give one folder, without a semicolon", s.Folder)
	}
	before, err := read()
	after := before.with(s.Folder, s.Index)
	if err != nil || slices.Equal(before, after) {
		return engine.Satisfied("%s is already in the PATH", s.Folder), err
	}
	changes := func(to any) *value.Dict {
		return value.NewDict("index", value.NewDict("old", before.position(s.Folder, s.Index), "new", to))
	}
	plan := tool.Change(s.Folder, "placed in the PATH", changes(after.position(s.Folder, s.Index)), func(context.Context) error {
		return edit(job, s.Folder, func(f folders, folder string) folders { return f.with(folder, s.Index) })
	})
	plan.Preview = changes(s.Index)
	return plan, nil
}

// Absent makes sure that a folder is not in the machine's PATH.
type Absent struct{ folderArgs }

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if present, err := exists(ctx, job, s.folderArgs); !present {
		return engine.Satisfied("%s is not in the PATH", s.Folder), err
	}
	return tool.Change(s.Folder, "removed from the PATH", value.NewDict("removed", s.Folder), func(context.Context) error {
		return edit(job, s.Folder, folders.without)
	}), nil
}

// getPath returns the folders of the machine's PATH.
func getPath(context.Context, *engine.Job, struct{}) ([]string, error) {
	all, err := read()
	for i, folder := range all {
		all[i] = normal(folder)
	}
	return all, err
}

// exists reports whether a folder is in the machine's PATH.
func exists(_ context.Context, _ *engine.Job, args folderArgs) (bool, error) {
	all, err := read()
	return slices.ContainsFunc(all, same(args.Folder)), err
}

// add puts a folder in the machine's PATH.
func add(ctx context.Context, job *engine.Job, args Exists) (bool, error) {
	plan, err := args.Check(ctx, job)
	_, err = tool.Carry(ctx, plan, err)
	return err == nil, err
}

// remove takes a folder out of the machine's PATH.
func remove(_ context.Context, job *engine.Job, args folderArgs) (bool, error) {
	err := edit(job, args.Folder, folders.without)
	return err == nil, err
}

// rehash tells the programs of the agent's session to read the PATH again.
func rehash(context.Context, *engine.Job, struct{}) (bool, error) {
	return winreg.Broadcast("Environment"), nil
}
