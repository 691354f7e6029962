package roster

import (
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/value"
)

// Given returns the inventory of a program that lists its hosts itself, as a mapping from IDs to fields.
func Given(c *config.Config, entries *value.Dict) (*Inventory, error) {
	inventory := &Inventory{}
	for id := range entries.All() {
		inventory.Hosts = append(inventory.Hosts, Host{ID: value.Str(id), Fields: entries.Dict(id)})
	}
	return inventory, inventory.complete(c)
}
