// Package dnsutil looks up DNS records, reads hosts files, and keeps zones' serial numbers.
package dnsutil

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/dig"
)

// Module returns the dnsutil module.
func Module() engine.Module {
	return engine.Module{Name: "dnsutil", Functions: append(dig.Lookups(),
		engine.Func("parse_hosts", parseHosts),
		engine.Func("serial", serial),
	)}
}

type parseHostsArgs struct {
	// The file to read.
	Path string `arg:"hostsfile" default:"/etc/hosts"`
	// Text to read instead of the file.
	Text string `arg:"hosts"`
}

// parseHosts returns the names in a hosts file, by address.
func parseHosts(_ context.Context, _ *engine.Job, args parseHostsArgs) (*value.Dict, error) {
	if args.Text == "" {
		content, err := os.ReadFile(args.Path)
		if err != nil {
			return nil, err
		}
		args.Text = source.Text(content)
	}
	byAddress := value.NewDict()
	for line := range strings.Lines(args.Text) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 0 {
			earlier, _ := value.Items(byAddress.Get(fields[0]))
			byAddress.Set(fields[0], append(earlier, value.ListOf(fields[1:]).Items...))
		}
	}
	return byAddress, nil
}

type serialArgs struct {
	// The zone; each has its own serial number.
	Zone string `arg:"zone"`
	// Raise the number, and save it in a grain.
	Update bool `arg:"update"`
}

// serial returns a zone's serial number, in the form YYYYMMDDNN.
func serial(ctx context.Context, job *engine.Job, args serialArgs) (string, error) {
	grain := strings.TrimSuffix("dnsserial_"+args.Zone, "_")
	stored, next := job.Grains.Text(grain), time.Now().Format("20060102")+"01"
	if !args.Update {
		return cmp.Or(stored, next), nil
	}
	if number, err := strconv.ParseInt(stored, 10, 64); err == nil && stored >= next {
		next = strconv.FormatInt(number+1, 10)
	}
	_, err := job.Call(ctx, "grains.setval", value.NewArgs(grain, next))
	return next, err
}
