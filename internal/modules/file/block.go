package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// Block holds the arguments that the state and the function file.blockreplace share.
type Block struct {
	// MarkerStart is the text of the line before the block. Any line that holds it counts.
	MarkerStart string `arg:"marker_start" default:"#-- start managed zone --"`
	// MarkerEnd is the text that ends the block.
	MarkerEnd string `arg:"marker_end" default:"#-- end managed zone --"`
	// Content is what goes between the markers.
	Content string `arg:"content"`
	// AppendIfNotFound adds the block at the end if the markers are missing.
	AppendIfNotFound bool `arg:"append_if_not_found"`
	// PrependIfNotFound adds it at the start.
	PrependIfNotFound bool `arg:"prepend_if_not_found"`
	// Backup is added to the file's name for a copy of the old file. False keeps none.
	Backup word `arg:"backup" default:".bak"`
	// ShowChanges, when False, keeps the content out of the report.
	ShowChanges bool `arg:"show_changes" default:"true"`
	// AppendNewline says whether a newline goes between the content and the end marker.
	// By default the state adds one if the content lacks it, and the function adds none.
	AppendNewline *bool `arg:"append_newline"`
	// InsertBeforeMatch adds a missing block before the first line that matches this regular expression.
	InsertBeforeMatch word `arg:"insert_before_match"`
	// InsertAfterMatch adds it after that line.
	InsertAfterMatch word `arg:"insert_after_match"`
}

func (b Block) edit(path string) (edit, error) {
	places := []bool{b.AppendIfNotFound, b.PrependIfNotFound, b.InsertBeforeMatch != "", b.InsertAfterMatch != ""}
	if len(slices.DeleteFunc(places, func(given bool) bool { return !given })) > 1 {
		return edit{}, errors.New("give only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match")
	}
	if b.MarkerStart == "" || b.MarkerEnd == "" {
		return edit{}, errors.New("a marker cannot be empty")
	}
	e, err := startEdit(path)
	if err != nil {
		return e, err
	}
	e.backup = string(b.Backup)
	end := lineEnd(e.before)
	body := strings.ReplaceAll(strings.ReplaceAll(b.Content, "\r\n", "\n"), "\n", end)
	if b.AppendNewline == nil && !strings.HasSuffix(body, "\n") || b.AppendNewline != nil && *b.AppendNewline {
		body += end
	}
	var found bool
	if e.after, found, err = b.fill(e.before, body, end); err == nil && !found {
		e.after, err = b.add(e.before, b.MarkerStart+end+body+bare(b.MarkerEnd)+end)
	}
	if err != nil {
		return e, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// fill puts the body in every block that a text has.
func (b Block) fill(text, body, end string) (filled string, found bool, err error) {
	var out strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		at := strings.Index(line, b.MarkerEnd)
		// Where the end marker holds the start marker, as "# END" does "#", it still ends the block.
		ends := inside && at >= 0 && (strings.Contains(b.MarkerEnd, b.MarkerStart) || !strings.Contains(line, b.MarkerStart))
		switch {
		case ends:
			out.WriteString(body + bare(line[at:]) + end)
			inside, found = false, true
		case !inside:
			out.WriteString(line)
			inside = strings.Contains(line, b.MarkerStart)
		case strings.Contains(line, b.MarkerStart):
			return "", false, fmt.Errorf("the marker '%s' comes twice before '%s' does", b.MarkerStart, b.MarkerEnd)
		}
	}
	if inside {
		return "", false, fmt.Errorf("the block has no end: the marker '%s' is missing", b.MarkerEnd)
	}
	return out.String(), found, nil
}

func (b Block) add(text, block string) (string, error) {
	pattern := string(b.InsertBeforeMatch + b.InsertAfterMatch)
	switch {
	case b.PrependIfNotFound:
		return block + text, nil
	case b.AppendIfNotFound:
		return terminated(text) + block, nil
	case pattern == "":
		return "", fmt.Errorf("the marker '%s' was not found; append_if_not_found would add the block", b.MarkerStart)
	}
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return "", err
	}
	at := 0
	for line := range strings.Lines(text) {
		if matched, err := search(re, line); err != nil {
			return "", err
		} else if matched {
			if b.InsertAfterMatch != "" {
				at += len(line)
			}
			return terminated(text[:at]) + block + text[at:], nil
		}
		at += len(line)
	}
	return "", fmt.Errorf("neither the markers nor a line that matches '%s' was found", pattern)
}

// BlockReplace manages the part of a file that lies between two markers. The block
// holds content, then what file.accumulated gathered for it, then the sources.
type BlockReplace struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	Block
	Fragments
}

// Check implements engine.Checker.
func (s BlockReplace) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if job.Step != nil {
		lines := accumulatorsOf(job).forBlock(path, job.Step.ID)
		if s.Content != "" {
			lines = slices.Insert(lines, 0, s.Content)
		}
		s.Content = strings.Join(lines, "\n")
	}
	texts, err := s.texts(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	s.Content += strings.Join(texts, "")
	e, err := s.edit(path)
	if err != nil {
		return engine.Plan{}, err
	}
	return e.plan(job, e.report(s.ShowChanges)), nil
}

type blockArgs struct {
	pathArgs
	Block
	// DryRun changes nothing.
	DryRun bool `arg:"dry_run"`
}

// blockReplace replaces the part of a file that lies between two markers, and returns the diff.
func blockReplace(ctx context.Context, job *engine.Job, args blockArgs) (any, error) {
	if args.AppendNewline == nil {
		args.AppendNewline = new(false)
	}
	e, err := args.edit(args.path(ctx, job))
	if err != nil {
		return nil, err
	}
	return e.saveIfChanged(job, args.DryRun, args.ShowChanges)
}
