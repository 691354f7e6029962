package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/lang/value"
)

var callFlags = []flag{
	{"id", "", textFlag, "id", "act as the host with this `ID` (default: this machine's name)"},
	{"file-root", "", pathFlag, "file_root", "use `DIR` as the base file root"},
	{"pillar-root", "", pathFlag, "pillar_root", "use `DIR` as the base pillar root"},
	{"grains", "g", switchFlag, "grains_run", "show this machine's grains"},
	{"retcode-passthrough", "", switchFlag, "retcode_passthrough", "exit with the function's own status"},
	{"local", "", switchFlag, "local", ""},
	noParseFlag,
}

func (a *app) callCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                   "call [flags] FUNCTION [ARGUMENT...]",
		Short:                 "Run a function on this machine, as salt-call --local does",
		Example:               "  pinch call state.apply test=True\n  pinch call grains.get os",
		Version:               version(),
		DisableFlagsInUseLine: true,
		RunE:                  a.runCall,
	}
	declare(cmd, callFlags, outputFlags, configFlags)
	return cmd
}

func (a *app) runCall(cmd *cobra.Command, words []string) error {
	if cmd.Flags().Changed("grains") {
		words = []string{"grains.items"}
	}
	if len(words) == 0 {
		return errors.New("a function is needed, as in `pinch call test.ping`")
	}
	w, err := a.open(cmd, "salt-call")
	if err != nil {
		return err
	}
	defer w.close()
	call, err := callOf(w.Config, words)
	if err != nil {
		return err
	}
	local, err := w.client().Local()
	if err != nil {
		return err
	}
	a.resultKey = "local"
	failed, err := a.run(cmd.Context(), w, local, call)
	switch {
	case err != nil || len(failed) == 0:
		return err
	case value.Truth(w.Config.Options.Get("retcode_passthrough")):
		return exitError{status: max(failed[0].Code&0xff, 1)}
	case a.program == "salt-call":
		return exitError{status: 1}
	}
	return exitError{status: exitHostFailed}
}
