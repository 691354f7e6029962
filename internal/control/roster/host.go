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
	// Fallback is set when the entry is a block of OpenSSH's configuration. It holds the defaults for user, port
	// and priv, which apply only where that block is silent.
	Fallback *value.Dict
	Pos      source.Pos // where it is written, if that is known

	picked bool  // the roster made it from the target
	apart  bool  // it has a file of its own, whose faults need not stop other hosts
	cached Facts // what a Salt master knows of it
	fault  error // why it cannot be used
}

// Facts are what a host has said of itself, and the pillar that it was given. Each is nil if it is not known.
type Facts struct {
	Grains, Pillar *value.Dict
	// Unread are the names of grains that the host has, but that Grains lacks.
	Unread []string
}

// Grains returns a new dict of the grains that the roster gives the host.
func (h Host) Grains() *value.Dict {
	grains := h.Fields.Dict("minion_opts").Dict("grains").Clone()
	grains.Update(h.Fields.Dict("grains"))
	return grains
}

func idsOf(hosts []Host) []string {
	ids := make([]string, len(hosts))
	for i, host := range hosts {
		ids[i] = host.ID
	}
	return ids
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
