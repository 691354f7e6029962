// Package ini is Salt's ini module: the options and sections of INI files.
package ini

import (
	"cmp"
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
)

// Module returns the ini states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "ini",
		States: []engine.StateFunction{
			engine.State[OptionsPresent]("options_present"),
			engine.State[OptionsAbsent]("options_absent"),
			engine.State[SectionsPresent]("sections_present"),
			engine.State[SectionsAbsent]("sections_absent"),
		},
		Functions: []engine.Function{
			engine.Func("get_ini", getINI).Refuses("encoding"),
			engine.Func("get_section", getSection).Refuses("encoding"),
			engine.Func("get_option", getOption).Refuses("encoding"),
			engine.Func("set_option", setOption).Refuses("encoding"),
			engine.Func("remove_option", removeOption).Refuses("encoding"),
			engine.Func("remove_section", removeSection).Refuses("encoding"),
		},
	}
}

type file struct {
	// The file.
	Path string `arg:"name|file_name,required"`
}

type syntax struct {
	// What stands between an option's name and its value.
	Separator string `arg:"separator" default:"="`
}

func (s syntax) parse(text string) *document { return parse(text, cmp.Or(s.Separator, "=")) }

func (s syntax) read(f file) (*document, error) {
	text, err := sysfile.Read(f.Path)
	return s.parse(text), err
}

// editor changes a document, and returns what it changed.
type editor func(*document) (*value.Dict, error)

// edit writes the file only if something changed, so that its spacing is otherwise left alone.
func (s syntax) edit(job *engine.Job, f file, edit editor) (changes *value.Dict, refusal error) {
	_, err := sysfile.Edit(job, f.Path, func(text string) string {
		d := s.parse(text)
		if changes, refusal = edit(d); refusal != nil || changes.Len() == 0 {
			return text
		}
		return d.String()
	})
	if err = cmp.Or(err, refusal); err != nil {
		return nil, err
	}
	return changes, nil
}

type fileArgs struct {
	file
	syntax
}

// getINI returns all of a file's options, by section.
func getINI(_ context.Context, _ *engine.Job, args fileArgs) (*value.Dict, error) {
	d, err := args.read(args.file)
	all := d.options("")
	for _, b := range d.blocks[1:] {
		all.Set(b.name, d.options(b.name))
	}
	return all, err
}

type sectionArgs struct {
	file
	// The section.
	Section string `arg:"section,required"`
	syntax
}

// getSection returns a section's options.
func getSection(_ context.Context, _ *engine.Job, args sectionArgs) (*value.Dict, error) {
	d, err := args.read(args.file)
	return d.options(args.Section), err
}

// removeSection deletes a section, and returns its options.
func removeSection(_ context.Context, job *engine.Job, args sectionArgs) (any, error) {
	changes, err := args.edit(job, args.file, SectionsAbsent{Sections: []string{args.Section}}.change)
	return changes.Get(args.Section), err
}

type optionArgs struct {
	file
	// The section, or None for an option that precedes all sections.
	Section string `arg:"section"`
	// The option.
	Option string `arg:"option,required"`
	syntax
}

// getOption returns an option's value, or None.
func getOption(_ context.Context, _ *engine.Job, args optionArgs) (any, error) {
	d, err := args.read(args.file)
	return d.options(args.Section).Get(args.Option), err
}

// removeOption deletes an option, and returns its value.
func removeOption(_ context.Context, job *engine.Job, args optionArgs) (any, error) {
	changes, err := args.edit(job, args.file, OptionsAbsent{Sections: value.NewDict(args.Section, value.NewList(args.Option))}.change)
	return changes.Dict(args.Section).Get(args.Option), err
}

type setArgs struct {
	file
	// Each section's options and their values. A plain value is an option that precedes all sections.
	Sections *value.Dict `arg:"sections"`
	syntax
}

// setOption sets options, and returns what changed.
func setOption(_ context.Context, job *engine.Job, args setArgs) (*value.Dict, error) {
	return args.edit(job, args.file, OptionsPresent{setArgs: args}.change)
}
