package pkg

import (
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

func listed(names []string) string { return strings.Join(names, ", ") }

// heading is a line of a comment.
type heading struct {
	text  string
	names []string
}

// report leaves out the headings that have no names.
func report(headings ...heading) string {
	var lines []string
	for _, h := range headings {
		if len(h.names) > 0 {
			lines = append(lines, h.text+": "+listed(h.names))
		}
	}
	return strings.Join(lines, "\n")
}

// conclude keeps a failed state's changes, and drops its claim of success.
func conclude(success string, changes *value.Dict, err error) (engine.Outcome, error) {
	if err != nil {
		return engine.Outcome{Changes: changes}, err
	}
	return engine.Outcome{Comment: success, Changes: changes}, nil
}
