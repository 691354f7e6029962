// Package cli is the pinch command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitFaults      = 1 // lint found some
	exitHostFailed  = 20
	exitUsage       = 64 // also bad configuration, and a target that matches nothing
	exitSoftware    = 70
	exitOutput      = 74
	exitInterrupted = 130
)

// exitError ends the program with a status, and with a message if it has a cause.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// linkedAs maps the names of Salt's programs to the commands that stand in for them.
var linkedAs = map[string]string{"salt-ssh": "ssh", "salt-call": "call", "salt-run": "run", "salt-key": "key"}

// app is one invocation.
type app struct {
	program string // the name that it was started by
	console *console
	// resultKey, if set, replaces the host's ID in the output.
	resultKey string
	// stopping is closed at the first interrupt. The second ends the context.
	stopping <-chan struct{}
}

// Main runs the command that args, with the program's name first, ask for, and returns its exit status.
func Main(args []string) (status int) {
	a := &app{program: strings.TrimSuffix(filepath.Base(args[0]), ".exe"), console: newConsole(os.Stdin, os.Stdout, os.Stderr)}
	ctx, release := a.catchInterrupts(context.Background())
	defer release()
	defer func() {
		if fault := recover(); fault != nil {
			a.console.notice(fmt.Sprintf("pinch: internal error, which is a bug in Pinch: %v", fault))
			status = exitSoftware
		}
	}()

	root := a.rootCommand()
	if command, ok := linkedAs[a.program]; ok {
		args = append([]string{args[0], command}, args[1:]...)
	}
	root.SetArgs(args[1:])
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitUsage, err}
	}
	if exit.cause != nil {
		a.console.notice("pinch: " + exit.cause.Error())
	}
	return exit.status
}

// Commands returns the tree of commands, for describing them. They cannot be run.
func Commands() *cobra.Command { return (&app{program: "pinch"}).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := a.sshCommand()
	root.Use = "pinch [flags] TARGET FUNCTION [ARGUMENT...]"
	root.Short = "Apply a Salt tree to hosts over SSH, with nothing installed on them"
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetGlobalNormalizationFunc(canonicalFlag)
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		a.sshCommand(),
		a.callCommand(),
		a.runCommand(),
		a.hostsCommand(),
		a.lintCommand(),
		a.docCommand(),
		a.hubCommand(),
		a.keyCommand(),
		a.enrollCommand(),
		a.apiCommand(),
		a.initCommand(),
		a.versionCommand(),
	)
	addCompletions(root)
	return root
}
