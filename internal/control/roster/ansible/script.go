package ansible

import (
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/control/roster/script"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// readScript asks about each host only if the list has no variables for hosts.
func (t *tree) readScript(ctx context.Context, path, workDir string) error {
	listing, err := ask(ctx, workDir, path, "--list")
	if err != nil {
		return err
	}
	hosts, err := t.readListing(listing, source.Pos{File: path})
	if err != nil || listing.Dict("_meta").Has("hostvars") {
		return err
	}
	for _, name := range hosts {
		vars, err := ask(ctx, workDir, path, "--host", name)
		if err != nil {
			return err
		}
		t.hosts[name].Vars.Update(vars)
	}
	return nil
}

func ask(ctx context.Context, workDir string, argv ...string) (*value.Dict, error) {
	output, err := script.Run(ctx, workDir, nil, argv...)
	if err != nil {
		return nil, err
	}
	answer, err := value.ParseJSON(output)
	if err != nil {
		return nil, fmt.Errorf("in the output of %s %s: %w", argv[0], argv[1], err)
	}
	return mapping(answer, "the output for "+argv[1], source.Pos{File: argv[0]})
}

// listedGroup is a group in a script's output.
type listedGroup struct {
	Hosts    []string    `arg:"hosts"`
	Children []string    `arg:"children"`
	Vars     *value.Dict `arg:"vars"`
}

// readListing reads a script's output, and returns the names of its hosts.
func (t *tree) readListing(listing *value.Dict, pos source.Pos) ([]string, error) {
	hosts := value.NewSet()
	for _, name := range listing.Names() {
		if name == "_meta" {
			continue
		}
		body := listing.Dict(name)
		if body == nil {
			body = value.NewDict("hosts", listing.Get(name))
		} else if body.Len() > 0 && !body.Has("hosts") && !body.Has("vars") && !body.Has("children") {
			body = value.NewDict("hosts", name, "vars", body) // a host by itself
		}
		listed, err := bind.Fields[listedGroup](body)
		if err != nil {
			return nil, source.Errorf(pos, "in the group '%s', %w", name, err)
		}
		g := t.group(name, pos)
		g.vars.Update(listed.Vars)
		for _, child := range listed.Children {
			g.adopt(t.group(child, pos))
		}
		for _, host := range listed.Hosts {
			if host == "" {
				return nil, source.Errorf(pos, "the group '%s' has a host with no name", name)
			}
			hosts.Add(host)
			t.addHost(g, host, pos).Vars.Update(listing.Dict("_meta").Dict("hostvars").Dict(host))
		}
	}
	return value.Strings(hosts.Items()), nil
}
