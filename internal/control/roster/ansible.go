package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/control/roster/ansible"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/render"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// ansibleFields pairs the names that follow ansible_ with their fields. Of two for one field, the later wins.
// Those that start with a dot are read here, and are not fields.
var ansibleFields = [][2]string{
	{"host", "host"}, {"ssh_host", "host"}, {"port", "port"}, {"ssh_port", "port"}, {"user", "user"}, {"ssh_user", "user"},
	{"password", "passwd"}, {"ssh_pass", "passwd"}, {"ssh_password", "passwd"},
	{"private_key_file", "priv"}, {"ssh_private_key_file", "priv"}, {"timeout", "timeout"}, {"ssh_timeout", "timeout"},
	{"sudo", "sudo"}, {"become", "sudo"}, {"become_user", "sudo_user"}, {"sudo_user", "sudo_user"},
	{"become_password", "sudo_passwd"}, {"become_pass", "sudo_passwd"}, {"sudo_pass", "sudo_passwd"},
	{"connection", ".connection"}, {"become_method", ".method"},
	{"ssh_args", ".args"}, {"ssh_common_args", ".common_args"}, {"ssh_extra_args", ".extra_args"},
}

// sshFlags are the flags of ssh that stand for an option.
var sshFlags = map[string]string{"-o": "", "-J": "ProxyJump=", "-i": "IdentityFile=", "-p": "Port=", "-l": "User="}

func readAnsible(ctx context.Context, from Source) (*Inventory, error) {
	read, err := ansible.Load(ctx, from.rosterFile(), from.Config.BaseDir, from.Log)
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{Files: read.Files, groups: read.Groups}
	for _, entry := range read.Hosts {
		host := Host{ID: entry.Name, Pos: entry.Pos}
		if host.Fields, err = ansibleEntry(ctx, from, entry); err != nil {
			host.fault = source.Errorf(host.Pos, "the host '%s': %w", host.ID, err)
		}
		inventory.Hosts = append(inventory.Hosts, host)
	}
	warnOfLetterCase(from.Log, read.Hosts)
	return inventory, nil
}

// warnOfLetterCase names, once each, the variables that would be about the connection if they were in lower case.
func warnOfLetterCase(log *slog.Logger, hosts []ansible.Host) {
	checked := map[string]bool{}
	for _, host := range hosts {
		for _, name := range host.Vars.Names() {
			lower := strings.ToLower(name)
			if lower != name && !checked[name] && slices.ContainsFunc(slices.Concat(ansibleFields, ansibleWinRMFields), func(pair [2]string) bool { return "ansible_"+pair[0] == lower }) {
				log.Warn(fmt.Sprintf("the variable %s has no effect on the connection; did you mean '%s'?", name, lower), "host", host.Name)
			}
			checked[name] = true
		}
	}
}

func ansibleEntry(ctx context.Context, from Source, entry ansible.Host) (*value.Dict, error) {
	fields, others := value.NewDict(), entry.Vars.Clone()
	take := func(pairs [][2]string) (failure error) {
		for _, pair := range pairs {
			name := "ansible_" + pair[0]
			if v := others.Get(name); others.Delete(name) && v != nil {
				v, err := expandVariable(ctx, from.Renderer, entry, name, v)
				fields.Set(pair[1], v)
				failure = cmp.Or(failure, err)
			}
		}
		return failure
	}
	failure := take(ansibleFields)
	takeConnection(fields, entry.Name)
	if isWinRM(fields) {
		failure = cmp.Or(failure, take(ansibleWinRMFields), takeWinRM(fields))
		for _, forSSH := range []string{".args", ".common_args", ".extra_args"} {
			fields.Delete(forSSH)
		}
	}
	if name := others.Text("ansible_shell_type"); (name == "cmd" || name == "powershell") && !isWinRM(fields) {
		fields.Set("shell_type", name)
	}
	if others.Len() > 0 {
		fields.Set("minion_opts", others)
	}
	if entry.Vars.Has("ansible_sudo_pass") && !fields.Has("sudo") { // as in Salt
		fields.Set("sudo", true)
	}
	return fields, cmp.Or(failure, takeBecome(fields), takeSSHArgs(fields))
}

