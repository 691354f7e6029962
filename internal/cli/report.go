package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/cli/output"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

type reportSettings struct {
	Format       string   `arg:"output"`
	Indent       *int     `arg:"output_indent"`
	File         string   `arg:"output_file"`
	Append       bool     `arg:"output_file_append"`
	Static       bool     `arg:"static"`
	Color        bool     `arg:"color" default:"true"`
	NoColor      bool     `arg:"no_color"`
	ForceColor   bool     `arg:"force_color"`
	StateOutput  string   `arg:"state_output" default:"full"`
	StateVerbose bool     `arg:"state_verbose" default:"true"`
	StateDiff    bool     `arg:"state_output_diff"`
	StateTabular bool     `arg:"state_tabular"`
	StateTerse   []string `arg:"state_output_terse,csv"`
	StateExclude []string `arg:"state_output_exclude,csv"`
}

// report prints results as they come or, if it is static, all together at the end.
type report struct {
	*app
	options    output.Options
	file       *os.File      // nil for standard output
	static     output.Static // nil unless results are held
	heldErrors []fleet.Result
	// failure is the first fault in printing. The hosts carry on all the same.
	failure error
}

func (a *app) newReport(c *config.Config, call fleet.Call) (*report, error) {
	settings, err := config.Settings[reportSettings](c)
	if err != nil {
		return nil, err
	}
	usual := "nested"
	if strings.HasPrefix(call.Function, "state.") && !strings.Contains(call.Function, "show_") || call.Function == "jobs.lookup_jid" {
		usual = "highstate"
	}
	wanted := settings.Color && settings.File == "" && a.console.colorful(a.console.stdout)
	r := &report{app: a, options: output.Options{
		Format: cmp.Or(settings.Format, usual), Indent: settings.Indent,
		Color:       settings.ForceColor || wanted && !settings.NoColor,
		StateOutput: settings.StateOutput, StateVerbose: settings.StateVerbose && !settings.StateDiff,
		StateTerse: filtered(call, "terse", settings.StateTerse), StateExclude: filtered(call, "exclude", settings.StateExclude),
		StateTabular: settings.StateTabular, StateRuns: usual == "highstate",
	}}
	if settings.Static || r.options.Format == "summary" || r.options.Format == "junit" {
		r.static = r.options.Static()
	}
	if err := r.options.Check(); err != nil {
		return nil, err
	}
	if settings.File != "" {
		mode := os.O_TRUNC
		if settings.Append {
			mode = os.O_APPEND
		}
		if r.file, err = openPrivate(c.Path(settings.File), mode); err != nil {
			return nil, fmt.Errorf("opening the output file: %w", err)
		}
	}
	return r, nil
}

// filtered returns the results that the filter layout treats in one way: by the call's argument, or else as configured.
func filtered(call fleet.Call, argument string, configured []string) []string {
	if given, ok := call.Args.Named.Lookup(argument); ok {
		return bind.SplitCommas(strings.Trim(value.Str(given), "[]"))
	}
	return configured
}

func (r *report) add(result fleet.Result) {
	result.Host = cmp.Or(r.resultKey, result.Host)
	forPeople := r.options.Format == "nested" || r.options.Format == "highstate"
	switch causeAlone := forPeople && result.Err != nil && !fleet.IsStateRun(result.Value); {
	case causeAlone && r.static != nil:
		r.heldErrors = append(r.heldErrors, result)
	case causeAlone:
		r.printError(result)
	case r.static != nil:
		r.failure = cmp.Or(r.failure, r.static.Add(result.Host, result.Value, result.Failed()))
	default:
		r.print(value.NewDict(result.Host, result.Value))
	}
}

// close prints what was held, and returns the first fault in printing.
func (r *report) close() error {
	slices.SortFunc(r.heldErrors, func(a, b fleet.Result) int { return cmp.Compare(a.Host, b.Host) })
	for _, result := range r.heldErrors {
		r.printError(result)
	}
	if r.static != nil {
		r.failure = cmp.Or(r.failure, r.static.Write(r))
	}
	if r.file != nil {
		r.failure = errors.Join(r.failure, r.file.Close())
	}
	if r.failure != nil {
		return exitError{exitOutput, fmt.Errorf("printing the results: %w", r.failure)}
	}
	return nil
}

// printError shows a person the cause alone, where a program gets the whole error object.
func (r *report) printError(result fleet.Result) {
	text := output.Escape(result.Host + ":\n    ERROR: " + strings.ReplaceAll(result.Err.Error(), "\n", "\n    "))
	r.printText(paint(r.options.Color, red, text) + "\n")
}

func (r *report) printText(text string) {
	_, err := io.WriteString(r, text)
	r.failure = cmp.Or(r.failure, err)
}

// printValue prints what is not keyed by host.
func (r *report) printValue(v any) { r.failure = cmp.Or(r.failure, r.options.WriteValue(r, v)) }

func (r *report) print(data *value.Dict) { r.failure = cmp.Or(r.failure, r.options.Write(r, data)) }

// Write sends text to the output file, or else to standard output.
func (r *report) Write(text []byte) (int, error) {
	return len(text), r.console.write(cmp.Or(r.file, r.console.stdout), text)
}
