package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/control/seen"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// readCache lists the hosts of Pinch's earlier runs, and over them those in a Salt master's minion cache.
func readCache(_ context.Context, from Source) (*Inventory, error) {
	c := from.Config
	if driver := cmp.Or(c.Options.Text("cache"), "localfs"); driver != "localfs" {
		return nil, fmt.Errorf("the cache roster reads a master's localfs cache, but the option cache is '%s'", driver)
	}
	dir := filepath.Join(c.UnderRoot(cmp.Or(c.Options.Text("cachedir"), "/var/cache/salt/master")), "minions")
	earlier, err := seen.Open(c.CacheDir).All()
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{Files: []string{dir}}
	for _, host := range earlier {
		inventory.Hosts = append(inventory.Hosts, Host{ID: host.ID, Fields: host.Fields, Pos: source.Pos{File: c.CacheDir}})
	}
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(earlier) == 0:
		return nil, fmt.Errorf("no roster: Pinch has reached no host from this folder yet, and there is no minion cache (%w); set cachedir", err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	minions, err := readMinions(from, dir, entries)
	inventory.add(&Inventory{Hosts: minions})
	return inventory, err
}

func readMinions(from Source, dir string, entries []fs.DirEntry) (hosts []Host, err error) {
	order, err := hostOrderOf(from.Config.Options.Get("roster_order"))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		host := Host{ID: entry.Name(), Pos: source.Pos{File: filepath.Join(dir, entry.Name(), "data.p")}, apart: true}
		data, errData := readPacked(host.Pos.File)
		mine, errMine := readPacked(filepath.Join(dir, entry.Name(), "mine.p"))
		host.cached = Facts{Grains: data.Dict("grains"), Pillar: data.Dict("pillar")}
		if host.Fields, err = order.fields(minion{host.ID, host.cached, mine}); err != nil {
			return nil, fmt.Errorf("in roster_order: %w", err)
		}
		host.fault = errors.Join(errData, errMine)
		if host.fault == nil && !host.Fields.Has("host") && !from.Config.Options.Dict("roster_defaults").Has("host") {
			from.Log.Warn("leaving out this minion: roster_order finds no address in its cache", "host", host.ID)
			continue
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// readPacked reads a mapping from one of Salt's MessagePack files. A missing or empty file has none.
func readPacked(path string) (*value.Dict, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	unpacked, err := unpack(data)
	if dict, ok := unpacked.(*value.Dict); ok && err == nil {
		return dict, nil
	}
	return nil, fmt.Errorf("%s is damaged, so delete it and let Salt write it again: %w", path, cmp.Or(err, errors.New("it is not a mapping")))
}
