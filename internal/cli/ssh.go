package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/pinch/pinch"
	"github.com/pinch/pinch/internal/agent"
	"github.com/pinch/pinch/internal/lang/value"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/cli/output"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/yaml"
)

var noParseFlag = flag{"no-parse", "", textFlag, "no_parse", "keep the arguments with these `NAMES` as text"}

var maxProcsFlag = flag{"max-procs", "", numberFlag, "ssh_max_procs", "work on `N` hosts at a time (default 25)"}

var runFlags = []flag{
	{"raw-shell", "r", switchFlag, "raw_shell", "run the words after TARGET in the host's shell, uploading nothing"},
	maxProcsFlag,
	{"batch-size", "b", textFlag, "batch", "work on `N` or N% of the targeted hosts at a time"},
	{"max-failures", "", numberFlag, "max_failures", "start no more hosts once `N` have failed"},
	{"static", "s", switchFlag, "static", "print all the results together, at the end"},
	{"update-roster", "", switchFlag, "ssh_update_roster", "add the host at TARGET's address to the flat roster, once it has been reached"},
	{"hosts", "H", switchFlag, "list_hosts", "list the roster's hosts, and run nothing"},
	{"versions-report", "V", switchFlag, "versions_report", "show what this program was built with"},
	{"thin-extra-modules", "", textFlag, "thin_extra_mods", "give hosts these Python `MODULES`: names or paths, with commas"},
	{"min-extra-modules", "", textFlag, "min_extra_mods", "more `MODULES`, as for --thin-extra-modules"},
	noParseFlag,
}

// idleFlags are salt-ssh's flags for things that Pinch has no need of.
var idleFlags = []flag{
	{"verbose", "v", switchFlag, "verbose", ""},
	{"jid", "", textFlag, "jid", ""},
	{"regen-thin", "t", switchFlag, "regen_thin", ""},
	{"extra-filerefs", "", textFlag, "extra_filerefs", ""},
	{"python2-bin", "", textFlag, "python2_bin", ""},
	{"python3-bin", "", textFlag, "python3_bin", ""},
}

func (a *app) sshCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ssh [flags] TARGET FUNCTION [ARGUMENT...]",
		Short: "Run a function on hosts, as salt-ssh does; the word ssh may be left out",
		Example: `  pinch '*' state.apply test=True
  pinch 'web*' state.apply nginx
  pinch --sudo ann@192.0.2.7 pkg.version openssl
  pinch -r '*' uptime`,
		Version:               version(),
		Args:                  cobra.ArbitraryArgs,
		DisableFlagsInUseLine: true,
		RunE:                  a.runSSH,
	}
	cmd.SetVersionTemplate("pinch {{.Version}}\n")
	declare(cmd, matcherFlags, rosterFlags, remoteFlags, runFlags, loginFlags, outputFlags, configFlags, idleFlags)
	return cmd
}

func (a *app) runSSH(cmd *cobra.Command, words []string) error {
	if cmd.Flags().Changed("versions-report") {
		return a.printVersions(cmd.Context())
	}
	if len(words) == 0 && cmd.Flags().NFlag() == 0 {
		return errors.Join(cmd.Help(), exitError{status: exitUsage})
	}
	defer runtime.KeepAlive(agent.Ballast())
	w, err := a.open(cmd, "salt-ssh")
	if err != nil {
		return err
	}
	defer w.close()
	if cmd.Flags().Changed("hosts") {
		return a.listAddresses(cmd.Context(), w)
	}
	if len(words) < 2 {
		return missingFunction(cmd, words)
	}
	call, err := callOf(w.Config, words[1:])
	if err != nil {
		return err
	}
	target, err := targetOf(words[0], w.Config.Options)
	if err != nil {
		return err
	}
	picked, err := w.client().Select(cmd.Context(), pinch.Target{Expr: target.Expr, Kind: target.Kind})
	if err != nil {
		return err
	}
	failed, err := a.run(cmd.Context(), w, picked, call)
	if err == nil && len(failed) > 0 {
		err = exitError{status: exitHostFailed}
	}
	return err
}

