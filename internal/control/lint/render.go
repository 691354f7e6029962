package lint

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pinch/pinch/internal/lang/jinja/syntax"
	"github.com/pinch/pinch/internal/lang/lazy"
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
		if err = c.renderGuessing(ctx, file, attempt); err != nil {
			c.offline.mapping = true
			err = c.renderGuessing(ctx, file, attempt)
			c.offline.mapping = false
		}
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

// renderGuessing reports only a fault that no guess can have caused.
func (c *checker) renderGuessing(ctx context.Context, file render.File, attempt func(*render.Renderer) error) error {
	renderer, err := c.renderer(ctx)
	if err != nil {
		return err
	}
	err = attempt(renderer)
	placed := innermost(err)
	switch text := string(file.Text); {
	case placed == nil:
	case isMalformed(err):
		c.reportIn(c.Config.FileRoots, file.Env, Error, kindRender, err)
	case file.SLS == "" || placed.Pos.File != file.Path:
	case lacking().MatchString(placed.Err.Error()) && !c.custom.MayGiveFunction(firstQuoted(err.Error()), false):
		severity := Error
		if branching().MatchString(text) && !strings.Contains(placed.Err.Error(), "did you mean") {
			severity = Unknown
		}
		c.reportIn(c.Config.FileRoots, file.Env, severity, kindUnsupported, err)
	case isNeverSet(text, placed), isBadYAML(ctx, renderer, file, placed):
		c.reportIn(c.Config.FileRoots, file.Env, Error, kindRender, err)
	}
	return err
}

var (
	branching = lazy.Regexp(`\{%[-+]?\s*if\b`)
	undefined = lazy.Regexp(`^'(\w+)' is undefined`)
)

// isNeverSet reports whether a fault is about a variable that no statement of the file could give a value.
func isNeverSet(text string, fault *source.Error) bool {
	found := undefined().FindStringSubmatch(fault.Err.Error())
	return found != nil && !regexp.MustCompile(`\{%[-+]?\s*(?:set|for|with|macro|call|from|import|load)[^%]*\b`+found[1]+`\b`).MatchString(text)
}

// isBadYAML reports whether a fault comes after Jinja, and from lines that have none.
func isBadYAML(ctx context.Context, renderer *render.Renderer, file render.File, fault *source.Error) bool {
	if strings.HasPrefix(string(file.Text), "#!") || strings.Contains(fault.Err.Error(), "conflicting ID") {
		return false
	}
	lines := strings.Split(string(file.Text), "\n")
	if at := fault.Pos.Line; at == 0 || at > len(lines) || strings.Contains(strings.Join(lines[max(at-2, 0):at], ""), "{{") {
		return false
	}
	_, err := renderer.Text(ctx, "jinja", file)
	return err == nil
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

var lacking = lazy.Regexp(`the (function|module|renderer|template engine|argument) '[^']*' is not (available|supported)`)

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
	case lacking().MatchString(placed.Err.Error()):
		return Error, kindUnsupported, err
	case c.vaguePillar && !isMalformed(err) && strings.Contains(placed.Excerpt, "pillar"):
		return Unknown, kindLive, source.Errorf(placed.Pos, "with the pillar that could be compiled, %w", placed.Err)
	}
	return Error, kindRender, err
}
