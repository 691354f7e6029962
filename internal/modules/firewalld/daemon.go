package firewalld

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// version returns firewalld's version.
func version(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	return run(ctx, job, "--version")
}

// reloadRules makes the permanent configuration the running one.
func reloadRules(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	return run(ctx, job, "--reload")
}

// makePermanent makes the running configuration the permanent one.
func makePermanent(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	return run(ctx, job, "--runtime-to-permanent")
}

// defaultZone returns the default zone.
func defaultZone(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	return run(ctx, job, "--get-default-zone")
}

type namedZone struct {
	// The zone.
	Zone string `arg:"zone,required"`
}

// setDefaultZone sets the default zone.
func setDefaultZone(ctx context.Context, job *engine.Job, args namedZone) (string, error) {
	return run(ctx, job, "--set-default-zone="+args.Zone)
}

// listZones returns every zone's settings.
func listZones(ctx context.Context, job *engine.Job, args Lasting) (*value.Dict, error) {
	return parseZones(args.zone("").run(ctx, job, "--list-all-zones"))
}

// getZones lists the zones.
func getZones(ctx context.Context, job *engine.Job, args Lasting) ([]string, error) {
	return fields(args.zone("").run(ctx, job, "--get-zones"))
}

// getServices lists the services that are defined.
func getServices(ctx context.Context, job *engine.Job, args Lasting) ([]string, error) {
	return fields(args.zone("").run(ctx, job, "--get-services"))
}

// getICMPTypes lists the ICMP types that are defined.
func getICMPTypes(ctx context.Context, job *engine.Job, args Lasting) ([]string, error) {
	return fields(args.zone("").run(ctx, job, "--get-icmptypes"))
}

type newZoneArgs struct {
	// The zone.
	Zone string `arg:"zone,required"`
	Restarting
}

// newZone defines a zone.
func newZone(ctx context.Context, job *engine.Job, args newZoneArgs) (string, error) {
	return args.define(ctx, job, "--new-zone="+args.Zone)
}

// deleteZone deletes a zone.
func deleteZone(ctx context.Context, job *engine.Job, args newZoneArgs) (string, error) {
	return args.define(ctx, job, "--delete-zone="+args.Zone)
}

type newServiceArgs struct {
	// The service.
	Name string `arg:"name,required"`
	Restarting
}

// newService defines a service.
func newService(ctx context.Context, job *engine.Job, args newServiceArgs) (string, error) {
	return args.define(ctx, job, "--new-service="+args.Name)
}

// deleteService deletes a service.
func deleteService(ctx context.Context, job *engine.Job, args newServiceArgs) (string, error) {
	return args.define(ctx, job, "--delete-service="+args.Name)
}

type serviceArgs struct {
	// The service.
	Service string `arg:"service,required"`
}

// getServicePorts lists a service's ports.
func getServicePorts(ctx context.Context, job *engine.Job, args serviceArgs) ([]string, error) {
	return fields(serviceScope(args.Service).run(ctx, job, "--get-ports"))
}

type servicePortArgs struct {
	serviceArgs
	// The port and protocol, such as 80/tcp.
	Port string `arg:"port,required"`
}

// addServicePort adds a port to a service.
func addServicePort(ctx context.Context, job *engine.Job, args servicePortArgs) (string, error) {
	return serviceScope(args.Service).run(ctx, job, "--add-port="+args.Port)
}

// removeServicePort takes a port out of a service.
func removeServicePort(ctx context.Context, job *engine.Job, args servicePortArgs) (string, error) {
	return serviceScope(args.Service).run(ctx, job, "--remove-port="+args.Port)
}

// getServiceProtocols lists a service's protocols.
func getServiceProtocols(ctx context.Context, job *engine.Job, args serviceArgs) ([]string, error) {
	return fields(serviceScope(args.Service).run(ctx, job, "--get-protocols"))
}

type serviceProtocolArgs struct {
	serviceArgs
	// The protocol, such as gre.
	Protocol string `arg:"protocol,required"`
}

// addServiceProtocol adds a protocol to a service.
func addServiceProtocol(ctx context.Context, job *engine.Job, args serviceProtocolArgs) (string, error) {
	return serviceScope(args.Service).run(ctx, job, "--add-protocol="+args.Protocol)
}

// removeServiceProtocol takes a protocol out of a service.
func removeServiceProtocol(ctx context.Context, job *engine.Job, args serviceProtocolArgs) (string, error) {
	return serviceScope(args.Service).run(ctx, job, "--remove-protocol="+args.Protocol)
}

// Restarting says whether a new definition takes effect at once.
type Restarting struct {
	// Reload afterwards.
	Restart bool `arg:"restart" default:"true"`
}

func (r Restarting) define(ctx context.Context, job *engine.Job, option string) (string, error) {
	out, err := run(ctx, job, option, "--permanent")
	if err != nil || !r.Restart {
		return out, err
	}
	return run(ctx, job, "--reload")
}
