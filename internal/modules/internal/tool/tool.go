package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Lenient has functions log their program's failure and return a fallback with a failing status, as Salt's do.
// Templates rely on that to render before a server is up.
func Lenient(fallback any, functions ...engine.Function) []engine.Function {
	for i, function := range functions {
		functions[i].Call = func(ctx context.Context, job *engine.Job, args value.Args) (any, error) {
			result, err := function.Call(ctx, job, args)
			if ExitCode(err) != 0 {
				job.Log.Error(function.Name + ": " + err.Error())
				return engine.Return{Value: value.DeepCopy(fallback), Code: 1}, nil
			}
			return result, err
		}
	}
	return functions
}

// Configure fills each empty setting from the option, grain or pillar key of its name.
func Configure(ctx context.Context, job *engine.Job, settings map[string]*string) error {
	for name, setting := range settings {
		if *setting != "" {
			continue
		}
		found, err := job.Call(ctx, "config.option", value.NewArgs(name))
		if err != nil {
			return err
		}
		if value.Truth(found) {
			*setting = value.Str(found)
		}
	}
	return nil
}

// Operands fails for a word that a program would take for an option.
func Operands(words ...string) error {
	for _, word := range words {
		if strings.HasPrefix(word, "-") {
			return fmt.Errorf("%q cannot be used as a name, since it starts with a dash", word)
		}
	}
	return nil
}

// Words is an argument list.
type Words []string

// Flag adds a flag if it is wanted.
func (w *Words) Flag(flag string, wanted bool) {
	if wanted {
		*w = append(*w, flag)
	}
}

// Option adds FLAG=TEXT for each text that is not empty.
func (w *Words) Option(flag string, texts ...string) {
	for _, text := range texts {
		w.Flag(flag+"="+text, text != "")
	}
}

// ExitCode returns the status of the program that caused an error, or 0.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		return exit.Code
	}
	return 0
}

// Report returns what a program did, in the form of cmd.run_all. A failing status is the job's too.
func Report(result host.Result, err error) (engine.Return, error) {
	return engine.Return{Code: result.Code, Value: value.NewDict(
		"pid", result.PID, "retcode", result.Code,
		"stdout", strings.TrimRight(result.Stdout, "\n"), "stderr", strings.TrimRight(result.Stderr, "\n"),
	)}, err
}

// Succeeded turns a failing status into an error.
func Succeeded(program string, result host.Result, err error) error {
	if err == nil && result.Code != 0 {
		return &host.ExitError{Program: program, Result: result}
	}
	return err
}

// Lines returns the lines of a program's output that are not blank, trimmed.
func Lines(output string) []string {
	lines := []string{}
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// OfferedWith hides functions from a host that has none of the programs. Templates ask for one to learn what is installed.
func OfferedWith(programs []string, functions ...engine.Function) []engine.Function {
	for i := range functions {
		functions[i].Offered = func(_ context.Context, job *engine.Job) bool {
			return slices.ContainsFunc(programs, func(program string) bool { return job.Host.Which(program) != "" })
		}
	}
	return functions
}
