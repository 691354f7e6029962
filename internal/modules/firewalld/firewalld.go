// Package firewalld is Salt's firewalld module: zones and services, through firewall-cmd.
package firewalld

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Module returns the firewalld states and functions.
func Module() engine.Module {
	return engine.Module{
		Name: "firewalld",
		States: []engine.StateFunction{
			engine.State[Present]("present"),
			engine.State[Service]("service"),
		},
		Functions: tool.OfferedWith([]string{"firewall-cmd"},
			engine.Func("version", version),
			engine.Func("reload_rules", reloadRules),
			engine.Func("make_permanent", makePermanent),
			engine.Func("default_zone", defaultZone),
			engine.Func("set_default_zone", setDefaultZone),
			engine.Func("list_zones", listZones),
			engine.Func("get_zones", getZones),
			engine.Func("get_services", getServices),
			engine.Func("get_icmp_types", getICMPTypes),
			engine.Func("new_zone", newZone),
			engine.Func("delete_zone", deleteZone),
			engine.Func("new_service", newService),
			engine.Func("delete_service", deleteService),
			engine.Func("get_service_ports", getServicePorts),
			engine.Func("add_service_port", addServicePort),
			engine.Func("remove_service_port", removeServicePort),
			engine.Func("get_service_protocols", getServiceProtocols),
			engine.Func("add_service_protocol", addServiceProtocol),
			engine.Func("remove_service_protocol", removeServiceProtocol),
			engine.Func("list_all", listAll),
			engine.Func("list_services", listServices),
			engine.Func("add_service", addService),
			engine.Func("remove_service", removeService),
			engine.Func("get_masquerade", getMasquerade),
			engine.Func("add_masquerade", addMasquerade),
			engine.Func("remove_masquerade", removeMasquerade),
			engine.Func("list_ports", listPorts),
			engine.Func("add_port", addPort),
			engine.Func("remove_port", removePort),
			engine.Func("list_port_fwd", listPortFwd),
			engine.Func("add_port_fwd", addPortFwd),
			engine.Func("remove_port_fwd", removePortFwd),
			engine.Func("list_icmp_block", listICMPBlock),
			engine.Func("block_icmp", blockICMP),
			engine.Func("allow_icmp", allowICMP),
			engine.Func("get_interfaces", getInterfaces),
			engine.Func("add_interface", addInterface),
			engine.Func("remove_interface", removeInterface),
			engine.Func("get_sources", getSources),
			engine.Func("add_source", addSource),
			engine.Func("remove_source", removeSource),
			engine.Func("get_rich_rules", getRichRules),
			engine.Func("add_rich_rule", addRichRule),
			engine.Func("remove_rich_rule", removeRichRule),
		),
	}
}

// notRunning is the exit status of firewall-cmd without its daemon.
const notRunning = 252

func run(ctx context.Context, job *engine.Job, words ...string) (string, error) {
	out, err := job.Host.Output(ctx, append([]string{"firewall-cmd"}, words...)...)
	if tool.ExitCode(err) == notRunning {
		err = fmt.Errorf("%w to firewalld: %w", tool.ErrUnreachable, err)
	}
	return strings.TrimRight(out, "\n"), err
}

func fields(out string, err error) ([]string, error) { return strings.Fields(out), err }

// scope is the options that pick a zone or a service, in the permanent or the running configuration.
type scope tool.Words

func (s scope) run(ctx context.Context, job *engine.Job, option string) (string, error) {
	return run(ctx, job, append([]string{option}, s...)...)
}

// query asks a question, which firewall-cmd answers by its exit status.
func (s scope) query(ctx context.Context, job *engine.Job, option string) (bool, error) {
	out, err := s.run(ctx, job, option)
	if tool.ExitCode(err) == 1 && out == "no" {
		return false, nil
	}
	return err == nil, err
}

func serviceScope(name string) scope { return scope{"--permanent", "--service=" + name} }

// Lasting picks the configuration.
type Lasting struct {
	// Use the permanent configuration, rather than the running one.
	Permanent bool `arg:"permanent" default:"true"`
}

func (l Lasting) zone(name string) scope {
	var words tool.Words
	words.Option("--zone", name)
	words.Flag("--permanent", l.Permanent)
	return scope(words)
}

// parseZones reads what --list-all prints: a zone's name, its settings indented by spaces, and their items by tabs.
func parseZones(out string, err error) (*value.Dict, error) {
	zones, zone, items := value.NewDict(), value.NewDict(), value.NewList()
	for line := range strings.Lines(out) {
		switch text := strings.TrimSpace(line); {
		case text == "":
		case line[0] == '\t':
			items.Append(text)
		case line[0] == ' ':
			name, first, _ := strings.Cut(text, ":")
			items = value.NewList(strings.TrimSpace(first))
			zone.Set(name, items)
		default:
			zone = value.NewDict()
			zones.Set(text, zone)
		}
	}
	return zones, err
}

func forward(port, protocol, toPort, toAddress string) string {
	return fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", port, protocol, toPort, toAddress)
}

// describeForwards turns forwarded ports from firewalld's form into Salt's.
func describeForwards(forwards []string) any {
	described := value.NewList()
	for _, text := range forwards {
		fields := value.NewDict()
		parts := strings.SplitN(text, ":", 4)
		for i, name := range []string{"Source port", "Protocol", "Destination port", "Destination address"}[:len(parts)] {
			_, setting, _ := strings.Cut(parts[i], "=")
			fields.Set(name, setting)
		}
		described.Append(fields)
	}
	return described
}
