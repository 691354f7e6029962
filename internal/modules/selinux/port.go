package selinux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Port describes a rule that labels ports.
type Port struct {
	// The protocol and the port or range, as tcp/8080 or udp/5000-5010. Beside protocol and port, it is only a label.
	Name string `arg:"name,required"`
	// The SELinux type, such as http_port_t.
	Type string `arg:"sel_type"`
	// tcp, udp, sctp or dccp.
	Protocol string `arg:"protocol"`
	// The port or range.
	Port string `arg:"port"`
	// The MLS range.
	Range string `arg:"sel_range"`
}

var (
	portName = lazy.Regexp(`^(tcp|udp|sctp|dccp)/(\d+(?:-\d+)?)$`)
	portLine = lazy.Regexp(`(?m)^(\w+) +(\w+) +(\d.*)$`)
)

func (p Port) address() (protocol, port string, err error) {
	for _, text := range []string{p.Name, p.Protocol + "/" + p.Port} {
		if parts := portName().FindStringSubmatch(text); parts != nil {
			return parts[1], parts[2], nil
		}
	}
	return "", "", fmt.Errorf("%q is not of the form tcp/8080, and neither are protocol and port", p.Name)
}

// find returns the rule that names the port and has the type, if one is given, or nil.
func (p Port) find(ctx context.Context, job *engine.Job, options ...string) (*value.Dict, error) {
	protocol, port, err := p.address()
	if err != nil {
		return nil, err
	}
	out, err := job.Host.Output(ctx, append([]string{"semanage", "port", "--list"}, options...)...)
	for _, line := range portLine().FindAllStringSubmatch(out, -1) {
		if (p.Type == "" || p.Type == line[1]) && line[2] == protocol && slices.Contains(bind.SplitCommas(line[3]), port) {
			return value.NewDict("sel_type", line[1], "protocol", protocol, "port", strings.TrimSpace(line[3])), nil
		}
	}
	return nil, err
}

func (p Port) manage(ctx context.Context, job *engine.Job, action string) (host.Result, error) {
	protocol, port, err := p.address()
	if err != nil {
		return host.Result{}, err
	}
	words := tool.Words{"semanage", "port", action, "--proto=" + protocol}
	if action != "--delete" {
		words.Option("--type", p.Type)
		words.Option("--range", p.Range)
	}
	return job.Host.Run(ctx, host.Command{Argv: append(words, port)})
}

func orNone(rule *value.Dict) any {
	if rule == nil {
		return nil
	}
	return rule
}

// getPort returns the rule that labels a port, or None.
func getPort(ctx context.Context, job *engine.Job, args Port) (any, error) {
	rule, err := args.find(ctx, job)
	return orNone(rule), err
}

// addPort labels a port, and returns what cmd.run_all would.
func addPort(ctx context.Context, job *engine.Job, args Port) (engine.Return, error) {
	return tool.Report(args.manage(ctx, job, "--add"))
}

// modifyPort changes a port's label, and returns what cmd.run_all would.
func modifyPort(ctx context.Context, job *engine.Job, args Port) (engine.Return, error) {
	return tool.Report(args.manage(ctx, job, "--modify"))
}

// deletePort deletes the rule for a port, and returns what cmd.run_all would.
func deletePort(ctx context.Context, job *engine.Job, args Port) (engine.Return, error) {
	return tool.Report(args.manage(ctx, job, "--delete"))
}

func (p Port) change(ctx context.Context, job *engine.Job, action string, old *value.Dict) (*value.Dict, error) {
	result, err := p.manage(ctx, job, action)
	if err := tool.Succeeded("semanage", result, err); err != nil {
		return nil, err
	}
	now, err := getPort(ctx, job, p)
	return value.NewDict("old", orNone(old), "new", now), err
}

// PortPresent makes sure that the policy gives a port a label.
type PortPresent struct{ Port }

// Check implements engine.Checker.
func (p PortPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if p.Type == "" {
		return engine.Plan{}, errors.New("the argument 'sel_type' is missing")
	}
	if rule, err := p.find(ctx, job); err != nil {
		return tool.Unread(err)
	} else if rule != nil {
		return engine.Satisfied("The policy already labels %s %s", p.Name, p.Type), nil
	}
	return tool.Measured("The label of "+p.Name, "set to "+p.Type, func(ctx context.Context) (*value.Dict, error) {
		anyType := p.Port
		anyType.Type = ""
		old, err := anyType.find(ctx, job)
		if err != nil {
			return nil, err
		}
		return p.change(ctx, job, addOrModify(old), old)
	}), nil
}

// PortAbsent makes sure that the policy has no local rule for a port.
type PortAbsent struct{ Port }

// Check implements engine.Checker.
func (p PortAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	old, err := p.find(ctx, job, "--locallist")
	if err != nil {
		return tool.Unread(err)
	}
	if old == nil {
		return engine.Satisfied("The policy has no local rule for %s", p.Name), nil
	}
	return tool.Measured("The rule for "+p.Name, "deleted", func(ctx context.Context) (*value.Dict, error) {
		return p.change(ctx, job, "--delete", old)
	}), nil
}
