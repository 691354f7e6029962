// Package cron manages users' crontabs.
package cron

import (
	"context"
	"errors"
	"os"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the cron module.
func Module() engine.Module {
	return engine.Module{
		Name: "cron",
		States: []engine.StateFunction{
			engine.State[Present]("present"),
			engine.State[Absent]("absent"),
			engine.State[File]("file").Refuses("backup"),
			engine.State[EnvPresent]("env_present"),
			engine.State[EnvAbsent]("env_absent"),
		},
		Functions: []engine.Function{
			engine.Func("raw_cron", rawCron),
			engine.Func("list_tab", listTab),
			engine.Func("ls", listTab),
			engine.Func("get_entry", getEntry),
			engine.Func("set_job", setTimed),
			engine.Func("set_special", setSpecial),
			engine.Func("rm_job", removeTimed),
			engine.Func("rm", removeTimed),
			engine.Func("rm_special", removeSpecial),
			engine.Func("set_env", setEnv),
			engine.Func("rm_env", removeEnv),
			engine.Func("write_cron_file", writeFile),
		},
	}
}

type userArgs struct {
	// User is the crontab's owner.
	User string `arg:"user,required"`
}

// rawCron returns the text of a user's crontab.
func rawCron(ctx context.Context, job *engine.Job, args userArgs) (string, error) {
	text, err := read(ctx, job, args.User)
	if errors.Is(err, host.ErrNoAccount) {
		return "", nil
	}
	return text, err
}

// listTab returns a user's crontab in parts: pre (the lines that are not managed), crons, special and env.
func listTab(ctx context.Context, job *engine.Job, args userArgs) (*value.Dict, error) {
	text, err := rawCron(ctx, job, args)
	t := parseTable(text)
	timed, special, variables := value.NewList(), value.NewList(), value.NewList()
	for _, j := range t.jobs {
		if j.special() {
			special.Append(j.dict())
		} else if j.schedule != nil {
			timed.Append(j.dict())
		}
	}
	for _, v := range t.variables {
		variables.Append(value.NewDict("name", v.name, "value", v.value))
	}
	return value.NewDict("pre", value.ListOf(t.unmanaged), "crons", timed, "special", special, "env", variables), err
}

func (j job) dict() *value.Dict {
	keys := []string{"minute", "hour", "daymonth", "month", "dayweek"}
	if j.special() {
		keys = []string{"spec"}
	}
	described := value.NewDict()
	for i, key := range keys {
		described.Set(key, j.schedule[i])
	}
	described.Update(value.NewDict("identifier", nil, "cmd", j.command, "comment", j.comment, "commented", j.disabled))
	if j.identifier != "" {
		described.Set("identifier", j.identifier)
	}
	return described
}

type identifierArgs struct {
	// Identifier tells the job from others.
	Identifier string `arg:"identifier"`
}

type entryArgs struct {
	userArgs
	identifierArgs
	// Command finds the job when no identifier is given.
	Command string `arg:"cmd"`
}

// getEntry returns one job, or False.
func getEntry(ctx context.Context, job *engine.Job, args entryArgs) (any, error) {
	text, err := rawCron(ctx, job, args.userArgs)
	for _, j := range parseTable(text).jobs {
		if j.schedule != nil && (args.Identifier != "" && j.identifier == args.Identifier || args.Identifier == "" && j.command == args.Command) {
			return j.dict(), nil
		}
	}
	return false, err
}

type commandArgs struct {
	// Command is the job's command.
	Command string `arg:"cmd,required"`
}

type timedArgs struct {
	userArgs
	Schedule
	commandArgs
	Remarks
	identifierArgs
}

// setTimed adds or updates a job, and returns new, updated or present.
func setTimed(ctx context.Context, job *engine.Job, args timedArgs) (string, error) {
	change, err := args.set(args.fields(), args.Command, args.Identifier)
	return args.apply(ctx, job, change, err)
}

func (u userArgs) apply(ctx context.Context, job *engine.Job, change edit, invalid error) (string, error) {
	if invalid != nil {
		return "", invalid
	}
	result, err := commit(ctx, job, u.User, change)
	return string(result), err
}

type specialArgs struct {
	userArgs
	// Special is a schedule such as @reboot or @daily.
	Special string `arg:"special,required"`
	commandArgs
	Remarks
	identifierArgs
}

// setSpecial is set_job for a schedule such as @daily.
func setSpecial(ctx context.Context, job *engine.Job, args specialArgs) (string, error) {
	change, err := args.set([]string{args.Special}, args.Command, args.Identifier)
	return args.apply(ctx, job, change, err)
}

type removeTimedArgs struct {
	userArgs
	commandArgs
	// Minute, if given, must be the job's.
	Minute string `arg:"minute"`
	// Hour, if given, must be the job's.
	Hour string `arg:"hour"`
	// DayOfMonth, if given, must be the job's.
	DayOfMonth string `arg:"daymonth"`
	// Month, if given, must be the job's.
	Month string `arg:"month"`
	// DayOfWeek, if given, must be the job's.
	DayOfWeek string `arg:"dayweek"`
	identifierArgs
}

// removeTimed removes a job, and returns removed or absent.
func removeTimed(ctx context.Context, job *engine.Job, args removeTimedArgs) (string, error) {
	scheduled := scheduledAt(args.Minute, args.Hour, args.DayOfMonth, args.Month, args.DayOfWeek)
	return args.apply(ctx, job, removeJob(args.Command, args.Identifier, scheduled), nil)
}

type removeSpecialArgs struct {
	userArgs
	commandArgs
	// Special, if given, must be the job's schedule.
	Special string `arg:"special"`
	identifierArgs
}

// removeSpecial is rm_job for a schedule such as @daily.
func removeSpecial(ctx context.Context, job *engine.Job, args removeSpecialArgs) (string, error) {
	return args.apply(ctx, job, removeJob(args.Command, args.Identifier, scheduledAt(args.Special)), nil)
}

type variableArgs struct {
	userArgs
	// Name is the variable.
	Name string `arg:"name,required"`
}

type valueArgs struct {
	variableArgs
	// Value is its value.
	Value string `arg:"value"`
}

// setEnv sets a variable in a crontab, and returns new, updated or present.
func setEnv(ctx context.Context, job *engine.Job, args valueArgs) (string, error) {
	change, err := setVariable(args.Name, args.Value)
	return args.apply(ctx, job, change, err)
}

// removeEnv removes a variable from a crontab, and returns removed or absent.
func removeEnv(ctx context.Context, job *engine.Job, args variableArgs) (string, error) {
	return args.apply(ctx, job, removeVariable(args.Name), nil)
}

type pathArgs struct {
	userArgs
	// Path is a file on the host.
	Path string `arg:"path,required"`
}

// writeFile replaces a user's crontab with a file.
func writeFile(ctx context.Context, job *engine.Job, args pathArgs) (bool, error) {
	content, err := os.ReadFile(args.Path)
	if err == nil {
		err = install(ctx, job, args.User, string(content))
	}
	return err == nil, err
}
