// Package saltcheck runs the tests that a tree keeps beside its states.
package saltcheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/junit"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the saltcheck module.
func Module() engine.Module {
	return engine.Module{Name: "saltcheck", Functions: []engine.Function{
		engine.Func("run_state_tests", runStateTests),
		engine.Func("run_state_tests_ssh", runStateTests),
		engine.Func("run_highstate_tests", runHighstateTests),
		engine.Func("report_highstate_tests", reportHighstateTests),
		engine.Func("run_test", runTest),
		engine.Func("state_apply", stateApply),
	}}
}

type environment struct {
	// Saltenv is the environment to take states and tests from.
	Saltenv string `arg:"saltenv"`
}

type layout struct {
	// OnlyFails leaves out the tests that did not fail.
	OnlyFails bool `arg:"only_fails"`
	// JUnit returns the results as JUnit XML. For one document of all hosts, use --out=junit.
	JUnit bool `arg:"junit"`
}

// runStateTests runs the tests of some SLS files and of those that they include. It fails if a test does.
func runStateTests(ctx context.Context, job *engine.Job, args struct {
	// States are the SLS names, with commas. A name may also be that of a test file alone.
	States []string `arg:"state,required,csv"`
	environment
	// CheckAll runs every test in the states' test folders.
	CheckAll bool `arg:"check_all"`
	layout
}) (engine.Return, error) {
	f, err := newFinder(ctx, job, args.environment)
	if err != nil {
		return engine.Return{}, err
	}
	f.all = args.CheckAll
	return runAll(ctx, f, args.States, args.layout)
}

// runHighstateTests runs the tests of each SLS file that the top file gives this host. It fails if a test does.
func runHighstateTests(ctx context.Context, job *engine.Job, args struct {
	environment
	layout
}) (engine.Return, error) {
	f, err := newFinder(ctx, job, args.environment)
	if err != nil {
		return engine.Return{}, err
	}
	states, err := f.topStates(ctx)
	if err != nil {
		return engine.Return{}, err
	}
	return runAll(ctx, f, states, args.layout)
}

// reportHighstateTests lists which of this host's SLS files have tests. It fails if any has none.
func reportHighstateTests(ctx context.Context, job *engine.Job, args environment) (engine.Return, error) {
	f, err := newFinder(ctx, job, args)
	if err != nil {
		return engine.Return{}, err
	}
	states, err := f.topStates(ctx)
	if err != nil {
		return engine.Return{}, err
	}
	var with, without []string
	for _, state := range states {
		if paths, err := f.testFiles(ctx, state); err != nil {
			return engine.Return{}, err
		} else if len(paths) > 0 {
			with = append(with, state)
		} else {
			without = append(without, state)
		}
	}
	report := value.NewDict("Missing Tests", len(without), "States missing tests", without, "States with tests", with)
	return engine.Return{Value: value.NewDict("TEST REPORT RESULTS", report), Code: min(len(without), 1)}, nil
}

// runTest runs one test, and fails if that does.
func runTest(ctx context.Context, job *engine.Job, args struct {
	// Test is a mapping, as in a .tst file.
	Test *value.Dict `arg:"test,required"`
}) (engine.Return, error) {
	result := run(ctx, job, args.Test)
	if failed(result) {
		return engine.Return{Value: result, Code: 1}, nil
	}
	return engine.Return{Value: result}, nil
}

// stateApply is state.apply, for a test's set-up and clean-up.
func stateApply(ctx context.Context, job *engine.Job, args struct {
	// Name is the SLS to apply.
	Name string `arg:"state_name,required"`
	// Options are those of state.apply.
	Options *value.Dict `arg:"**"`
}) (engine.Return, error) {
	quiet := *job
	quiet.Observer = nil // these states are no part of the job's return
	return quiet.Execute(ctx, "state.apply", value.Args{Positional: []any{args.Name}, Named: args.Options})
}

func failed(result *value.Dict) bool { return strings.HasPrefix(result.Text("status"), fail) }

// summary counts results.
type summary struct {
	passed, failed, skipped, missing int
	seconds                          float64
}

func (s *summary) add(result *value.Dict) {
	s.seconds += result.Get("duration").(float64)
	switch {
	case failed(result):
		s.failed++
	case result.Text("status") == skip:
		s.skipped++
	default:
		s.passed++
	}
}

func runAll(ctx context.Context, f *finder, states []string, how layout) (engine.Return, error) {
	var sum summary
	var results []*value.Dict
	for i, state := range states {
		if slices.Index(states, state) < i {
			continue
		}
		shown, err := runState(ctx, f, state, how.OnlyFails && !how.JUnit, &sum)
		if err != nil {
			return engine.Return{}, err
		}
		results = append(results, shown)
	}
	slices.SortStableFunc(results, func(a, b *value.Dict) int { return slices.Compare(a.Names(), b.Names()) })
	list := value.ListOf(append(results, value.NewDict(junit.SummaryKey, value.NewDict(
		"Execution Time", rounded(sum.seconds), "Passed", sum.passed, "Failed", sum.failed, "Skipped", sum.skipped, "Missing Tests", sum.missing,
	))))
	if !how.JUnit {
		return engine.Return{Value: list, Code: min(sum.failed, 1)}, nil
	}
	cases, _ := junit.Checks(f.job.ID(), list)
	document, err := junit.Document(junit.Suite{Name: "test_results", Cases: cases})
	return engine.Return{Value: document, Code: min(sum.failed, 1)}, err
}

func runState(ctx context.Context, f *finder, state string, onlyFails bool, sum *summary) (*value.Dict, error) {
	tests, err := f.tests(ctx, state)
	if err != nil {
		return nil, err
	}
	if tests.Len() == 0 {
		sum.missing++
	}
	shown := value.NewDict()
	for name, test := range tests.All() {
		select {
		case <-f.job.Stopping:
			return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("stopped before the test '%s'", name))
		default:
		}
		result := run(ctx, f.job, test)
		if sum.add(result); failed(result) || !onlyFails {
			shown.Set(name, result)
		}
	}
	if onlyFails && shown.Len() == 0 {
		return shown, nil
	}
	return value.NewDict(state, shown), nil
}
