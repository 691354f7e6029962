package vsphere

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/pinch/pinch/internal/hub/enroll"
)

// configOfStopped returns the configuration of a machine that is powered off.
func (m *Machine) configOfStopped(ctx context.Context) (*types.VirtualMachineConfigInfo, error) {
	const why = "cloud-init reads its data only at boot: shut it down, or use --method guest"
	if err := m.mustBe(ctx, types.VirtualMachinePowerStatePoweredOff, why); err != nil {
		return nil, err
	}
	var vm mo.VirtualMachine
	if err := m.vm.Properties(ctx, m.vm.Reference(), []string{"config"}, &vm); err != nil {
		return nil, err
	} else if vm.Config == nil {
		return nil, errors.New("vSphere has no configuration for it; check that its datastore can be reached")
	}
	return vm.Config, nil
}

// BootWithGuestinfo powers the machine on, with data for cloud-init's VMware source. Others' meta-data is kept.
func (m *Machine) BootWithGuestinfo(ctx context.Context, userData, metaData []byte) error {
	config, err := m.configOfStopped(ctx)
	if err != nil {
		return err
	}
	options := object.OptionValueList(config.ExtraConfig)
	if given, _ := options.GetString("guestinfo.userdata"); given != "" {
		return errors.New("it already has guestinfo.userdata; add what `pinch enroll cloud-init` writes to that, or use another --method")
	}
	set := map[string]string{}
	add := func(key string, data []byte) {
		set[key], set[key+".encoding"] = base64.StdEncoding.EncodeToString(data), "base64"
	}
	add("guestinfo.userdata", userData)
	// The meta-data stays: without its instance ID, cloud-init would take the next boot for a new machine's first.
	m.later("clear guestinfo.userdata", func(ctx context.Context) error {
		return m.setOptions(ctx, map[string]string{"guestinfo.userdata": "", "guestinfo.userdata.encoding": ""})
	})
	given, _ := options.GetString("guestinfo.metadata")
	if earlier, _ := base64.StdEncoding.DecodeString(given); given == "" || bytes.HasPrefix(earlier, []byte(enroll.MetaDataPrefix)) {
		add("guestinfo.metadata", metaData)
	}
	if err := m.setOptions(ctx, set); err != nil {
		return err
	}
	return finish(ctx)(m.vm.PowerOn(ctx))
}

func (m *Machine) setOptions(ctx context.Context, options map[string]string) error {
	return finish(ctx)(m.vm.Reconfigure(ctx, types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(options)}))
}

// BootWithISO powers the machine on, with a disc in its first drive.
func (m *Machine) BootWithISO(ctx context.Context, image []byte) error {
	config, err := m.configOfStopped(ctx)
	if err != nil {
		return err
	}
	devices := object.VirtualDeviceList(config.Hardware.Device)
	drive, err := devices.FindCdrom("")
	if err != nil {
		return fmt.Errorf("%w; add a CD-ROM drive, or use another --method", err)
	}
	file, err := m.upload(ctx, config.Files.VmPathName, image)
	if err != nil {
		return err
	}
	before := *drive
	m.later("take the ISO out of its drive", func(ctx context.Context) error { return m.vm.EditDevice(ctx, &before) })
	drive.Connectable = &types.VirtualDeviceConnectInfo{StartConnected: true, AllowGuestControl: true}
	if err := m.vm.EditDevice(ctx, devices.InsertIso(drive, file)); err != nil {
		return err
	}
	return finish(ctx)(m.vm.PowerOn(ctx))
}

// upload puts an image beside the machine's own files, or at the top of GOVC_DATASTORE, and returns its path.
func (m *Machine) upload(ctx context.Context, beside string, image []byte) (string, error) {
	var place object.DatastorePath
	if !place.FromString(beside) {
		return "", fmt.Errorf("the machine's file %s is on no datastore", beside)
	}
	place.Path = path.Join(path.Dir(place.Path), "pinch-"+rand.Text()+".iso")
	if name := os.Getenv("GOVC_DATASTORE"); name != "" {
		place = object.DatastorePath{Datastore: name, Path: path.Base(place.Path)}
	}
	store, err := find.NewFinder(m.client).SetDatacenter(m.center).Datastore(ctx, place.Datastore)
	if err != nil {
		return "", err
	}
	file, upload := store.Path(place.Path), soap.DefaultUpload
	upload.ContentLength = int64(len(image))
	if err := store.Upload(ctx, bytes.NewReader(image), place.Path, &upload); err != nil {
		return "", fmt.Errorf("uploading %s: %w", file, err)
	}
	m.later("delete "+file, func(ctx context.Context) error {
		return finish(ctx)(object.NewFileManager(m.client).DeleteDatastoreFile(ctx, file, m.center))
	})
	return file, nil
}
