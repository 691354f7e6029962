package roster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster/nodeset"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/ipaddr"
	"github.com/pinch/pinch/internal/lang/value"
)

const (
	maxProbes    = 1 << 16
	probesAtOnce = 128
)

// scanner finds which of some ports each host listens on.
type scanner struct {
	ports   []string
	timeout time.Duration
}

func readScan(ctx context.Context, from Source) (*Inventory, error) {
	if from.Target.OneOff() {
		return &Inventory{}, nil
	}
	expr, err := from.expression("addresses or networks, such as 192.0.2.0/24", "glob", "list")
	if err != nil {
		return nil, err
	}
	s, err := scannerOf(from.Config)
	if err != nil {
		return nil, err
	}
	if len(s.ports) == 0 {
		s.ports = []string{"22"}
	}
	addresses, err := addressesOf(expr)
	if err != nil {
		return nil, err
	}
	return s.scan(ctx, expr, addresses)
}

// readNodeSet uses the network only to choose between several ports.
func readNodeSet(ctx context.Context, from Source) (*Inventory, error) {
	if from.Target.OneOff() {
		return &Inventory{}, nil
	}
	expr, err := from.expression("a node set, such as node[1-3]", "glob", "list")
	if err != nil {
		return nil, err
	}
	names, err := nodeset.Expand(expr)
	if err != nil {
		return nil, fmt.Errorf("the node set '%s': %w", expr, err)
	}
	s, err := scannerOf(from.Config)
	if err != nil {
		return nil, err
	}
	if len(s.ports) > 1 {
		return s.scan(ctx, expr, names)
	}
	inventory := named(names)
	for _, port := range s.ports {
		for i := range inventory.Hosts {
			inventory.Hosts[i].Fields = value.NewDict("port", port)
		}
	}
	return inventory, nil
}

func scannerOf(c *config.Config) (scanner, error) {
	settings, err := config.Settings[struct {
		Ports   []string `arg:"ssh_scan_ports,csv"`
		Seconds float64  `arg:"ssh_scan_timeout" default:"1"`
	}](c)
	if err != nil {
		return scanner{}, err
	}
	for _, port := range settings.Ports {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return scanner{}, fmt.Errorf("--scan-ports takes numbers from 1 to 65535 with commas between them, not '%s'", port)
		}
	}
	if !(settings.Seconds > 0 && settings.Seconds <= 600) {
		return scanner{}, fmt.Errorf("--scan-timeout must be more than 0 and at most 600 seconds, not %v", settings.Seconds)
	}
	return scanner{settings.Ports, time.Duration(settings.Seconds * float64(time.Second))}, nil
}

// addressesOf lists the addresses of some networks, each once.
func addressesOf(expr string) ([]string, error) {
	addresses := value.NewSet()
	for _, word := range bind.SplitCommas(expr) {
		network, err := ipaddr.Parse(word)
		if err != nil {
			return nil, fmt.Errorf("'%s' is neither an address nor a network such as 192.0.2.0/24", word)
		} else if network != network.Masked() {
			return nil, fmt.Errorf("'%s' is neither an address nor a network: write %s or %s", word, network.Addr(), network.Masked())
		}
		hosts, err := ipaddr.Hosts(network)
		if err != nil || addresses.Len()+len(hosts) > maxProbes {
			return nil, tooManyProbes(expr)
		}
		for _, address := range hosts {
			addresses.Add(address.String())
		}
	}
	return value.Strings(addresses.Items()), nil
}

func tooManyProbes(expr string) error {
	return fmt.Errorf("scanning '%s' would take more than %d connections: name fewer addresses or ports", expr, maxProbes)
}

// scan returns the hosts that answer.
func (s scanner) scan(ctx context.Context, expr string, names []string) (*Inventory, error) {
	if len(names) > maxProbes/len(s.ports) {
		return nil, tooManyProbes(expr)
	}
	inventory := named(names)
	probes, ctx := errgroup.WithContext(ctx)
	probes.SetLimit(probesAtOnce)
	for i := range inventory.Hosts {
		probes.Go(func() error { return s.probe(ctx, &inventory.Hosts[i]) })
	}
	if err := probes.Wait(); err != nil {
		return nil, fmt.Errorf("scanning '%s': %w", expr, err)
	}
	inventory.Hosts = slices.DeleteFunc(inventory.Hosts, func(host Host) bool { return host.Fields == nil })
	if len(inventory.Hosts) == 0 {
		return nil, fmt.Errorf("the target '%s' %w: nothing answered on the ports %v within %s; see --scan-ports and --scan-timeout",
			expr, ErrNoMatch, s.ports, s.timeout)
	}
	return inventory, nil
}

// probe gives a host the last of the ports that is open, as Salt does.
func (s scanner) probe(ctx context.Context, host *Host) error {
	dialer := net.Dialer{Timeout: s.timeout}
	for _, port := range slices.Backward(s.ports) {
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host.ID, port))
		if err == nil {
			host.Fields = value.NewDict("port", port)
			return conn.Close()
		}
		if call, ok := errors.AsType[*os.SyscallError](err); ok && call.Syscall == "socket" {
			return err // this machine's failure says nothing of the host
		}
	}
	return context.Cause(ctx)
}
