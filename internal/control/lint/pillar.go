package lint

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// checkPillar compiles the host's pillar, and returns as much of it as could be had.
func (c *checker) checkPillar(ctx context.Context) (*value.Dict, error) {
	c.offline.guess()
	compiled, err := c.Pillar(ctx, c.offline.controller(nil).Ask)
	if err != nil {
		return nil, err
	}
	needs := c.offline.needs
	for _, needed := range needs {
		env, pos := mention(compiled.Files, needed.subject())
		c.reportIn(c.Config.PillarRoots, env, Unknown, kindLive, source.Errorf(pos, "the pillar depends on %s", needed))
	}
	for _, fault := range compiled.Faults {
		c.reportPillarFault(compiled, fault, needs)
	}
	c.checkClaims(compiled)
	c.vaguePillar = len(needs)+len(compiled.Faults) > 0
	compiled.Data.Delete("_errors")
	return compiled.Data, nil
}

// subject returns the name of the grain or function.
func (n need) subject() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(string(n), "the grain "), ",")
	return strings.Trim(name, "'")
}

// mention returns the first line of the files that has a word.
func mention(files []render.File, word string) (env string, pos source.Pos) {
	pattern := regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`)
	for _, file := range files {
		if at := pattern.FindIndex(file.Text); at != nil {
			return file.Env, source.Pos{File: file.Path, Line: lineAt(string(file.Text), at[0])}
		}
	}
	return "", pos
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func (c *checker) reportPillarFault(compiled pillar.Result, fault error, needs []need) {
	placed := innermost(fault)
	if placed == nil {
		// Such as a missing file, which is placed where it is named.
		env, pos := mention(compiled.Files, firstQuoted(fault.Error()))
		c.reportIn(c.Config.PillarRoots, env, Error, kindPillar, &source.Error{Pos: pos, Err: fault})
		return
	}
	var in render.File
	if i := slices.IndexFunc(compiled.Files, func(file render.File) bool { return file.Path == placed.Pos.File }); i >= 0 {
		in = compiled.Files[i]
	}
	guessed := slices.ContainsFunc(needs, func(needed need) bool {
		return in.Text == nil || strings.Contains(string(in.Text), needed.subject()) || strings.Contains(string(in.Text), "import")
	})
	if isMalformed(fault) || !guessed && (c.Seen || len(grainsNamed(placed.Excerpt)) == 0) {
		c.reportIn(c.Config.PillarRoots, in.Env, Error, kindPillar, fault)
	} else {
		c.reportIn(c.Config.PillarRoots, in.Env, Unknown, kindPillar, source.Errorf(placed.Pos, "without the host's answers, %w", placed.Err))
	}
}

// statement is a Jinja statement that can choose what a pillar file holds.
var statement = lazy.Regexp(`(?s)\{%[-+]?\s*(?:if|elif|for|set|include|import\w*|from)\b.*?%\}`)

// checkClaims warns where a host could get pillar that is not its own by lying about a grain.
func (c *checker) checkClaims(compiled pillar.Result) {
	warned := map[[3]string]bool{}
	warn := func(env string, pos source.Pos, what string, grains []string) {
		for _, grain := range grains {
			if key := [...]string{pos.File, what, grain}; c.Claimable(grain) && !warned[key] {
				warned[key] = true
				c.reportIn(c.Config.PillarRoots, env, Warning, kindClaim, source.Errorf(pos,
					"%s on the grain '%s', which any host can claim; if that pillar is secret, set the grain in the roster or match on IDs", what, grain))
			}
		}
	}
	for _, target := range compiled.Targets {
		grains := match.GrainsRead(target.Kind, target.Expr, c.Config.Options.Dict("nodegroups"))
		warn(target.Env, target.Pos, "the target '"+target.Expr+"' hands out pillar", grains)
	}
	for _, file := range compiled.Files {
		text := string(file.Text)
		for _, at := range statement().FindAllStringIndex(text, -1) {
			warn(file.Env, source.Pos{File: file.Path, Line: lineAt(text, at[0])}, "this template chooses pillar", grainsNamed(text[at[0]:at[1]]))
		}
	}
}
