// Package modules lists Salt's modules, each of which has a folder here.
package modules

import (
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/modules/cmd"
	"github.com/pinch/pinch/internal/modules/group"
	"github.com/pinch/pinch/internal/modules/pkg"
	"github.com/pinch/pinch/internal/modules/shadow"
	"github.com/pinch/pinch/internal/modules/user"
)

// Registry returns a registry of every built-in module.
func Registry() *engine.Registry {
	return engine.NewRegistry(
		shadow.Module(),
		group.Module(),
		user.Module(),
		pkg.Module(),
		cmd.Module(),
	// one module a line
	)
}
