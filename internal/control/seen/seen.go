// Package seen remembers the hosts of earlier runs, with the grains that they claimed.
package seen

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

const (
	formatVersion = 1
	defaultPort   = 22
	// maxSize bounds what a host can make the controller store.
	maxSize = 1 << 20
)

// keptFields say where a host is, and how to work there. No secret is among them.
var keptFields = []string{
	"type", "command", "host", "port", "user", "priv", "host_key", "identities_only", "ssh_options", "timeout",
	"https", "use_ntlm", "cacert", "cert_thumbprint", "insecure", "winrm_path",
	"bastion_host", "bastion_port", "bastion_user", "bastion_host_key",
	"ssh_gateway", "ssh_gateway_port", "ssh_gateway_user", "ssh_gateway_key", "ssh_gateway_command",
	"shell_type", "sudo", "sudo_user", "tty", "thin_dir", "set_path", "cmd_umask", "grains",
}

// Store is a folder with a JSON file for each host.
type Store struct{ dir string }

// Open returns the store in a cache folder.
func Open(cacheDir string) Store { return Store{filepath.Join(cacheDir, "hosts")} }

// Host is what is remembered of a host.
type Host struct {
	ID     string
	Fields *value.Dict
	// Grains are the host's own claims. Unread names those that were left out because they are slow to compute.
	Grains *value.Dict
	Unread []string
}

// IsAt reports whether a roster's fields lead where this host was. An ID may be given to a new machine, or be in two rosters.
func (h *Host) IsAt(fields *value.Dict) bool { return place(h.Fields) == place(fields) }

func place(fields *value.Dict) string {
	port := cmp.Or(fields.Get("port"), any(defaultPort))
	return value.Repr(value.NewList(fields.Get("host"), port, fields.Get("command"), fields.Get("bastion_host"), fields.Get("ssh_gateway")))
}

// keepUnread takes from an older record the grains that were not read this time.
func (h *Host) keepUnread(old Host) {
	h.Unread = slices.DeleteFunc(slices.Clone(h.Unread), func(name string) bool {
		grain, known := old.Grains.Lookup(name)
		if known {
			h.Grains.Set(name, grain)
		}
		return known
	})
}

func (s Store) path(id string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(id))))
}

// Save remembers a host. Of its unread grains, it keeps those that an earlier run read.
func (s Store) Save(host Host) error {
	fields, grains := value.NewDict(), host.Grains.Clone()
	host.Grains = grains
	if old, err := s.Load(host.ID); err == nil && old.IsAt(host.Fields) {
		host.keepUnread(old)
	}
	for _, name := range keptFields {
		if v := host.Fields.Get(name); v != nil {
			fields.Set(name, v)
		}
	}
	grains.Delete("pid") // or the file would change with every run
	text, err := value.JSON(value.NewDict("version", formatVersion, "id", host.ID, "fields", fields, "grains", grains, "unread", host.Unread), value.JSONStyle{FiniteOnly: true})
	if err != nil {
		return err
	}
	if len(text) > maxSize {
		return fmt.Errorf("its grains take more than %d bytes", maxSize)
	}
	if old, err := os.ReadFile(s.path(host.ID)); err == nil && string(old) == text {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	// Another run may be reading it.
	next, err := os.CreateTemp(s.dir, "next")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.WriteString(text)
	if err := errors.Join(err, next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), s.path(host.ID))
}

// Load returns a host. The error matches fs.ErrNotExist if it was never seen.
func (s Store) Load(id string) (Host, error) { return load(s.path(id)) }

// All returns every host.
func (s Store) All() ([]Host, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var hosts []Host
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			host, err := load(filepath.Join(s.dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

func load(path string) (Host, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Host{}, err
	}
	parsed, _ := value.ParseJSON(data)
	stored, _ := parsed.(*value.Dict)
	if stored.Get("version") != int64(formatVersion) {
		return Host{}, fmt.Errorf("%s is damaged, or from a newer Pinch: delete it, and reach that host again", path)
	}
	unread, _ := value.Items(stored.Get("unread"))
	return Host{ID: stored.Text("id"), Fields: stored.Dict("fields"), Grains: stored.Dict("grains"), Unread: value.Strings(unread)}, nil
}
