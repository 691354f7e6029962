// Package reg manages the keys and values of Windows' registry.
package reg

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

// Module returns the reg states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "reg",
		States: []engine.StateFunction{
			engine.State[Present]("present"),
			engine.State[Absent]("absent"),
			engine.State[KeyAbsent]("key_absent"),
		},
		Functions: []engine.Function{
			engine.Func("key_exists", keyExists),
			engine.Func("value_exists", valueExists),
			engine.Func("list_keys", listKeys),
			engine.Func("list_values", listValues),
			engine.Func("read_value", readValue),
			engine.Func("set_value", setValue),
			engine.Func("delete_value", deleteValue),
			engine.Func("delete_key_recursive", deleteKeyRecursive),
			engine.Func("broadcast_change", broadcastChange),
			engine.Func("import_file", importFile),
		},
	}
}

type view struct {
	// View32 chooses the registry that 32-bit programs see.
	View32 bool `arg:"use_32bit_registry"`
}

// key is a key, and what the user called it.
type key struct {
	winreg.Key
	hive string
}

func (v view) key(hive, path string) (key, error) {
	root, err := winreg.ParseHive(hive)
	return key{winreg.NewKey(root, path, v.View32), hive}, err
}

func (v view) parse(name string) (key, error) {
	hive, path, _ := strings.Cut(name, `\`)
	return v.key(hive, path)
}

func (k key) String() string { return k.hive + `\` + k.Path }

// label returns a value's name as regedit shows it.
func label(name string) string { return cmp.Or(name, "(Default)") }

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func (k key) write(job *engine.Job, name string, data winreg.Data, volatile bool) error {
	if err := k.Create(volatile); err != nil {
		return fmt.Errorf("creating %s: %w", k, err)
	}
	if err := k.Set(name, data); err != nil {
		return fmt.Errorf("setting %s in %s: %w", label(name), k, err)
	}
	k.announce(job)
	return nil
}

func (k key) erase(job *engine.Job, name string) error {
	if err := k.Unset(name); err != nil {
		return fmt.Errorf("removing %s from %s: %w", label(name), k, err)
	}
	k.announce(job)
	return nil
}

func (k key) announce(job *engine.Job) {
	area := ""
	if strings.EqualFold(k.Path, winreg.Environment(k.Hive).Path) {
		area = "Environment"
	}
	winreg.Announce(job, area)
}

// checkRemovable refuses a hive, and the keys right below one that the system keeps, such as HKLM\SOFTWARE.
func (k key) checkRemovable() error {
	if k.Path == "" || k.Hive != winreg.CurrentUser && !strings.Contains(k.Path, `\`) {
		return fmt.Errorf("%s is too near the root of its hive to be removed", k)
	}
	return nil
}

// removal lists what became of each key of a tree.
type removal struct{ deleted, failed []string }

// remove takes out a key and all below it. It follows no link.
func (r *removal) remove(k key) {
	var err error
	if !k.IsLink() {
		var children []string
		children, err = k.Subkeys()
		for _, child := range children {
			r.remove(key{k.Child(child), k.hive})
		}
	}
	if err = cmp.Or(err, k.Delete()); err != nil && !missing(err) {
		r.failed = append(r.failed, fmt.Sprint(k, " ", err))
	} else {
		r.deleted = append(r.deleted, k.String())
	}
}
