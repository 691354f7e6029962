package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/diff"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Fragments holds the arguments that take part of a file from sources.
type Fragments struct {
	// Source is a URL or path to take the text from.
	Source any `arg:"source"`
	// SourceHash is what source must match, in any form that file.managed takes.
	SourceHash word `arg:"source_hash"`
	// Sources lists several sources, which are all used.
	Sources []any `arg:"sources"`
	// SourceHashes lists their hashes, in the same order.
	SourceHashes []word `arg:"source_hashes"`
	// Template names the engine that renders the sources.
	Template word `arg:"template" default:"jinja"`
	// Context holds variables for the template. They win over those in defaults.
	Context *value.Dict `arg:"context"`
	// Defaults holds default variables for the template.
	Defaults *value.Dict `arg:"defaults"`
}

func (f Fragments) texts(ctx context.Context, job *engine.Job) ([]string, error) {
	if value.Truth(f.Source) {
		if len(f.Sources) > 0 {
			return nil, errors.New("give source or sources, not both")
		}
		f.Sources, f.SourceHashes = []any{f.Source}, []word{f.SourceHash}
	}
	var texts []string
	for i, source := range f.Sources {
		spec := fetch.Spec{Source: source, SkipVerify: true}
		if i < len(f.SourceHashes) && f.SourceHashes[i] != "" {
			spec.SourceHash, spec.SkipVerify = string(f.SourceHashes[i]), false
		}
		file, err := spec.Find(ctx, job, "")
		if err != nil {
			return nil, err
		}
		file, err = fetch.Templating{Template: string(f.Template), Context: f.Context, Defaults: f.Defaults}.Render(ctx, job, file, nil)
		if err != nil {
			return nil, err
		}
		text, err := file.Read(ctx)
		if err != nil {
			return nil, err
		}
		texts = append(texts, string(text))
	}
	return texts, nil
}

// Addition holds the arguments that file.append and file.prepend share.
type Addition struct {
	// Name is the file's absolute path. A missing file is created.
	Name string `arg:"name,required"`
	// Text is the text to add, or a list of pieces that are each looked for on their own.
	Text any `arg:"text"`
	// MakeDirs makes the folders above the file.
	MakeDirs bool `arg:"makedirs"`
	Fragments
}

// plan has add put the pieces in an edit, and return the diff.
func (s Addition) plan(ctx context.Context, job *engine.Job, add func(e *edit, pieces []string) (string, error)) (engine.Plan, error) {
	path, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	pieces, err := s.texts(ctx, job)
	if len(pieces) == 0 {
		if err != nil || s.Text == nil {
			return engine.Plan{}, cmp.Or(err, errors.New("there is nothing to add: give text, source or sources"))
		}
		pieces = textList(s.Text)
	}
	e, err := startEdit(path)
	isNew := isMissing(err)
	if err != nil && !isNew {
		return engine.Plan{}, err
	}
	shown, err := add(&e, pieces)
	if err != nil || !isNew {
		return e.plan(job, shown), err
	}
	preview, changes := value.NewDict("new", path), value.NewDict("diff", shown)
	if !e.changed() {
		changes = preview
	}
	plan := action(path, "created", preview, changes, func(context.Context) error {
		if err := makeDirs(job, filepath.Dir(path), perms{}); err != nil {
			return err
		}
		return e.save(job)
	})
	return unlessBlocked(plan, needParent(path, s.MakeDirs)), nil
}

// lacking returns the lines of the pieces that a text does not hold.
func lacking(text string, pieces []string, holds func(text, piece string) (bool, error)) ([]string, error) {
	var lines []string
	for _, piece := range pieces {
		if held, err := holds(text, piece); err != nil {
			return nil, fmt.Errorf("looking for the text: %w", err)
		} else if !held {
			lines = append(lines, splitLines(piece)...)
		}
	}
	return lines, nil
}

// holdsLines reports whether whole lines of a text are the piece, whatever their whitespace.
func holdsLines(text, piece string) (bool, error) {
	words := strings.Fields(strings.ToValidUTF8(piece, "\ufffd"))
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	if len(words) == 0 && text == "" {
		return true, nil
	}
	return regexp.MatchString(`(?m)^\s*`+strings.Join(words, `\s*`)+`\s*$`, text)
}

// holdsExactly also takes the piece as a regular expression, which is all that Salt does.
func holdsExactly(text, piece string) (bool, error) {
	re, err := pyre.Compile(piece, pyre.Multiline|pyre.ASCII)
	if held := strings.Contains(text, piece); held || err != nil {
		return held, nil // plain text need not be a valid expression
	}
	return search(re, text)
}

// Append makes sure that a file holds some text, and adds it at the end if not.
type Append struct {
	Addition
	// IgnoreWhitespace, when False, adds the text even if it is there with other spacing.
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true"`
}

// Check implements engine.Checker.
func (s Append) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	holds := holdsExactly
	if s.IgnoreWhitespace {
		holds = holdsLines
	}
	return s.plan(ctx, job, func(e *edit, pieces []string) (string, error) {
		lines, err := lacking(e.before, pieces, holds)
		if len(lines) == 0 {
			return "", err
		}
		e.after = terminated(e.before) + joinLines(lines, lineEnd(e.before))
		return appendDiff(e.before, e.after), nil
	})
}

// appendDiff has the form that Salt gives this state alone: a blank line after each header, and no last newline.
func appendDiff(before, after string) string {
	lines := slices.Collect(strings.Lines(diff.Unified(joinLines(splitLines(before), "\n"), joinLines(splitLines(after), "\n"))))
	for i, line := range lines {
		if i < 2 || strings.HasPrefix(line, "@@") {
			lines[i] += "\n"
		}
	}
	return strings.TrimSuffix(strings.Join(lines, ""), "\n")
}

// Prepend makes sure that a file holds some text, and adds it at the start if not.
type Prepend struct {
	Addition
	// Header insists that the text is the very start of the file.
	Header bool `arg:"header"`
}

// Check implements engine.Checker.
func (s Prepend) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	holds := holdsLines
	if s.Header {
		holds = func(_, _ string) (bool, error) { return false, nil }
	}
	return s.plan(ctx, job, func(e *edit, pieces []string) (string, error) {
		lines, err := lacking(e.before, pieces, holds)
		if old := splitLines(e.before); !s.Header || !slices.Equal(lines, old[:min(len(lines), len(old))]) {
			e.after = joinLines(lines, lineEnd(e.before)) + e.before
		}
		return e.diff(), err
	})
}
