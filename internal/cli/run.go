package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] FUNCTION [ARGUMENT...]",
		Short: "Run an orchestration or read job records, as salt-run does",
		Example: `  pinch run state.orchestrate orch.deploy test=True
  pinch run jobs.list_jobs
  pinch run jobs.lookup_jid 20261225120000123456`,
		Version:               version(),
		DisableFlagsInUseLine: true,
		RunE:                  a.runRunner,
	}
	declare(cmd, rosterFlags, remoteFlags, []flag{maxProcsFlag, noParseFlag}, loginFlags, outputFlags, configFlags)
	return cmd
}

func (a *app) runRunner(cmd *cobra.Command, words []string) error {
	if len(words) == 0 {
		return errors.New("a function is needed, as in `pinch run jobs.list_jobs`")
	}
	w, err := a.open(cmd, "salt-run")
	if err != nil {
		return err
	}
	defer w.close()
	call, err := callOf(w.Config, words)
	if err != nil {
		return err
	}
	report, err := a.newReport(w.Config, call)
	if err != nil {
		return err
	}
	board := a.console.showProgress(0)
	call.Progress = board.update
	result, err := w.runRunner(cmd.Context(), call)
	if board.close(); err != nil {
		return err
	}
	switch {
	case result.Err != nil:
		a.console.notice("pinch: " + result.Err.Error())
	case result.Orchestration() != nil && (report.options.Format == "highstate" || report.options.Format == "summary"):
		report.print(result.Orchestration())
	default:
		report.printValue(result.Value)
	}
	switch err := report.close(); {
	case a.interrupted():
		return exitError{exitInterrupted, errInterrupted}
	case err != nil || !result.Failed():
		return err
	case a.program == "salt-run":
		return exitError{status: 1}
	}
	return exitError{status: exitHostFailed}
}
