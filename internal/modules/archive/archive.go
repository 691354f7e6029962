// Package archive is Salt's archive module: tar and zip files.
package archive

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Module returns the archive state and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "archive",
		States: []engine.StateFunction{
			engine.State[Extracted]("extracted").
				Ignores("keep", "keep_source", "use_cmd_unzip", "keyring", "gnupghome").
				Refuses("use_etag", "signature", "source_hash_sig", "signed_by_any", "signed_by_all"),
		},
		Functions: []engine.Function{
			engine.Func("list", list).Ignores("use_etag"),
			engine.Func("is_encrypted", isEncrypted).Ignores("clean", "use_etag"),
			engine.Func("unzip", unzip).Ignores("options").Refuses("template", "runas"),
			engine.Func("zip", createZip).Ignores("zip64").Refuses("template", "runas"),
			engine.Func("tar", runTar).Refuses("template"),
			engine.Func("gzip", runGzip).Refuses("template"),
			engine.Func("gunzip", runGunzip).Refuses("template"),
			engine.Func("cmd_zip", runZip).Refuses("template"),
			engine.Func("cmd_unzip", runUnzip).Refuses("template", "password"),
		},
	}
}

// trimming is the most lines to report, or 0 for all.
type trimming int

// UnmarshalValue implements bind.Unmarshaler.
func (t *trimming) UnmarshalValue(v any) error {
	if v == true {
		v = int64(100)
	} else if !value.Truth(v) {
		return nil
	}
	count, err := bind.As[int](v)
	*t = trimming(count)
	return err
}

func (t trimming) trim(lines []string) []string {
	if t > 0 {
		return lines[:min(int(t), len(lines))]
	}
	return lines
}

type location struct {
	// The environment of a salt:// URL.
	Env string `arg:"saltenv"`
	// The hash that a download must have.
	SourceHash string `arg:"source_hash"`
}

func (l location) list(ctx context.Context, job *engine.Job, name string, from reader, decompressor string) (listing, error) {
	job = job.WithOptions("saltenv", cmp.Or(l.Env, job.Env()))
	source, err := fetch.Spec{Source: name, SourceHash: l.SourceHash, SkipVerify: l.SourceHash == ""}.Find(ctx, job, "")
	if err != nil {
		return nil, err
	}
	if from.file, err = obtain(ctx, job, source); err != nil {
		return nil, err
	}
	return from.list(ctx, job, source, decompressor)
}

type listArgs struct {
	// The archive's path or URL.
	Name string `arg:"name,required"`
	// tar or zip, if the name does not tell.
	Format string `arg:"archive_format"`
	// A command that prints a tar whose compression Pinch does not know.
	Options string `arg:"options"`
	// How many leading parts of each name to leave out.
	Strip int `arg:"strip_components"`
	// Without effect: no copy of a download is kept.
	Clean bool `arg:"clean"`
	// Return folders, files and links apart, and those of each at the top.
	Verbose bool `arg:"verbose"`
	location
}

// list returns the names in an archive, sorted.
func list(ctx context.Context, job *engine.Job, args listArgs) (any, error) {
	format, err := formatOf(args.Format, fetch.Redact(args.Name))
	if err != nil {
		return nil, err
	}
	if args.Strip < 0 {
		return nil, errors.New("strip_components cannot be negative")
	}
	entries, err := args.list(ctx, job, args.Name, reader{format: format, strip: args.Strip}, args.Options)
	all := entries.summary(format)
	if !args.Verbose {
		return slices.Sorted(slices.Values(slices.Concat(all.folders, all.files, all.links))), err
	}
	top := all.top()
	return value.NewDict("dirs", all.folders, "files", all.files, "links", all.links,
		"top_level_dirs", top.folders, "top_level_files", top.files, "top_level_links", top.links), err
}

type encryptedArgs struct {
	// The zip's path or URL.
	Name string `arg:"name,required"`
	location
}

// isEncrypted reports whether a zip needs a password.
func isEncrypted(ctx context.Context, job *engine.Job, args encryptedArgs) (bool, error) {
	entries, err := args.list(ctx, job, args.Name, reader{format: "zip"}, "")
	return entries.encrypted(), err
}

type zipTarget struct {
	// The zip.
	File string `arg:"zip_file,required"`
	// The folder to extract into.
	Dest string `arg:"dest,required"`
	// The entries to leave out.
	Excludes []string `arg:"excludes,csv"`
}

type unzipArgs struct {
	zipTarget
	// The most entries to return; True means 100.
	TrimOutput trimming `arg:"trim_output"`
	// The zip's password.
	Password string `arg:"password"`
	// Keep the entries' modes.
	ExtractPerms bool `arg:"extract_perms" default:"true"`
}

// unzip extracts a zip, and returns its entries. No entry can reach outside the folder.
func unzip(ctx context.Context, job *engine.Job, args unzipArgs) ([]string, error) {
	from := reader{file: args.File, format: "zip", password: args.Password}
	entries, err := from.entries(ctx)
	if err = cmp.Or(err, entries.vet()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(args.Dest, job.Host.Masked(0o777).FileMode()); err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if e.Kind == folder {
			e.Name += "/"
		}
		if !slices.Contains(args.Excludes, e.Name) {
			names = append(names, e.Name)
		}
	}
	u := unpacker{runner: job.Host, keepModes: args.ExtractPerms, excludes: args.Excludes}
	return args.TrimOutput.trim(names), u.unpack(ctx, from, args.Dest)
}
