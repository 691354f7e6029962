package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/hub/enroll/vsphere"
	"github.com/pinch/pinch/internal/wire/dial"
)

// vsphereMethod is a kind of installer, and the way that it reaches a machine.
type vsphereMethod struct {
	write   installerWriter
	deliver func(*vsphere.Machine, context.Context, []byte) error
}

func vsphereMethods(enrolment dial.Enrolment) map[string]vsphereMethod {
	return map[string]vsphereMethod{
		"guest": {carrying(enroll.Installer.Script), (*vsphere.Machine).RunInGuest},
		"iso":   {carrying(enroll.Installer.ISO), (*vsphere.Machine).BootWithISO},
		"guestinfo": {writeCloudInit, func(m *vsphere.Machine, ctx context.Context, userData []byte) error {
			return m.BootWithGuestinfo(ctx, userData, []byte(enroll.MetaData(enrolment)))
		}},
	}
}

type vsphereFlags struct {
	enrolmentFlags
	vm, method string
	timeout    time.Duration
}

func (a *app) vsphereCommand() *cobra.Command {
	var flags vsphereFlags
	cmd := &cobra.Command{
		Use: "vsphere --hub URL --vm NAME [flags]", Short: "Enrol a virtual machine through vSphere, and wait for its first states",
		Example: "  GOVC_URL=vcenter.example.com pinch enroll vsphere --hub https://hub.example.com:4506 --vm web1 --apply base",
		Args:    cobra.NoArgs, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runVSphere(cmd, &flags) },
	}
	set := cmd.Flags()
	set.StringVar(&flags.vm, "vm", "", "the machine's `NAME` or inventory path, which is also the default --id (default: $GOVC_VM)")
	set.StringVar(&flags.method, "method", "guest", "`HOW` the installer gets there: guest, through VMware Tools; or iso or guestinfo, for cloud-init or cloudbase-init")
	set.DurationVar(&flags.timeout, "timeout", 30*time.Minute, "give up after this `DURATION`")
	flags.declare(cmd)
	flags.declareSystem(cmd, "what vSphere says")
	set.Lookup("no-token").Hidden = true
	declare(cmd, remoteFlags, outputFlags, configFlags)
	return cmd
}

func (a *app) runVSphere(cmd *cobra.Command, flags *vsphereFlags) error {
	flags.vm = cmp.Or(flags.vm, os.Getenv("GOVC_VM"))
	flags.id = cmp.Or(flags.id, path.Base(flags.vm))
	switch _, known := vsphereMethods(dial.Enrolment{})[flags.method]; {
	case flags.vm == "":
		return errors.New("the machine is needed, as in --vm web1")
	case !known:
		return fmt.Errorf("--method is guest, iso or guestinfo, not '%s'", flags.method)
	case flags.pending:
		return errors.New("--no-token does not go with vsphere, which waits for the token to be used")
	}
	c, hub, err := openHub(cmd)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	go func() {
		select {
		case <-a.stopping:
			stop(errInterrupted)
		case <-time.After(flags.timeout):
			stop(fmt.Errorf("--timeout of %s has passed", flags.timeout))
		case <-ctx.Done():
		}
	}()
	result, err := a.enrolMachine(ctx, c, hub, flags)
	if err != nil && a.interrupted() {
		return exitError{exitInterrupted, err}
	} else if err != nil {
		return err
	}
	a.console.notice("pinch: " + flags.id + " is enrolled")
	return a.showFirstStates(c, result)
}

// enrolMachine leaves no installer behind, and no token that is unused.
func (a *app) enrolMachine(ctx context.Context, c *config.Config, hub hubclient.Hub, flags *vsphereFlags) (result *fleet.Result, err error) {
	machine, err := vsphere.Open(ctx, flags.vm)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := machine.Close(ctx); err != nil {
			a.console.notice("pinch: warning: " + err.Error())
		}
	}()
	enrolment, ticket, err := flags.issue(ctx, hub)
	if err != nil {
		return nil, err
	}
	machine.System = cmp.Or(flags.system, machine.System)
	method := vsphereMethods(enrolment)[flags.method]
	var installer bytes.Buffer
	if err = method.write(ctx, c, &installer, enroll.Installer{Enrolment: enrolment, System: machine.System, Arches: flags.arches}); err == nil {
		err = method.deliver(machine, ctx, installer.Bytes())
	}
	if err == nil {
		a.console.notice("pinch: " + flags.vm + " has its installer; waiting for it to dial the hub")
		result, err = enroll.Await(ctx, hub, flags.id, ticket.ID)
	}
	if err != nil {
		return nil, exitError{exitHostFailed, errors.Join(err, hub.RevokeToken(context.WithoutCancel(ctx), ticket.ID))}
	}
	return result, nil
}

func (a *app) showFirstStates(c *config.Config, result *fleet.Result) error {
	if result == nil {
		return nil
	}
	report, err := a.newReport(c, fleet.Call{Function: "state.apply"})
	if err != nil {
		return err
	}
	report.add(*result)
	if err := report.close(); err != nil || !result.Failed() {
		return err
	}
	return exitError{status: exitHostFailed}
}
