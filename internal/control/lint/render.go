package lint

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// sls is a file that was read for its states.
type sls struct {
	env, name, text string
	// doubtful is set if it failed to render, or was rendered from guesses.
	doubtful bool
}

// Data implements compile.Renderer. It reports a fault itself, and then gives no states, so that the others are checked.
func (c *checker) Data(ctx context.Context, file render.File) (render.Document, error) {
	read := &sls{env: file.Env, name: file.SLS, text: string(file.Text)}
	var document render.Document
	attempt := func(renderer *render.Renderer) (err error) {
		document, err = renderer.Data(ctx, file)
		return err
	}
	err := c.render(ctx, file, attempt)
	read.doubtful = err != nil
	if _, needy := errors.AsType[need](err); needy {
		err = c.renderGuessing(ctx, attempt)
	}
	if file.SLS != "" || read.doubtful {
		c.sources[file.Path] = read
	}
	if err != nil {
		document = render.Document{Value: value.NewDict()}
	}
	return document, nil
}

// render reports, and returns, what stops a file from rendering.
func (c *checker) render(ctx context.Context, file render.File, attempt func(*render.Renderer) error) error {
	renderer, err := c.renderer(ctx)
	if err != nil {
		return err
	}
	if !c.Seen {
		c.offline.suspect(string(file.Text))
	}
	needs := c.offline.needs
	c.offline.insist()
	err = attempt(renderer)
	c.offline.guess()
	c.offline.needs = needs
	if err != nil {
		severity, kind, fault := c.judge(err)
		c.reportIn(c.Config.FileRoots, file.Env, severity, kind, fault)
	}
	return err
}

func (c *checker) renderGuessing(ctx context.Context, attempt func(*render.Renderer) error) error {
	renderer, err := c.renderer(ctx)
	if err != nil {
		return err
	}
	err = attempt(renderer)
	if isMalformed(err) {
		c.report(Error, kindRender, err)
	}
	return err
}

func (c *checker) renderer(ctx context.Context) (*render.Renderer, error) {
	renderer, err := c.job.Renderer(ctx)
	if err == nil {
		renderer.Salt = functions{c.job, c}
	}
	return renderer, err
}

func isMalformed(err error) bool {
	_, malformed := errors.AsType[syntax.Malformed](err)
	return malformed
}

var lacking = regexp.MustCompile(`the (function|module|renderer|template engine|argument) '[^']*' is not (available|supported)`)

// judge says what a fault in rendering amounts to.
func (c *checker) judge(err error) (Severity, Kind, error) {
	placed := innermost(err)
	if placed == nil {
		return Error, kindRender, err
	}
	switch needed, needy := errors.AsType[need](err); {
	case needy:
		kind := kindLive
		if strings.Contains(string(needed), "lint does not run") {
			kind = kindCustom
		}
		return Unknown, kind, &source.Error{Pos: placed.Pos, Err: fmt.Errorf("this depends on %s", needed)}
	case lacking.MatchString(placed.Err.Error()):
		return Error, kindUnsupported, err
	case c.vaguePillar && !isMalformed(err) && strings.Contains(placed.Excerpt, "pillar"):
		return Unknown, kindLive, source.Errorf(placed.Pos, "with the pillar that could be compiled, %w", placed.Err)
	}
	return Error, kindRender, err
}

// reportCompiled reports the compiler's faults, less those that may come from a guess.
func (c *checker) reportCompiled(kind Kind, err error) {
	faults, many := errors.AsType[compile.Errors](err)
	if !many && err != nil {
		faults = compile.Errors{err}
	}
	for _, fault := range faults {
		in := c.sourceOf(fault)
		absent, isAbsent := errors.AsType[compile.Undeclared](fault)
		switch text := fault.Error(); {
		case isAbsent && (c.mayDeclare(absent.Ref) || !in.spellsOut(absent.Name)):
			c.report(Unknown, kindRequisite, source.Errorf(innermost(fault).Pos, "'%s' may be declared by a file that could not be fully rendered", absent.Ref))
		case isAbsent:
			c.report(Error, kindRequisite, fault)
		case strings.Contains(text, "recursive requisite"):
			c.report(Error, kindCycle, fault)
		case in.doubtful && !in.spellsOut(firstQuoted(text)):
		default:
			c.report(Error, kind, fault)
		}
	}
}

// firstQuoted returns the word that a message is about.
func firstQuoted(message string) string {
	_, rest, _ := strings.Cut(message, " '")
	word, _, _ := strings.Cut(rest, "'")
	return word
}

// sourceOf returns the file of a fault. One in a macro's file is doubtful if any file is.
func (c *checker) sourceOf(fault error) *sls {
	if placed := innermost(fault); placed != nil && c.sources[placed.Pos.File] != nil {
		return c.sources[placed.Pos.File]
	}
	unread := &sls{}
	for _, read := range c.sources {
		unread.doubtful = unread.doubtful || read.doubtful && strings.Contains(read.text, "import")
	}
	if placed := innermost(fault); placed != nil && placed.Pos.File == c.job.Opts.Text("state_top") {
		unread.doubtful = false
	}
	return unread
}

func (c *checker) envOf(fault error) string { return c.sourceOf(fault).env }

// spellsOut reports whether a word is the file's own, rather than the result of a guess.
func (s *sls) spellsOut(word string) bool {
	return !s.doubtful || word != "" && !strings.Contains(word, "None") && strings.Contains(s.text, word)
}
