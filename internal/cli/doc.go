package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch"
	"github.com/pinch/pinch/internal/cli/reference"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/lang/value"
)

func (a *app) docCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doc [NAME]",
		Short:   "Describe a state, a function or a module, or list the modules",
		Example: "  pinch doc file.managed\n  pinch doc pkg\n  pinch doc 'cmd.run*'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, words []string) error {
			text, err := reference.Load().Describe(append(words, "")[0])
			if err != nil {
				return err
			}
			return a.printText(text)
		},
	}
}

func (a *app) printText(text string) error {
	if err := a.console.write(a.console.stdout, []byte(text)); err != nil {
		return exitError{exitOutput, err}
	}
	return nil
}

// docFunctions are answered by the command line, since agents do not carry the text.
var docFunctions = map[string]reference.Kind{
	"sys.doc": reference.Function, "sys.state_doc": reference.State, "sys.runner_doc": reference.Runner,
}

// printDocs gives each host the pages that one of docFunctions asks for.
func (a *app) printDocs(w *workspace, picked *pinch.Selection, call fleet.Call) error {
	patterns, pages := value.Strings(call.Args.Positional), value.NewDict()
	for _, entry := range reference.Load().Entries(docFunctions[call.Function]) {
		if len(patterns) == 0 || slices.ContainsFunc(patterns, entry.Matches) {
			// Windows may have a version of its own.
			pages.Set(entry.Name, strings.TrimPrefix(pages.Text(entry.Name)+"\n"+entry.Page(), "\n"))
		}
	}
	report, err := a.newReport(w.Config, call)
	if err != nil {
		return err
	}
	for _, host := range picked.Hosts() {
		report.add(fleet.Result{Host: host, Value: pages})
	}
	return report.close()
}
