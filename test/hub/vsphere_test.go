//go:build linux

package hub

import (
	"crypto/tls"
	"debug/buildinfo"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/pinch/pinch/internal/hub/enroll/vsphere"
	"github.com/pinch/pinch/internal/testbed"
)

// enrolVM starts `pinch enroll vsphere`. Arguments that start with GOVC_ go in its environment.
func (s *site) enrolVM(t *testing.T, args ...string) *process {
	cmd := s.command(t, "enroll", "vsphere", "--hub", s.url, "--grain", "role=web")
	cmd.Env = append(cmd.Env, "GOVC_URL=ann@"+vcenterAddress, "GOVC_PASSWORD=for-vcenter", "GOVC_INSECURE=1")
	for _, arg := range args {
		if strings.HasPrefix(arg, "GOVC_") {
			cmd.Env = append(cmd.Env, arg)
		} else {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	return background(t, cmd)
}

func (p *process) ends(t *testing.T, want int, parts ...string) {
	t.Helper()
	if status := p.wait(); status != want {
		t.Fatalf("status %d, want %d", status, want)
	}
	contains(t, p.said(t), parts...)
	lacks(t, p.said(t), "warning", "for-vcenter", "for:guest")
}

// TestVSphere has no systemd, so that cloud-init runs only when it is told to.
func TestVSphere(t *testing.T) {
	t.Parallel()
	bed := testbed.Up(t, testbed.Options{Hosts: 3, Packages: []string{"cloud-init"}})
	s := newSite(t, bed, "10.77.0.1:4506", tree+"-- srv/salt/fails.sls --\nbroken: test.fail_without_changes\n")
	v := startVCenter(t, bed)
	for name, test := range map[string]func(*testing.T, *site, vcenter){"guest operations": byGuest, "an ISO": byISO, "guestinfo": byGuestinfo} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s, v)
		})
	}
}

func byGuest(t *testing.T, s *site, _ vcenter) {
	const vm = "--vm=DC0_H0_VM0"
	s.enrolVM(t, vm, "GOVC_INSECURE=0").ends(t, 64, "GOVC_TLS_CA_CERTS")
	s.enrolVM(t, vm, "GOVC_PASSWORD=wrong").ends(t, 64, "logging in to vSphere")
	s.enrolVM(t, "--vm=missing").ends(t, 64, "'missing' not found")
	s.enrolVM(t, vm, "--method=guestinfo").ends(t, 20, "shut it down")
	s.enrolVM(t, vm, "GOVC_GUEST_LOGIN=ops:for:guest").ends(t, 20, "failed with status 1: sudo: a password is required")
	s.enrolVM(t, vm, "GOVC_GUEST_LOGIN=deploy:for:guest", "--apply=first").ends(t, 0, "DC0_H0_VM0 is enrolled", "ID: note", "Succeeded: 1")
	equal(t, onHost(s.bed, "h1", "srv/first"), `'web only-for-web\n'`)
	lacks(t, s.bed.Sh(t, "h1", "ls /var/tmp"), "pinch-")
}

func TestFindingAMachine(t *testing.T) {
	model := simulator.VPX()
	model.Datacenter, model.Folder, model.App = 2, 1, 1
	t.Cleanup(model.Remove)
	must(t, model.Create())
	model.Service.TLS = new(tls.Config)
	server := model.Service.NewServer()
	t.Cleanup(server.Close)
	ca, err := server.CertificateFile()
	must(t, err)
	knownHosts := func(thumbprint string) string {
		path := filepath.Join(t.TempDir(), "known")
		must(t, os.WriteFile(path, []byte("\uFEFF"+server.URL.Host+" "+thumbprint+"\r\n\r\n"), 0o600))
		return "GOVC_TLS_CA_CERTS= GOVC_TLS_KNOWN_HOSTS=" + path
	}
	for _, c := range []struct{ name, variables, failure string }{
		{"DC0_H0_VM0", "", ""},
		{"./DC0_H0_VM0", "", ""},
		{"DC0_H0_*1", "", ""},
		{"DC0_C0_APP0_VM0", "", ""},
		{model.Map().Any("VirtualMachine").Reference().Value, "", ""},
		{"/F0/DC1/vm/F0/DC1_H0_VM0", "", ""},
		{"DC1_H0_VM0", "GOVC_DATACENTER=DC1", ""},
		{"F0/DC1_H0_VM0", "GOVC_DATACENTER=/F0/DC1", ""},
		{"DC1_H0_VM0", "", "vm 'DC1_H0_VM0' not found"},
		{"<a&b>", "", "vm '<a&b>' not found"},
		{"DC0_H0_*", "", "2 vms, such as /DC0/vm/DC0_H0_VM0 and /DC0/vm/DC0_H0_VM1"},
		{"DC0_H0_VM0", "GOVC_DATACENTER=", "name one in GOVC_DATACENTER"},
		{"DC0_H0_VM0", "GOVC_URL=" + server.URL.Host + "/other", "404"},
		{"DC0_H0_VM0", "GOVC_TLS_CA_CERTS=", "name its CA's file"},
		{"DC0_H0_VM0", knownHosts(soap.ThumbprintSHA1(server.Certificate())), ""},
		{"DC0_H0_VM0", knownHosts(soap.ThumbprintSHA256(server.Certificate())), ""},
		{"DC0_H0_VM0", knownHosts("AA:BB"), "does not have the thumbprint AA:BB"},
	} {
		for variable := range strings.FieldsSeq("GOVC_URL=" + server.URL.String() + " GOVC_DATACENTER=DC0 GOVC_TLS_KNOWN_HOSTS= GOVC_TLS_CA_CERTS=" + ca + " " + c.variables) {
			name, text, _ := strings.Cut(variable, "=")
			t.Setenv(name, text)
		}
		machine, err := vsphere.Open(t.Context(), c.name)
		if err == nil {
			err = machine.Close(t.Context())
		}
		if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s with %q: got the error %v, want %q", c.name, c.variables, err, c.failure)
		}
	}
}

