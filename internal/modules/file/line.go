package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// LineChange holds the arguments that the state and the function file.line share.
type LineChange struct {
	// Content is the line.
	Content *string `arg:"content"`
	// Match finds the line to replace or delete, as a regular expression or a fragment. It defaults to content.
	Match string `arg:"match"`
	// Mode is ensure (add the line next to another, if it is not there), insert, replace or delete.
	Mode string `arg:"mode"`
	// Location is start or end, for insert.
	Location string `arg:"location"`
	// Before finds the one line that the content goes before.
	Before string `arg:"before"`
	// After finds the one line that the content goes after.
	After string `arg:"after"`
	// ShowChanges, when False, keeps the content out of the report.
	ShowChanges bool `arg:"show_changes" default:"true"`
	// Backup keeps a copy of the old file, with the time added to its name.
	Backup bool `arg:"backup"`
	// Quiet makes the function return False for a missing file, in place of failing.
	Quiet bool `arg:"quiet"`
	// Indent gives the line the indentation of its neighbour.
	Indent bool `arg:"indent" default:"true"`
}

// lineEditor holds a file's lines with their endings. As in Salt, a final newline is followed by an empty line.
type lineEditor struct {
	LineChange
	lines                []string
	content              string
	match, before, after []int // the lines that each argument finds
}

func (c LineChange) apply(e *edit) error {
	mode := strings.ToLower(c.Mode)
	change, known := map[string]func(*lineEditor) error{
		"ensure": (*lineEditor).ensure, "insert": (*lineEditor).insert, "replace": (*lineEditor).replace, "delete": (*lineEditor).delete,
	}[mode]
	switch {
	case !known:
		return fmt.Errorf("mode must be ensure, insert, replace or delete, not '%s'", c.Mode)
	case c.Content == nil && mode != "delete":
		return fmt.Errorf("mode: %s needs content", mode)
	}
	l := &lineEditor{LineChange: c, content: *cmp.Or(c.Content, new(""))}
	if e.before != "" {
		l.lines = strings.SplitAfter(e.before, "\n")
	}
	if err := l.locate(); err != nil {
		return err
	}
	if err := change(l); err != nil {
		return err
	}
	if e.after = l.text(); c.Backup {
		e.backup = time.Now().Format(".2006-01-02-15-04-05")
	}
	return nil
}

func (l *lineEditor) locate() error {
	var errs [3]error
	if l.Match == "" && l.Before == "" && l.After == "" {
		if l.Match = l.content; !isRegex(l.content) {
			l.Match = pyre.Escape(l.content)
		}
	}
	l.match, errs[0] = l.find(l.Match)
	l.before, errs[1] = l.find(l.Before)
	l.after, errs[2] = l.find(l.After)
	return cmp.Or(errs[:]...)
}

func isRegex(text string) bool {
	_, err := pyre.Compile(text, 0)
	return err == nil
}

func (l *lineEditor) find(pattern string) ([]int, error) {
	if pattern == "" {
		return nil, nil
	}
	re, err := pyre.Compile(pattern, pyre.DotAll)
	if err != nil {
		return nil, err
	}
	var found []int
	for i, line := range l.lines {
		if matched, err := search(re, strings.Replace(line, "\r\n", "\n", 1)); err != nil {
			return nil, err
		} else if matched || strings.Contains(line, pattern) {
			found = append(found, i)
		}
	}
	return found, nil
}

// text gives each line that lacks an ending that of its neighbour, except the last.
func (l *lineEditor) text() string {
	for i := range max(len(l.lines)-1, 0) {
		if !strings.HasSuffix(l.lines[i], "\n") {
			neighbour := l.lines[1]
			if i > 0 {
				neighbour = l.lines[i-1]
			}
			l.lines[i] = strings.TrimRightFunc(l.lines[i], unicode.IsSpace) + lineEnd(neighbour)
		}
	}
	return strings.Join(l.lines, "")
}

// like returns the content, indented as a line is.
func (l *lineEditor) like(i int) string {
	if !l.Indent {
		return l.content
	}
	model := l.lines[i]
	return model[:len(model)-len(strings.TrimLeft(model, " \t"))] + strings.TrimLeftFunc(l.content, unicode.IsSpace)
}

// holds reports whether a line is the content. Indentation that this state would add makes no difference.
func (l *lineEditor) holds(i int) bool {
	if i < 0 || i >= len(l.lines) {
		return false
	}
	return bare(l.lines[i]) == bare(l.content) || bare(l.lines[i]) == strings.TrimRightFunc(l.like(i), unicode.IsSpace)
}

