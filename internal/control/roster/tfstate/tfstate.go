// Package tfstate finds the salt_host resources in a state of Terraform or OpenTofu.
package tfstate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

const resourceType = "salt_host"

// Host is one instance of a salt_host.
type Host struct {
	ID      string
	Address string // as in module.site.salt_host.web[0]
	// Fields are the attributes that were set.
	Fields *value.Dict
}

// Encrypted reports whether a state is one that OpenTofu has encrypted.
func Encrypted(state []byte) bool {
	var header struct {
		Version string `json:"encryption_version"`
	}
	return json.Unmarshal(state, &header) == nil && header.Version != ""
}

// Hosts returns the hosts of a state in format 3 or 4. Having none is an error.
func Hosts(state []byte) ([]Host, error) {
	parsed, err := value.ParseJSON(state)
	if err != nil {
		return nil, err
	}
	var hosts []Host
	switch root, _ := parsed.(*value.Dict); {
	case root.Has("encryption_version"):
		return nil, errors.New("the state is encrypted: give --roster-file its folder, so that tofu reads it")
	case root.Get("version") == int64(3):
		hosts = format3(root)
	case root.Get("version") == int64(4):
		hosts = format4(root)
	default:
		return nil, errors.New("this is not a Terraform state in format 3 or 4")
	}
	if len(hosts) == 0 {
		return nil, errors.New("the state has no salt_host resource: add one for each host, and apply")
	}
	return hosts, checkIDs(hosts)
}

func checkIDs(hosts []Host) error {
	addresses := map[string]string{}
	for _, host := range hosts {
		if host.ID == "" {
			return fmt.Errorf("%s has neither salt_id nor host", host.Address)
		}
		if other, taken := addresses[host.ID]; taken {
			return fmt.Errorf("%s and %s both have the ID '%s': give each a salt_id of its own", other, host.Address, host.ID)
		}
		addresses[host.ID] = host.Address
	}
	return nil
}

func format3(root *value.Dict) (hosts []Host) {
	for _, module := range objects(root.Get("modules")) {
		prefix := ""
		path, _ := value.Items(module.Get("path"))
		for _, name := range path[min(1, len(path)):] {
			prefix += "module." + value.Str(name) + "."
		}
		resources := module.Dict("resources")
		for _, name := range resources.Names() {
			resource := resources.Dict(name)
			if attributes := resource.Dict("primary").Dict("attributes"); strings.HasPrefix(name, resourceType+".") && attributes.Len() > 0 {
				hosts = append(hosts, hostOf(prefix+name, unflatten(attributes)))
			}
		}
	}
	return hosts
}

func format4(root *value.Dict) (hosts []Host) {
	for _, resource := range objects(root.Get("resources")) {
		if resource.Text("type") != resourceType || resource.Text("mode") == "data" {
			continue
		}
		name := strings.TrimPrefix(resource.Text("module")+"."+resourceType+"."+resource.Text("name"), ".")
		for _, instance := range objects(resource.Get("instances")) {
			if instance.Text("deposed") != "" {
				continue
			}
			address := name
			if key := instance.Get("index_key"); key != nil {
				address += "[" + value.Repr(key) + "]"
			}
			// An object keeps its flat form from format 3 until its provider next sees it.
			hosts = append(hosts, hostOf(address, cmp.Or(instance.Dict("attributes"), unflatten(instance.Dict("attributes_flat")))))
		}
	}
	return hosts
}

func objects(list any) (dicts []*value.Dict) {
	items, _ := value.Items(list)
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			dicts = append(dicts, dict)
		}
	}
	return dicts
}

// unflatten reads attributes that are all text, with the entries of a map under dotted names.
func unflatten(flat *value.Dict) *value.Dict {
	attributes := value.NewDict()
	for _, name := range flat.Names() {
		text := flat.Text(name)
		outer, key, nested := strings.Cut(name, ".")
		switch number, err := strconv.ParseInt(text, 10, 64); {
		case key == "%" || key == "#":
		case nested:
			if attributes.Dict(outer) == nil {
				attributes.Set(outer, value.NewDict())
			}
			attributes.Dict(outer).Set(key, text)
		case name == "sudo" || name == "tty":
			attributes.Set(name, text == "true" || text == "1")
		case err == nil && slices.Contains([]string{"port", "timeout", "cmd_umask"}, name):
			attributes.Set(name, number)
		default:
			attributes.Set(name, text)
		}
	}
	return attributes
}

func hostOf(address string, attributes *value.Dict) Host {
	fields := value.NewDict()
	for _, name := range attributes.Names() {
		if v := unwrap(name, attributes.Get(name)); name != "id" && name != "salt_id" && isSet(name, v) {
			fields.Set(name, v)
		}
	}
	options := fields.Dict("minion_opts")
	for name, v := range options.All() {
		options.Set(name, Option(v))
	}
	return Host{ID: cmp.Or(attributes.Text("salt_id"), attributes.Text("host")), Address: address, Fields: fields}
}

// Option returns a value of minion_opts. Terraform keeps them all as text, in which "false" would count as true.
func Option(v any) any {
	if v == "true" || v == "false" {
		return v == "true"
	}
	return v
}

// unwrap returns the value of a dynamic attribute, which is stored beside its type.
func unwrap(name string, v any) any {
	wrapper, _ := v.(*value.Dict)
	if wrapper.Len() != 2 || !wrapper.Has("value") || !wrapper.Has("type") {
		return v
	}
	if _, isText := wrapper.Get("type").(string); isText && (name == "minion_opts" || name == "file_map") {
		return v // a map of text that happens to have those two keys
	}
	return wrapper.Get("value")
}

// isSet allows for older providers, which store an attribute that was left out as its type's zero.
func isSet(name string, v any) bool {
	_, isBool := v.(bool)
	return isBool || value.Truth(v) || name == "cmd_umask" && v == int64(0)
}
