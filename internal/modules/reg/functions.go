package reg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

type place struct {
	// Hive is HKLM, HKCU, HKU, HKCR, HKCC, or a long form such as HKEY_LOCAL_MACHINE.
	Hive string `arg:"hive,required"`
	// Path is the key within the hive.
	Path string `arg:"key"`
}

type keyArgs struct {
	place
	view
}

type valueArgs struct {
	place
	valueName
	view
}

// keyExists reports whether a key exists.
func keyExists(_ context.Context, _ *engine.Job, args keyArgs) (bool, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return false, err
	}
	if err = k.Probe(); errors.Is(err, fs.ErrPermission) {
		return true, nil
	}
	return found(err)
}

func found(err error) (bool, error) {
	if missing(err) {
		return false, nil
	}
	return err == nil, err
}

// valueExists reports whether a key has a value. Every key counts as having its default value.
func valueExists(_ context.Context, _ *engine.Job, args valueArgs) (bool, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return false, err
	} else if args.Entry == "" {
		return found(k.Probe())
	}
	_, err = k.Get(args.Entry)
	return found(err)
}

// excuse returns why a key cannot be read, for the two causes that Salt's functions report as a result. Otherwise it is "".
func (k key) excuse(err error) string {
	switch {
	case missing(err):
		return fmt.Sprint("Cannot find key: ", k)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Sprint("Access is denied: ", k)
	}
	return ""
}

// listKeys returns the names of a key's subkeys, or else False and the reason.
func listKeys(_ context.Context, _ *engine.Job, args keyArgs) (any, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return nil, err
	}
	names, err := k.Subkeys()
	if excuse := k.excuse(err); excuse != "" {
		return value.Tuple{false, excuse}, nil
	}
	return value.ListOf(names), err
}

func (p place) describe(name string, data, kind any) *value.Dict {
	return value.NewDict("hive", p.Hive, "key", p.Path, "vname", label(name), "vdata", data, "vtype", kind, "success", kind != nil)
}

// listValues returns each of a key's values as read_value does, or else False and the reason.
func listValues(_ context.Context, _ *engine.Job, args keyArgs) (any, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return nil, err
	}
	names, err := k.Names()
	if excuse := k.excuse(err); excuse != "" {
		return value.Tuple{false, excuse}, nil
	}
	values := value.NewList()
	for _, name := range names {
		if data, err := k.Get(name); err == nil {
			values.Append(args.describe(name, data.Value(), data.Type.String()))
		} else if !missing(err) {
			return nil, err
		}
	}
	return values, err
}

// readValue returns a value's vdata and vtype, and success, which is False if it cannot be found.
func readValue(_ context.Context, _ *engine.Job, args valueArgs) (*value.Dict, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return nil, err
	}
	data, err := k.Get(args.Entry)
	if err == nil {
		return args.describe(args.Entry, data.Value(), data.Type.String()), nil
	}
	excuse := k.excuse(k.Probe())
	switch {
	case excuse != "":
	case !missing(err):
		return nil, err
	case args.Entry == "":
		return args.describe("", "(value not set)", winreg.String.String()), nil
	default:
		excuse = fmt.Sprintf("Cannot find %s in %s", args.Entry, k)
	}
	report := args.describe(args.Entry, nil, nil)
	report.Set("comment", excuse)
	return report, nil
}

type setArgs struct {
	place
	valueName
	content
	view
	// Volatile makes the keys that are created last only until the next boot.
	Volatile bool `arg:"volatile"`
}

// setValue sets a value, and creates its key if need be.
func setValue(_ context.Context, job *engine.Job, args setArgs) (bool, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return false, err
	}
	data, err := args.encode()
	if err == nil {
		err = k.write(job, args.Entry, data, args.Volatile)
	}
	return err == nil, err
}

// deleteValue removes a value. It returns None if there was none.
func deleteValue(_ context.Context, job *engine.Job, args valueArgs) (any, error) {
	k, err := args.key(args.Hive, args.Path)
	if err != nil {
		return nil, err
	}
	if err = k.erase(job, args.Entry); missing(err) {
		return nil, nil
	}
	return err == nil, err
}

// deleteKeyRecursive removes a key and all below it, and lists the keys under Deleted and Failed. It returns False if
// there is no such key.
func deleteKeyRecursive(ctx context.Context, job *engine.Job, args keyArgs) (any, error) {
	if exists, err := keyExists(ctx, job, args); !exists {
		return false, err
	}
	k, _ := args.key(args.Hive, args.Path)
	if err := k.checkRemovable(); err != nil {
		return nil, err
	}
	var r removal
	r.remove(k)
	k.announce(job)
	return engine.Return{Code: min(len(r.failed), 1), Value: value.NewDict("Deleted", value.ListOf(r.deleted), "Failed", value.ListOf(r.failed))}, nil
}

// broadcastChange tells the programs of the agent's session to read the environment variables again.
func broadcastChange(context.Context, *engine.Job, struct{}) (bool, error) {
	return winreg.Broadcast("Environment"), nil
}

type importArgs struct {
	// Source is the .reg file: a path on the host, or a URL such as salt://settings.reg.
	Source string `arg:"source,required"`
	view
}

// importFile merges a .reg file into the registry, with reg.exe.
func importFile(ctx context.Context, job *engine.Job, args importArgs) (bool, error) {
	text, err := fetch.Read(ctx, job, args.Source)
	if err != nil {
		return false, err
	}
	path, remove, err := tool.Private(ctx, job, "", "import.reg", text)
	if err != nil {
		return false, err
	}
	defer remove()
	_, err = job.Host.Output(ctx, "reg.exe", "import", path, map[bool]string{false: "/reg:64", true: "/reg:32"}[args.View32])
	return err == nil, err
}