func missingFunction(cmd *cobra.Command, words []string) error {
	var commands []string
	for _, command := range cmd.Commands() {
		commands = append(commands, command.Name())
	}
	if hint := source.DidYouMean(strings.Join(words, ""), commands); hint != "" {
		return fmt.Errorf("unknown command '%s'%s", words[0], hint)
	}
	return errors.New("a target and a function are needed, as in `pinch '*' test.ping`; see `pinch --help`")
}

// pick returns the hosts that an expression targets.
func (w *workspace) pick(ctx context.Context, expr string) (*fleet.Selection, error) {
	target, err := targetOf(expr, w.Config.Options)
	if err != nil {
		return nil, err
	}
	return w.Select(ctx, target)
}

// callOf reads a function and its arguments, or a raw command.
func callOf(c *config.Config, words []string) (fleet.Call, error) {
	settings, err := config.Settings[struct {
		Raw     bool     `arg:"raw_shell"`
		NoParse []string `arg:"no_parse,csv"`
	}](c)
	switch {
	case err != nil:
		return fleet.Call{}, err
	case settings.Raw:
		return fleet.Call{Shell: strings.Join(words, " ")}, nil
	case !strings.Contains(words[0], ".") || strings.Contains(words[0], " "):
		return fleet.Call{}, fmt.Errorf("'%s' is not a function such as test.ping: quote a target like '*' so that the shell leaves it alone, or use -r for a shell command", words[0])
	}
	return fleet.Call{Function: words[0], Args: yaml.ParseArgs(words[1:], settings.NoParse)}, nil
}

// clientCall adds --batch-size and --max-failures to a call.
func clientCall(c *config.Config, call fleet.Call) (pinch.Call, error) {
	pace, err := config.Settings[struct {
		Batch       string `arg:"batch"`
		MaxFailures int    `arg:"max_failures"`
	}](c)
	args := slices.Clone(call.Args.Positional)
	for name, v := range call.Args.Named.All() {
		args = append(args, pinch.Named{Name: value.Str(name), Value: v})
	}
	return pinch.Call{Function: call.Function, Args: args, Shell: call.Shell, Batch: pace.Batch, MaxFailures: pace.MaxFailures}, err
}

// run runs a call, prints each result, and returns the results that failed.
func (a *app) run(ctx context.Context, w *workspace, picked *pinch.Selection, call fleet.Call) ([]fleet.Result, error) {
	if _, ok := docFunctions[call.Function]; ok {
		return nil, a.printDocs(w, picked, call)
	}
	paced, err := clientCall(w.Config, call)
	if err != nil {
		return nil, err
	}
	var board *board
	paced.Progress = func(host, activity string) { board.update(host, activity) }
	results, err := picked.Run(ctx, paced)
	if err != nil {
		return nil, err
	}
	report, err := a.newReport(w.Config, call)
	if err != nil {
		return nil, err
	}
	total := len(picked.Hosts())
	board = a.console.showProgress(total)
	var failed []fleet.Result
	for sealed := range results {
		result := fleet.Sealed[fleet.Result](sealed).Open()
		board.finish(result.Failed())
		report.add(result)
		if result.Failed() {
			result.Value = nil // a large fleet's returns are not all kept
			failed = append(failed, result)
		}
	}
	board.close()
	err = report.close()
	if len(failed) > 0 && total > 1 {
		a.console.notice(summarise(failed, total))
	}
	if ids := picked.LeftOut(); len(ids) > 0 { // the warning at the start has scrolled away
		a.console.notice("pinch: not run on hosts whose grains are not cached: " + output.Abridge(ids) + "; --refresh fetches them")
	}
	if a.interrupted() {
		return failed, exitError{exitInterrupted, errInterrupted}
	}
	return failed, err
}

func summarise(failed []fleet.Result, total int) string {
	var ids []string
	for _, result := range failed {
		ids = append(ids, result.Host)
	}
	return fmt.Sprintf("pinch: %d of %d hosts failed: %s", len(failed), total, output.Abridge(ids))
}
