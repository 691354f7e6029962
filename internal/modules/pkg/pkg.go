// Package pkg is Salt's pkg module: packages, on whichever package manager the host has.
package pkg

import (
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// refused lists the arguments that Salt's package managers honour wherever they are given, and Pinch does not.
func refused() []string {
	names := []string{"root", "diff_attr", "branch", "advisory_ids", "pkg_verify"}
	if host.FreeBSD {
		names = append(names, "jail", "chroot", "dryrun", "force", "glob", "regex", "pcre", "orphan", "local", "fetchonly",
			"all_installed", "reinstall_requires", "with_origin")
	}
	return names
}

func ignored() []string {
	return []string{"skip_suggestions", "watch_flags", "split_arch", "use_context"}
}

// Module returns the pkg states and functions. Those for repositories are in package pkgrepo.
func Module() engine.Module {
	module := engine.Module{
		Name: "pkg",
		States: []engine.StateFunction{
			engine.State[Installed]("installed"),
			engine.State[Latest]("latest").Refuses("sources"),
			engine.State[Removed]("removed"),
			engine.State[Purged]("purged"),
			engine.State[UpToDate]("uptodate").Refuses("dryrun"),
			engine.State[Held]("held"),
			engine.State[Unheld]("unheld"),
		},
		Functions: []engine.Function{
			engine.Func("version", version),
			engine.Pure("version_cmp", versionCmp),
			engine.Pure("normalize_name", normalizeName),
			engine.Func("list_pkgs", listPkgs).Refuses("attr"),
			engine.Func("latest_version", latestVersion),
			engine.Func("available_version", latestVersion),
			engine.Func("upgrade_available", upgradeAvailable),
			engine.Func("list_repo_pkgs", listRepoPkgs).Refuses("byrepo"),
			engine.Func("list_upgrades", listUpgrades),
			engine.Func("owner", owner),
			engine.Func("file_list", fileList),
			engine.Func("file_dict", fileDict),
			engine.Func("info_installed", infoInstalled).Refuses("attr", "all_versions"),
			engine.Func("refresh_db", refreshDB),
			engine.Func("install", install),
			engine.Func("remove", remove),
			engine.Func("purge", purge),
			engine.Func("upgrade", upgrade).Refuses("dryrun"),
			engine.Func("autoremove", autoremove),
			engine.Func("hold", hold),
			engine.Func("unhold", unhold),
			engine.Func("list_holds", listHolds),
			engine.Func("get_selections", getSelections),
			engine.Func("set_selections", setSelections).Refuses("clear"),
		},
	}
	for i, state := range module.States {
		module.States[i] = state.Refuses(append(state.Refused, refused()...)...).Ignores(ignored()...)
	}
	for i, function := range module.Functions {
		module.Functions[i] = function.Refuses(append(function.Refused, refused()...)...).Ignores(ignored()...)
	}
	return module
}
