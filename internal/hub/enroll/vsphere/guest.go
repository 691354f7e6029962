package vsphere

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/lang/shell"
)

// maxOutput bounds what a guest can add to an error.
const maxOutput = 4 << 10

// recipe is how a kind of guest runs its installer, in that one's folder, and leaves what it said in the file output.
type recipe struct {
	separator, installer string
	attributes           node
	// Tools hands the arguments over as one text.
	program, arguments string
}

func recipeFor(system enroll.System) recipe {
	if system == enroll.Windows {
		return recipe{
			separator: `\`, installer: "install.ps1", attributes: group("fileAttributes").ofKind("GuestWindowsFileAttributes"),
			program: `C:\Windows\System32\cmd.exe`,
			arguments: `/d /c %SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe -NoProfile -NonInteractive -ExecutionPolicy Bypass ` +
				`-File .\install.ps1 <nul >output 2>&1`,
		}
	}
	return recipe{
		separator: "/", installer: "install.sh", attributes: group("fileAttributes", leaf("permissions", 0o600)).ofKind("GuestPosixFileAttributes"),
		program:   "/bin/sh",
		arguments: "-c " + shell.Quote(`exec >output 2>&1; if [ "$(id -u)" = 0 ]; then exec sh install.sh; fi; exec sudo -n sh install.sh`),
	}
}

// tools is VMware Tools in one guest, with a private folder there.
type tools struct {
	*Machine
	recipe
	login            node
	files, processes reference
	dir              string
}

// RunInGuest runs the installer for the machine's System, through VMware Tools, with the login in GOVC_GUEST_LOGIN.
func (m *Machine) RunInGuest(ctx context.Context, script []byte) error {
	t, err := m.awaitTools(ctx)
	if err != nil {
		return err
	}
	if err := t.upload(ctx, script); err != nil {
		return fmt.Errorf("copying the installer to the guest: %w", err)
	}
	status, err := t.run(ctx)
	if err != nil || status == "0" {
		return err
	}
	said, err := t.download(ctx, "output")
	return errors.Join(fmt.Errorf("the installer failed with status %s: %s", status, bytes.TrimSpace(said)), err)
}

func (m *Machine) awaitTools(ctx context.Context) (*tools, error) {
	user, password, ok := strings.Cut(os.Getenv("GOVC_GUEST_LOGIN"), ":")
	if !ok {
		return nil, errors.New("guest operations need GOVC_GUEST_LOGIN, as USER:PASSWORD of root, of a user with sudo, or of Windows' Administrator")
	}
	if err := m.mustBe(ctx, "poweredOn", "guest operations need it running: power it on, or use another --method"); err != nil {
		return nil, err
	}
	managers, err := m.client.properties(ctx, m.client.service("guestOperationsManager"), "fileManager", "processManager")
	if err != nil {
		return nil, err
	}
	t := &tools{
		Machine: m, recipe: recipeFor(m.System), files: managers["fileManager"].reference(), processes: managers["processManager"].reference(),
		login: group("auth", leaf("interactiveSession", false), leaf("username", user), leaf("password", password)).ofKind("NamePasswordAuthentication"),
	}
	err = enroll.Until(ctx, "VMware Tools to start", func() (bool, error) {
		dir, err := t.call(ctx, t.files, "CreateTemporaryDirectoryInGuest", leaf("prefix", "pinch-"), leaf("suffix", ""))
		if t.dir = dir.text; isFault(err, "GuestOperationsUnavailable") {
			return false, nil
		} else if isFault(err, "InvalidGuestLogin") {
			return false, errors.New("the guest refused the login in GOVC_GUEST_LOGIN")
		}
		return err == nil, err
	})
	if err != nil {
		return nil, err
	}
	m.later("delete "+t.dir+" in the guest", func(ctx context.Context) error {
		// The first states may have restarted the guest, and emptied its /tmp.
		if _, err := t.call(ctx, t.files, "DeleteDirectoryInGuest", leaf("directoryPath", t.dir), leaf("recursive", true)); !isFault(err, "FileNotFound") {
			return err
		}
		return nil
	})
	return t, nil
}

func (t *tools) call(ctx context.Context, manager reference, method string, args ...node) (node, error) {
	return t.client.call(ctx, manager, method, append([]node{t.vm.as("vm"), t.login}, args...)...)
}

func (t *tools) file(name string) node { return leaf("guestFilePath", t.dir+t.separator+name) }

func (t *tools) upload(ctx context.Context, script []byte) error {
	given, err := t.call(ctx, t.files, "InitiateFileTransferToGuest", t.file(t.installer), t.attributes, leaf("fileSize", len(script)), leaf("overwrite", false))
	if err == nil {
		_, err = t.transfer(ctx, http.MethodPut, given.text, script)
	}
	return err
}

func (t *tools) download(ctx context.Context, name string) ([]byte, error) {
	given, err := t.call(ctx, t.files, "InitiateFileTransferFromGuest", t.file(name))
	if err != nil {
		return nil, err
	}
	return t.transfer(ctx, http.MethodGet, given.at("url").text, nil)
}

// transfer goes to the server itself or else to the machine's ESXi host, whose certificate the server vouches for.
func (t *tools) transfer(ctx context.Context, method, given string, content []byte) ([]byte, error) {
	address, err := url.Parse(given)
	if err != nil {
		return nil, withoutTicket(err)
	}
	if address.Hostname() == "*" || hostAndPort(address) == hostAndPort(t.client.address) {
		address.Host = t.client.address.Host
		return transfer(ctx, t.client.http, method, address, content)
	}
	const thumbprint, interfaces = "summary.config.sslThumbprint", "config.virtualNicManagerInfo.netConfig"
	found, err := t.client.properties(ctx, t.vm, "runtime.host")
	if err == nil {
		found, err = t.client.properties(ctx, found["runtime.host"].reference(), thumbprint, interfaces)
	}
	if err != nil {
		return nil, err
	}
	// The name by which vCenter knows the host may not resolve here.
	preferAddress := net.ParseIP(address.Hostname()) == nil && os.Getenv("GOVMOMI_USE_GUEST_TRANSFER_IP") != "false"
	if own := managementAddresses(found[interfaces]); len(own) == 1 && preferAddress {
		address.Host = net.JoinHostPort(own[0], cmp.Or(address.Port(), "443"))
	}
	return transfer(ctx, t.client.trust.clientFor(address, found[thumbprint].text), method, address, content)
}

func managementAddresses(uses node) (addresses []string) {
	for _, use := range uses.children {
		for _, nic := range use.all("candidateVnic") {
			selected := slices.ContainsFunc(use.all("selectedVnic"), func(key node) bool { return key.text == nic.at("key").text })
			if ip := nic.at("spec", "ip", "ipAddress").text; use.at("nicType").text == "management" && selected && ip != "" {
				addresses = append(addresses, ip)
			}
		}
	}
	return addresses
}

// run returns the installer's status.
func (t *tools) run(ctx context.Context) (status string, _ error) {
	spec := group("spec", leaf("programPath", t.program), leaf("arguments", t.arguments), leaf("workingDirectory", t.dir)).ofKind("GuestProgramSpec")
	pid, err := t.call(ctx, t.processes, "StartProgramInGuest", spec)
	if err != nil {
		return "", err
	}
	err = enroll.Until(ctx, "the installer to end", func() (bool, error) {
		process, err := t.call(ctx, t.processes, "ListProcessesInGuest", leaf("pids", pid.text))
		status = cmp.Or(process.at("exitCode").text, "0")
		return process.at("endTime").text != "", err
	})
	return status, err
}
