//go:build linux

package windows

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// windowsTools stands for VMware Tools in the Wine machine. It is the manager of both files and processes.
type windowsTools struct {
	mo.GuestFileManager
	t    *testing.T
	site *hubSite
	esxi *httptest.Server
}

const guestFolder = `C:\pinch-vmware 1`

func (*windowsTools) CreateTemporaryDirectoryInGuest(*types.CreateTemporaryDirectoryInGuest) soap.HasFault {
	return &methods.CreateTemporaryDirectoryInGuestBody{Res: &types.CreateTemporaryDirectoryInGuestResponse{Returnval: guestFolder}}
}

func (w *windowsTools) DeleteDirectoryInGuest(request *types.DeleteDirectoryInGuest) soap.HasFault {
	_ = os.RemoveAll(w.site.Path(request.DirectoryPath)) // the test looks
	return &methods.DeleteDirectoryInGuestBody{Res: new(types.DeleteDirectoryInGuestResponse)}
}

// InitiateFileTransferToGuest names the ESXi host, as a vCenter does.
func (w *windowsTools) InitiateFileTransferToGuest(request *types.InitiateFileTransferToGuest) soap.HasFault {
	if _, ok := request.FileAttributes.(*types.GuestWindowsFileAttributes); !ok {
		return &methods.InitiateFileTransferToGuestBody{Fault_: simulator.Fault("not Windows' attributes", new(types.InvalidArgument))}
	}
	address := strings.Replace(w.esxi.URL, "127.0.0.1", "localhost", 1) + "/?" + url.QueryEscape(request.GuestFilePath)
	return &methods.InitiateFileTransferToGuestBody{Res: &types.InitiateFileTransferToGuestResponse{Returnval: address}}
}

func (w *windowsTools) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	path, _ := url.QueryUnescape(r.URL.RawQuery)
	data, _ := io.ReadAll(r.Body)
	_ = os.Mkdir(filepath.Dir(w.site.Path(path)), 0o700)
	if err := os.WriteFile(w.site.Path(path), data, 0o600); err != nil || !strings.HasPrefix(r.Host, "127.0.0.1:") {
		w.t.Errorf("an upload to %s, which should be the host's management address: %v", r.Host, err)
	}
}

// StartProgramInGuest has pwsh run the file that the command line gives to Windows PowerShell.
func (w *windowsTools) StartProgramInGuest(request *types.StartProgramInGuest) soap.HasFault {
	spec := request.Spec.GetGuestProgramSpec()
	contains(w.t, spec.ProgramPath+" "+spec.Arguments, `C:\Windows\System32\cmd.exe /d /c %SystemRoot%\`, `powershell.exe -NoProfile`)
	_, rest, _ := strings.Cut(spec.Arguments, "-File ")
	if said, err := w.site.installer(w.site.Path(spec.WorkingDirectory + `\` + strings.Fields(rest)[0])).CombinedOutput(); err != nil {
		return &methods.StartProgramInGuestBody{Fault_: simulator.Fault(string(said), new(types.SystemError))}
	}
	return &methods.StartProgramInGuestBody{Res: &types.StartProgramInGuestResponse{Returnval: 1}}
}

func (*windowsTools) ListProcessesInGuest(*types.ListProcessesInGuest) soap.HasFault {
	return &methods.ListProcessesInGuestBody{Res: &types.ListProcessesInGuestResponse{Returnval: []types.GuestProcessInfo{{EndTime: new(time.Now())}}}}
}

func (s *hubSite) enrolsThroughVSphere(t *testing.T) {
	model := simulator.VPX()
	defer model.Remove()
	must(t, model.Create())

	tools := &windowsTools{t: t, site: s}
	tools.Self = types.ManagedObjectReference{Type: "GuestFileManager", Value: "tools"}
	tools.esxi = httptest.NewTLSServer(tools)
	defer tools.esxi.Close()
	model.Map().Put(tools)
	operations := model.Map().Get(*model.ServiceContent.GuestOperationsManager).(*simulator.GuestOperationsManager)
	operations.FileManager, operations.ProcessManager = &tools.Self, &tools.Self
	vm := model.Map().Any("VirtualMachine").(*simulator.VirtualMachine)
	vm.Guest.GuestId = string(types.VirtualMachineGuestOsIdentifierWindows2019srv_64Guest)

	// No root vouches for either server. vCenter has a known thumbprint, and it knows the host's.
	model.Map().Get(*vm.Runtime.Host).(*simulator.HostSystem).Summary.Config.SslThumbprint = soap.ThumbprintSHA1(tools.esxi.Certificate())
	model.Service.TLS = new(tls.Config)
	vcenter := model.Service.NewServer() // last, as its handlers read the model
	defer vcenter.Close()
	s.write(t, "known", vcenter.URL.Host+" "+soap.ThumbprintSHA256(vcenter.Certificate()))
	cmd := s.command(t, "enroll", "vsphere", "--hub", s.url, "--vm", vm.Name, "--grain", "role=app", "--apply", "first")
	cmd.Env = append(cmd.Env, "GOVC_URL="+vcenter.URL.String(), "GOVC_TLS_KNOWN_HOSTS=known", `GOVC_GUEST_LOGIN=CORP\ann:x`)
	contains(t, s.ends(t, cmd, 0), vm.Name+" is enrolled", "app on Windows")
	if _, err := os.Stat(s.Path(guestFolder)); err == nil {
		t.Error("the installer is still in the guest")
	}
}
