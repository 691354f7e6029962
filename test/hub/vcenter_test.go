//go:build linux

package hub

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/pinch/pinch/internal/testbed"
)

const vcenterAddress = "10.77.0.1:8989"

// vcenter is govmomi's simulator, which the bed reaches at vcenterAddress. The guest of every machine is the host h1.
type vcenter struct {
	model  *simulator.Model
	finder *find.Finder
}

func startVCenter(t *testing.T, bed *testbed.Bed) vcenter {
	model := simulator.VPX()
	t.Cleanup(model.Remove)
	must(t, model.Create())
	model.Service.TLS, model.Service.Listen = new(tls.Config), &url.URL{Host: "127.0.0.1:0", User: url.UserPassword("ann", "for-vcenter")}
	server := model.Service.NewServer()
	t.Cleanup(server.Close)

	files, processes := &guestFiles{t: t, bed: bed}, &guestProcesses{bed: bed}
	files.Self = types.ManagedObjectReference{Type: "GuestFileManager", Value: "guestOperationsFileManager"}
	processes.Self = types.ManagedObjectReference{Type: "GuestProcessManager", Value: "guestOperationsProcessManager"}
	model.Map().Put(files)
	model.Map().Put(processes)
	model.Service.ServeMux.Handle("/transfer", files)

	listener, err := bed.Listen(t.Context(), "tcp", vcenterAddress)
	must(t, err)
	inBed := &http.Server{Handler: model.Service.ServeMux}
	go func() { _ = inBed.Serve(tls.NewListener(listener, server.TLS)) }()
	t.Cleanup(func() { inBed.Close() })

	client, err := govmomi.NewClient(t.Context(), server.URL, true)
	must(t, err)
	return vcenter{model, find.NewFinder(client.Client)}
}

func (v vcenter) machine(t *testing.T, name string) *object.VirtualMachine {
	vm, err := v.finder.VirtualMachine(t.Context(), "/DC0/vm/"+name)
	must(t, err)
	return vm
}

// guestFiles and guestProcesses replace the simulator's own, which need Docker.
type guestFiles struct {
	mo.GuestFileManager
	t     *testing.T
	bed   *testbed.Bed
	ready sync.Once
}

func (g *guestFiles) CreateTemporaryDirectoryInGuest(request *types.CreateTemporaryDirectoryInGuest) soap.HasFault {
	body := new(methods.CreateTemporaryDirectoryInGuestBody)
	login := request.Auth.(*types.NamePasswordAuthentication)
	g.ready.Do(func() { body.Fault_ = simulator.Fault("", new(types.GuestOperationsUnavailable)) }) // as while a guest boots
	if login.Password != "for:guest" {
		body.Fault_ = simulator.Fault("", new(types.InvalidGuestLogin))
	}
	if body.Fault_ == nil {
		dir := g.bed.Sh(g.t, "h1", "runuser -u "+login.Username+" -- mktemp -d /var/tmp/"+request.Prefix+"XXXXXX")
		body.Res = &types.CreateTemporaryDirectoryInGuestResponse{Returnval: strings.TrimSpace(dir)}
	}
	return body
}

func (g *guestFiles) DeleteDirectoryInGuest(request *types.DeleteDirectoryInGuest) soap.HasFault {
	g.bed.Sh(g.t, "h1", "rm -r "+request.DirectoryPath)
	return &methods.DeleteDirectoryInGuestBody{Res: new(types.DeleteDirectoryInGuestResponse)}
}

func transferURL(path string) string { return "https://*/transfer?path=" + url.QueryEscape(path) }

func (*guestFiles) InitiateFileTransferToGuest(request *types.InitiateFileTransferToGuest) soap.HasFault {
	return &methods.InitiateFileTransferToGuestBody{Res: &types.InitiateFileTransferToGuestResponse{Returnval: transferURL(request.GuestFilePath)}}
}

func (*guestFiles) InitiateFileTransferFromGuest(request *types.InitiateFileTransferFromGuest) soap.HasFault {
	file := types.FileTransferInformation{Url: transferURL(request.GuestFilePath)}
	return &methods.InitiateFileTransferFromGuestBody{Res: &types.InitiateFileTransferFromGuestResponse{Returnval: file}}
}

func (g *guestFiles) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := filepath.Join(g.bed.Root("h1"), r.URL.Query().Get("path"))
	if r.Method == http.MethodGet {
		http.ServeFile(w, r, path)
	} else if data, err := io.ReadAll(r.Body); err != nil || os.WriteFile(path, data, 0o644) != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

type guestProcesses struct {
	mo.GuestProcessManager
	bed  *testbed.Bed
	last types.GuestProcessInfo
}

// StartProgramInGuest hands the arguments to a shell, as VMware Tools does.
func (g *guestProcesses) StartProgramInGuest(request *types.StartProgramInGuest) soap.HasFault {
	spec, user := request.Spec.GetGuestProgramSpec(), request.Auth.(*types.NamePasswordAuthentication).Username
	cmd := g.bed.In("h1", "runuser", "-u", user, "--", "sh", "-c", "cd "+spec.WorkingDirectory+" && "+spec.ProgramPath+" "+spec.Arguments)
	_ = cmd.Run() // its status says
	g.last = types.GuestProcessInfo{Pid: 1, ExitCode: int32(cmd.ProcessState.ExitCode()), EndTime: new(time.Now())}
	return &methods.StartProgramInGuestBody{Res: &types.StartProgramInGuestResponse{Returnval: 1}}
}

func (g *guestProcesses) ListProcessesInGuest(*types.ListProcessesInGuest) soap.HasFault {
	return &methods.ListProcessesInGuestBody{Res: &types.ListProcessesInGuestResponse{Returnval: []types.GuestProcessInfo{g.last}}}
}
