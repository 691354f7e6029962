// Package state holds the functions that compile and run states, such as state.apply.
package state

import "github.com/pinch/pinch/internal/engine"

// Module returns the state functions.
func Module() engine.Module {
	functions := []engine.Function{
		engine.Func("apply", apply),
		engine.Func("test", preview),
		engine.Func("highstate", highstate),
		engine.Func("sls", sls),
		engine.Func("sls_id", slsID),
		engine.Func("top", top),
		engine.Func("high", high),
		engine.Func("template", template),
		engine.Func("template_str", templateString),
		engine.Func("show_top", showTop),
		engine.Func("show_highstate", showHighstate),
		engine.Func("show_lowstate", showLowstate),
		engine.Func("show_states", showStates),
		engine.Func("show_state_usage", showStateUsage),
		engine.Func("show_sls", showSLS),
		engine.Func("show_low_sls", showLowSLS),
		engine.Func("sls_exists", slsExists),
		engine.Func("id_exists", idExists),
	}
	for i, function := range functions {
		functions[i] = function.Refuses("localconfig", "cache").
			Ignores("env", "cache_name", "sync_mods", "state_events", "orchestration_jid", "extra_filerefs")
	}
	return engine.Module{Name: "state", Functions: append(functions,
		engine.Func("single", single),
		engine.Func("low", low),
		engine.Func("running", running),
		engine.Func("disable", disable),
		engine.Func("enable", enable),
		engine.Func("list_disabled", listDisabled),
	)}
}
