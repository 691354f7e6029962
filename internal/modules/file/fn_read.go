package file

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

type readArgs struct {
	pathArgs
	// Binary returns bytes in place of text.
	Binary bool `arg:"binary"`
}

// read returns a file's content.
func read(ctx context.Context, job *engine.Job, args readArgs) (any, error) {
	if args.Binary {
		content, err := readText(args.path(ctx, job))
		return value.Bytes(content), err
	}
	text, _, err := readDecoded(args.path(ctx, job))
	return text, err
}

// readdir returns the names in a folder, after . and .., in order.
func readdir(ctx context.Context, job *engine.Job, args pathArgs) ([]string, error) {
	path, err := absolute(ctx, job, args.Path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

type searchArgs struct {
	pathArgs
	// Pattern is a Python regular expression.
	Pattern string `arg:"pattern,required"`
	// Flags is a list of names such as IGNORECASE and DOTALL, or their sum. The default is MULTILINE.
	Flags regexFlags `arg:"flags" default:"MULTILINE"`
	// BufSize has no effect: the whole file is always read.
	BufSize any `arg:"bufsize"`
	// IgnoreIfMissing returns False if the file does not exist.
	IgnoreIfMissing bool `arg:"ignore_if_missing"`
	// Multiline adds MULTILINE to the flags.
	Multiline bool `arg:"multiline"`
}

// searchFile returns whether a regular expression matches anywhere in a file.
func searchFile(ctx context.Context, job *engine.Job, args searchArgs) (bool, error) {
	if args.Multiline {
		args.Flags.Flags |= pyre.Multiline
	}
	re, reErr := args.Flags.compile(args.Pattern)
	e, err := startEdit(args.path(ctx, job))
	if args.IgnoreIfMissing && isMissing(err) {
		return false, nil
	}
	if err := cmp.Or(reErr, err); err != nil {
		return false, err
	}
	return search(re, e.before)
}

// holds applies a test to a file's content. What is not a file holds nothing.
func (args pathArgs) holds(ctx context.Context, job *engine.Job, test func(string) (bool, error)) (bool, error) {
	path := args.path(ctx, job)
	if !isFile(path) {
		return false, nil
	}
	text, _, err := readDecoded(path)
	if err != nil {
		return false, err
	}
	return test(text)
}

type containsArgs struct {
	pathArgs
	// Text is what to look for, without the whitespace around it.
	Text string `arg:"text,required"`
}

// contains returns whether a file holds some text.
func contains(ctx context.Context, job *engine.Job, args containsArgs) (bool, error) {
	return args.holds(ctx, job, func(text string) (bool, error) { return strings.Contains(text, strings.TrimSpace(args.Text)), nil })
}

type containsRegexArgs struct {
	pathArgs
	// Regex is a Python regular expression.
	Regex string `arg:"regex,required"`
	// LChar is the characters to strip from the start of each line first.
	LChar string `arg:"lchar"`
}

// containsRegex returns whether a regular expression matches in any line of a file.
func containsRegex(ctx context.Context, job *engine.Job, args containsRegexArgs) (bool, error) {
	re, err := pyre.Compile(args.Regex, 0)
	if err != nil {
		return false, err
	}
	return args.holds(ctx, job, func(text string) (bool, error) {
		for line := range strings.Lines(text) {
			if matched, err := search(re, strings.TrimLeft(line, args.LChar)); matched || err != nil {
				return matched, err
			}
		}
		return false, nil
	})
}

type containsGlobArgs struct {
	pathArgs
	// Glob must match the whole content, so it mostly starts and ends with *.
	Glob string `arg:"glob_expr,required"`
}

// containsGlob returns whether a file's content matches a shell pattern.
func containsGlob(ctx context.Context, job *engine.Job, args containsGlobArgs) (bool, error) {
	return args.holds(ctx, job, func(text string) (bool, error) { return pyre.Fnmatch(args.Glob, text), nil })
}

type grepArgs struct {
	// Path is a file, or a shell pattern for several.
	Path string `arg:"path,required"`
	// Pattern is grep's pattern.
	Pattern string `arg:"pattern,required"`
	// Options are grep's options, one to an argument.
	Options []string `arg:"*"`
}

// grep runs grep on a file, and returns its pid, retcode, stdout and stderr.
func grep(ctx context.Context, job *engine.Job, args grepArgs) (engine.Return, error) {
	path := expandHome(ctx, job, args.Path)
	paths := glob(path)
	if len(paths) == 0 {
		paths = []string{path}
	}
	argv := []string{"grep"}
	for _, option := range args.Options {
		argv = append(argv, strings.TrimSpace(option))
	}
	argv = slices.Concat(argv, []string{"-e", args.Pattern, "--"}, paths)
	return job.Execute(ctx, "cmd.run_all", value.NewArgs(argv).With("python_shell", false))
}

type hashArgs struct {
	pathArgs
	// Form is the type of hash: md5, sha1, sha224, sha256, sha384 or sha512.
	Form string `arg:"form" default:"sha256"`
}

// getHash returns a file's hash in hex.
func getHash(ctx context.Context, job *engine.Job, args hashArgs) (string, error) {
	hash, err := fetch.HashFile(args.path(ctx, job), args.Form)
	return hash.Sum, err
}

// getSum is file.get_hash, except that it returns "File not found" in place of failing.
func getSum(ctx context.Context, job *engine.Job, args hashArgs) (string, error) {
	if !isFile(args.path(ctx, job)) {
		return "File not found", nil
	}
	return getHash(ctx, job, args)
}

type checkHashArgs struct {
	pathArgs
	// FileHash is a hash, or TYPE=HASH.
	FileHash string `arg:"file_hash,required"`
}

// checkHash returns whether a file has a hash.
func checkHash(ctx context.Context, job *engine.Job, args checkHashArgs) (bool, error) {
	want, err := fetch.ParseHash(args.FileHash)
	if kind, sum, typed := strings.Cut(strings.Replace(args.FileHash, ":", "=", 1), "="); err != nil && typed {
		want = fetch.Hash{Type: kind, Sum: sum} // of the wrong length, so it just does not match
	} else if err != nil {
		return false, err
	}
	has, err := fetch.HashFile(args.path(ctx, job), want.Type)
	return has == want, err
}

type sourceSumArgs struct {
	// FileName is the path being managed, which helps to find the line in a file of hashes.
	FileName string `arg:"file_name"`
	fetch.Spec
}

// getSourceSum returns the hash_type and hsum that a source_hash stands for.
func getSourceSum(ctx context.Context, job *engine.Job, args sourceSumArgs) (*value.Dict, error) {
	source, _ := args.Source.(string)
	hash, err := args.Expected(ctx, job, source, args.FileName)
	return value.NewDict("hash_type", hash.Type, "hsum", hash.Sum), err
}

type diffArgs struct {
	// File1 is the first file: a path or a URL.
	File1 string `arg:"file1,required"`
	// File2 is the second.
	File2 string `arg:"file2,required"`
	// Env is the environment of salt:// URLs.
	Env string `arg:"saltenv"`
	// ShowFilenames, when False, leaves the names out of the header.
	ShowFilenames bool `arg:"show_filenames" default:"true"`
	// ShowChanges, when False, only says that they differ.
	ShowChanges bool `arg:"show_changes" default:"true"`
}

// getDiff returns the unified diff of two files, or "" if they are the same.
func getDiff(ctx context.Context, job *engine.Job, args diffArgs) (string, error) {
	var files [2]*fetch.File
	var sums [2]fetch.Hash
	var names [2]string
	for i, source := range []string{args.File1, args.File2} {
		if args.Env != "" && strings.HasPrefix(source, "salt://") && !strings.Contains(source, "?saltenv=") {
			source += "?saltenv=" + args.Env
		}
		var err error
		if files[i], err = fetch.Locate(ctx, job, source); err != nil {
			return "", err
		}
		if sums[i], err = files[i].Sum(ctx); err != nil {
			return "", err
		}
		if args.ShowFilenames {
			names[i] = files[i].String()
		}
	}
	switch {
	case sums[0] == sums[1]:
		return "", nil
	case !args.ShowChanges:
		return hiddenDiff, nil
	}
	return difference(ctx, files[0], files[1], names[0], names[1])
}
