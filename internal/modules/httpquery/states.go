package httpquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// expectation is a request, and what its answer must be.
type expectation struct {
	// The URL.
	Name string `arg:"name,required"`
	// Text that the body must hold.
	Match *string `arg:"match"`
	// string, or pcre if match is a regular expression.
	MatchType string `arg:"match_type" default:"string"`
	// The status that the answer must have, or a list of them.
	Status []string `arg:"status"`
	// string, list, or pcre if status is a regular expression.
	StatusType string `arg:"status_type" default:"string"`
	exchange
	pacing
	// A URL to try under test=True, when no request is sent otherwise.
	TestURL string `arg:"test_url"`
}

func search(pattern, text string) (bool, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	found, err := re.Search(text)
	return found != nil, err
}

// judge returns what is wrong with an answer, if anything. An error means that the expectation itself is.
func (e expectation) judge(a answer) (wrong, err error) {
	status := strconv.Itoa(a.status)
	rightStatus := e.Status == nil || slices.Contains(e.Status, status)
	if e.StatusType == "pcre" && len(e.Status) > 0 {
		if rightStatus, err = search(e.Status[0], status); err != nil {
			return nil, err
		}
	}
	rightBody := e.Match == nil || strings.Contains(a.body, *e.Match)
	if e.Match != nil && e.MatchType == "pcre" {
		rightBody, err = search(*e.Match, a.body)
	}
	switch {
	case a.fault != nil && (e.Match != nil || !rightStatus):
		wrong = a.fault
	case !rightStatus:
		wrong = fmt.Errorf("the status is %s, not %s", status, strings.Join(e.Status, " or "))
	case !rightBody:
		wrong = fmt.Errorf("the body does not match %q", *e.Match)
	}
	return wrong, err
}

// ask retries for some seconds: until the answer is right or, if it is not patient, until there is one.
func (e expectation) ask(ctx context.Context, job *engine.Job, address string, limit float64, patient bool) (engine.Outcome, error) {
	var wrong, err error
	attempt := func(ctx context.Context) bool {
		var a answer
		if a, err = e.send(ctx, job, address); err == nil {
			wrong, err = e.judge(a)
		}
		return err != nil || wrong == nil || !patient && a.fault == nil
	}
	if limit > 0 {
		e.retry(ctx, limit, attempt)
	} else {
		attempt(ctx)
	}
	if err = errors.Join(err, wrong); err != nil {
		return engine.Outcome{}, fmt.Errorf("%s: %w", fetch.Redact(address), err)
	}
	return engine.Outcome{Comment: fetch.Redact(address) + " answered as expected"}, nil
}

func (e expectation) plan(job *engine.Job, limit float64, patient bool) (engine.Plan, error) {
	switch {
	case e.Match == nil && len(e.Status) == 0:
		return engine.Plan{}, errors.New("set match or status, to say what a right answer is")
	case e.MatchType != "string" && e.MatchType != "pcre":
		return engine.Plan{}, fmt.Errorf("match_type must be string or pcre, not %s", e.MatchType)
	case !slices.Contains([]string{"string", "list", "pcre"}, e.StatusType):
		return engine.Plan{}, fmt.Errorf("status_type must be string, list or pcre, not %s", e.StatusType)
	}
	plan := engine.Plan{
		Comment: fetch.Redact(e.Name) + " would be queried",
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return e.ask(ctx, job, e.Name, limit, patient) },
	}
	if e.TestURL != "" {
		plan.Rehearse = func(ctx context.Context) (engine.Outcome, error) {
			e.TextOut = ""
			outcome, err := e.ask(ctx, job, e.TestURL, 0, false)
			if outcome.Pending = true; err != nil {
				outcome.Comment = err.Error()
			}
			return outcome, nil
		}
	}
	return plan, nil
}

// Query sends a request from the host, and fails unless the answer is as expected.
type Query struct {
	expectation
	// The seconds to keep trying for while the server is down or answers with an error.
	WaitFor float64 `arg:"wait_for"`
}

// Check implements engine.Checker.
func (q Query) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return q.plan(job, q.WaitFor, false)
}

// WaitForSuccessfulQuery repeats a request from the host until the answer is as expected.
type WaitForSuccessfulQuery struct {
	expectation
	// The seconds to keep trying for.
	WaitFor float64 `arg:"wait_for" default:"300"`
}

// Check implements engine.Checker.
func (w WaitForSuccessfulQuery) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	return w.plan(job, w.WaitFor, true)
}
