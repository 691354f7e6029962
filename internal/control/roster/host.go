// Package roster reads inventories, and picks hosts from them.
package roster

import "github.com/pinch/pinch/internal/lang/value"

// Host is one entry of an inventory.
type Host struct {
	ID string
	// Fields holds the entry over roster_defaults over the flags: host, user, grains and so on.
	// It may be shared with other hosts in part, so it is read-only.
	Fields *value.Dict
}
