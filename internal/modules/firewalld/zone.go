package firewalld

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

type zoneArgs struct {
	// The zone, by default the default one.
	Zone string `arg:"zone"`
	Lasting
}

// listAll returns a zone's settings.
func listAll(ctx context.Context, job *engine.Job, args zoneArgs) (*value.Dict, error) {
	return parseZones(args.zone(args.Zone).run(ctx, job, "--list-all"))
}

// listServices lists the services that a zone allows.
func listServices(ctx context.Context, job *engine.Job, args zoneArgs) ([]string, error) {
	return fields(args.zone(args.Zone).run(ctx, job, "--list-services"))
}

type zoneServiceArgs struct {
	serviceArgs
	zoneArgs
}

// addService allows a service in a zone.
func addService(ctx context.Context, job *engine.Job, args zoneServiceArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--add-service="+args.Service)
}

// removeService stops allowing a service in a zone.
func removeService(ctx context.Context, job *engine.Job, args zoneServiceArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-service="+args.Service)
}

// getMasquerade reports whether a zone masquerades.
func getMasquerade(ctx context.Context, job *engine.Job, args zoneArgs) (bool, error) {
	return args.zone(args.Zone).query(ctx, job, "--query-masquerade")
}

// addMasquerade switches masquerading on.
func addMasquerade(ctx context.Context, job *engine.Job, args zoneArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--add-masquerade")
}

// removeMasquerade switches masquerading off.
func removeMasquerade(ctx context.Context, job *engine.Job, args zoneArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-masquerade")
}

// listPorts lists a zone's open ports.
func listPorts(ctx context.Context, job *engine.Job, args zoneArgs) ([]string, error) {
	return fields(args.zone(args.Zone).run(ctx, job, "--list-ports"))
}

type portArgs struct {
	namedZone
	// The port and protocol, such as 443/tcp.
	Port string `arg:"port,required"`
	Lasting
}

type addPortArgs struct {
	portArgs
	// Also switch masquerading on.
	ForceMasquerade bool `arg:"force_masquerade"`
}

// addPort opens a port.
func addPort(ctx context.Context, job *engine.Job, args addPortArgs) (string, error) {
	if err := masquerade(ctx, job, args.ForceMasquerade, args.zone(args.Zone)); err != nil {
		return "", err
	}
	return args.zone(args.Zone).run(ctx, job, "--add-port="+args.Port)
}

// removePort closes a port.
func removePort(ctx context.Context, job *engine.Job, args portArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-port="+args.Port)
}

// listPortFwd lists a zone's forwarded ports.
func listPortFwd(ctx context.Context, job *engine.Job, args zoneArgs) (any, error) {
	out, err := args.zone(args.Zone).run(ctx, job, "--list-forward-ports")
	return describeForwards(tool.Lines(out)), err
}

type forwardArgs struct {
	namedZone
	// The port to forward.
	Port string `arg:"src,required"`
	// The port to forward to.
	ToPort string `arg:"dest,required"`
	// The protocol.
	Protocol string `arg:"proto" default:"tcp"`
	// The address to forward to, by default this host.
	ToAddress string `arg:"dstaddr"`
	Lasting
}

type addForwardArgs struct {
	forwardArgs
	// Also switch masquerading on.
	ForceMasquerade bool `arg:"force_masquerade"`
}

// addPortFwd forwards a port.
func addPortFwd(ctx context.Context, job *engine.Job, args addForwardArgs) (string, error) {
	if err := masquerade(ctx, job, args.ForceMasquerade, args.zone(args.Zone)); err != nil {
		return "", err
	}
	return args.zone(args.Zone).run(ctx, job, "--add-forward-port="+forward(args.Port, args.Protocol, args.ToPort, args.ToAddress))
}

// removePortFwd stops forwarding a port.
func removePortFwd(ctx context.Context, job *engine.Job, args forwardArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-forward-port="+forward(args.Port, args.Protocol, args.ToPort, args.ToAddress))
}

// listICMPBlock lists the ICMP types that a zone blocks.
func listICMPBlock(ctx context.Context, job *engine.Job, args zoneArgs) ([]string, error) {
	return fields(args.zone(args.Zone).run(ctx, job, "--list-icmp-blocks"))
}

type icmpArgs struct {
	namedZone
	// The ICMP type, such as echo-reply.
	Type string `arg:"icmp,required"`
	Lasting
}

// blockICMP blocks an ICMP type.
func blockICMP(ctx context.Context, job *engine.Job, args icmpArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--add-icmp-block="+args.Type)
}

// allowICMP stops blocking an ICMP type.
func allowICMP(ctx context.Context, job *engine.Job, args icmpArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-icmp-block="+args.Type)
}

// getInterfaces lists a zone's interfaces.
func getInterfaces(ctx context.Context, job *engine.Job, args zoneArgs) ([]string, error) {
	return fields(args.zone(args.Zone).run(ctx, job, "--list-interfaces"))
}

type interfaceArgs struct {
	namedZone
	// The network interface.
	Interface string `arg:"interface,required"`
	Lasting
}

// addInterface binds an interface to a zone.
func addInterface(ctx context.Context, job *engine.Job, args interfaceArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--add-interface="+args.Interface)
}

// removeInterface takes an interface out of a zone.
func removeInterface(ctx context.Context, job *engine.Job, args interfaceArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-interface="+args.Interface)
}

// getSources lists a zone's sources.
func getSources(ctx context.Context, job *engine.Job, args zoneArgs) ([]string, error) {
	return fields(args.zone(args.Zone).run(ctx, job, "--list-sources"))
}

type sourceArgs struct {
	namedZone
	// The address or network.
	Source string `arg:"source,required"`
	Lasting
}

// addSource binds a source to a zone.
func addSource(ctx context.Context, job *engine.Job, args sourceArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--add-source="+args.Source)
}

// removeSource takes a source out of a zone.
func removeSource(ctx context.Context, job *engine.Job, args sourceArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-source="+args.Source)
}

// getRichRules lists a zone's rich rules.
func getRichRules(ctx context.Context, job *engine.Job, args zoneArgs) ([]string, error) {
	out, err := args.zone(args.Zone).run(ctx, job, "--list-rich-rules")
	return tool.Lines(out), err
}

type richRuleArgs struct {
	namedZone
	// The rule, in firewalld's rich language.
	Rule string `arg:"rule,required"`
	Lasting
}

// addRichRule adds a rich rule.
func addRichRule(ctx context.Context, job *engine.Job, args richRuleArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--add-rich-rule="+args.Rule)
}

// removeRichRule removes a rich rule.
func removeRichRule(ctx context.Context, job *engine.Job, args richRuleArgs) (string, error) {
	return args.zone(args.Zone).run(ctx, job, "--remove-rich-rule="+args.Rule)
}

func masquerade(ctx context.Context, job *engine.Job, wanted bool, zone scope) (err error) {
	if wanted {
		_, err = zone.run(ctx, job, "--add-masquerade")
	}
	return err
}