// TestNamesAgreeWithGovc tries every path that govmomi's finder lists, and other spellings of each.
func TestNamesAgreeWithGovc(t *testing.T) {
	vcenter := simulator.VPX()
	vcenter.Datacenter, vcenter.Folder, vcenter.App, vcenter.Pod, vcenter.Machine, vcenter.ClusterHost = 2, 1, 1, 1, 1, 1
	for center, model := range map[string]*simulator.Model{"F0/...": vcenter, "": simulator.ESX()} {
		t.Cleanup(model.Remove)
		must(t, model.Create())
		server := model.Service.NewServer()
		t.Cleanup(server.Close)
		t.Setenv("GOVC_URL", server.URL.String())
		t.Setenv("GOVC_DATACENTER", center)
		client, err := govmomi.NewClient(t.Context(), server.URL, true)
		must(t, err)
		finder := find.NewFinder(client.Client)
		datacenter, err := finder.DatacenterOrDefault(t.Context(), center)
		must(t, err)
		finder.SetDatacenter(datacenter)
		tried := 0
		for _, word := range spellings(t, finder, "VirtualMachine", datacenter.InventoryPath+"/vm/") {
			if vm, err := finder.VirtualMachine(t.Context(), word); err == nil {
				tried++
				// A running machine is refused by its name.
				contains(t, word+": "+bootError(t, word), vm.Name()+" is poweredOn")
			}
		}
		vms, err := finder.VirtualMachineList(t.Context(), "*")
		must(t, err)
		vm := vms[0]
		for _, word := range spellings(t, finder, "Datastore", datacenter.InventoryPath+"/datastore/") {
			if store, err := finder.Datastore(t.Context(), word); err == nil && strings.HasPrefix(store.InventoryPath, datacenter.InventoryPath) {
				tried++
				t.Setenv("GOVC_DATASTORE", word)
				machine, err := vsphere.Open(t.Context(), vm.Name())
				must(t, err)
				config := bootedBy(t, vm, func() { must(t, machine.BootWithISO(t.Context(), []byte("image"))) })
				contains(t, word+": "+discIn(t, config), "["+store.Name()+"] pinch-")
				must(t, machine.Close(t.Context()))
			}
		}
		if tried < 10 {
			t.Errorf("govc took only %d names", tried)
		}
	}
}

