// Package vsphere hands an installer to a virtual machine through its hypervisor, with no connection to the guest.
package vsphere

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/hub/enroll"
)

const cleanUpTimeout = 2 * time.Minute

// Machine is a virtual machine, in an open session.
type Machine struct {
	// System is the guest's, as far as vSphere knows. The caller may know better.
	System enroll.System

	client     *client
	inventory  inventory
	vm, center reference
	// undo has a step for each thing that was left in vSphere or the guest.
	undo []func(context.Context) error
}

// Open logs in as govc would, by its GOVC_ variables, and finds a machine by its name or inventory path.
func Open(ctx context.Context, name string) (*Machine, error) {
	client, logOut, err := logIn(ctx)
	if err != nil {
		return nil, fmt.Errorf("logging in to vSphere: %w", err)
	}
	m := &Machine{client: client, undo: []func(context.Context) error{logOut}}
	if err := m.find(ctx, name); err != nil {
		return nil, errors.Join(err, m.Close(ctx))
	}
	return m, nil
}

func (m *Machine) find(ctx context.Context, name string) (err error) {
	if m.inventory, err = m.client.inventory(ctx); err != nil {
		return err
	}
	if m.center, err = m.inventory.find("Datacenter", "datacenter", "/", cmp.Or(os.Getenv("GOVC_DATACENTER"), "*")); err != nil {
		return fmt.Errorf("%w; name one in GOVC_DATACENTER", err)
	}
	if m.vm, err = m.inventory.find("VirtualMachine", "vm", m.folder("vmFolder"), name); err != nil {
		return err
	}
	found, err := m.client.properties(ctx, m.vm, "guest.guestId", "config.guestId")
	// What Tools has seen comes before what the machine was made for.
	m.System = cmp.Or(systemOf(found["guest.guestId"].text), systemOf(found["config.guestId"].text), enroll.Linux)
	return err
}

// folder returns the path of one of the datacenter's own.
func (m *Machine) folder(property string) string {
	return m.inventory.path(m.inventory[m.center][property].reference())
}

// systemOf reads an identifier such as windows2019srv_64Guest. It returns "" for one that says nothing.
func systemOf(guestID string) enroll.System {
	switch {
	case guestID == "" || strings.HasPrefix(guestID, "otherGuest"):
		return ""
	case strings.HasPrefix(guestID, "win"):
		return enroll.Windows
	case strings.HasPrefix(guestID, "freebsd"):
		return enroll.FreeBSD
	case strings.HasPrefix(guestID, "darwin"):
		return enroll.MacOS
	}
	return enroll.Linux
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

func (m *Machine) mustBe(ctx context.Context, wanted, why string) error {
	found, err := m.client.properties(ctx, m.vm, "runtime.powerState")
	if state := found["runtime.powerState"].text; err == nil && state != wanted {
		return fmt.Errorf("%s is %s, and %s", m.inventory[m.vm]["name"].text, state, why)
	}
	return err
}
