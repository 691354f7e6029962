package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/roster/tfstate"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/lang/value"
)

// entry is a host as the roster has it.
type entry struct {
	id     string
	fields map[string]any
	// enrolment is nil unless the host dials a hub.
	enrolment *enrolment
}

// entryOf reads a salt_host, an object like one, or a salt_enrollment.
func (p *salt) entryOf(host tftypes.Value) (entry, error) {
	written := attributesOf(host)
	if textOf(written["token_id"]) != "" {
		return enrolledEntry(written), nil
	}
	address, _ := plain(written["host"]).(string)
	if address == "" {
		return entry{}, errors.New("a host is a whole salt_host, as in salt_host.web, and not its ID or address")
	}
	id, _ := plain(written["salt_id"]).(string)
	return entry{id: cmp.Or(id, address), fields: p.fieldsOf(written)}, nil
}

// fieldsOf lays a host's attributes over the provider's. An empty one cancels a default.
func (p *salt) fieldsOf(written attributes) map[string]any {
	fields := map[string]any{}
	for name, v := range written {
		fields[name] = plain(v)
	}
	for _, f := range connectionFields() {
		if f.given(written, new(diag.Diagnostics)).IsNull() {
			fields[f.name] = plain(p.defaults[f.name])
		}
	}
	options, _ := fields["minion_opts"].(map[string]any)
	for name, v := range options {
		options[name] = tfstate.Option(v)
	}
	for name, v := range fields {
		if name == "id" || name == "salt_id" || v == nil || v == "" || v == json.Number("0") && name != "cmd_umask" {
			delete(fields, name)
		}
	}
	return fields
}

// check finds, without the network, the faults in a host's connection fields. It waits until they are all known.
func (p *salt) check(ctx context.Context, host attributes) error {
	for _, f := range connectionFields() {
		if !host[f.name].IsFullyKnown() {
			return nil
		}
	}
	id, _ := plain(host["salt_id"]).(string)
	id = cmp.Or(id, "(known after apply)")
	text, err := json.Marshal(map[string]any{id: p.fieldsOf(host)})
	if err != nil {
		return err
	}
	entries, err := value.ParseJSON(text)
	if err != nil {
		return err
	}
	inventory, err := roster.Given(&config.Config{Options: value.NewDict()}, entries.(*value.Dict))
	if err != nil {
		return err
	}
	if _, err := (&settings.Resolver{SSHConfigFile: "none"}).Resolve(ctx, inventory.Hosts[0]); err != nil {
		return fmt.Errorf("the host '%s': %w", id, err)
	}
	return nil
}

// secrets returns what Terraform holds to be sensitive in the entry.
func (e entry) secrets() []string {
	secrets := textsIn(e.fields["pillar"])
	for _, f := range connectionFields() {
		if f.secret() {
			for _, name := range f.names() {
				secrets = append(secrets, textsIn(e.fields[name])...)
			}
		}
	}
	return secrets
}

// location returns the fields that say which machine the entry is, rather than how to get into it.
func (e entry) location() []any {
	return []any{e.id, e.fields["host"], e.fields["port"], e.fields["command"]}
}

func (e entry) timeout() settings.Timeout {
	var timeout settings.Timeout
	if given := e.fields["timeout"]; given != nil {
		_ = timeout.UnmarshalValue(fmt.Sprint(given)) // salt_host has checked it
	}
	return timeout
}

// waitToBoot has the login retried: for the entry's timeout if that is a duration, else for five minutes at least.
func (e entry) waitToBoot() {
	if timeout := e.timeout(); !timeout.Retry {
		e.fields["timeout"] = max(timeout.Duration, 5*time.Minute).String()
	}
}

// tryOnce keeps a host that is gone from holding up every plan.
func (e entry) tryOnce() {
	if timeout := e.timeout(); timeout.Retry || timeout.Duration == 0 {
		e.fields["timeout"] = min(cmp.Or(timeout.Duration, time.Hour), 30*time.Second).Seconds()
	}
}