// spellings returns ways to name each object of a class, of which govc takes only some.
func spellings(t *testing.T, finder *find.Finder, class, folder string) (words []string) {
	for dirs := []string{"/"}; len(dirs) > 0; dirs = dirs[1:] {
		found, err := finder.ManagedObjectList(t.Context(), dirs[0]+"*")
		must(t, err)
		for _, element := range found {
			if id := element.Object.Reference(); id.Type == class {
				dir, name := path.Split(element.Path)
				near := strings.TrimPrefix(dir, folder)
				words = append(words, name, id.Value, id.String(), dir+name, dir+"*", dir+"...", "./"+near+name, near+name+"/", near+"...")
			} else if !slices.Contains([]string{"VirtualMachine", "Datastore", "Network"}, id.Type) && !strings.Contains(id.Type, "Distributed") {
				dirs = append(dirs, element.Path+"/")
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

func bootError(t *testing.T, name string) string {
	machine, err := vsphere.Open(t.Context(), name)
	if err == nil {
		err = errors.Join(machine.BootWithGuestinfo(t.Context(), nil, nil), machine.Close(t.Context()))
	}
	return fmt.Sprint(err)
}

func TestPinchDoesNotLinkGovmomi(t *testing.T) {
	build, err := buildinfo.ReadFile(testbed.Pinch(t))
	must(t, err)
	contains(t, build.String(), "nats-io")
	lacks(t, build.String(), "govmomi") // whose registry of types would slow the start of every command
}

// bootedBy shuts a machine down, and returns its configuration once a command has powered it on.
func bootedBy(t *testing.T, vm *object.VirtualMachine, start func()) *types.VirtualMachineConfigInfo {
	task, err := vm.PowerOff(t.Context())
	must(t, err)
	must(t, task.Wait(t.Context()))
	start()
	eventually(t, "the machine to boot", func() bool {
		state, err := vm.PowerState(t.Context())
		return err == nil && state == types.VirtualMachinePowerStatePoweredOn
	})
	return configOf(t, vm)
}

func configOf(t *testing.T, vm *object.VirtualMachine) *types.VirtualMachineConfigInfo {
	var found mo.VirtualMachine
	must(t, vm.Properties(t.Context(), vm.Reference(), []string{"config"}, &found))
	return found.Config
}

// discIn returns the ISO that is in a machine's drive, or "".
func discIn(t *testing.T, config *types.VirtualMachineConfigInfo) string {
	drive, err := object.VirtualDeviceList(config.Hardware.Device).FindCdrom("")
	must(t, err)
	if disc, ok := drive.Backing.(*types.VirtualCdromIsoBackingInfo); ok && drive.Connectable.StartConnected {
		return disc.FileName
	}
	return ""
}

func byISO(t *testing.T, s *site, v vcenter) {
	var p *process
	var file object.DatastorePath
	vm := v.machine(t, "DC0_H0_VM1")
	file.FromString(discIn(t, bootedBy(t, vm, func() { p = s.enrolVM(t, "--vm=DC0_H0_VM1", "--method=iso", "--id=h2", "--apply=first") })))
	store, err := v.finder.Datastore(t.Context(), "/DC0/datastore/"+file.Datastore)
	must(t, err)
	image := filepath.Join(t.TempDir(), "image")
	must(t, store.DownloadFile(t.Context(), file.Path, image, &soap.DefaultDownload))
	unpack(t, s.bed, image, "h2")
	runCloudInit(t, s.bed, "h2")
	p.ends(t, 0, "h2 is enrolled", "Succeeded: 1")
	equal(t, discIn(t, configOf(t, vm)), "''")
	if _, err := store.Stat(t.Context(), file.Path); err == nil {
		t.Error("the ISO is still on the datastore")
	}
}

func guestinfo(t *testing.T, config *types.VirtualMachineConfigInfo, key string) []byte {
	options := object.OptionValueList(config.ExtraConfig)
	text, _ := options.GetString("guestinfo." + key)
	if encoding, _ := options.GetString("guestinfo." + key + ".encoding"); text != "" && encoding != "base64" {
		t.Errorf("the encoding of %s is '%s'", key, encoding)
	}
	data, err := base64.StdEncoding.DecodeString(text)
	must(t, err)
	return data
}

func byGuestinfo(t *testing.T, s *site, v vcenter) {
	var p *process
	vm := v.machine(t, "DC0_C0_RP0_VM0")
	start := func() { p = s.enrolVM(t, "--vm=DC0_C0_RP0_VM0", "--method=guestinfo", "--id=h3", "--apply=fails") }
	earlier := guestinfo(t, bootedBy(t, vm, start), "metadata")
	must(t, p.cmd.Process.Signal(os.Interrupt))
	p.ends(t, 130)

	config := bootedBy(t, vm, start) // which would be refused if the first had left its data
	lacks(t, string(guestinfo(t, config, "metadata")), string(earlier))
	disc := filepath.Join(s.bed.Root("h3"), "root/disc")
	must(t, os.Mkdir(disc, 0o700))
	must(t, os.WriteFile(filepath.Join(disc, "user-data"), guestinfo(t, config, "userdata"), 0o600))
	must(t, os.WriteFile(filepath.Join(disc, "meta-data"), guestinfo(t, config, "metadata"), 0o600))
	runCloudInit(t, s.bed, "h3")
	p.ends(t, 20, "h3 is enrolled", "ID: broken")
	equal(t, string(guestinfo(t, configOf(t, vm), "userdata")), "''")
}
