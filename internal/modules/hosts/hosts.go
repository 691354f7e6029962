// Package hosts manages the hosts file.
package hosts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// States returns the host module, which has the states.
func States() engine.Module {
	return engine.Module{Name: "host", States: []engine.StateFunction{
		engine.State[Present]("present"),
		engine.State[Absent]("absent"),
		engine.State[Only]("only"),
	}}
}

// Module returns the hosts module, which has the functions.
func Module() engine.Module {
	return engine.Module{Name: "hosts", Functions: []engine.Function{
		engine.Func("list_hosts", listHosts),
		engine.Func("get_ip", getIP),
		engine.Func("get_alias", getAlias),
		engine.Func("has_pair", hasPair),
		engine.Func("add_host", addHost),
		engine.Func("set_host", setHost),
		engine.Func("rm_host", removeHost),
		engine.Func("set_comment", setComment),
	}}
}

// listHosts returns each address's aliases and comment, and the file's comment lines.
func listHosts(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	t, err := load(ctx, job)
	all, remarks := value.NewDict(), 0
	for _, l := range t {
		if text := strings.TrimSpace(l.text); l.address == "" && text != "" {
			all.Set(fmt.Sprint("comment-", remarks), value.NewList(text))
			remarks++
		} else if l.address != "" && !all.Has(l.address) {
			names, comment := t.entry(l.address)
			if all.Set(l.address, value.NewDict("aliases", value.ListOf(names))); comment != "" {
				all.Dict(l.address).Set("comment", comment)
			}
		}
	}
	return all, err
}

type hostArgs struct {
	// Host is the name.
	Host string `arg:"host,required"`
}

// getIP returns a name's first address, or empty text.
func getIP(ctx context.Context, job *engine.Job, args hostArgs) (string, error) {
	t, err := load(ctx, job)
	if addresses := t.addressesOf(args.Host); len(addresses) > 0 {
		return addresses[0], nil
	}
	return "", err
}

type addressArgs struct {
	// IP is the address.
	IP string `arg:"ip,required"`
}

// getAlias returns an address's names.
func getAlias(ctx context.Context, job *engine.Job, args addressArgs) (*value.List, error) {
	t, err := load(ctx, job)
	names, _ := t.entry(args.IP)
	return value.ListOf(names), err
}

type pairArgs struct {
	addressArgs
	// Alias is a name, or several.
	Alias []string `arg:"alias,required"`
}

func (p pairArgs) names() []string { return strings.Fields(strings.Join(p.Alias, " ")) }

// hasPair reports whether an address has a name.
func hasPair(ctx context.Context, job *engine.Job, args pairArgs) (bool, error) {
	t, err := load(ctx, job)
	return !slices.ContainsFunc(args.Alias, func(name string) bool { return !t.has(args.IP, name) }), err
}

// addHost gives an address another name.
func addHost(ctx context.Context, job *engine.Job, args pairArgs) (bool, error) {
	if err := check(args.IP, args.names(), ""); err != nil {
		return false, err
	}
	return true, update(ctx, job, func(t *table) {
		for _, name := range args.names() {
			t.add(args.IP, name)
		}
	})
}

// removeHost takes a name from an address.
func removeHost(ctx context.Context, job *engine.Job, args pairArgs) (bool, error) {
	return true, update(ctx, job, func(t *table) {
		for _, name := range args.names() {
			t.remove(args.IP, name)
		}
	})
}

type setArgs struct {
	pairArgs
	// Comment goes at the end of the line.
	Comment string `arg:"comment"`
}

// setHost replaces an address's names.
func setHost(ctx context.Context, job *engine.Job, args setArgs) (bool, error) {
	if err := check(args.IP, args.names(), args.Comment); err != nil {
		return false, err
	}
	return true, update(ctx, job, func(t *table) { t.set(args.IP, args.names(), args.Comment) })
}

type commentArgs struct {
	addressArgs
	// Comment goes at the end of the line.
	Comment string `arg:"comment,required"`
}

// setComment sets an address's comment, and returns False if the file lacks the address.
func setComment(ctx context.Context, job *engine.Job, args commentArgs) (found bool, err error) {
	if err := check(args.IP, nil, args.Comment); err != nil {
		return false, err
	}
	err = update(ctx, job, func(t *table) {
		found = t.index(args.IP) >= 0
		t.annotate(args.IP, args.Comment)
	})
	return found, err
}
