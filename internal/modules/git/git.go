// Package git is Salt's git module: repositories on the host, through the host's own git.
package git

import "github.com/pinch/pinch/internal/engine"

// Module returns the git states and functions.
func Module() engine.Module {
	module := engine.Module{
		Name: "git",
		States: []engine.StateFunction{
			engine.State[Latest]("latest"),
			engine.State[Cloned]("cloned"),
			engine.State[Detached]("detached"),
			engine.State[Present]("present"),
			engine.State[ConfigSet]("config_set"),
			engine.State[ConfigUnset]("config_unset"),
		},
		Functions: []engine.Function{
			engine.Func("config_get", configGet),
			engine.Func("config_get_regexp", configGetRegexp),
			engine.Func("config_get_regex", configGetRegexp),
			engine.Func("config_set", configSet),
			engine.Func("config_unset", configUnset),
			engine.Func("version", version),
			engine.Func("revision", revision),
			engine.Func("rev_parse", revParse),
			engine.Func("describe", describe),
			engine.Func("current_branch", currentBranch),
			engine.Func("list_branches", listBranches),
			engine.Func("list_tags", listTags),
			engine.Func("is_worktree", isWorktree),
			engine.Func("status", status),
			engine.Func("remotes", remotes),
			engine.Func("remote_get", remoteGet),
			engine.Func("remote_set", remoteSet).Refuses("https_user", "https_pass", "push_https_user", "push_https_pass"),
			engine.Func("remote_refs", remoteRefs),
			engine.Func("ls_remote", lsRemote),
			engine.Func("init", initialize),
			engine.Func("clone", clone),
			engine.Func("fetch", fetchRemote),
			engine.Func("pull", pull),
			engine.Func("push", push),
			engine.Func("checkout", checkout),
			engine.Func("branch", branch),
			engine.Func("tag", tag),
			engine.Func("merge", merge),
			engine.Func("reset", reset),
			engine.Func("add", add),
			engine.Func("rm", remove),
			engine.Func("commit", commit),
			engine.Func("diff", diff),
			engine.Func("stash", stash),
			engine.Func("submodule", submodule),
		},
	}
	// A password is for running as another user on Windows.
	for i, state := range module.States {
		module.States[i] = state.Refuses("password", "output_encoding")
	}
	for i, function := range module.Functions {
		module.Functions[i] = function.Refuses(append(function.Refused, "password", "output_encoding")...).Ignores("ignore_retcode", "saltenv")
	}
	return module
}
