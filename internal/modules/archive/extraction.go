package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// extraction is an Extracted state at work.
type extraction struct {
	Extracted
	job     *engine.Job
	source  *fetch.File
	owner   owner
	options options
	reader  reader
	entries listing
}

func (x *extraction) fetched() bool { return x.source.Remote() || x.source.InTree() }

func (x *extraction) followsHash() bool {
	return x.SourceHashUpdate && x.SourceHash != "" && !x.SkipVerify
}

func (x *extraction) plan(ctx context.Context) (engine.Plan, error) {
	indexed := x.fetched() || x.followsHash() || x.SkipFilesListVerify && x.SourceHash != ""
	path := indexPath(x.job, x.Name, x.source)
	last := readIndex(path)
	if indexed && last != nil && last.Declared == x.source.Hash && last.Strip == x.options.strip {
		if x.SkipFilesListVerify && x.SourceHash != "" {
			return engine.Satisfied("%s has the same hash as in the last run", x.source), nil
		}
		x.entries = last.Entries
		if missing, wrong, err := x.entries.compare(x.Name); err == nil && !missing && wrong == nil && !x.Overwrite {
			return x.planOwner()
		}
	}
	var err error
	if x.reader.file, err = obtain(ctx, x.job, x.source); err != nil && x.source.Remote() {
		return engine.Blocked(nil, err), nil // an earlier state may start the server
	} else if err != nil {
		return engine.Plan{}, err
	}
	if x.entries, err = x.reader.list(ctx, x.job, x.source, x.ListOptions); err != nil {
		return engine.Plan{}, err
	}
	if !indexed {
		return x.planEntries(ctx, false)
	}
	sum, err := fetch.HashFile(x.reader.file, "sha256")
	if err != nil {
		return engine.Plan{}, err
	}
	plan, err := x.planEntries(ctx, x.followsHash() && last != nil && last.SHA256 != sum.Sum)
	return remembering(plan, index{x.source.Hash, sum.Sum, x.options.strip, x.entries}, path), err
}

// remembering has a plan write the index once it has succeeded. That alone is not a change.
func remembering(plan engine.Plan, now index, path string) engine.Plan {
	apply := plan.Apply
	if apply == nil {
		apply = func(context.Context) (engine.Outcome, error) { return engine.Outcome{Comment: plan.Comment}, nil }
		plan.Rehearse = apply
	}
	plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
		outcome, err := apply(ctx)
		if err != nil {
			return outcome, err
		}
		if err := now.write(path); err != nil {
			outcome.Warnings = append(outcome.Warnings, "The next run will not know this archive: "+err.Error())
		}
		return outcome, nil
	}
	return plan
}

func (x *extraction) vet() error {
	top := x.entries.summary(x.reader.format).top()
	switch {
	case len(x.entries) == 0:
		return errors.New("it has nothing to extract")
	case x.Password == "" && x.entries.encrypted() && !x.options.foreign:
		return errors.New("it is encrypted; set password")
	case x.EnforceToplevel && (len(top.folders) > 1 || len(top.files) > 0):
		return errors.New("it has more at its top than a single folder; to allow that, set enforce_toplevel: False")
	}
	return x.entries.vet()
}

func (x *extraction) planEntries(ctx context.Context, updated bool) (engine.Plan, error) {
	if err := x.vet(); err != nil {
		return engine.Plan{}, fmt.Errorf("%s was refused: %w", x.source, err)
	}
	missing, wrong, err := x.entries.compare(x.Name)
	switch {
	case err != nil:
		return engine.Plan{}, err
	case wrong != nil && !x.Force && !x.Clean && !x.CleanParent:
		return engine.Plan{}, fmt.Errorf("in %s, these are another kind of thing than in the archive: %q; to replace them, set force: True", x.Name, wrong)
	case !missing && wrong == nil && !updated && !x.Overwrite:
		return x.planOwner()
	}
	// Nothing is removed for an archive that turns out to be the wrong one, or cannot be decrypted.
	if !x.fetched() && x.source.Hash.Sum != "" {
		if err := verify(ctx, x.source); err != nil {
			return engine.Plan{}, err
		}
	}
	if x.reader.format == "zip" && !x.options.foreign {
		if err := x.reader.test(ctx); err != nil {
			return engine.Plan{}, fmt.Errorf("reading %s: %w", x.source, err)
		}
	}
	var list todo.List
	if err := x.planRemoval(&list, wrong); err != nil {
		return engine.Plan{}, err
	}
	list.Add(x.source.String(), "extracted to "+x.Name, x.extract)
	return list.Plan(""), nil
}

