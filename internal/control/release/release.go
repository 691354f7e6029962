// Package release tells which release of Pinch the running program is.
package release

import (
	"cmp"
	"runtime/debug"
)

// Module is the path of Pinch's Go module.
const Module = "github.com/pinch/pinch"

// `make dist` has the linker set these.
var version, agentIndex string

// Version returns the release's version, such as v1.2.3, or else the module's, which Go takes from git.
func Version() string {
	return cmp.Or(version, moduleVersion(), "(devel)")
}

func moduleVersion() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range build.Deps { // in a program that imports the client
		if module.Path == Module {
			return module.Version
		}
	}
	return build.Main.Version
}

// AgentIndex returns the SHA-256 of the index of the agents that are installed beside a release, or "" in other builds.
func AgentIndex() string { return agentIndex }
