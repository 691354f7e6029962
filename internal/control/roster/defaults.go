package roster

import (
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// optionFields are the fields whose default is the option, or the flag, ssh_FIELD.
var optionFields = []string{
	"user", "port", "passwd", "priv", "priv_passwd", "timeout", "sudo", "sudo_user", "tty",
	"identities_only", "remote_port_forwards",
}

// aliases are other tools' names for fields.
var aliases = [][2]string{{"username", "user"}, {"password", "passwd"}}

// defaults are what a host's entry is laid over.
type defaults struct {
	config     *config.Config
	fields     *value.Dict
	sshOptions []string
	// sshOnly names the fields that come from options, and would be wrong for WinRM.
	sshOnly []string
}

func defaultsOf(c *config.Config) (defaults, error) {
	settings, err := config.Settings[struct {
		Defaults   *value.Dict `arg:"roster_defaults"`
		SSHOptions []string    `arg:"ssh_options"`
		KnownHosts string      `arg:"known_hosts_file"`
	}](c)
	d := defaults{config: c, fields: value.NewDict(), sshOptions: settings.SSHOptions}
	if settings.KnownHosts != "" {
		d.sshOptions = append(d.sshOptions, `UserKnownHostsFile="`+c.Path(settings.KnownHosts)+`"`)
	}
	for _, field := range optionFields {
		if v := c.Options.Get("ssh_" + field); v != nil {
			d.fields.Set(field, v)
		}
	}
	overlay(d.fields, settings.Defaults)
	d.sshOnly = slices.DeleteFunc([]string{"port", "remote_port_forwards"}, func(name string) bool { return settings.Defaults.Get(name) != nil })
	return d, err
}

// overlay copies fields, under their main names. A null does not erase a default.
func overlay(fields, over *value.Dict) {
	for key, v := range over.All() {
		if v != nil {
			fields.Set(key, v)
		}
	}
	for _, alias := range aliases {
		if v := over.Get(alias[0]); v != nil && over.Get(alias[1]) == nil {
			fields.Set(alias[1], v)
		}
		fields.Delete(alias[0])
	}
}

func (d defaults) complete(host Host) (Host, error) {
	fields := value.NewDict("host", host.ID)
	fields.Update(d.fields)
	overlay(fields, host.Fields)
	for _, name := range d.sshOnly {
		if host.Fields.Get(name) == nil && isWinRM(fields) {
			fields.Delete(name)
		}
	}
	host.Fields = fields
	if err := d.tidy(fields); err != nil {
		return host, source.Errorf(host.Pos, "the host '%s': %w", host.ID, err)
	}
	if host.Fallback != nil {
		for _, name := range []string{"user", "port", "priv"} {
			if v := fields.Get(name); fields.Delete(name) {
				host.Fallback.Set(name, v)
			}
		}
	}
	return host, nil
}

func (d defaults) tidy(fields *value.Dict) error {
	if given := fields.Get("port"); given != nil {
		port, err := bind.As[int](given)
		if err != nil || port < 1 || port > 65535 {
			return fmt.Errorf("its port must be a number from 1 to 65535, not %s", value.Repr(given))
		}
		fields.Set("port", port)
	}
	for _, name := range []string{"grains", "minion_opts", "pillar"} {
		if given := fields.Get(name); given != nil && fields.Dict(name) == nil {
			return fmt.Errorf("its %s must be a mapping, not this %s", name, value.TypeName(given))
		}
	}
	if priv := fields.Text("priv"); priv != "" && priv != "agent-forwarding" {
		fields.Set("priv", d.config.Path(priv))
	}
	if len(d.sshOptions) > 0 {
		own, err := bind.As[[]string](fields.Get("ssh_options"))
		if err != nil {
			return fmt.Errorf("its ssh_options %w", err)
		}
		// A host from an earlier run has them already.
		more := slices.DeleteFunc(slices.Clone(d.sshOptions), func(option string) bool { return slices.Contains(own, option) })
		fields.Set("ssh_options", slices.Concat(own, more))
	}
	return nil
}
