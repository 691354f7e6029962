package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// cloudFields pairs salt-cloud's settings with the fields that they give. Of two for one field, the later wins.
var cloudFields = [][2]string{
	{"ssh_username", "user"}, {"ssh_password", "passwd"}, {"ssh_port", "port"},
	{"key_filename", "priv"}, {"ssh_key_file", "priv"}, {"private_key", "priv"},
	{"sudo", "sudo"}, {"sudo_password", "sudo_passwd"}, {"tty", "tty"},
	{"ssh_gateway", "ssh_gateway"}, {"ssh_gateway_port", "ssh_gateway_port"},
	{"ssh_gateway_username", "ssh_gateway_user"}, {"ssh_gateway_user", "ssh_gateway_user"},
	{"ssh_gateway_private_key", "ssh_gateway_key"}, {"ssh_gateway_key", "ssh_gateway_key"},
	{"ssh_gateway_command", "ssh_gateway_command"},
}

// cloud is salt-cloud's configuration, and the index of the machines that it made.
type cloud struct {
	options, providers, profiles, index *value.Dict
	files                               []string
}

func readCloud(_ context.Context, from Source) (*Inventory, error) {
	c, err := readCloudConfig(from.Config.Dir)
	if err != nil {
		return nil, err
	}
	dir := from.Config.UnderRoot(cmp.Or(c.options.Text("cachedir"), "/var/cache/salt/cloud"))
	if _, err := os.ReadDir(filepath.Join(dir, "active")); err != nil {
		return nil, fmt.Errorf("no roster: %w; set `update_cachedir: True` for salt-cloud, and run `salt-cloud --full-query`", err)
	}
	if c.index, err = readPacked(filepath.Join(dir, "index.p")); err != nil {
		return nil, err
	}
	order := from.Config.Options.Get("roster_order")
	if byField, ok := order.(*value.Dict); ok { // as the cache roster has it
		order = byField.Get("host")
	}
	classes, err := bind.As[[]string](order)
	if err != nil {
		return nil, fmt.Errorf("roster_order %w", err)
	} else if len(classes) == 0 {
		classes = []string{"public", "private", "local"}
	}
	hosts, err := c.machines(from, dir, classes)
	return &Inventory{Hosts: hosts, Files: append([]string{dir}, c.files...)}, err
}

// machines reads active/DRIVER/PROVIDER/ID.p.
func (c *cloud) machines(from Source, dir string, classes []string) (hosts []Host, err error) {
	names, err := fs.Glob(os.DirFS(dir), "active/*/*/*.p")
	if err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for _, name := range names {
		path := filepath.Join(dir, name)
		host := Host{ID: strings.TrimSuffix(filepath.Base(path), ".p"), Pos: source.Pos{File: path}, apart: true}
		node, fault := readPacked(path)
		if other, taken := paths[host.ID]; taken {
			fault = fmt.Errorf("%s and %s are machines of one name", other, path)
		}
		paths[host.ID] = path
		host.Fields, host.fault = c.login(filepath.Base(filepath.Dir(path)), cmp.Or(node.Text("profile"), c.index.Dict(host.ID).Text("profile"))), fault
		address, err := cloudAddress(node, classes)
		if err != nil {
			return nil, fmt.Errorf("in roster_order: %w", err)
		} else if address == "" && fault == nil {
			from.Log.Warn("leaving out this machine: roster_order finds no address in its cache", "host", host.ID)
			continue
		}
		host.Fields.Set("host", address)
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// cloudAddress tries IPv6 only when no class has an IPv4 address, since Salt knows only those.
func cloudAddress(node *value.Dict, classes []string) (string, error) {
	all := slices.Concat(addressesIn(node.Get("public_ips")), addressesIn(node.Get("private_ips")))
	for _, addresses := range [][]netip.Addr{slices.DeleteFunc(slices.Clone(all), netip.Addr.Is6), all} {
		for _, class := range classes {
			if address, err := firstCloudAddress(addresses, class); address != "" || err != nil {
				return address, err
			}
		}
	}
	return "", nil
}

// firstCloudAddress differs from firstAddress in that, for salt-cloud, only RFC 1918's networks are private.
func firstCloudAddress(addresses []netip.Addr, class string) (string, error) {
	if class != "public" && class != "private" {
		return firstAddress(addresses, class)
	}
	for _, address := range addresses {
		if address.IsGlobalUnicast() && address.IsPrivate() == (class == "private") {
			return address.String(), nil
		}
	}
	return "", nil
}

// login returns the fields from the provider's settings, over the profile's, over the general ones.
func (c *cloud) login(provider, profile string) *value.Dict {
	settings := c.options.Clone()
	settings.Update(extended(c.profiles, profile))
	settings.Update(extended(c.providers, provider))
	fields := value.NewDict()
	for _, pair := range cloudFields {
		v := settings.Get(pair[0])
		if choices, ok := value.Items(v); ok && len(choices) > 0 {
			v = choices[0]
		}
		if v != nil {
			fields.Set(pair[1], v)
		}
	}
	// use_winrm may be set for all machines. To salt-cloud, an installer marks those that are Windows.
	if value.Truth(settings.Get("use_winrm")) && value.Truth(settings.Get("win_installer")) {
		cloudWinRM(fields, settings)
	}
	return fields
}

// extended returns a profile or a provider over those that it extends.
func extended(all *value.Dict, name string) *value.Dict {
	settings := value.NewDict()
	for range all.Len() {
		entry := all.Dict(name)
		if drivers := all.Get(name); entry == nil { // a provider may be a list of one for each driver
			if items, _ := value.Items(drivers); len(items) > 0 {
				entry, _ = items[0].(*value.Dict)
			}
		}
		under := entry.Clone()
		under.Update(settings)
		if settings = under; !entry.Has("extends") {
			break
		}
		name, _, _ = strings.Cut(entry.Text("extends"), ":")
	}
	return settings
}

func readCloudConfig(dir string) (c *cloud, err error) {
	c = &cloud{}
	if c.options, err = c.read(dir, "cloud", "cloud.conf.d"); err != nil {
		return nil, err
	}
	if c.providers, err = c.read(dir, "cloud.providers", "cloud.providers.d"); err != nil {
		return nil, err
	}
	c.providers.Update(c.options.Dict("providers"))
	c.profiles, err = c.read(dir, "cloud.profiles", "cloud.profiles.d")
	return c, err
}

// read merges a file and the .conf files of its folder. Either may be missing.
func (c *cloud) read(dir, file, folder string) (*value.Dict, error) {
	included, err := fs.Glob(os.DirFS(dir), folder+"/*.conf")
	if err != nil {
		return nil, err
	}
	all := value.NewDict()
	for _, name := range append([]string{file}, included...) {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		loaded, err := yaml.LoadFile(path, text)
		if err != nil {
			return nil, config.Unquoted(err)
		}
		settings, ok := loaded.(*value.Dict)
		if !ok && loaded != nil {
			return nil, fmt.Errorf("%s must be a mapping, not this %s", path, value.TypeName(loaded))
		}
		all.Update(settings)
		c.files = append(c.files, path)
	}
	return all, nil
}
