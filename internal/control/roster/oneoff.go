package roster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// addedFields are what --update-roster writes down. No secret is among them.
var addedFields = []string{"host", "user", "port", "priv", "sudo", "sudo_user", "tty", "identities_only", "ssh_options"}

// OneOff reports whether the target is user@host or user@host:port, which needs no roster.
func (t Target) OneOff() bool { return strings.Contains(t.Expr, "@") && t.IsAddress() }

// IsAddress reports whether the target may be [user@]host[:port].
func (t Target) IsAddress() bool {
	address := t.Expr[strings.LastIndex(t.Expr, "@")+1:]
	return cmp.Or(t.Kind, "glob") == "glob" && address != "" && (!pyre.HasGlob(t.Expr) || strings.HasPrefix(address, "["))
}

// OneOffHost returns the host at the address that a target gives. If that is an ID, the rest of its entry applies.
func (i *Inventory) OneOffHost(c *config.Config, target Target) (Host, error) {
	at := strings.LastIndex(target.Expr, "@")
	address, fields := target.Expr[at+1:], value.NewDict()
	if at >= 0 {
		fields.Set("user", target.Expr[:at])
	}
	if name, port, err := net.SplitHostPort(address); err == nil {
		address = name
		fields.Set("port", port)
	}
	defaults, err := defaultsOf(c)
	if err != nil {
		return Host{}, err
	}
	id := strings.Trim(address, "[]")
	all := slices.Concat(i.Hosts, i.faulty)
	n := slices.IndexFunc(all, func(listed Host) bool { return listed.ID == id })
	if n < 0 {
		return defaults.complete(Host{ID: id, Fields: fields})
	}
	listed := all[n]
	if listed.fault != nil {
		return Host{}, listed.fault
	}
	listed.Fields = listed.Fields.Clone()
	listed.Fields.Update(fields)
	if listed.Fallback != nil {
		listed.Fallback = listed.Fallback.Clone()
		listed.Fallback.Update(fields)
	}
	return listed, defaults.tidy(listed.Fields)
}

// Add appends a host to the flat roster, unless that has its ID already, and leaves the rest of the file as it is.
func Add(ctx context.Context, from Source, added Host) error {
	path := from.rosterFile()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.MkdirAll(from.Config.CacheDir, 0o700)); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(from.Config.CacheDir, "roster.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	before, err := flatIDs(ctx, from, path)
	if err != nil {
		return err
	} else if slices.Contains(before, added.ID) {
		from.Log.Warn(fmt.Sprintf("%s has this host already, and is left as it is", path), "host", added.ID)
		return nil
	}
	text, err := withEntry(path, added.ID, ownFields(from.Config, added))
	if err != nil {
		return err
	}
	err = host.WriteBytes(path, text, host.WriteOptions{NewMode: 0o600, Check: func(temporary string) error {
		if after, err := flatIDs(ctx, from, temporary); err != nil || !slices.Equal(after, append(before, added.ID)) {
			return fmt.Errorf("%s is not written as a plain mapping that more lines can follow: add the host by hand", path)
		}
		return nil
	}})
	if err == nil && added.Fields.Has("passwd") && !value.Truth(from.Config.Options.Get("ssh_key_deploy")) {
		from.Log.Warn("added to the roster without its password; with --key-deploy, it needs none", "host", added.ID)
	}
	return err
}

func flatIDs(ctx context.Context, from Source, path string) ([]string, error) {
	inventory, err := readFlatFile(ctx, from, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return idsOf(inventory.Hosts), nil
}

// ownFields returns the fields that the target and the flags gave, so that roster_defaults still reaches the host.
func ownFields(c *config.Config, added Host) *value.Dict {
	fields := value.NewDict()
	for _, name := range addedFields {
		if v := added.Fields.Get(name); v != nil && !value.Equal(v, c.Options.Dict("roster_defaults").Get(name)) {
			fields.Set(name, v)
		}
	}
	return fields
}

func withEntry(path, id string, fields *value.Dict) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entry, err := yaml.Dump(value.NewDict(id, fields), yaml.Style{})
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		entry = "\n" + entry
	}
	if bytes.Contains(text, []byte("\r\n")) {
		entry = strings.ReplaceAll(entry, "\n", "\r\n")
	}
	return append(text, entry...), err
}
