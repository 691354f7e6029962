// Package vsphere hands an installer to a virtual machine through its hypervisor, with no connection to the guest.
package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/session/keepalive"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	// keepAliveEvery keeps the session through long first states, for the cleaning up after them.
	keepAliveEvery = 5 * time.Minute
	cleanUpTimeout = 2 * time.Minute
)

// Machine is a virtual machine, in an open session.
type Machine struct {
	vm     *object.VirtualMachine
	client *vim25.Client
	center *object.Datacenter
	// undo has a step for each thing that was left in vSphere or the guest.
	undo []func(context.Context) error
}

// Open logs in as govc would, by its GOVC_ variables, and finds a machine by its name or inventory path.
func Open(ctx context.Context, name string) (*Machine, error) {
	client, err := logIn(ctx)
	if err != nil {
		return nil, fmt.Errorf("logging in to vSphere: %w", err)
	}
	m := &Machine{client: client, undo: []func(context.Context) error{session.NewManager(client).Logout}}
	finder := find.NewFinder(client)
	m.center, err = finder.DatacenterOrDefault(ctx, os.Getenv("GOVC_DATACENTER"))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; name one in GOVC_DATACENTER", err), m.Close(ctx))
	}
	if m.vm, err = finder.SetDatacenter(m.center).VirtualMachine(ctx, name); err != nil {
		return nil, errors.Join(err, m.Close(ctx))
	}
	return m, nil
}

func logIn(ctx context.Context) (*vim25.Client, error) {
	address, err := soap.ParseURL(os.Getenv("GOVC_URL"))
	if err != nil || address == nil { // the error would show a password
		return nil, errors.New("GOVC_URL must be set, as to https://vcenter.example.com")
	}
	password, _ := address.User.Password()
	user := url.UserPassword(cmp.Or(os.Getenv("GOVC_USERNAME"), address.User.Username()), cmp.Or(os.Getenv("GOVC_PASSWORD"), password))
	insecure, _ := strconv.ParseBool(os.Getenv("GOVC_INSECURE"))
	transport := soap.NewClient(address, insecure)
	if files := os.Getenv("GOVC_TLS_CA_CERTS"); files != "" {
		if err := transport.SetRootCAs(files); err != nil {
			return nil, fmt.Errorf("GOVC_TLS_CA_CERTS: %w", err)
		}
	}
	if err := transport.LoadThumbprints(os.Getenv("GOVC_TLS_KNOWN_HOSTS")); err != nil {
		return nil, fmt.Errorf("GOVC_TLS_KNOWN_HOSTS: %w", err)
	}
	client, err := vim25.NewClient(ctx, transport)
	if err != nil && soap.IsCertificateUntrusted(err) {
		return nil, fmt.Errorf("%w; name its CA's file in GOVC_TLS_CA_CERTS", err)
	} else if err != nil {
		return nil, err
	}
	client.RoundTripper = keepalive.NewHandlerSOAP(client.RoundTripper, keepAliveEvery, nil)
	return client, session.NewManager(client).Login(ctx, user)
}

// Close takes back all that was handed to the machine, and logs out, even if ctx has ended.
func (m *Machine) Close(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	for i := len(m.undo) - 1; i >= 0; i-- {
		err = errors.Join(err, m.undo[i](ctx))
	}
	return err
}

// later has Close do something. Its error says what, since the operator must then do it.
func (m *Machine) later(what string, step func(context.Context) error) {
	m.undo = append(m.undo, func(ctx context.Context) error {
		if err := step(ctx); err != nil {
			return fmt.Errorf("could not %s: %w", what, err)
		}
		return nil
	})
}

func (m *Machine) mustBe(ctx context.Context, wanted types.VirtualMachinePowerState, why string) error {
	state, err := m.vm.PowerState(ctx)
	if err == nil && state != wanted {
		return fmt.Errorf("%s is %s, and %s", m.vm.Name(), state, why)
	}
	return err
}

// finish returns the function that waits for a task that has just been started.
func finish(ctx context.Context) func(*object.Task, error) error {
	return func(task *object.Task, err error) error {
		if err != nil {
			return err
		}
		return task.Wait(ctx)
	}
}
