package file

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Substitution holds the arguments that the state and the function file.replace share.
type Substitution struct {
	// Pattern is a Python regular expression.
	Pattern string `arg:"pattern,required"`
	// Repl replaces each match. \1 and \g<name> stand for groups.
	Repl any `arg:"repl,required"`
	// Count is the most matches to replace; 0 means all.
	Count int `arg:"count"`
	// Flags is a list of names such as IGNORECASE and DOTALL, or their sum. The default is MULTILINE.
	Flags regexFlags `arg:"flags" default:"MULTILINE"`
	// BufSize has no effect: the whole file is always read.
	BufSize any `arg:"bufsize"`
	// AppendIfNotFound adds a line at the end if nothing matches, and the line is not there.
	AppendIfNotFound bool `arg:"append_if_not_found"`
	// PrependIfNotFound adds that line at the start.
	PrependIfNotFound bool `arg:"prepend_if_not_found"`
	// NotFoundContent is that line. It defaults to repl.
	NotFoundContent *string `arg:"not_found_content"`
	// Backup is added to the file's name for a copy of the old file. False keeps none.
	Backup word `arg:"backup" default:".bak"`
	// ShowChanges, when False, keeps the content out of the report.
	ShowChanges bool `arg:"show_changes" default:"true"`
	// IgnoreIfMissing succeeds if the file does not exist.
	IgnoreIfMissing bool `arg:"ignore_if_missing"`
	// BackslashLiteral takes the backslashes in repl as they are.
	BackslashLiteral bool `arg:"backslash_literal"`
}

// regexFlags is for patterns that Salt matches against bytes, where \w and letter case know only ASCII.
type regexFlags struct{ pyre.Flags }

func (f regexFlags) compile(pattern string) (*pyre.Regexp, error) {
	return pyre.Compile(pattern, f.Flags&^pyre.Unicode|pyre.ASCII)
}

func (s Substitution) edit(path string) (edit, error) {
	if s.AppendIfNotFound && s.PrependIfNotFound {
		return edit{}, errors.New("give append_if_not_found or prepend_if_not_found, not both")
	}
	re, err := s.Flags.compile(s.Pattern)
	if err != nil {
		return edit{}, err
	}
	e, err := startEdit(path)
	if err != nil {
		if s.IgnoreIfMissing && isMissing(err) {
			err = nil
		}
		return e, err
	}
	repl := value.Raw(s.Repl)
	template := repl
	if s.BackslashLiteral {
		template = strings.ReplaceAll(repl, `\`, `\\`)
	}
	var replaced int
	e.backup = string(s.Backup)
	// Or else `.*` would take the CR off a line, and `$` would not match before one.
	if host.Windows && onlyCRLF(e.before) && !strings.Contains(s.Pattern, "\r") && !strings.Contains(s.Pattern, `\r`) {
		e.after, replaced, err = re.Sub(template, strings.ReplaceAll(e.before, "\r\n", "\n"), max(s.Count, 0))
		e.after = fetch.CRLF(e.after)
	} else {
		e.after, replaced, err = re.Sub(template, e.before, max(s.Count, 0))
	}
	if err != nil || replaced > 0 || !s.AppendIfNotFound && !s.PrependIfNotFound {
		return e, err
	}
	return s.addLine(e, *cmp.Or(s.NotFoundContent, &repl))
}

func (s Substitution) addLine(e edit, line string) (edit, error) {
	// MULTILINE is added, since without it Salt adds the line again on every run.
	re, err := regexFlags{s.Flags.Flags | pyre.Multiline}.compile("^" + pyre.Escape(line) + `\r?$`)
	if err != nil {
		return e, err
	}
	if present, err := search(re, e.before); present || err != nil {
		return e, err
	}
	if line += lineEnd(e.before); s.PrependIfNotFound {
		e.after = line + e.before
	} else {
		e.after = terminated(e.before) + line
	}
	return e, nil
}

// Replace replaces what matches a regular expression in a file.
type Replace struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	Substitution
}

// Check implements engine.Checker.
func (s Replace) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	e, err := s.edit(path)
	if err != nil {
		return engine.Plan{}, err
	}
	return e.plan(job, e.report(s.ShowChanges)), nil
}

type replaceArgs struct {
	pathArgs
	Substitution
	// DryRun changes nothing.
	DryRun bool `arg:"dry_run"`
	// SearchOnly just returns whether the pattern matches.
	SearchOnly bool `arg:"search_only"`
}

// replace replaces what matches a regular expression in a file, and returns the diff.
func replace(ctx context.Context, job *engine.Job, args replaceArgs) (any, error) {
	if args.SearchOnly {
		return searchFile(ctx, job, searchArgs{pathArgs: args.pathArgs, Pattern: args.Pattern, Flags: args.Flags, IgnoreIfMissing: args.IgnoreIfMissing})
	}
	path := args.path(ctx, job)
	if args.IgnoreIfMissing && !isFile(path) {
		return false, nil
	}
	e, err := args.edit(path)
	if err != nil {
		return nil, err
	}
	return e.saveIfChanged(job, args.DryRun, args.ShowChanges)
}
