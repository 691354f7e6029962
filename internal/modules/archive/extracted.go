package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Extracted makes sure that a folder holds what is in a tar or zip archive. It extracts the whole archive
// if any entry is missing, and does not compare content. No entry can reach outside the folder.
type Extracted struct {
	// The folder to extract into.
	Name string `arg:"name,required"`
	fetch.Spec
	// Also extract when the content at the same source has changed since the last run. It needs source_hash.
	SourceHashUpdate bool `arg:"source_hash_update"`
	// Do not look for missing entries while source_hash is the same as in the last run.
	SkipFilesListVerify bool `arg:"skip_files_list_verify"`
	// tar or zip, if the source's name does not tell. A tar may be compressed with gzip, bzip2, xz, lzma or zstd.
	Format string `arg:"archive_format,off"`
	// The password of a zip.
	Password string `arg:"password,off"`
	// Options for tar or unzip, such as --strip-components=1.
	Options string `arg:"options,off"`
	// A command that prints a tar which is compressed in some other way, such as `lzip -dc`.
	ListOptions string `arg:"list_options,off"`
	// Do nothing if this path exists.
	IfMissing string `arg:"if_missing,off"`
	// Extract on every run.
	Overwrite bool `arg:"overwrite"`
	// Remove what is in an entry's way, such as a file where the archive has a folder.
	Force bool `arg:"force"`
	// Before extracting, remove the archive's top-level entries from the folder, with all that is under them.
	Clean bool `arg:"clean"`
	// Before extracting, remove the whole folder.
	CleanParent bool `arg:"clean_parent"`
	// Refuse an archive that has more at its top than a single folder.
	EnforceToplevel bool `arg:"enforce_toplevel" default:"true"`
	// Keep the modes of a zip's entries.
	ExtractPerms bool `arg:"extract_perms" default:"true"`
	// The most entries to report in the changes; True means 100.
	TrimOutput trimming `arg:"trim_output"`
	ownership
}

func (e Extracted) validate() error {
	if !filepath.IsAbs(e.Name) {
		return fmt.Errorf("the folder %q must be an absolute path", e.Name)
	}
	if info, err := os.Stat(e.Name); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", e.Name)
	}
	within, err := filepath.Rel(e.Name, cmp.Or(e.EnforceOn, e.Name))
	switch {
	case err != nil || !filepath.IsLocal(within):
		return fmt.Errorf("enforce_ownership_on must be an absolute path within %s", e.Name)
	case e.IfMissing != "" && !filepath.IsAbs(e.IfMissing):
		return errors.New("if_missing must be an absolute path")
	case e.Clean && e.CleanParent:
		return errors.New("set clean or clean_parent, not both")
	case e.CleanParent && filepath.Dir(e.Name) == e.Name:
		return fmt.Errorf("clean_parent would remove all of %s", e.Name)
	case e.SkipVerify && e.SkipFilesListVerify:
		return errors.New("set skip_verify or skip_files_list_verify, not both")
	}
	return nil
}

// Check implements engine.Checker.
func (e Extracted) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	e.Name, e.IfMissing, e.EnforceOn = host.OnSystemDrive(e.Name), host.OnSystemDrive(e.IfMissing), host.OnSystemDrive(e.EnforceOn)
	if e.Name != "" {
		e.Name = filepath.Clean(e.Name)
	}
	if err := e.validate(); err != nil {
		return engine.Plan{}, err
	}
	if _, err := os.Stat(e.IfMissing); err == nil {
		return engine.Satisfied("%s exists", e.IfMissing), nil
	}
	x, err := e.prepare(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	plan, err := x.plan(ctx)
	if e.SourceHashUpdate && e.SourceHash == "" {
		plan.Warnings = []string{"source_hash_update has no effect without source_hash"}
	}
	return plan, err
}

func (e Extracted) prepare(ctx context.Context, job *engine.Job) (x *extraction, err error) {
	x = &extraction{Extracted: e, job: job}
	if x.owner, err = e.lookUp(ctx, job.Host); err != nil {
		return nil, err
	}
	if x.source, err = e.Find(ctx, job, ""); err != nil {
		return nil, err
	}
	if x.reader.format, err = formatOf(e.Format, x.source.String()); err != nil {
		return nil, err
	}
	if x.options, err = parseOptions(e.Options, x.reader.format); err != nil {
		return nil, err
	}
	if e.Password != "" && (x.reader.format != "zip" || x.options.foreign) {
		return nil, errors.New("a password is only for a zip without options, since unzip would show it in the process list")
	}
	x.reader.password, x.reader.strip = e.Password, x.options.strip
	return x, nil
}
