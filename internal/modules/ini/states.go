package ini

import (
	"context"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

func (s syntax) plan(job *engine.Job, f file, edit editor) (engine.Plan, error) {
	d, err := s.read(f)
	if err != nil {
		return engine.Plan{}, err
	}
	pending, err := edit(d)
	if pending.Len() == 0 {
		return engine.Satisfied("%s is already right", f.Path), err
	}
	where := f.Path + ": " + strings.Join(pending.Names(), ", ")
	return engine.Plan{
		Comment: "Would be changed in " + where,
		Apply: func(context.Context) (engine.Outcome, error) {
			changes, err := s.edit(job, f, edit)
			if err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: "Changed in " + where, Changes: changes}, nil
		},
	}, nil
}

// OptionsPresent makes sure that options have some values. It creates the file and the sections as needed.
type OptionsPresent struct {
	setArgs
	// Remove the other options of the listed sections, and the other options that precede all sections.
	Strict bool `arg:"strict"`
}

// Check implements engine.Checker.
func (s OptionsPresent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(job, s.file, s.change)
}

func (s OptionsPresent) change(d *document) (*value.Dict, error) {
	return d.update(s.Sections, s.Strict)
}

// OptionsAbsent makes sure that a file lacks some options.
type OptionsAbsent struct {
	file
	// A list of options for each section. A name without a list is an option that precedes all sections.
	Sections *value.Dict `arg:"sections"`
	syntax
}

// Check implements engine.Checker.
func (s OptionsAbsent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(job, s.file, s.change)
}

func (s OptionsAbsent) change(d *document) (*value.Dict, error) {
	changes := value.NewDict()
	for name, listed := range s.Sections.All() {
		section, removed := value.Str(name), value.NewDict()
		keys, isList := value.Items(listed)
		switch mapping, isMapping := listed.(*value.Dict); {
		case isList:
		case d.find(section) == nil:
			if old := d.remove("", section); old != nil {
				changes.Set(section, old)
			}
		case isMapping:
			keys = mapping.Keys()
		default:
			keys = []any{listed}
		}
		for _, key := range value.Strings(keys) {
			if old := d.remove(section, key); old != nil {
				removed.Set(key, old)
				changes.Set(section, removed)
			}
		}
	}
	return changes, nil
}

// names is a list of sections, or a mapping whose keys they are.
type names []string

// UnmarshalValue implements bind.Unmarshaler.
func (n *names) UnmarshalValue(v any) (err error) {
	if mapping, ok := v.(*value.Dict); ok {
		*n = mapping.Names()
	} else {
		*n, err = bind.As[[]string](v)
	}
	return err
}

// SectionsPresent makes sure that a file has some sections.
type SectionsPresent struct {
	file
	// A list of sections.
	Sections names `arg:"sections"`
	syntax
}

// Check implements engine.Checker.
func (s SectionsPresent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	wanted := value.NewDict()
	for _, section := range s.Sections {
		wanted.Set(section, value.NewDict())
	}
	return s.plan(job, s.file, func(d *document) (*value.Dict, error) { return d.update(wanted, false) })
}

// SectionsAbsent makes sure that a file lacks some sections.
type SectionsAbsent struct {
	file
	// A list of sections.
	Sections names `arg:"sections"`
	syntax
}

// Check implements engine.Checker.
func (s SectionsAbsent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(job, s.file, s.change)
}

func (s SectionsAbsent) change(d *document) (*value.Dict, error) {
	changes := value.NewDict()
	for _, section := range s.Sections {
		if old := d.removeSection(section); old != nil {
			changes.Set(section, old)
		}
	}
	return changes, nil
}
