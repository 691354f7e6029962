package roster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/match"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Target picks hosts.
type Target struct {
	Expr string
	Kind string // one of Salt's matchers; default: glob
}

// ErrNoMatch is matched by the error for a target that picks no host.
var ErrNoMatch = errors.New("matches no host")

// Match returns the hosts that the target picks, in the roster's order. Picking none is an error.
func (i *Inventory) Match(target Target, log *slog.Logger) ([]Host, error) {
	kind := cmp.Or(target.Kind, "glob")
	if len(i.faulty) > 0 {
		return nil, i.faulty[0].fault
	}
	var hosts []Host
	ids := make([]string, len(i.Hosts))
	for n, host := range i.Hosts {
		ids[n] = host.ID
		picked, err := match.Host{ID: host.ID, Grains: host.Grains()}.Matches(kind, target.Expr, ":")
		if err != nil {
			return nil, fmt.Errorf("the target '%s': %w", target.Expr, err)
		}
		if picked || host.picked {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("the target '%s' %w in %s%s", target.Expr, ErrNoMatch, strings.Join(i.Files, ", "),
			cmp.Or(source.DidYouMean(target.Expr, ids), "; `pinch hosts` lists them"))
	}
	if kind == "list" {
		known := value.NewSet(value.ListOf(ids).Items...)
		for _, name := range bind.SplitCommas(target.Expr) {
			if !known.Has(name) {
				log.Warn(fmt.Sprintf("'%s' is not in the roster%s", name, source.DidYouMean(name, ids)))
			}
		}
	}
	return hosts, nil
}

// OneOff reports whether the target is user@host or user@host:port, which needs no roster.
func (t Target) OneOff() bool {
	address := t.Expr[strings.LastIndex(t.Expr, "@")+1:]
	return cmp.Or(t.Kind, "glob") == "glob" && address != t.Expr && address != "" &&
		(!pyre.HasGlob(t.Expr) || strings.HasPrefix(address, "["))
}

// OneOffHost returns the host that a one-off target names.
func OneOffHost(c *config.Config, target Target) (Host, error) {
	at := strings.LastIndex(target.Expr, "@")
	address := target.Expr[at+1:]
	fields := value.NewDict("user", target.Expr[:at])
	if name, port, err := net.SplitHostPort(address); err == nil {
		address = name
		fields.Set("port", port)
	}
	defaults, err := defaultsOf(c)
	if err != nil {
		return Host{}, err
	}
	return defaults.complete(Host{ID: strings.Trim(address, "[]"), Fields: fields})
}
