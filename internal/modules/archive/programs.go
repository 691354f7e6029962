package archive

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/shell"
)

type running struct {
	// The user to run the program as.
	User string `arg:"runas"`
}

func (r running) lines(ctx context.Context, job *engine.Job, dir string, argv ...[]string) ([]string, error) {
	out, err := job.Host.Check(ctx, host.Command{Argv: slices.Concat(argv...), Dir: dir, User: r.User, MergeStderr: true})
	return strings.FieldsFunc(out, func(r rune) bool { return strings.ContainsRune(host.LineEnd(), r) }), err
}

// expand replaces globs, which are relative to dir, with what they match.
func expand(dir string, sources []string) (paths []string) {
	for _, source := range sources {
		switch {
		case !pyre.HasGlob(source):
			paths = append(paths, source)
		case filepath.IsAbs(source) || dir == "":
			found, _ := filepath.Glob(source)
			paths = append(paths, found...)
		default:
			found, _ := filepath.Glob(filepath.Join(dir, source))
			for _, path := range found {
				within, _ := filepath.Rel(dir, path)
				paths = append(paths, within)
			}
		}
	}
	for i, path := range paths {
		if strings.HasPrefix(path, "-") {
			paths[i] = "./" + path
		}
	}
	return paths
}

type tarArgs struct {
	// Options for tar that end with f, such as czf.
	Options string `arg:"options,required"`
	// The archive.
	File string `arg:"tarfile,required"`
	// The paths or globs to add or extract.
	Sources []string `arg:"sources,csv"`
	// The folder to extract into.
	Dest string `arg:"dest"`
	// The folder to run tar in.
	Dir string `arg:"cwd"`
	running
}

// runTar runs the host's tar, and returns what it printed.
func runTar(ctx context.Context, job *engine.Job, args tarArgs) ([]string, error) {
	if args.Options == "" {
		return nil, errors.New("tar needs options, such as xf")
	}
	var dest []string
	if args.Dest != "" {
		dest = []string{"-C", args.Dest}
	}
	return args.lines(ctx, job, args.Dir, strings.Fields("tar "+args.Options), []string{args.File}, dest, expand(args.Dir, args.Sources))
}

type gzipArgs struct {
	// The file.
	File string `arg:"sourcefile|gzipfile,required"`
	running
	// Options for the program.
	Options string `arg:"options"`
}

// runGzip compresses a file with the host's gzip.
func runGzip(ctx context.Context, job *engine.Job, args gzipArgs) ([]string, error) {
	return args.lines(ctx, job, "", strings.Fields("gzip "+args.Options), []string{"--", args.File})
}

// runGunzip decompresses a file with the host's gunzip.
func runGunzip(ctx context.Context, job *engine.Job, args gzipArgs) ([]string, error) {
	return args.lines(ctx, job, "", strings.Fields("gunzip "+args.Options), []string{"--", args.File})
}

type runZipArgs struct {
	zipArgs
	running
}

// runZip creates a zip with the host's zip.
func runZip(ctx context.Context, job *engine.Job, args runZipArgs) ([]string, error) {
	return args.lines(ctx, job, args.Dir, []string{"zip", "-r", args.File}, expand(args.Dir, args.Sources))
}

type runUnzipArgs struct {
	zipTarget
	// Options for unzip.
	Options string `arg:"options"`
	running
	// The most lines to return; True means 100.
	TrimOutput trimming `arg:"trim_output"`
}

// runUnzip extracts a zip with the host's unzip.
func runUnzip(ctx context.Context, job *engine.Job, args runUnzipArgs) ([]string, error) {
	options, err := shell.Split(args.Options)
	if err != nil {
		return nil, err
	}
	if len(args.Excludes) > 0 {
		args.Excludes = append([]string{"-x"}, args.Excludes...)
	}
	lines, err := args.lines(ctx, job, "", []string{"unzip"}, options, []string{args.File, "-d", args.Dest}, args.Excludes)
	return args.TrimOutput.trim(lines), err
}
