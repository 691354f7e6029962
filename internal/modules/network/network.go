// Package network reads the host's names and addresses, and does the arithmetic of subnets.
package network

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host/netinfo"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the network module.
func Module() engine.Module {
	return engine.Module{Name: "network", Functions: []engine.Function{
		engine.Func("get_hostname", getHostname),
		engine.Func("get_fqdn", getFQDN),
		engine.Func("fqdns", fqdns),
		engine.Func("connect", connect),
		engine.Func("interfaces", interfaces),
		engine.Func("interface", interfaceInet),
		engine.Func("interface_ip", interfaceIP),
		engine.Func("hw_addr", hardwareAddress),
		engine.Func("hwaddr", hardwareAddress),
		engine.Func("ip_addrs", addresses4),
		engine.Func("ipaddrs", addresses4),
		engine.Func("ip_addrs6", addresses6),
		engine.Func("ipaddrs6", addresses6),
		engine.Func("subnets", subnets4),
		engine.Func("subnets6", subnets6),
		engine.Func("ip_networks", subnets4).Refuses("verbose"),
		engine.Func("ip_networks6", subnets6).Refuses("verbose"),
		engine.Func("in_subnet", inSubnet),
		engine.Func("routes", routes).On(engine.Unix),
		engine.Func("default_route", defaultRoute).On(engine.Unix),
		engine.Func("get_route", getRoute).On(engine.Linux),
		engine.Pure("ip_in_subnet", ipInSubnet),
		engine.Pure("calc_net", calcNet),
		engine.Pure("convert_cidr", convertCIDR),
		engine.Pure("is_private", isPrivate),
		engine.Pure("is_loopback", isLoopback),
		engine.Pure("reverse_ip", reverseIP),
	}}
}

// getHostname returns the host's name.
func getHostname(context.Context, *engine.Job, struct{}) (string, error) { return os.Hostname() }

// getFQDN returns the host's fully qualified name.
func getFQDN(ctx context.Context, _ *engine.Job, _ struct{}) (string, error) {
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	return netinfo.Qualify(ctx, name), nil
}

// fqdns returns the names that the host's addresses resolve back to.
func fqdns(ctx context.Context, _ *engine.Job, _ struct{}) (*value.Dict, error) {
	all, err := netinfo.Interfaces()
	return value.NewDict("fqdns", netinfo.Names(ctx, all)), err
}

type connectArgs struct {
	// The name or address to connect to.
	Host string `arg:"host,required"`
	// The TCP port.
	Port string `arg:"port,required"`
	// Seconds to wait.
	Timeout float64 `arg:"timeout" default:"5"`
	// Use only ipv4 or ipv6.
	Family string `arg:"family"`
	// Only tcp is supported.
	Protocol string `arg:"proto" default:"tcp"`
}

// connect tests whether the host can open a TCP connection.
func connect(ctx context.Context, _ *engine.Job, args connectArgs) (*value.Dict, error) {
	if args.Protocol != "tcp" {
		return nil, errors.New("only proto=tcp is supported by Pinch")
	}
	dialer := net.Dialer{Timeout: time.Duration(args.Timeout * float64(time.Second))}
	connection, err := dialer.DialContext(ctx, "tcp"+strings.TrimPrefix(args.Family, "ipv"), net.JoinHostPort(args.Host, args.Port))
	if err != nil {
		return value.NewDict("result", false, "comment", "Could not connect: "+err.Error()), nil
	}
	defer connection.Close()
	return value.NewDict("result", true, "comment", "Connected to "+connection.RemoteAddr().String()), nil
}