// expandVariable renders a variable that refers to others, as in "{{ inventory_hostname }}.example.com".
func expandVariable(ctx context.Context, renderer *render.Renderer, entry ansible.Host, name string, v any) (any, error) {
	const deepest = 8
	for range deepest {
		text, _ := v.(string)
		if !strings.Contains(text, "{{") {
			if ansible.IsEncrypted(text) {
				return nil, fmt.Errorf("%s is encrypted with Ansible Vault, which Pinch does not read", name)
			}
			return v, nil
		}
		vars := entry.Vars.Clone()
		short, _, _ := strings.Cut(entry.Name, ".")
		vars.Update(value.NewDict("inventory_hostname", entry.Name, "inventory_hostname_short", short,
			"inventory_file", entry.Pos.File, "inventory_dir", filepath.Dir(entry.Pos.File)))
		rendered, err := renderer.Text(ctx, "jinja", render.File{Env: "base", Path: name, Text: []byte(text), Vars: vars})
		if located, ok := errors.AsType[*source.Error](err); ok {
			err = located.Err // without the excerpt, which may be a password
		}
		if err != nil {
			return nil, fmt.Errorf("rendering %s: %w", name, err)
		}
		v = strings.TrimSuffix(rendered, "\n")
	}
	return nil, fmt.Errorf("%s refers to itself", name)
}

// cut removes a field, and returns its text.
func cut(fields *value.Dict, name string) string {
	text := fields.Text(name)
	fields.Delete(name)
	return text
}

func takeBecome(fields *value.Dict) error {
	method := cmp.Or(cut(fields, ".method"), "sudo")
	become, err := bind.As[bool](fields.Get("sudo"))
	switch {
	case err != nil:
		return fmt.Errorf("ansible_become %w", err)
	case !become:
		fields.Delete("sudo_user")
	case strings.TrimPrefix(method, "ansible.builtin.") != "sudo":
		return fmt.Errorf("its ansible_become_method is %s, but Pinch has only sudo", method)
	}
	if fields.Has("sudo") {
		fields.Set("sudo", become)
	}
	return nil
}

func takeConnection(fields *value.Dict, id string) {
	plugin := cut(fields, ".connection")
	switch plugin = cmp.Or(plugin[strings.LastIndex(plugin, ".")+1:], plugin); plugin {
	case "", "ssh", "smart", "paramiko", "paramiko_ssh":
	case "docker", "podman":
		command := []string{plugin, "exec", "-i"}
		if user := cut(fields, "user"); user != "" {
			command = append(command, "--user="+user)
		}
		fields.Update(value.NewDict("type", "command", "command", append(command, "--", cmp.Or(fields.Text("host"), id))))
	default:
		fields.Set("type", plugin) // the transport refuses one that it lacks
	}
}

// takeSSHArgs turns the arguments for ssh into ssh_options.
func takeSSHArgs(fields *value.Dict) error {
	words, err := shell.Split(cut(fields, ".args") + " " + cut(fields, ".common_args") + " " + cut(fields, ".extra_args"))
	if err != nil {
		return fmt.Errorf("in its arguments for ssh, %w", err)
	}
	var options []string
	for ; len(words) > 0; words = words[1:] {
		flag, argument := words[0][:min(2, len(words[0]))], words[0][min(2, len(words[0])):]
		prefix, known := sshFlags[flag]
		switch {
		case words[0] == "-A":
			options = append(options, "ForwardAgent=yes")
			continue
		case slices.Contains([]string{"-C", "-q", "-t", "-tt", "-T", "-x", "-v"}, words[0]): // these do not change the way in
			continue
		case !known || argument == "" && len(words) == 1:
			return fmt.Errorf("of the arguments for ssh, Pinch reads -o, -J, -i, -p, -l and -A, but not this %s", flag)
		case argument == "":
			words = words[1:]
			argument = words[0]
		}
		options = append(options, prefix+argument)
	}
	if len(options) > 0 {
		fields.Set("ssh_options", options)
	}
	return nil
}
