package vsphere

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/guest"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/lang/shell"
)

// runAsRoot is the guest's command, in the folder of the installer.
const runAsRoot = `exec >output 2>&1; if [ "$(id -u)" = 0 ]; then exec sh install.sh; fi; exec sudo -n sh install.sh`

// maxOutput bounds what a guest can add to an error.
const maxOutput = 4 << 10

// tools is VMware Tools in one guest, with a private folder there.
type tools struct {
	*Machine
	login     *types.NamePasswordAuthentication
	files     *guest.FileManager
	processes *guest.ProcessManager
	dir       string
}

// RunInGuest runs a shell script as root, through VMware Tools, with the login in GOVC_GUEST_LOGIN.
func (m *Machine) RunInGuest(ctx context.Context, script []byte) error {
	t, err := m.awaitTools(ctx)
	if err != nil {
		return err
	}
	if err := t.upload(ctx, "install.sh", script); err != nil {
		return fmt.Errorf("copying the installer to the guest: %w", err)
	}
	status, err := t.run(ctx, runAsRoot)
	if err != nil || status == 0 {
		return err
	}
	said, err := t.download(ctx, "output")
	return errors.Join(fmt.Errorf("the installer failed with status %d: %s", status, bytes.TrimSpace(said)), err)
}

func (m *Machine) awaitTools(ctx context.Context) (_ *tools, err error) {
	user, password, ok := strings.Cut(os.Getenv("GOVC_GUEST_LOGIN"), ":")
	if !ok {
		return nil, errors.New("guest operations need GOVC_GUEST_LOGIN, as USER:PASSWORD of root or of a user with sudo")
	}
	if err := m.mustBe(ctx, types.VirtualMachinePowerStatePoweredOn, "guest operations need it running: power it on, or use another --method"); err != nil {
		return nil, err
	}
	t := &tools{Machine: m, login: &types.NamePasswordAuthentication{Username: user, Password: password}}
	operations := guest.NewOperationsManager(m.client, m.vm.Reference())
	if t.files, err = operations.FileManager(ctx); err != nil {
		return nil, err
	}
	if t.processes, err = operations.ProcessManager(ctx); err != nil {
		return nil, err
	}
	err = enroll.Until(ctx, "VMware Tools to start", func() (_ bool, err error) {
		if t.dir, err = t.files.CreateTemporaryDirectory(ctx, t.login, "pinch-", "", ""); fault.Is(err, &types.GuestOperationsUnavailable{}) {
			return false, nil
		} else if fault.Is(err, &types.InvalidGuestLogin{}) {
			return false, errors.New("the guest refused the login in GOVC_GUEST_LOGIN")
		}
		return err == nil, err
	})
	if err != nil {
		return nil, err
	}
	m.later("delete "+t.dir+" in the guest", func(ctx context.Context) error {
		// The first states may have restarted the guest, and emptied its /tmp.
		if err := t.files.DeleteDirectory(ctx, t.login, t.dir, true); !fault.Is(err, &types.FileNotFound{}) {
			return err
		}
		return nil
	})
	return t, nil
}

func (t *tools) upload(ctx context.Context, name string, data []byte) error {
	upload := soap.DefaultUpload
	upload.ContentLength = int64(len(data))
	given, err := t.files.InitiateFileTransferToGuest(ctx, t.login, t.dir+"/"+name, &types.GuestPosixFileAttributes{Permissions: 0o600}, upload.ContentLength, false)
	if err != nil {
		return err
	}
	address, err := t.files.TransferURL(ctx, given)
	if err != nil {
		return err
	}
	return withoutTicket(t.client.Upload(ctx, bytes.NewReader(data), address, &upload))
}

func (t *tools) download(ctx context.Context, name string) ([]byte, error) {
	given, err := t.files.InitiateFileTransferFromGuest(ctx, t.login, t.dir+"/"+name)
	if err != nil {
		return nil, err
	}
	address, err := t.files.TransferURL(ctx, given.Url)
	if err != nil {
		return nil, err
	}
	content, _, err := t.client.Download(ctx, address, &soap.DefaultDownload)
	if err != nil {
		return nil, withoutTicket(err)
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, maxOutput))
}

// withoutTicket drops the address from a transfer's error, since it is all that the transfer needs.
func withoutTicket(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// run returns a command's status. Tools hands the arguments to a shell as one text.
func (t *tools) run(ctx context.Context, command string) (status int32, _ error) {
	pid, err := t.processes.StartProgram(ctx, t.login, &types.GuestProgramSpec{ProgramPath: "/bin/sh", Arguments: "-c " + shell.Quote(command), WorkingDirectory: t.dir})
	if err != nil {
		return 0, err
	}
	err = enroll.Until(ctx, "the installer to end", func() (bool, error) {
		listed, err := t.processes.ListProcesses(ctx, t.login, []int64{pid})
		if err != nil || len(listed) == 0 {
			return false, err
		}
		status = listed[0].ExitCode
		return listed[0].EndTime != nil, nil
	})
	return status, err
}
