package file

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/diff"
)

// Commenting holds the arguments that comment lines out or in.
type Commenting struct {
	// Regex matches the start of the lines, as they are without the comment character.
	Regex string `arg:"regex,required"`
	// Char is what starts a comment.
	Char string `arg:"char" default:"#"`
	// Backup is added to the file's name for a copy of the old file. False keeps none.
	Backup word `arg:"backup" default:".bak"`
}

var leadingFlags = lazy.Regexp(`^\(\?[imsx]+\)`)

// after returns the expression, with something in place of its ^.
func (c Commenting) after(prefix string) (*pyre.Regexp, error) {
	flags := leadingFlags().FindString(c.Regex)
	return pyre.Compile(flags+prefix+"(?:"+strings.TrimLeft(c.Regex[len(flags):], "^")+")", pyre.Multiline)
}

// finds reports whether a text has the expression after a prefix.
func (c Commenting) finds(prefix, text string) (bool, error) {
	re, err := c.after(prefix)
	if err != nil {
		return false, err
	}
	return search(re, strings.ReplaceAll(text, "\r\n", "\n"))
}

// edit comments the matching lines out or in, and also returns the diff of just those lines.
func (c Commenting) edit(path string, out bool) (e edit, shown string, err error) {
	prefix, change := "", func(line string) string { return c.Char + line }
	if !out {
		prefix, change = pyre.Escape(c.Char)+`\s*`, func(line string) string { return strings.TrimLeft(line, c.Char) }
	}
	re, reErr := c.after(prefix)
	if e, err = startEdit(path); cmp.Or(reErr, err) != nil {
		return e, "", cmp.Or(reErr, err)
	}
	var all, before, after strings.Builder
	for line := range strings.Lines(e.before) {
		if match, err := re.Match(strings.Replace(line, "\r\n", "\n", 1)); err != nil {
			return e, "", err
		} else if match != nil {
			before.WriteString(line)
			line = change(line)
			after.WriteString(line)
		}
		all.WriteString(line)
	}
	e.after, e.backup = all.String(), string(c.Backup)
	return e, diff.Unified(before.String(), after.String()), nil
}

// plan edits a file that has the expression after the prefix undone. It must end with it after the prefix done.
func (c Commenting) plan(ctx context.Context, job *engine.Job, name string, out, optional bool) (engine.Plan, error) {
	path, err := absolute(ctx, job, name)
	if err != nil {
		return engine.Plan{}, err
	}
	char := pyre.Escape(c.Char)
	undone, done := `^(?![ \t]*`+char+`)[ \t]*`, char
	if !out {
		undone, done = char+`[ \t]*`, `^[ \t]*`
	}
	e, _, err := c.edit(path, out)
	if err != nil {
		return engine.Plan{}, err
	}
	needed, err := c.finds(undone, e.before)
	if !needed {
		e.after = e.before
	}
	reached, doneErr := c.finds(done, e.after)
	switch err := cmp.Or(err, doneErr); {
	case err != nil:
		return engine.Plan{}, err
	case !reached && needed:
		return engine.Plan{}, fmt.Errorf("'%s' is in %s, but not at the very start of a line", c.Regex, path)
	case !reached && !optional:
		return engine.Plan{}, fmt.Errorf("'%s' was not found in %s", c.Regex, path)
	}
	plan := e.plan(job, e.diff())
	if plan.Apply != nil {
		plan.Preview = value.NewDict(path, "updated")
	}
	return plan, nil
}

// Comment makes sure that the lines that match are commented out.
type Comment struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	Commenting
	// IgnoreMissing succeeds if no line matches, commented or not.
	IgnoreMissing bool `arg:"ignore_missing"`
}

// Check implements engine.Checker.
func (s Comment) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(ctx, job, s.Name, true, s.IgnoreMissing)
}

// Uncomment makes sure that the lines that match are not commented out.
type Uncomment struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	Commenting
}

// Check implements engine.Checker.
func (s Uncomment) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(ctx, job, s.Name, false, false)
}

type commentArgs struct {
	pathArgs
	Commenting
}

type commentLineArgs struct {
	commentArgs
	// Out, when False, takes the comment character away.
	Out bool `arg:"cmnt" default:"true"`
}

// commentLine comments the lines that match out or in. It returns their diff, or False if there are none.
func commentLine(ctx context.Context, job *engine.Job, args commentLineArgs) (any, error) {
	e, shown, err := args.edit(args.path(ctx, job), args.Out)
	if err != nil || !e.changed() {
		return false, err
	}
	return shown, e.save(job)
}

// comment comments out the lines that match. It returns their diff, or False if there are none.
func comment(ctx context.Context, job *engine.Job, args commentArgs) (any, error) {
	return commentLine(ctx, job, commentLineArgs{args, true})
}

// uncomment takes the comment character from the lines that match. It returns their diff, or False if there are none.
func uncomment(ctx context.Context, job *engine.Job, args commentArgs) (any, error) {
	return commentLine(ctx, job, commentLineArgs{args, false})
}