func (x *extraction) planRemoval(list *todo.List, doomed []string) error {
	if x.Clean {
		doomed = x.entries.tops()
	} else if x.CleanParent {
		doomed = []string{"."}
	}
	var paths []string
	for _, name := range doomed {
		if within, err := filepath.Rel(filepath.Join(host.RealPath(x.Name), name), host.RealPath(x.reader.file)); err == nil && filepath.IsLocal(within) {
			return fmt.Errorf("%s would be removed before it is extracted; keep it outside %s", x.source, x.Name)
		}
		if _, err := os.Lstat(filepath.Join(x.Name, name)); err == nil {
			paths = append(paths, filepath.Join(x.Name, name))
		}
	}
	switch {
	case paths == nil:
	case x.CleanParent:
		list.Change(x.Name, "removed", "removed", x.Name, func(context.Context) error { return host.RemoveAll(x.Name) })
	default:
		list.Change(fmt.Sprintf("Each of %q", paths), "removed", "removed", paths, func(context.Context) error { return removeIn(x.Name, doomed) })
	}
	return nil
}

func removeIn(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(slices.Values(names)) {
		if err := host.RemoveAllIn(root, name); err != nil {
			return err
		}
	}
	return nil
}

func (x *extraction) extract(ctx context.Context, changes *value.Dict) error {
	created, err := x.owner.makeFolder(x.job.Host, x.Name)
	if err != nil {
		return err
	}
	if created {
		changes.Set("directories_created", []string{x.Name + string(filepath.Separator)})
	}
	if x.options.foreign || slices.ContainsFunc(x.entries, func(e entry) bool { return e.Kind == special }) {
		if err = x.entries.vetForProgram(x.Name); err == nil {
			_, err = x.job.Host.Check(ctx, host.Command{Argv: x.options.command(x.reader), Dir: x.Name})
		}
	} else {
		u := unpacker{runner: x.job.Host, keepModes: !host.Windows && (x.ExtractPerms || x.reader.format == "tar"), keepOwners: !x.options.noSameOwner}
		err = u.unpack(ctx, x.reader, x.Name)
	}
	if err != nil {
		return err
	}
	changes.Set("extracted_files", x.TrimOutput.trim(x.entries.names()))
	return x.setOwner(ctx, changes)
}

func (x *extraction) planOwner() (engine.Plan, error) {
	strays, err := x.owner.strays(x.Name, x.scope(x.Name, x.entries))
	list := todo.List{Preview: value.NewDict("updated ownership", true)}
	if strays != nil {
		list.Add("The owner of what is in "+x.Name, "corrected", x.setOwner)
	}
	return list.Plan("%s already holds all of %s", x.Name, x.source), err
}

func (x *extraction) setOwner(_ context.Context, changes *value.Dict) error {
	if _, err := os.Lstat(x.EnforceOn); err != nil && x.EnforceOn != "" && x.User+x.Group != "" {
		return fmt.Errorf("enforce_ownership_on: %w", err)
	}
	strays, err := x.owner.strays(x.Name, x.scope(x.Name, x.entries))
	if err != nil || strays == nil {
		return err
	}
	changes.Set("updated ownership", true)
	return x.owner.claim(x.Name, strays)
}
