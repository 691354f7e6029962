package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/wire/dial"
)

func (a *app) enrollCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "enroll", Short: "Make an installer that puts a host under the hub"}
	cmd.AddCommand(
		a.installerCommand("script", "Write a shell script that carries the agents", "", carrying(enroll.Installer.Script)),
		a.installerCommand("powershell", "Write a PowerShell script that carries the Windows agent", enroll.Windows, carrying(enroll.Installer.Script)),
		a.installerCommand("iso", "Write a disc image that carries the agents, and is a NoCloud seed", "", carrying(enroll.Installer.ISO)),
		a.installerCommand("cloud-init", "Write user data that downloads the agent from the hub", "", writeCloudInit),
		a.vsphereCommand(),
	)
	return cmd
}

// installerWriter writes one kind of installer.
type installerWriter func(context.Context, *config.Config, io.Writer, enroll.Installer) error

// carrying gives an installer the agents that the configuration means.
func carrying(write func(enroll.Installer, io.Writer) error) installerWriter {
	return func(ctx context.Context, c *config.Config, w io.Writer, installer enroll.Installer) error {
		source, err := agents.Configured(c)
		if err != nil {
			return err
		}
		held, err := source(ctx)
		if err != nil {
			return err
		}
		if err := installer.Carry(held); err != nil {
			return err
		}
		return write(installer, w)
	}
}

func writeCloudInit(_ context.Context, _ *config.Config, w io.Writer, installer enroll.Installer) error {
	return installer.CloudInit(w)
}

// enrolmentFlags say which host is enrolled, and how. They are for one host, so no Saltfile sets them.
type enrolmentFlags struct {
	hubs, apply, grains, arches []string
	id                          string
	lifetime                    time.Duration
	pending                     bool
	system                      enroll.System
}

func (e *enrolmentFlags) declare(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringSliceVar(&e.hubs, "hub", nil, "the `URL` that the host dials; may be repeated")
	set.StringVar(&e.id, "id", "", "the host's `ID`")
	set.StringSliceVar(&e.apply, "apply", nil, "apply `SLS`, or highstate, when the host first connects; may be repeated")
	set.StringArrayVar(&e.grains, "grain", nil, "give the host the grain `KEY=VALUE`; may be repeated")
	set.DurationVar(&e.lifetime, "ttl", 24*time.Hour, "the `DURATION` after which the token expires")
	set.StringSliceVar(&e.arches, "arch", nil, "carry the agent for this `PROCESSOR`, such as s390x, and no other; may be repeated")
	set.BoolVar(&e.pending, "no-token", false, "carry no token, so that the host waits for \"pinch key accept\"")
}

func (e *enrolmentFlags) declareSystem(cmd *cobra.Command, byDefault string) {
	cmd.Flags().Func("os", "the host's `SYSTEM`: linux, windows, freebsd or macos (default: "+byDefault+")", func(name string) (err error) {
		e.system, err = enroll.ParseSystem(name)
		return err
	})
}

func (e *enrolmentFlags) grant() (hubclient.Grant, error) {
	grains := value.NewDict()
	for _, grain := range e.grains {
		key, text, ok := strings.Cut(grain, "=")
		if !ok || key == "" {
			return hubclient.Grant{}, fmt.Errorf("--grain takes KEY=VALUE, not '%s'", grain)
		}
		grains.Set(key, yaml.ParseArgs([]string{"grain=" + text}, nil).Named.Get("grain"))
	}
	grant := hubclient.Grant{Host: e.id, Apply: e.apply, Lifetime: e.lifetime}
	grant.Grains.Any = grains
	switch {
	case e.id == "":
		return grant, errors.New("the host's ID is needed, as in --id web1")
	case e.lifetime <= 0:
		return grant, errors.New("--ttl must be more than nothing, as in --ttl 2h")
	case e.pending && len(e.apply)+len(e.grains) > 0:
		return grant, errors.New("--apply and --grain are bound to the token, which --no-token leaves out")
	}
	return grant, nil
}

// issue has the hub make a token.
func (e *enrolmentFlags) issue(ctx context.Context, hub hubclient.Hub) (dial.Enrolment, hubclient.Ticket, error) {
	hubs, err := enroll.Hubs(e.hubs)
	grant, malformed := e.grant()
	if err := errors.Join(err, malformed); err != nil {
		return dial.Enrolment{}, hubclient.Ticket{}, err
	}
	ticket, err := hub.NewToken(ctx, grant)
	if err == nil && e.pending { // only its CA was wanted
		ticket.Secret, err = "", hub.RevokeToken(ctx, ticket.ID)
	}
	return enroll.Enrolment(e.id, hubs, ticket), ticket, err
}

// installerCommand returns a command that makes a token, and writes it into a file of some kind.
// Unless the kind is for one system only, the command takes --os.
func (a *app) installerCommand(kind, short string, only enroll.System, write installerWriter) *cobra.Command {
	flags := enrolmentFlags{system: cmp.Or(only, enroll.Linux)}
	var output string
	cmd := &cobra.Command{Use: kind + " --hub URL --id ID --output FILE [flags]", Short: short, Args: cobra.NoArgs, DisableFlagsInUseLine: true}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if output == "" {
			return errors.New("--output is needed: a file, or - for standard output")
		}
		c, hub, err := openHub(cmd)
		if err != nil {
			return err
		}
		ctx := cmd.Context()
		enrolment, ticket, err := flags.issue(ctx, hub)
		if err != nil {
			return err
		}
		installer := enroll.Installer{Enrolment: enrolment, System: flags.system, Arches: flags.arches}
		if err := a.writeSecret(output, func(w io.Writer) error { return write(ctx, c, w, installer) }); err != nil {
			return exitError{exitOutput, errors.Join(err, hub.RevokeToken(ctx, ticket.ID))}
		}
		if !flags.pending {
			a.console.notice(fmt.Sprintf("pinch: the installer enrols %s once, until %s; keep it secret till then", flags.id, ticket.Expires.Format(time.RFC3339)))
		}
		return nil
	}
	flags.declare(cmd)
	if only == "" {
		flags.declareSystem(cmd, "linux")
	}
	cmd.Flags().StringVarP(&output, "out", "o", "", "write to `FILE`, or to standard output for -; also spelt --output")
	declare(cmd, remoteFlags, configFlags)
	return cmd
}

// writeSecret replaces a file, whole or not at all, with one that only its owner can read.
func (a *app) writeSecret(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(a.console.stdout)
	}
	content, writer := io.Pipe()
	defer content.Close()
	go func() { writer.CloseWithError(write(writer)) }()
	return host.WriteFile(path, content, host.WriteOptions{Mode: new(host.Mode(0o700))})
}
