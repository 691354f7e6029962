package cron

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// Owner names a crontab.
type Owner struct {
	// User is the crontab's owner.
	User string `arg:"user" default:"root"`
}

// unready reports whether a crontab lacks what an earlier state may provide: its user, or cron itself.
func unready(err error) bool {
	return errors.Is(err, host.ErrNoAccount) || errors.Is(err, exec.ErrNotFound)
}

func (o Owner) plan(ctx context.Context, job *engine.Job, name string, change edit) (engine.Plan, error) {
	text, err := read(ctx, job, o.User)
	if err != nil && !unready(err) {
		return engine.Plan{}, err
	}
	t := parseTable(text)
	result := change(&t)
	if !result.changed() {
		return engine.Satisfied("'%s' is already %s in the crontab of %s", name, result, o.User), nil
	} else if err != nil {
		return engine.Blocked(nil, err), nil
	}
	what := fmt.Sprintf("the crontab of %s: '%s' is %s", o.User, name, result)
	return engine.Plan{
		Comment: "Would change " + what,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if _, err := commit(ctx, job, o.User, change); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: "Changed " + what, Changes: value.NewDict(o.User, name)}, nil
		},
	}, nil
}

// Entry names a job.
type Entry struct {
	// Name is the command.
	Name string `arg:"name,required"`
	Owner
	// Identifier tells the job from others, so that its command can change. It defaults to the command.
	Identifier bind.Optional `arg:"identifier"`
	// Special is a schedule such as @reboot or @daily, in place of the five fields.
	Special string `arg:"special"`
}

func (e Entry) command() string { return strings.TrimSpace(e.Name) }

func (e Entry) identifier() string {
	if !e.Identifier.Given || e.Identifier.Value == false {
		return e.command()
	} else if e.Identifier.Value == nil {
		return ""
	}
	return value.Str(e.Identifier.Value)
}

// Schedule holds cron's five fields. Each may also be `random`, or a range such as 10:20, to pick a number from once.
type Schedule struct {
	// Minute is the minute of the hour.
	Minute string `arg:"minute" default:"*"`
	// Hour is the hour of the day.
	Hour string `arg:"hour" default:"*"`
	// DayOfMonth is the day of the month.
	DayOfMonth string `arg:"daymonth" default:"*"`
	// Month is the month of the year.
	Month string `arg:"month" default:"*"`
	// DayOfWeek is the day of the week.
	DayOfWeek string `arg:"dayweek" default:"*"`
}

func (s Schedule) fields() []string {
	return []string{s.Minute, s.Hour, s.DayOfMonth, s.Month, s.DayOfWeek}
}

// Remarks holds what is written around a job.
type Remarks struct {
	// Commented keeps the job in the crontab, but switched off.
	Commented bool `arg:"commented"`
	// Comment goes above the job. Without one, an earlier comment stays.
	Comment *string `arg:"comment"`
}

func (r Remarks) set(schedule []string, command, identifier string) (edit, error) {
	return setJob(job{schedule: schedule, command: command, identifier: identifier, comment: r.Comment, disabled: r.Commented})
}

// Present makes sure that a user's crontab has a job.
type Present struct {
	Entry
	Schedule
	Remarks
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	schedule := s.fields()
	if s.Special != "" {
		schedule = []string{s.Special}
	}
	change, err := s.set(schedule, s.command(), s.identifier())
	if err != nil {
		return engine.Plan{}, err
	}
	return s.plan(ctx, job, s.command(), change)
}

// Absent makes sure that the managed part of a user's crontab does not have a job.
type Absent struct{ Entry }

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(ctx, job, s.command(), removeJob(s.command(), s.identifier(), scheduledAt(s.Special)))
}

// scheduledAt returns a test for a job's schedule, in which an empty field matches any.
func scheduledAt(fields ...string) func(job) bool {
	return func(j job) bool {
		for i, field := range fields {
			if field != "" && (len(j.schedule) != len(fields) || j.schedule[i] != field && (field != "random" || j.schedule[i] == "*")) {
				return false
			}
		}
		return true
	}
}

// EnvPresent makes sure that a user's crontab sets a variable.
type EnvPresent struct {
	// Name is the variable.
	Name string `arg:"name,required"`
	// Value is its value.
	Value string `arg:"value"`
	Owner
}

// Check implements engine.Checker.
func (s EnvPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	change, err := setVariable(s.Name, s.Value)
	if err != nil {
		return engine.Plan{}, err
	}
	return s.plan(ctx, job, s.Name, change)
}

// EnvAbsent makes sure that the managed part of a user's crontab does not set a variable.
type EnvAbsent struct {
	// Name is the variable.
	Name string `arg:"name,required"`
	Owner
}

// Check implements engine.Checker.
func (s EnvAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return s.plan(ctx, job, s.Name, removeVariable(strings.TrimSpace(s.Name)))
}
