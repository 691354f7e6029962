package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// errCannotStart marks a command that gave no exit status, as when its cwd or user does not exist yet.
var errCannotStart = errors.New("could not be run")

// gate returns the result of a state that must not be called, or nil. Like Salt, it tries every kind of condition.
func (c *call) gate(ctx context.Context) *result {
	if c.fault != nil {
		return failure(c.fault)
	}
	return c.guard(func() *result {
		var reasons, warnings []string
		for _, name := range []string{"onlyif", "unless"} {
			entries := listed(c.Args.Get(name))
			all, err := c.allHold(ctx, name, entries)
			switch {
			case errors.Is(err, errCannotStart):
				// Salt takes this as a reason to skip under either name.
				reasons, warnings = append(reasons, name+" condition "+errCannotStart.Error()), append(warnings, name+": "+err.Error())
			case err != nil:
				return failure(source.Errorf(c.ArgPos(name), "%s: %w", name, err))
			case len(entries) > 0 && all == (name == "unless"):
				reasons = append(reasons, fmt.Sprintf("%s condition is %t", name, all))
			}
		}
		if reason := lines(append(reasons, created(c.Args.Get("creates")))...); reason != "" {
			return &result{Outcome: Outcome{Comment: reason, Warnings: warnings}, gated: true}
		}
		return c.checkGlobalConditions(ctx)
	})
}

// listed returns a list's items, nothing for None, and any other value as the only item.
func listed(v any) []any {
	if items, ok := value.Items(v); ok || v == nil {
		return items
	}
	return []any{v}
}

func (c *call) allHold(ctx context.Context, name string, entries []any) (bool, error) {
	for _, entry := range entries {
		var holds bool
		var err error
		if entry == "" {
			return false, errors.New("the command is empty; did a Jinja expression give nothing?")
		} else if command, ok := entry.(string); ok {
			holds, err = c.succeeds(ctx, command, c.commandOptions())
		} else if function, _ := entry.(*value.Dict); function.Has("fun") {
			holds, err = c.returnsTrue(ctx, value.DeepCopy(function))
		} else {
			c.job.Log.Warn(fmt.Sprintf("%s: %s takes a command or a mapping with 'fun'; this %s does not keep the state from running",
				c.ArgPos(name), name, value.TypeName(entry)))
			holds = name == "onlyif"
		}
		if !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

// commandOptions returns the state's arguments that its conditions' commands share.
func (c *call) commandOptions() *value.Dict {
	options, excluded := value.NewDict(), listed(c.Args.Get("cmd_opts_exclude"))
	shared := []string{"cwd", "root", "runas", "env", "prepend_path", "timeout", "success_retcodes", "shell"}
	if c.Module == "cmd" { // elsewhere, a password is not that of runas
		shared = append(shared, "password")
	}
	for _, name := range shared {
		if v := c.Args.Get(name); v != nil && !value.Contains(excluded, name) {
			options.Set(name, value.DeepCopy(v))
		}
	}
	return options
}

func (c *call) succeeds(ctx context.Context, command string, options *value.Dict) (bool, error) {
	named := value.NewDict("python_shell", true, "ignore_retcode", true)
	if shell := c.job.Grains.Text("shell"); shell != "" {
		named.Set("shell", shell)
	}
	named.Update(options)
	code, err := c.job.Call(ctx, "cmd.retcode", value.Args{Positional: []any{command}, Named: named})
	if err != nil && ctx.Err() == nil && c.job.Has(ctx, "cmd.retcode") {
		err = fmt.Errorf("the command %w: %w", errCannotStart, err)
	}
	return code == int64(0), err
}

// returnsTrue calls a condition of the form {fun: NAME, args: [...], get_return: KEY, ...}, and consumes it.
func (c *call) returnsTrue(ctx context.Context, entry *value.Dict) (bool, error) {
	if err := fillSlots(ctx, c.job, entry); err != nil {
		return false, err
	}
	name, positional, key := entry.Text("fun"), listed(entry.Get("args")), entry.Text("get_return")
	for _, own := range []string{"fun", "args", "get_return"} {
		entry.Delete(own)
	}
	returned, err := c.job.Execute(ctx, name, value.Args{Positional: positional, Named: entry})
	if key != "" {
		returned.Value, _ = data.Traverse(returned.Value, key, "")
	}
	return returned.Code == 0 && value.Truth(returned.Value), err
}

// created says that all that `creates` names exists, or returns "".
func created(creates any) string {
	missing := func(path any) bool {
		_, err := os.Stat(value.Str(path))
		return err != nil
	}
	if path, ok := creates.(string); ok && !missing(path) {
		return path + " exists"
	}
	if paths, ok := value.Items(creates); ok && !slices.ContainsFunc(paths, missing) {
		return "All files under creates exist"
	}
	return ""
}

// checkGlobalConditions holds a state back if the option global_state_conditions has targets for it, and none is this host.
func (c *call) checkGlobalConditions(ctx context.Context) *result {
	var targets []any
	for states, conditions := range c.job.Opts.Dict("global_state_conditions").All() {
		if states == "*" || states == c.Module || states == c.StateFunction() {
			targets = append(targets, listed(conditions)...)
		}
	}
	if len(targets) == 0 {
		return nil
	}
	for _, target := range targets {
		if matched, err := c.job.Call(ctx, "match.compound", value.NewArgs(target)); err != nil {
			return failure(fmt.Errorf("global_state_conditions: %w", err))
		} else if value.Truth(matched) {
			return nil
		}
	}
	return &result{Outcome: Outcome{Comment: "Not run, because this host meets none of its global_state_conditions"}, status: pending, gated: true}
}

// verify lets check_cmd decide the result, either way. It has nothing to judge while a change is only pending.
func (c *call) verify(ctx context.Context, outcome *result) *result {
	commands := listed(c.Args.Get("check_cmd"))
	if len(commands) == 0 || c.function.takes("check_cmd") || outcome.status == pending {
		return outcome
	}
	for _, command := range commands {
		if ok, err := c.succeeds(ctx, value.Str(command), nil); !ok {
			outcome.status, outcome.Comment = failed, lines(outcome.Comment, "check_cmd determined the state failed")
			if err != nil {
				outcome.Comment += ": " + err.Error()
			}
			return outcome
		}
	}
	outcome.status, outcome.Comment = succeeded, lines(outcome.Comment, "check_cmd determined the state succeeded")
	return outcome
}
