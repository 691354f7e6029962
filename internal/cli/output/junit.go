package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/junit"
	"github.com/pinch/pinch/internal/lang/value"
)

func junitOf(returns *value.Dict) (string, error) {
	var suites []junit.Suite
	for id, returned := range returns.All() {
		suites = append(suites, suiteOf(value.Str(id), returned, false))
	}
	return junitDocument(suites)
}

// suiteOf makes a host a suite. Its cases are saltcheck's tests, a run's states, or else the call as a whole.
func suiteOf(host string, returned any, failed bool) junit.Suite {
	cases, isChecks := junit.Checks(host, returned)
	if !isChecks {
		cases = stateCases(host, returned)
	}
	explained := slices.ContainsFunc(cases, func(c junit.Case) bool { return c.Failure != nil })
	if whole := (junit.Case{Name: "call", Class: host}); failed && !explained {
		whole.Error = junit.NewNote(describeFailure(returned))
		cases = append(cases, whole)
	} else if len(cases) == 0 && !isChecks {
		cases = append(cases, whole)
	}
	return junit.Suite{Name: host, Cases: cases}
}

func junitDocument(suites []junit.Suite) (string, error) {
	document, err := junit.Document(suites...)
	var safe strings.Builder
	for _, r := range document {
		if r != '\n' && isUnsafe(r) {
			fmt.Fprintf(&safe, "&#x%X;", r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String(), err
}

func stateCases(host string, returned any) []junit.Case {
	states, _ := parseRun(returned)
	var cases []junit.Case
	for _, s := range states {
		c := junit.Case{
			Name:  fmt.Sprintf("%s: %s %s", s.id, s.function, s.name),
			Class: strings.TrimSuffix(host+"."+s.Text("__sls__"), "."), Time: junit.Seconds(s.number("duration") / 1000),
		}
		switch note := junit.NewNote(s.Text("comment")); s.outcome {
		case failed:
			c.Failure = note
		case pending:
			c.Skipped = note
		}
		cases = append(cases, c)
	}
	return cases
}

func describeFailure(returned any) string {
	if messages, ok := value.Items(returned); ok {
		return strings.Join(value.Strings(messages), "\n")
	}
	fields, _ := returned.(*value.Dict)
	return cmp.Or(fields.Text("stderr"), value.Str(returned))
}
