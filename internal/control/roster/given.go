package roster

import (
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/value"
)

// Given returns the inventory of a program that lists its hosts itself, as a mapping from IDs to fields.
func Given(c *config.Config, entries *value.Dict) (*Inventory, error) {
	defaults, err := defaultsOf(c)
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{}
	for id := range entries.All() {
		host, err := defaults.complete(Host{ID: value.Str(id), Fields: entries.Dict(id)})
		if err != nil {
			return nil, err
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	return inventory, nil
}
