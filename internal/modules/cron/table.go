package cron

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// These are Salt's own marks, so that either tool can take over a crontab from the other.
const (
	managedMark    = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER"
	disabledMark   = "#DISABLED#"
)

var (
	variableLine = lazy.Regexp(`^([^\s=#@][^\s=]*)=(.*)$`)
	jobLine      = lazy.Regexp(`^(@\S+|[\d*~]\S*(?:[ \t]+\S+){4})[ \t]+(.*)$`)
)

// table is a crontab. Whatever stands above Salt's mark is never changed.
type table struct {
	unmanaged []string
	variables []variable
	jobs      []job
	trailing  []string // the comments after the last job
}

type variable struct{ name, value string }

// job is a scheduled command or, without a schedule, a line that is only carried along.
type job struct {
	schedule   []string // five fields, or one word such as @daily
	command    string
	comment    *string
	identifier string
	disabled   bool
}

func (j job) special() bool { return len(j.schedule) == 1 }

// is reports whether this is the job meant: by its identifier if it has one, else by its command.
func (j job) is(command, identifier string) bool {
	if j.identifier != "" {
		return j.schedule != nil && j.identifier == identifier
	}
	return j.schedule != nil && j.command == command
}

func parseTable(text string) table {
	var t table
	managed := false
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		bare, disabled := strings.CutPrefix(line, disabledMark)
		switch assigned, scheduled := variableLine().FindStringSubmatch(line), jobLine().FindStringSubmatch(bare); {
		case line == managedMark:
			managed = true
		case !managed:
			t.unmanaged = append(t.unmanaged, line)
		case assigned != nil:
			t.variables = append(t.variables, variable{assigned[1], assigned[2]})
		case scheduled != nil:
			t.add(job{schedule: strings.Fields(scheduled[1]), command: scheduled[2], disabled: disabled})
		case strings.HasPrefix(line, "#"):
			t.trailing = append(t.trailing, line)
		case strings.TrimSpace(line) != "":
			t.add(job{command: line})
		}
	}
	return t
}

// add appends a job that is being read, with the comments above it.
func (t *table) add(j job) {
	if len(t.trailing) > 0 {
		j.comment, j.identifier = readComment(t.trailing)
	}
	t.jobs, t.trailing = append(t.jobs, j), nil
}

func readComment(lines []string) (comment *string, identifier string) {
	var texts []string
	for _, line := range lines {
		text, rest, marked := strings.Cut(strings.TrimLeft(line, "# "), identifierMark)
		if marked {
			identifier = strings.TrimPrefix(rest, ":")
		}
		texts = append(texts, strings.TrimRight(text, " \t"))
	}
	return new(strings.TrimRight(strings.Join(texts, "\n"), "\n")), identifier
}

// String lays the table out as Salt does: the variables, the timed jobs, then the special ones.
func (t table) String() string {
	lines := append(slices.Clone(t.unmanaged), managedMark)
	for _, v := range t.variables {
		lines = append(lines, v.name+"="+v.value)
	}
	for _, special := range []bool{false, true} {
		for _, j := range t.jobs {
			if j.special() == special {
				lines = append(lines, j.String())
			}
		}
	}
	return strings.Join(append(lines, t.trailing...), "\n") + "\n"
}

func (j job) String() string {
	var heading string
	if j.comment != nil && *j.comment != "" {
		heading = " " + strings.ReplaceAll(*j.comment, "\n", "\n# ")
	}
	if j.identifier != "" {
		heading += " " + identifierMark + ":" + j.identifier
	}
	if heading != "" {
		heading = "#" + heading + "\n"
	}
	if j.disabled {
		heading += disabledMark
	}
	return heading + strings.Join(append(slices.Clone(j.schedule), j.command), " ")
}
