package environ

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

// variables returns the job's variables, by their folded names.
func variables(job *engine.Job) map[string]string {
	folded := map[string]string{}
	for name, text := range job.Host.Env.All() {
		folded[host.Fold(name)] = text
	}
	return folded
}

type lasting struct {
	// On Windows, also keep it in the registry: True or HKCU for the agent's user, and HKLM for the machine.
	Permanent any `arg:"permanent"`
}

func (l lasting) isPermanent() bool { return host.Windows && value.Truth(l.Permanent) }

func (l lasting) key() (winreg.Key, error) {
	if l.Permanent == true {
		return winreg.Environment(winreg.CurrentUser), nil
	}
	hive, _ := winreg.ParseHive(value.Str(l.Permanent))
	if hive != winreg.CurrentUser && hive != winreg.LocalMachine {
		return winreg.Key{}, fmt.Errorf("permanent is True, HKCU or HKLM, not %s", value.Repr(l.Permanent))
	}
	return winreg.Environment(hive), nil
}

// unstored returns those of the wanted variables that the registry does not have so.
func (l lasting) unstored(wanted *value.Dict) (*value.Dict, error) {
	key, err := l.key()
	if err != nil {
		return nil, err
	}
	differing := value.NewDict()
	for _, name := range wanted.Names() {
		var stored any
		if data, err := key.Get(name); err == nil {
			stored = data.Value()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading %s from the registry: %w", name, err)
		}
		if !value.Equal(stored, wanted.Get(name)) {
			differing.Set(name, wanted.Get(name))
		}
	}
	return differing, nil
}

func (l lasting) store(job *engine.Job, wanted *value.Dict) error {
	differing, err := l.unstored(wanted)
	key, _ := l.key()
	for _, name := range differing.Names() {
		if err := storeOne(key, name, differing.Get(name)); err != nil {
			return fmt.Errorf("writing %s to the registry: %w", name, err)
		}
		winreg.Announce(job, "Environment")
	}
	return err
}

// storeOne keeps a variable such as Path expandable.
func storeOne(key winreg.Key, name string, wanted any) error {
	text, ok := wanted.(string)
	if !ok {
		return key.Unset(name)
	}
	kind := winreg.String
	if old, _ := key.Get(name); old.Type == winreg.ExpandString {
		kind = old.Type
	}
	if err := key.Create(false); err != nil {
		return err
	}
	return key.Set(name, winreg.Text(kind, text))
}
