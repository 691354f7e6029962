package lint

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
)

// These read the text of a file that could not be rendered, to bound what it may declare.
var (
	expression = lazy.Regexp(`\{\{.*?\}\}`)
	// declaring is a line that may give an ID or a name.
	declaring = lazy.Regexp(`(?m)^ *([^\s#-].*?):\s*(?:#.*|\w+\.\w+\s*|\{.*)?$|^\s+- names?: +(.+?)\s*$`)
	listItem  = lazy.Regexp(`(?m)^\s*- +(.+?):?\s*$`)
	// including is an include with its items, and the Jinja and comments among them.
	including = lazy.Regexp(`(?m)^include:(.*)((?:\n(?:[ \t#-].*|\{[%#].*|\r?))*)`)
	// borrowing brings in states that are written in another file.
	borrowing = lazy.Regexp(`(?m)\{%-?\s*(?:include|call)\b|^\{\{[^:]*\}\}\s*$`)
)

// pattern returns a glob of all that some YAML with Jinja in it could render as.
func pattern(written string) string {
	return expression().ReplaceAllString(strings.Trim(written, "'\" \r"), "*")
}

// findUnseen lists the doubtful files, and those that they may include on the live host.
func (c *checker) findUnseen(ctx context.Context, library *compile.Library) {
	loaded := map[string]bool{}
	for _, read := range c.sources {
		if loaded[read.name] = true; read.doubtful {
			c.unseen = append(c.unseen, read)
		}
	}
	for i := 0; i < len(c.unseen); i++ {
		includer := c.unseen[i]
		for _, wanted := range includer.includes() {
			names, _ := library.Names(ctx, includer.env, "") // what cannot be listed declares nothing
			for _, name := range names {
				if loaded[name] || !pyre.Fnmatch(wanted, name) {
					continue
				}
				if file, err := library.Find(ctx, includer.env, name); err == nil {
					loaded[name], c.unseen = true, append(c.unseen, &sls{env: file.Env, name: name, text: string(file.Text)})
				}
			}
		}
	}
}

// includes returns globs of the SLS names under the file's include.
func (s *sls) includes() (patterns []string) {
	for _, block := range including().FindAllStringSubmatch(s.text, -1) {
		written := strings.Split(strings.Trim(block[1], "[] \r"), ",")
		for _, item := range listItem().FindAllStringSubmatch(block[2], -1) {
			written = append(written, item[1])
		}
		for _, name := range written {
			if name = pattern(name); strings.HasPrefix(name, ".") {
				name = "*" + strings.TrimLeft(name, ".")
			}
			patterns = append(patterns, name)
		}
	}
	return patterns
}

// mayDeclare reports whether a state may exist on the live host although it was not found.
func (c *checker) mayDeclare(ref compile.Ref) bool {
	return c.openEnded || slices.ContainsFunc(c.unseen, func(s *sls) bool { return s.mayDeclare(ref) })
}

func (s *sls) mayDeclare(ref compile.Ref) bool {
	switch {
	case ref.Module == "sls":
		return pyre.Fnmatch(ref.Name, s.name)
	case borrowing().MatchString(s.text):
		return true
	case !ref.Bare() && !regexp.MustCompile(`\b`+regexp.QuoteMeta(ref.Module)+`[.:'"]`).MatchString(s.text):
		return false
	case strings.HasPrefix(s.text, "#!py"):
		return true
	}
	candidates := declaring().FindAllStringSubmatch(s.text, -1)
	if strings.Contains(s.text, "- names:") {
		candidates = append(candidates, listItem().FindAllStringSubmatch(s.text, -1)...)
	}
	return slices.ContainsFunc(candidates, func(found []string) bool {
		written := pattern(strings.Join(found[1:], ""))
		return pyre.Fnmatch(written, ref.Name) || pyre.Fnmatch(ref.Name, written)
	})
}
