package lint

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/source"
)

// Severity says what a finding means for a run.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the run would fail, or not do what was written
	Warning Severity = "warning" // it would pass, and deserves a look
	Unknown Severity = "unknown" // only the live host can tell
)

// Kind is what a finding is about.
type Kind string

const (
	kindRender      Kind = "render"
	kindStructure   Kind = "structure"
	kindSource      Kind = "source"
	kindRequisite   Kind = "requisite"
	kindCycle       Kind = "cycle"
	kindArgument    Kind = "argument"
	kindUnsupported Kind = "unsupported"
	kindPillar      Kind = "pillar"
	kindClaim       Kind = "claimable-grain"
	kindLive        Kind = "live-host"
	kindCustom      Kind = "custom-code"
)

// Finding is one thing to tell the operator. Secrets are masked in it.
type Finding struct {
	Severity Severity
	Kind     Kind
	// Pos has the file's path on the controller. It is zero for a fault that is in no file.
	Pos     source.Pos
	Message string
	Detail  string // the lines around Pos, and how they were reached
	Hosts   []string
}

// Report is the findings of all the hosts, by file and line. A finding that hosts share is listed once.
type Report struct {
	Findings []Finding
	Hosts    []string
	States   int // of all the hosts together

	index map[identity]int
}

type identity struct {
	file, message string
	line          int
	severity      Severity
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity Severity) (count int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

func (r *Report) add(host string, own outcome) {
	if r.index == nil {
		r.index = map[identity]int{}
	}
	r.Hosts, r.States = append(r.Hosts, host), r.States+own.states
	for _, finding := range own.findings {
		key := identity{finding.Pos.File, finding.Message, finding.Pos.Line, finding.Severity}
		if _, known := r.index[key]; !known {
			r.index[key], r.Findings = len(r.Findings), append(r.Findings, finding)
		}
		if shared := &r.Findings[r.index[key]]; len(shared.Hosts) == 0 || shared.Hosts[len(shared.Hosts)-1] != host {
			shared.Hosts = append(shared.Hosts, host)
		}
	}
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line))
	})
}

// report records a finding in the state tree.
func (c *checker) report(severity Severity, kind Kind, err error) {
	c.reportIn(c.Config.FileRoots, c.envOf(err), severity, kind, err)
}

func (c *checker) reportIn(roots config.Roots, env string, severity Severity, kind Kind, err error) {
	finding := Finding{Severity: severity, Kind: kind, Message: err.Error()}
	if placed := innermost(err); placed != nil {
		finding.Pos, finding.Message, finding.Detail = placed.Pos, placed.Err.Error(), placed.Excerpt
		finding.Pos.File = locate(roots, env, placed.Pos.File)
		for _, pos := range placed.Chain {
			pos.File = locate(roots, env, pos.File)
			if finding.Detail != "" {
				finding.Detail += "\n"
			}
			finding.Detail += fmt.Sprint("  reached from ", pos)
		}
	}
	finding.Message, finding.Detail = c.Mask(finding.Message), c.Mask(finding.Detail)
	c.findings = append(c.findings, finding)
}

// innermost returns the place nearest to the cause, since one template may render another.
func innermost(err error) *source.Error {
	placed, ok := errors.AsType[*source.Error](err)
	if !ok {
		return nil
	}
	if deeper := innermost(placed.Err); deeper != nil && deeper.Pos.Line > 0 && deeper.Pos.File != "" && deeper.Pos.File[0] != '<' {
		return deeper
	}
	return placed
}

// locate returns where a file of a tree is: in its environment if it is there, else in any.
func locate(roots config.Roots, env, name string) string {
	return filepath.Join(rootOf(roots, env, name), filepath.FromSlash(name))
}

// inFormula reports whether a file's root is a published formula.
func inFormula(roots config.Roots, env, name string) bool {
	root := rootOf(roots, env, name)
	_, err := os.Stat(filepath.Join(root, "FORMULA"))
	return root != "" && (err == nil || strings.HasSuffix(root, "-formula"))
}

func rootOf(roots config.Roots, env, name string) string {
	own := slices.DeleteFunc(slices.Clone(roots), func(root config.Root) bool { return root.Env != env })
	for _, root := range append(own, roots...) {
		path := filepath.Join(root.Dir, filepath.FromSlash(name))
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return root.Dir
		}
	}
	return ""
}
