package output

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// outcome is a state's result, as Python prints it.
type outcome string

const (
	succeeded outcome = "True"
	failed    outcome = "False"
	pending   outcome = "None"
)

// state is one entry of a state run. Any of its fields may be missing, or of the wrong type.
type state struct {
	*value.Dict
	id, name, function string
	outcome            outcome
}

// parseRun returns the states of a run in their order, or false if v is something else.
func parseRun(v any) ([]state, bool) {
	run, _ := v.(*value.Dict)
	var states []state
	for tag, entry := range run.All() {
		const separator = "_|-"
		parts := strings.Split(value.Str(tag), separator)
		fields, _ := entry.(*value.Dict)
		last := len(parts) - 1
		if last < 3 || !fields.Has("result") {
			return nil, false
		}
		s := state{fields, parts[1], strings.Join(parts[2:last], separator), parts[0] + "." + parts[last], failed}
		if result := fields.Get("result"); result == nil {
			s.outcome = pending
		} else if result == true {
			s.outcome = succeeded
		}
		states = append(states, s)
	}
	slices.SortStableFunc(states, func(a, b state) int { return cmp.Compare(a.number("__run_num__"), b.number("__run_num__")) })
	return states, run != nil
}

func (s state) number(key string) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSuffix(s.Text(key), " ms"), 64) // anything else counts as 0
	return n
}

// hosts returns the runs within an orchestration step's changes, by host, or nil.
func (s state) hosts() *value.Dict {
	changes := s.Dict.Dict("changes")
	if changes.Get("out") == "highstate" {
		return changes.Dict("ret")
	}
	if slices.Contains([]string{"state.orch", "state.orchestrate", "state.sls"}, s.Text("name")) {
		return changes.Dict("return").Dict("data")
	}
	return nil
}

func (s state) changed(depth int) bool {
	hosts := s.hosts()
	if hosts == nil || depth > value.MaxDepth {
		return value.Truth(s.Get("changes"))
	}
	for _, returned := range hosts.All() {
		if states, _ := parseRun(returned); slices.ContainsFunc(states, func(s state) bool { return s.changed(depth + 1) }) {
			return true
		}
	}
	return false
}

func (s state) warnings() []string {
	if items, ok := value.Items(s.Get("warnings")); ok {
		return value.Strings(items)
	}
	return lines(s.Text("warnings"))
}

// tally is what a run's summary says.
type tally struct {
	results         map[outcome]int
	changed, warned int
	milliseconds    float64
}

func count(states []state) tally {
	t := tally{results: map[outcome]int{}}
	longestParallel := 0.0
	for _, s := range states {
		t.results[s.outcome]++
		if s.changed(0) {
			t.changed++
		}
		if len(s.warnings()) > 0 {
			t.warned++
		}
		if s.Has("__parallel__") {
			longestParallel = max(longestParallel, s.number("duration"))
		} else {
			t.milliseconds += s.number("duration")
		}
	}
	t.milliseconds += longestParallel
	return t
}
