package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch"
)

// stateResult is one state's part of a run's return.
type stateResult struct {
	ID      string `json:"__id__"`
	SLS     string `json:"__sls__"`
	Number  int    `json:"__run_num__"`
	Result  *bool  `json:"result"`
	Comment any    `json:"comment"`
	Changes any    `json:"changes"`
}

func (s stateResult) failed() bool { return s.Result != nil && !*s.Result }

// previewed reports whether the state would have changed something, but ran with test=True.
func (s stateResult) previewed() bool { return s.Result == nil }

func (s stateResult) changes() map[string]any {
	changes, _ := s.Changes.(map[string]any)
	return changes
}

func (s stateResult) name() string {
	if s.SLS == "" {
		return cmp.Or(s.ID, "the run")
	}
	return fmt.Sprintf("%s (in %s)", s.ID, s.SLS)
}

// message gives the comment, and a command's errors, which its comment lacks.
func (s stateResult) message() string {
	lines := append(textsIn(s.Comment), textsIn(s.changes()["stderr"])...)
	return s.name() + ": " + strings.TrimSpace(strings.Join(lines, "\n"))
}

// runStates returns the states in the order that they ran. Failed ones come with an error that has their messages.
// Without states, the error is the render errors or the lost connection.
func (s *session) runStates(ctx context.Context, more ...any) ([]stateResult, error) {
	result, err := s.run(ctx, s.call(more...))
	if err != nil {
		return nil, err
	}
	var byKey map[string]stateResult
	if err := result.Decode(&byKey); err != nil {
		return nil, cmp.Or(result.Err(), err)
	}
	states := slices.SortedFunc(maps.Values(byKey), func(a, b stateResult) int { return cmp.Compare(a.Number, b.Number) })
	var failures []error
	for _, state := range states {
		if state.failed() {
			failures = append(failures, errors.New(state.message()))
		}
	}
	return states, cmp.Or(errors.Join(failures...), result.Err())
}

// drift names the states that a run would change, or that fail.
func (s *session) drift(ctx context.Context) ([]string, error) {
	states, err := s.runStates(ctx, pinch.Named{Name: "test", Value: true})
	if drifted := namesOf(states, func(s stateResult) bool { return s.previewed() || s.failed() }); len(drifted) > 0 {
		return drifted, nil
	}
	return nil, err
}

func namesOf(states []stateResult, keep func(stateResult) bool) (names []string) {
	for _, state := range states {
		if keep(state) && !slices.Contains(names, state.name()) {
			names = append(names, state.name())
		}
	}
	return names
}
