// Package cmd runs commands and scripts.
package cmd

import (
	"slices"

	"github.com/pinch/pinch/internal/engine"
)

// Module returns the cmd module.
func Module() engine.Module {
	// Pinch never logs a command's output.
	ignored := []string{"output_loglevel", "log_callback", "use_vt"}
	refused := []string{"root", "output_encoding"}

	states := []engine.StateFunction{
		engine.State[Run]("run"),
		engine.State[Wait]("wait"),
		engine.State[Wait]("watch"),
		engine.State[Script]("script"),
		engine.State[WaitScript]("wait_script"),
	}
	for i, state := range states {
		states[i] = state.Ignores(ignored...).Refuses(refused...)
	}
	running := []engine.Function{
		engine.Func("run", run),
		engine.Func("shell", runShell),
		engine.Func("run_all", runAll),
		engine.Func("run_stdout", runStdout),
		engine.Func("run_stderr", runStderr),
		engine.Func("retcode", retcode),
		engine.Func("run_bg", runBackground),
		engine.Func("script", script),
		engine.Func("script_retcode", scriptRetcode),
		engine.Func("exec_code", execCode),
		engine.Func("exec_code_all", execCodeAll),
		engine.Func("powershell", powerShell),
		engine.Func("powershell_all", powerShellAll).Ignores("quiet"),
	}
	for i, function := range running {
		running[i] = function.Ignores(ignored...).Refuses(refused...)
	}
	return engine.Module{Name: "cmd", States: states, Functions: slices.Concat(running, []engine.Function{
		engine.Func("which", which),
		engine.Func("which_bin", whichBin),
		engine.Func("has_exec", hasExec),
	})}
}
