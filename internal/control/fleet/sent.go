package fleet

import (
	"fmt"
	"maps"
	"sync"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// Mine keeps, from run to run, what hosts have sent with mine.send. It is in memory only, since that may be pillar.
type Mine struct {
	mutex  sync.Mutex
	byHost map[string]map[string]offered
}

func (m *Mine) put(host, name string, entry offered) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	entries, weight := map[string]offered{}, 0
	maps.Copy(entries, m.byHost[host])
	entries[name] = entry
	for name, entry := range entries {
		weight += wire.Value{Any: value.Tuple{name, entry.value, entry.allowTarget}}.Weight()
	}
	if weight > maxPosted {
		return fmt.Errorf("a hub keeps at most %d MiB of a host's mine data", maxPosted>>20)
	}
	if m.byHost == nil {
		m.byHost = map[string]map[string]offered{}
	}
	m.byHost[host] = entries
	return nil
}

// of returns a host's entries, which are never changed.
func (m *Mine) of(host string) map[string]offered {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.byHost[host]
}

// Forget drops what a host has sent.
func (m *Mine) Forget(host string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.byHost, host)
}
