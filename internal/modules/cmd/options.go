package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Options says how a command runs, and what counts as its success.
type Options struct {
	// Cwd is the folder to run in, by default the user's home.
	Cwd string `arg:"cwd,off"`
	// Stdin is the command's input. Keep secrets here or in env: a command's own text shows in the process list.
	Stdin *string `arg:"stdin"`
	// RunAs is the user to run as, with that user's login environment.
	RunAs string `arg:"runas,off"`
	// Group is the group to run as.
	Group string `arg:"group,off"`
	// Shell is the shell to use, by default the one in the grain `shell`. On Windows it is powershell, pwsh or else cmd.exe.
	Shell string `arg:"shell,off"`
	// PythonShell hands the command to the shell, rather than splitting it into words.
	// That is the default in states and on the command line, but not in templates.
	PythonShell *bool `arg:"python_shell"`
	// Env holds more variables, as a mapping or a list of mappings. Their values are not expanded.
	Env Variables `arg:"env"`
	// CleanEnv leaves out the variables that the command would inherit.
	CleanEnv bool `arg:"clean_env"`
	// Template names the engine, such as jinja, that renders the script, or else the command and cwd.
	Template string `arg:"template,off"`
	// Rstrip removes white space from the end of the output.
	Rstrip bool `arg:"rstrip" default:"true"`
	// Umask is the command's umask, in octal.
	Umask Umask `arg:"umask"`
	// HideOutput leaves the output out of the result.
	HideOutput bool `arg:"hide_output"`
	// Timeout is the number of seconds after which the command and its children are killed.
	Timeout float64 `arg:"timeout"`
	// ResetSystemLocale runs the command in the C locale.
	ResetSystemLocale bool `arg:"reset_system_locale" default:"true"`
	// IgnoreRetcode keeps a function's failed command from failing the job.
	IgnoreRetcode bool `arg:"ignore_retcode"`
	// SaltEnv is the environment that scripts and templates come from.
	SaltEnv string `arg:"saltenv"`
	// RedirectStderr mixes standard error into standard output. Only the functions run and shell do so by default.
	RedirectStderr *bool `arg:"redirect_stderr"`
	// Background starts the command and does not wait for it.
	Background bool `arg:"bg"`
	// PrependPath goes at the front of PATH.
	PrependPath string `arg:"prepend_path,off"`
	// StdinRawNewlines keeps a backslash and an n in stdin from becoming a line break.
	StdinRawNewlines bool `arg:"stdin_raw_newlines"`
	// SuccessRetcodes lists exit statuses that count as 0.
	SuccessRetcodes []string `arg:"success_retcodes,csv"`
	// SuccessStdout lists texts that mean success when standard output holds one of them.
	SuccessStdout []string `arg:"success_stdout,csv"`
	// SuccessStderr lists texts that mean success when standard error holds one of them.
	SuccessStderr []string `arg:"success_stderr,csv"`
	// Password is that of the user in runas, which Windows needs.
	Password string `arg:"password,off"`
	// EncodedCmd says that the command is in Base64, for PowerShell's -EncodedCommand.
	EncodedCmd bool `arg:"encoded_cmd"`
	// WindowsCodePage is the code page of the output on Windows. By default it is UTF-8, or else the system's OEM page.
	WindowsCodePage int `arg:"windows_codepage,off"`
	// Extra arguments are variables for a script's template.
	Extra *value.Dict `arg:"**"`
}

// Variables are environment variables.
type Variables map[string]string

// UnmarshalValue implements bind.Unmarshaler.
func (vars *Variables) UnmarshalValue(v any) error {
	*vars = Variables{}
	if !value.Truth(v) {
		return nil
	}
	items, ok := value.Items(v)
	if !ok {
		items = []any{v}
	}
	for _, item := range items {
		mapping, ok := item.(*value.Dict)
		if !ok {
			return errors.New("it must be a mapping or a list of mappings, such as `- NAME: value`")
		}
		for key := range mapping.All() {
			name := value.Str(key)
			if name == "" || strings.Contains(name, "=") {
				return errors.New("a variable's name is empty or holds '='")
			}
			(*vars)[name] = mapping.Text(key)
		}
	}
	return nil
}

// Umask is a umask, if one was given.
type Umask struct{ mode *fs.FileMode }

// UnmarshalValue implements bind.Unmarshaler.
func (u *Umask) UnmarshalValue(v any) error {
	if v == nil {
		return nil
	}
	bits, err := strconv.ParseUint(value.Str(v), 8, 9)
	if err != nil {
		return fmt.Errorf("%s is not an octal umask, such as 022", value.Repr(v))
	}
	u.mode = new(fs.FileMode(bits))
	return nil
}
