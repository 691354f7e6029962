package firewalld

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Present makes sure that a zone exists and has the given settings, and reloads firewalld after a change.
type Present struct {
	// The zone.
	Name string `arg:"name,required"`
	// ICMP types to block.
	BlockICMP []string `arg:"block_icmp"`
	// Unblock every other ICMP type.
	PruneBlockICMP bool `arg:"prune_block_icmp"`
	// Make this the default zone.
	Default bool `arg:"default"`
	// Switch masquerading on or off.
	Masquerade *bool `arg:"masquerade"`
	// Ports to open, such as 443/tcp.
	Ports []string `arg:"ports"`
	// Close every other port.
	PrunePorts bool `arg:"prune_ports"`
	// Ports to forward, as PORT:TO_PORT:PROTOCOL or PORT:TO_PORT:PROTOCOL:TO_ADDRESS.
	PortFwd []string `arg:"port_fwd"`
	// Stop forwarding every other port.
	PrunePortFwd bool `arg:"prune_port_fwd"`
	// Services to allow.
	Services []string `arg:"services"`
	// Stop allowing every other service.
	PruneServices bool `arg:"prune_services"`
	// Interfaces to bind to the zone.
	Interfaces []string `arg:"interfaces"`
	// Take every other interface out.
	PruneInterfaces bool `arg:"prune_interfaces"`
	// Addresses and networks to bind to the zone.
	Sources []string `arg:"sources"`
	// Take every other source out.
	PruneSources bool `arg:"prune_sources"`
	// Rules in firewalld's rich language.
	RichRules []string `arg:"rich_rules"`
	// Remove every other rich rule.
	PruneRichRules bool `arg:"prune_rich_rules"`
}

// Check implements engine.Checker.
func (p Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	forwards, err := p.forwards()
	if err != nil {
		return engine.Plan{}, err
	}
	zone, err := p.begin(ctx, job)
	if err != nil {
		return tool.Unread(err)
	}
	var unknown []string
	if len(p.BlockICMP) > 0 {
		known, err := getICMPTypes(ctx, job, Lasting{true})
		if err != nil {
			return tool.Unread(err)
		}
		unknown = lacking(p.BlockICMP, known)
	}
	plan, err := zone.plan(ctx, "Zone "+p.Name,
		list{"icmp_types", "icmp-block", "--list-icmp-blocks", lacking(p.BlockICMP, unknown), p.PruneBlockICMP},
		list{"ports", "port", "--list-ports", p.Ports, p.PrunePorts},
		list{"port_fwd", "forward-port", "--list-forward-ports", forwards, p.PrunePortFwd},
		list{"services", "service", "--list-services", p.Services, p.PruneServices},
		list{"interfaces", "interface", "--list-interfaces", p.Interfaces, p.PruneInterfaces},
		list{"sources", "source", "--list-sources", p.Sources, p.PruneSources},
		list{"rich_rules", "rich-rule", "--list-rich-rules", p.RichRules, p.PruneRichRules},
	)
	for _, name := range unknown {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("firewalld knows no ICMP type %q, so it is not blocked", name))
	}
	return plan, err
}

func (p Present) forwards() (forwards []string, err error) {
	for _, text := range p.PortFwd {
		parts := append(strings.SplitN(text, ":", 4), "")
		if len(parts) < 4 {
			return nil, fmt.Errorf("port_fwd: %q is not PORT:TO_PORT:PROTOCOL, with perhaps :TO_ADDRESS", text)
		}
		forwards = append(forwards, forward(parts[0], parts[2], parts[1], parts[3]))
	}
	return forwards, nil
}

// begin plans all but the zone's lists.
func (p Present) begin(ctx context.Context, job *engine.Job) (*edit, error) {
	zones, err := getZones(ctx, job, Lasting{true})
	if err != nil {
		return nil, err
	}
	zone := &edit{job: job, scope: Lasting{true}.zone(p.Name), isNew: !slices.Contains(zones, p.Name), changes: value.NewDict()}
	if zone.isNew {
		zone.commands = [][]string{{"--permanent", "--new-zone=" + p.Name}}
		zone.record(p.Name, zones, p.Name)
	}
	if p.Default {
		old, err := defaultZone(ctx, job, struct{}{})
		if err != nil {
			return nil, err
		}
		if old != p.Name {
			zone.last = [][]string{{"--set-default-zone=" + p.Name}}
			zone.record("default", old, p.Name)
		}
	}
	if p.Masquerade == nil {
		return zone, nil
	}
	var on bool
	if !zone.isNew {
		on, err = zone.scope.query(ctx, job, "--query-masquerade")
	}
	if on != *p.Masquerade {
		zone.add(map[bool]string{true: "--remove-", false: "--add-"}[on], "masquerade")
		zone.record("masquerade", on, !on)
	}
	return zone, err
}

// Service makes sure that a service is defined with exactly the given ports and protocols.
type Service struct {
	// The service.
	Name string `arg:"name,required"`
	// Its ports, such as 80/tcp.
	Ports []string `arg:"ports"`
	// Its protocols, such as gre.
	Protocols []string `arg:"protocols"`
}

// Check implements engine.Checker.
func (s Service) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	services, err := getServices(ctx, job, Lasting{true})
	if err != nil {
		return tool.Unread(err)
	}
	service := &edit{job: job, scope: serviceScope(s.Name), isNew: !slices.Contains(services, s.Name), changes: value.NewDict()}
	if service.isNew {
		service.commands = [][]string{{"--permanent", "--new-service=" + s.Name}}
		if len(s.Ports)+len(s.Protocols) == 0 {
			service.record(s.Name, nil, s.Name)
		}
	}
	plan, err := service.plan(ctx, "Service "+s.Name,
		list{"ports", "port", "--get-ports", s.Ports, true},
		list{"protocols", "protocol", "--get-protocols", s.Protocols, true},
	)
	plan.Preview = service.changes
	return plan, err
}
