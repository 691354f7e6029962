package cmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
)

func isPowerShell(program string) bool {
	name := strings.ToLower(program[strings.LastIndexAny(program, `\/`)+1:])
	return strings.HasPrefix(name, "powershell") || strings.HasPrefix(name, "pwsh")
}

// powerShellWith starts PowerShell with a flag such as -Command, and the flag's text.
func powerShellWith(program string, args ...string) host.Command {
	return host.Command{Argv: append([]string{program, "-NonInteractive", "-NoProfile", "-ExecutionPolicy", "Bypass"}, args...)}
}

// framed makes PowerShell write UTF-8, and exit as a POSIX shell would: with the status of the last statement.
func (o Options) framed(script string) string {
	before := "$ProgressPreference='SilentlyContinue'"
	if host.Windows && o.codePage() == 0 {
		before += ";try{[Console]::OutputEncoding=[Text.UTF8Encoding]::new($false)}catch{}"
	}
	script = strings.TrimSpace(script) + "\nif(!$?){if($LASTEXITCODE){exit $LASTEXITCODE};exit 1}"
	if mustComeFirst().MatchString(script) {
		script = "Invoke-Expression " + shell.QuotePowerShell(script)
	}
	return before + "\n" + script
}

// mustComeFirst matches a script that, after its comments, opens with what PowerShell takes nowhere else.
var mustComeFirst = lazy.Regexp(`(?i)^(\s|#.*\n|<#([^#]|#+[^#>])*#+>)*(using\s|param\s*\(|\[\w+\()`)

type powerShellArgs struct {
	commandArgs
	// Depth is how many levels of an object to convert. PowerShell's default is 2.
	Depth *int `arg:"depth"`
	// EncodeCmd passes the command to PowerShell in Base64.
	EncodeCmd bool `arg:"encode_cmd"`
}

// convert runs the command with its output as JSON, within the text that enclose makes of it.
func (args powerShellArgs) convert(ctx context.Context, job *engine.Job, enclose string) (ran, error) {
	if args.Shell = cmp.Or(args.Shell, "powershell"); !isPowerShell(args.Shell) {
		return ran{}, fmt.Errorf("shell must be powershell or pwsh, not '%s'", args.Shell)
	}
	command, err := args.rendered(ctx, job, args.Cmd)
	if err != nil {
		return ran{}, err
	}
	script := strings.TrimSpace(lineOf(command)) + " | ConvertTo-Json"
	if args.Depth != nil {
		script += fmt.Sprint(" -Depth ", *args.Depth)
	}
	flag, script := "-Command", args.framed(fmt.Sprintf(enclose, script))
	if args.EncodedCmd = args.EncodeCmd; args.EncodeCmd {
		flag, script = "-EncodedCommand", shell.EncodePowerShell(script)
	}
	return args.execute(ctx, job, value.Str(command), powerShellWith(args.Shell, flag, script))
}

// lineOf joins a list of words as Salt does for PowerShell, without quotes.
func lineOf(command any) string {
	if items, listed := value.Items(command); listed {
		return strings.Join(value.Strings(items), " ")
	}
	return value.Raw(command)
}

// parseOutput leaves a lone number or truth value as text, as Salt does.
func parseOutput(output string) (any, error) {
	if output == "" || !strings.ContainsAny(output[:1], `"{[`) {
		return output, nil
	}
	return value.ParseJSON([]byte(output))
}

// powerShell runs a PowerShell command, and returns its output as data. If the command throws, that is an empty mapping.
func powerShell(ctx context.Context, job *engine.Job, args powerShellArgs) (engine.Return, error) {
	result, err := args.convert(ctx, job, "try{%s}catch{'{}';[Console]::Error.WriteLine($_);exit 1}")
	if err != nil {
		return engine.Return{}, err
	}
	parsed, err := parseOutput(result.Stdout)
	if err != nil {
		return engine.Return{}, fmt.Errorf("PowerShell printed more than the command's result: %w", err)
	}
	if result.Code != 0 && !args.IgnoreRetcode {
		job.Log.ErrorContext(ctx, "PowerShell failed", "stderr", result.Stderr)
	}
	return args.returns(parsed, result), nil
}

type powerShellAllArgs struct {
	powerShellArgs
	// ForceList makes the result a list, even of one item or none.
	ForceList bool `arg:"force_list"`
}

// powerShellAll runs a PowerShell command, and returns its pid, retcode and stderr, and its output as data under `result`.
func powerShellAll(ctx context.Context, job *engine.Job, args powerShellAllArgs) (engine.Return, error) {
	result, err := args.convert(ctx, job, "%s")
	if err != nil {
		return engine.Return{}, err
	}
	parsed, err := parseOutput(result.Stdout)
	if err != nil {
		return engine.Return{}, fmt.Errorf("PowerShell printed more than the command's result: %w", err)
	}
	all := result.dict()
	all.Delete("stdout")
	switch _, isList := value.Items(parsed); {
	case result.Stdout == "" && args.ForceList:
		all.Set("result", value.NewList())
	case args.ForceList && !isList:
		all.Set("result", value.NewList(parsed))
	case result.Stdout != "":
		all.Set("result", parsed)
	}
	return args.returns(all, result), nil
}
