package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
)

// Stateful is the argument `stateful`.
type Stateful struct {
	on       bool
	testName string
}

// UnmarshalValue implements bind.Unmarshaler.
func (s *Stateful) UnmarshalValue(v any) (err error) {
	if items, ok := value.Items(v); ok && len(items) > 0 {
		if first, ok := items[0].(*value.Dict); ok {
			s.testName = first.Text("test_name")
		}
	}
	s.on, err = bind.As[bool](v)
	return err
}

// reported returns the outcome that a stateful command printed.
func reported(result ran) (engine.Outcome, error) {
	if result.Stdout == "" {
		return engine.Outcome{Comment: result.Stderr}, nil
	}
	report, output, err := parseReport(result.Stdout)
	if err != nil {
		return engine.Outcome{}, err
	}
	outcome := engine.Outcome{Comment: report.Text("comment")}
	report.Delete("comment")
	switch changed := report.Text("changed"); strings.ToLower(changed) {
	case "", "false", "no", "0":
		return outcome, nil
	case "true", "yes", "1":
	default:
		return outcome, fmt.Errorf("a stateful command's 'changed' must be yes or no, not '%s'", changed)
	}
	for key, v := range result.dict().All() {
		if !report.Has(key) {
			report.Set(key, v)
		}
	}
	report.Set("stdout", output)
	outcome.Changes = report
	return outcome, nil
}

// parseReport splits a command's output into its report and the rest.
func parseReport(stdout string) (report *value.Dict, rest string, err error) {
	unreadable := errors.New("a stateful command must print a JSON object, or end with a line of name=value pairs")
	if parsed, err := value.ParseJSON([]byte(stdout)); err == nil {
		report, ok := parsed.(*value.Dict)
		if !ok {
			return nil, "", unreadable
		}
		return report, "", nil
	}
	stdout = strings.TrimRight(stdout, "\n")
	end := strings.LastIndexByte(stdout, '\n')
	pairs, err := shell.Split(stdout[end+1:])
	if err != nil {
		return nil, "", unreadable
	}
	report = value.NewDict()
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, "", unreadable
		}
		report.Set(name, text)
	}
	if end < 0 {
		// Salt shows a lone report as output, less its last character (the case cmd-stateful-forms).
		runes := []rune(stdout)
		return report, string(runes[:max(len(runes)-1, 0)]), nil
	}
	return report, strings.TrimSuffix(stdout[:end], strings.TrimSuffix(host.LineEnd(), "\n")), nil
}
