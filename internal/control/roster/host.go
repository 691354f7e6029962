// Package roster reads inventories, and picks hosts from them.
package roster

import (
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Host is one entry of an inventory.
type Host struct {
	ID string
	// Fields holds the entry over roster_defaults over the flags: host, user, grains and so on.
	// It may be shared with other hosts in part, so it is read-only.
	Fields *value.Dict
	Pos    source.Pos // where it is written, if that is known
}

// Grains returns a new dict of the grains that the roster gives the host.
func (h Host) Grains() *value.Dict {
	grains := h.Fields.Dict("minion_opts").Dict("grains").Clone()
	grains.Update(h.Fields.Dict("grains"))
	return grains
}