func (l *lineEditor) put(at int, line string) { l.lines = slices.Insert(l.lines, at, line) }

// delete removes the first line that matches, and its copies.
func (l *lineEditor) delete() error {
	if len(l.match) > 0 {
		doomed := l.lines[l.match[0]]
		l.lines = slices.DeleteFunc(l.lines, func(line string) bool { return line == doomed })
	}
	return nil
}

func (l *lineEditor) replace() error {
	if len(l.match) > 0 {
		l.lines[l.match[0]] = l.like(l.match[0])
	}
	return nil
}

func (l *lineEditor) anchors() error {
	switch {
	case len(l.before) > 1:
		return fmt.Errorf("before must find one line, but finds %d", len(l.before))
	case len(l.after) > 1:
		return fmt.Errorf("after must find one line, but finds %d", len(l.after))
	case l.Before == "" && l.After == "":
		return errors.New("there is no place for the line: give before or after, or a location with mode: insert")
	case len(l.before)+len(l.after) == 0:
		return errors.New("no line of the file matches before or after")
	}
	return nil
}

func (l *lineEditor) insert() error {
	if l.Location != "" {
		return l.insertAtEdge()
	}
	if err := l.anchors(); err != nil {
		return err
	}
	if len(l.before) == 0 {
		l.follow(l.after[0])
	} else if next := l.before[0]; !l.holds(next - 1) {
		l.put(next, l.like(next))
	}
	return nil
}

func (l *lineEditor) insertAtEdge() error {
	switch {
	case l.Location != "start" && l.Location != "end":
		return fmt.Errorf("location must be start or end, not '%s'", l.Location)
	case l.Location == "start":
		l.put(0, strings.TrimRightFunc(l.content, unicode.IsSpace)+lineEnd(strings.Join(l.lines[:min(1, len(l.lines))], "")))
	case len(l.lines) == 0:
		l.put(0, l.content)
	default:
		l.put(len(l.lines), l.like(len(l.lines)-1))
	}
	return nil
}

func (l *lineEditor) follow(previous int) {
	if !l.holds(previous + 1) {
		l.put(previous+1, l.like(previous))
	}
}

func (l *lineEditor) ensure() error {
	if err := l.anchors(); err != nil {
		return err
	}
	switch {
	case len(l.before) == 0:
		l.follow(l.after[0])
	case len(l.after) == 0:
		if next := l.before[0]; !l.holds(next - 1) {
			l.put(next, l.like((next+len(l.lines)-1)%len(l.lines)))
		}
	case l.before[0] == l.after[0]+1:
		l.put(l.before[0], l.like(l.after[0]))
	case l.before[0] == l.after[0]+2:
		l.lines[l.after[0]+1] = l.like(l.after[0])
	default:
		return errors.New("the line of after must come just above that of before, with at most one line between")
	}
	return nil
}

// Line inserts, replaces or deletes one line of a file.
type Line struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	LineChange
	// Create makes an empty file first, if there is none.
	Create bool `arg:"create"`
	Ownership
	// FileMode is the file's permissions.
	FileMode *host.Mode `arg:"file_mode"`
}

// Check implements engine.Checker.
func (s Line) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, pathErr := absolute(ctx, job, s.Name)
	p, err := s.resolve(ctx, job, s.FileMode)
	if err := cmp.Or(pathErr, err); err != nil {
		return engine.Plan{}, err
	}
	e, err := startEdit(path)
	if s.Create && isMissing(err) {
		err = nil
	}
	if err := cmp.Or(err, s.apply(&e)); err != nil {
		return engine.Plan{}, err
	}
	shell, err := wholeFile{path: path, perms: p, follow: true}.plan(ctx, job)
	if err != nil || !e.changed() {
		return shell, err
	}
	plan := e.plan(job, e.report(s.ShowChanges))
	if save := plan.Apply; shell.Apply != nil {
		plan.Apply = func(ctx context.Context) (engine.Outcome, error) {
			if outcome, err := shell.Apply(ctx); err != nil {
				return outcome, err
			}
			return save(ctx)
		}
	}
	return plan, nil
}

type lineArgs struct {
	pathArgs
	LineChange
}

// line inserts, replaces or deletes one line of a file. It returns the diff, or False if nothing changed.
func line(ctx context.Context, job *engine.Job, args lineArgs) (any, error) {
	e, err := startEdit(args.path(ctx, job))
	if args.Quiet && isMissing(err) {
		return false, nil
	}
	if err := cmp.Or(err, args.apply(&e)); err != nil {
		return nil, err
	}
	return e.saveIfChanged(job, false, args.ShowChanges && e.changed())
}
