package reg

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

type named struct {
	// Name is the key, from its hive down, such as HKLM\SOFTWARE\Example.
	Name string `arg:"name,required"`
}

type valueName struct {
	// Entry is the value's name. Without it, the key's default value is meant.
	Entry string `arg:"vname"`
}

type content struct {
	// Data is text, a number, a list of texts for REG_MULTI_SZ, or text or !!binary for REG_BINARY.
	Data any `arg:"vdata"`
	// Type is REG_SZ, REG_EXPAND_SZ, REG_MULTI_SZ, REG_DWORD, REG_QWORD, REG_BINARY or REG_NONE.
	Type string `arg:"vtype" default:"REG_SZ"`
}

func (c content) encode() (winreg.Data, error) {
	kind, err := winreg.ParseType(c.Type)
	if err != nil {
		return winreg.Data{}, err
	}
	return winreg.Encode(kind, c.Data)
}

func changes(verb string, change *value.Dict) *value.Dict {
	return value.NewDict("reg", value.NewDict(verb, change))
}

// Absent makes sure that a key does not have a value. The key stays.
type Absent struct {
	named
	valueName
	view
}

// Check implements engine.Checker.
func (s Absent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	k, err := s.parse(s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	subject := fmt.Sprintf("%s in %s", label(s.Entry), k)
	if _, err := k.Get(s.Entry); missing(err) {
		return engine.Satisfied("%s is already absent", subject), nil
	} else if err != nil {
		return engine.Plan{}, fmt.Errorf("reading %s: %w", k, err)
	}
	change := value.NewDict("Key", k.String(), "Entry", label(s.Entry))
	plan := tool.Change(subject, "removed", changes("Removed", change), func(context.Context) error { return k.erase(job, s.Entry) })
	plan.Preview = changes("Will remove", change)
	return plan, nil
}

// KeyAbsent makes sure that a key does not exist, and removes all that is below it. It refuses a hive and, except in
// HKCU, a key right below one.
type KeyAbsent struct {
	named
	view
}

// Check implements engine.Checker.
func (s KeyAbsent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	k, err := s.parse(s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if err := k.Probe(); missing(err) {
		return engine.Satisfied("%s is already absent", k), nil
	} else if err != nil {
		return engine.Plan{}, fmt.Errorf("reading %s: %w", k, err)
	}
	removed := changes("Removed", value.NewDict("Key", k.String()))
	plan := tool.Measured(k.String(), "removed", func(context.Context) (*value.Dict, error) {
		var r removal
		r.remove(k)
		k.announce(job)
		if len(r.failed) == 0 {
			return removed, nil
		}
		var partial *value.Dict
		if len(r.deleted) > 0 {
			partial = changes("Removed", value.NewDict("Key", r.deleted))
		}
		return partial, fmt.Errorf("some keys could not be removed:\n%s", strings.Join(r.failed, "\n"))
	})
	plan.Preview = removed
	return plan, k.checkRemovable()
}
