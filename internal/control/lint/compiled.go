package lint

import (
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/source"
)

// reportCompiled reports the compiler's faults, less those that may come from a guess.
func (c *checker) reportCompiled(kind Kind, err error) {
	faults, many := errors.AsType[compile.Errors](err)
	if !many && err != nil {
		faults = compile.Errors{err}
	}
	cyclic := map[source.Pos]bool{}
	for _, fault := range faults {
		in := c.sourceOf(fault)
		absent, isAbsent := errors.AsType[compile.Undeclared](fault)
		switch text := fault.Error(); {
		case isAbsent && (c.mayDeclare(absent.Ref) || !in.spellsOut(absent.Name)):
			c.report(Unknown, kindRequisite, source.Errorf(innermost(fault).Pos, "'%s' was not found, but may be in a file that could not be fully rendered%s", absent.Ref, question(text)))
		case isAbsent:
			c.report(Error, kindRequisite, fault)
		case strings.Contains(text, "recursive requisite"):
			if at := innermost(fault).Pos; !cyclic[at] { // one line can close a great many
				cyclic[at] = true
				c.report(Error, kindCycle, fault)
			}
		case in.doubtful && !in.spellsOut(firstQuoted(text)):
		default:
			c.report(Error, kind, fault)
		}
	}
}

// question returns the "did you mean" that a message ends with, if any.
func question(message string) string {
	if at := strings.LastIndex(message, "; did you mean"); at >= 0 {
		return message[at:]
	}
	return ""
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

func showsGuess(word string) bool {
	return strings.Contains(word, "None") || strings.Contains(word, "{}")
}

// spellsOut reports whether a word is the file's own, rather than the result of a guess.
func (s *sls) spellsOut(word string) bool {
	return !s.doubtful || word != "" && !showsGuess(word) && strings.Contains(s.text, word)
}
