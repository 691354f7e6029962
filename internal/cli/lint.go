package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/cli/output"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/lint"
	"github.com/pinch/pinch/internal/lang/value"
)

var lintFlags = []flag{
	{"grains", "", textFlag, "lint_grains", "lay the grains in this YAML or JSON `FILE`, or in a {key: value} mapping, over the cached ones"},
	{"sls", "", textFlag, "lint_sls", "check the SLS files with these `NAMES`, separated by commas, in place of the highstate"},
	{"strict", "", switchFlag, "lint_strict", "also fail on warnings, and on what could not be told"},
	{"out", "", textFlag, "output", "print as `FORMAT`: text, json or yaml"},
}

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "lint [flags] [TARGET]",
		Short:                 "Check each host's highstate for faults, without connecting",
		Example:               "  pinch lint\n  pinch lint 'web*' --out=json\n  pinch lint --grains '{os: Debian, os_family: Debian}'",
		Args:                  cobra.MaximumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE:                  a.runLint,
	}
	declare(cmd, lintFlags, matcherFlags, rosterFlags, printFlags, configFlags)
	return cmd
}

func (a *app) runLint(cmd *cobra.Command, words []string) error {
	w, err := a.open(cmd, "salt-ssh")
	if err != nil {
		return err
	}
	defer w.close()
	settings, err := config.Settings[struct {
		Grains string   `arg:"lint_grains"`
		SLS    []string `arg:"lint_sls,csv"`
		Strict bool     `arg:"lint_strict"`
	}](w.Config)
	if err != nil {
		return err
	}
	grains, err := lint.ReadGrains(settings.Grains)
	if err != nil {
		return err
	}
	picked, err := w.pick(cmd.Context(), append(words, "*")[0])
	if err != nil {
		return err
	}
	found, err := lint.Check(cmd.Context(), picked, lint.Options{Grains: grains, SLS: settings.SLS})
	if a.interrupted() {
		return exitError{exitInterrupted, errInterrupted}
	} else if err != nil {
		return err
	}
	if err := a.printFindings(w, found); err != nil {
		return err
	}
	if found.Count(lint.Error) > 0 || settings.Strict && len(found.Findings) > 0 {
		return exitError{status: exitFaults}
	}
	return nil
}

func (a *app) printFindings(w *workspace, found *lint.Report) error {
	if w.Config.Options.Text("output") == "text" {
		w.Config.Options.Delete("output")
	}
	report, err := a.newReport(w.Config, fleet.Call{})
	if err != nil {
		return err
	}
	switch report.options.Format {
	case "json", "yaml", "quiet":
		report.print(findingsData(found))
	default:
		report.printText(findingsText(found, report.options.Color))
	}
	return report.close()
}

func findingsData(found *lint.Report) *value.Dict {
	findings := value.NewList()
	for _, f := range found.Findings {
		findings.Append(value.NewDict(
			"severity", string(f.Severity), "kind", string(f.Kind), "file", shortPath(f.Pos.File), "line", f.Pos.Line, "column", f.Pos.Column,
			"message", f.Message, "detail", f.Detail, "hosts", f.Hosts,
		))
	}
	return value.NewDict("findings", findings, "hosts", found.Hosts, "states", found.States,
		"errors", found.Count(lint.Error), "warnings", found.Count(lint.Warning), "unknown", found.Count(lint.Unknown))
}

func findingsText(found *lint.Report, colorful bool) string {
	var text strings.Builder
	lacksGrains := false
	for _, f := range found.Findings {
		label := map[lint.Severity]string{
			lint.Error: paint(colorful, red, "error"), lint.Warning: paint(colorful, yellow, "warning"), lint.Unknown: "could not tell",
		}[f.Severity]
		f.Pos.File = cmp.Or(shortPath(f.Pos.File), "pinch")
		if len(f.Hosts) < len(found.Hosts) {
			f.Message += " (on " + output.Abridge(f.Hosts) + ")"
		}
		fmt.Fprintf(&text, "%s: %s: %s\n", output.Escape(f.Pos.String()), label, output.Escape(strings.ReplaceAll(f.Message, "\n", "\n    ")))
		if f.Detail != "" {
			text.WriteString(output.Escape("    "+strings.ReplaceAll(f.Detail, "\n", "\n    ")) + "\n")
		}
		lacksGrains = lacksGrains || strings.Contains(f.Message, "neither cached nor given")
	}
	if len(found.Findings) > 0 {
		text.WriteString("\n")
	}
	if lacksGrains {
		text.WriteString("For the missing grains, run `pinch TARGET grains.items`, which caches them all, or give --grains.\n")
	}
	fmt.Fprintf(&text, "Checked %s on %s: %s, %s, could not tell in %s.\n", output.Count(found.States, "state"), output.Count(len(found.Hosts), "host"),
		output.Count(found.Count(lint.Error), "error"), output.Count(found.Count(lint.Warning), "warning"), output.Count(found.Count(lint.Unknown), "place"))
	return text.String()
}

// shortPath makes a path relative to the working directory, if it is within that.
func shortPath(path string) string {
	dir, _ := os.Getwd() // without one, the path stays whole
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
