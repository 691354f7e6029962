package vsphere

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/hub/enroll"
)

// configOfStopped returns the configuration of a machine that is powered off.
func (m *Machine) configOfStopped(ctx context.Context) (node, error) {
	if err := m.mustBe(ctx, "poweredOff", "cloud-init reads its data only at boot: shut it down, or use --method guest"); err != nil {
		return node{}, err
	}
	found, err := m.client.properties(ctx, m.vm, "config")
	if err == nil && found["config"].name == "" {
		err = errors.New("vSphere has no configuration for it; check that its datastore can be reached")
	}
	return found["config"], err
}

// BootWithGuestinfo powers the machine on, with data for the VMware source of cloud-init or cloudbase-init. Others' meta-data is kept.
func (m *Machine) BootWithGuestinfo(ctx context.Context, userData, metaData []byte) error {
	config, err := m.configOfStopped(ctx)
	if err != nil {
		return err
	}
	options := map[string]string{}
	for _, option := range config.all("extraConfig") {
		options[option.at("key").text] = option.at("value").text
	}
	if options["guestinfo.userdata"] != "" {
		return errors.New("it already has guestinfo.userdata; add what `pinch enroll cloud-init` writes to that, or use another --method")
	}
	// The meta-data stays: without its instance ID, cloud-init would take the next boot for a new machine's first.
	m.later("clear guestinfo.userdata", func(ctx context.Context) error { return m.reconfigure(ctx, guestinfo("userdata", nil)...) })
	changes, given := guestinfo("userdata", userData), options["guestinfo.metadata"]
	if earlier, _ := base64.StdEncoding.DecodeString(given); given == "" || bytes.HasPrefix(earlier, []byte(enroll.MetaDataPrefix)) {
		changes = append(changes, guestinfo("metadata", metaData)...)
	}
	if err := m.reconfigure(ctx, changes...); err != nil {
		return err
	}
	return m.client.task(ctx, m.vm, "PowerOnVM_Task")
}

// guestinfo returns the changes that set a key, or with no data clear it.
func guestinfo(key string, data []byte) []node {
	option := func(key, text string) node {
		return group("extraConfig", leaf("key", "guestinfo."+key), leaf("value", text).ofKind("xsd:string")).ofKind("OptionValue")
	}
	encoding := ""
	if len(data) > 0 {
		encoding = "base64"
	}
	return []node{option(key, base64.StdEncoding.EncodeToString(data)), option(key+".encoding", encoding)}
}

func (m *Machine) reconfigure(ctx context.Context, changes ...node) error {
	return m.client.task(ctx, m.vm, "ReconfigVM_Task", group("spec", changes...))
}

// BootWithISO powers the machine on, with a disc in its first drive.
func (m *Machine) BootWithISO(ctx context.Context, image []byte) error {
	config, err := m.configOfStopped(ctx)
	if err != nil {
		return err
	}
	devices := config.at("hardware").all("device")
	i := slices.IndexFunc(devices, func(device node) bool { return device.kind == "VirtualCdrom" })
	if i < 0 {
		return errors.New("no cdrom device found; add a CD-ROM drive, or use another --method")
	}
	file, err := m.upload(ctx, config.at("files", "vmPathName").text, image)
	if err != nil {
		return err
	}
	m.later("take the ISO out of its drive", func(ctx context.Context) error { return m.editDevice(ctx, devices[i]) })
	if err := m.editDevice(ctx, withDisc(devices[i], file)); err != nil {
		return err
	}
	return m.client.task(ctx, m.vm, "PowerOnVM_Task")
}

func withDisc(drive node, file string) node {
	children := slices.Concat(drive.all("key"), drive.all("deviceInfo"), []node{
		group("backing", leaf("fileName", file)).ofKind("VirtualCdromIsoBackingInfo"),
		group("connectable", leaf("startConnected", true), leaf("allowGuestControl", true), leaf("connected", false)),
	})
	for _, child := range drive.children {
		if !slices.Contains([]string{"key", "deviceInfo", "backing", "connectable"}, child.name) {
			children = append(children, child)
		}
	}
	drive.children = children
	return drive
}

func (m *Machine) editDevice(ctx context.Context, device node) error {
	return m.reconfigure(ctx, group("deviceChange", leaf("operation", "edit"), device).ofKind("VirtualDeviceConfigSpec"))
}

// upload puts an image beside the machine's own files, or at the top of GOVC_DATASTORE, and returns its path.
func (m *Machine) upload(ctx context.Context, beside string, image []byte) (string, error) {
	store, place, ok := strings.Cut(strings.TrimPrefix(beside, "["), "]")
	if !ok || store == "" {
		return "", fmt.Errorf("the machine's file %s is on no datastore", beside)
	}
	place = path.Join(path.Dir(strings.TrimSpace(place)), "pinch-"+rand.Text()+".iso")
	if name := os.Getenv("GOVC_DATASTORE"); name != "" {
		found, err := m.inventory.find("Datastore", "datastore", m.folder("datastoreFolder"), name)
		if err != nil {
			return "", err
		}
		store, place = m.inventory[found]["name"].text, path.Base(place)
	}
	file, address := "["+store+"] "+place, *m.client.address
	address.Path, address.RawQuery = "/folder/"+place, url.Values{"dcPath": {m.inventory.path(m.center)}, "dsName": {store}}.Encode()
	if _, err := transfer(ctx, m.client.http, http.MethodPut, &address, image); err != nil {
		return "", fmt.Errorf("uploading %s: %w", file, err)
	}
	m.later("delete "+file, func(ctx context.Context) error {
		return m.client.task(ctx, m.client.service("fileManager"), "DeleteDatastoreFile_Task", leaf("name", file), m.center.as("datacenter"))
	})
	return file, nil
}
