package provider

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/hub/enroll"
	"github.com/pinch/pinch/internal/wire/dial"
)

// enrollmentResource is salt_enrollment: a token on a hub, and the key that it lets in.
type enrollmentResource struct{ provider *salt }

func (enrollmentResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "salt_enrollment"
}

func (enrollmentResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "A token with which one host enrols in a hub. Destroying it revokes the host's key."
	resp.Schema.Attributes = map[string]schema.Attribute{
		"salt_id": schema.StringAttribute{Required: true, Description: "The host's ID."},
		"hubs":    schema.ListAttribute{Required: true, ElementType: types.StringType, Description: "The URLs that the host dials."},
		"grains":  schema.DynamicAttribute{Optional: true, Description: "An object of grains that the hub vouches for."},
		"apply":   schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "The SLS files, or highstate, to apply when the host first connects."},
		"os":      schema.StringAttribute{Optional: true, Description: "The system that cloud_init is for: linux, the default, windows, freebsd or macos."},
		"ttl":     schema.StringAttribute{Optional: true, Description: "The duration after which an unused token expires. By default, 24h."},
		"timeout": schema.StringAttribute{Optional: true, Description: "The duration for which salt_apply waits for the host. By default, 15m."},

		"id":         schema.StringAttribute{Computed: true, Description: "The same as salt_id."},
		"token":      schema.StringAttribute{Computed: true, Sensitive: true, Description: "The token."},
		"token_id":   schema.StringAttribute{Computed: true, Description: "The hash by which the hub knows the token."},
		"expires":    schema.StringAttribute{Computed: true, Description: "When the token expires, in RFC 3339."},
		"ca":         schema.StringAttribute{Computed: true, Description: "The PEM certificate that the host pins."},
		"cloud_init": schema.StringAttribute{Computed: true, Sensitive: true, Description: "User data that installs the agent and enrols the host."},
	}
}

func (enrollmentResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	written := attributesOf(req.Config.Raw)
	check := func(name string, err error) {
		if err != nil && written[name].IsFullyKnown() {
			resp.Diagnostics.AddAttributeError(path.Root(name), "Invalid "+name, err.Error())
		}
	}
	check("salt_id", dial.CheckID(textOf(written["salt_id"])))
	_, err := enroll.Hubs(textsIn(plain(written["hubs"])))
	check("hubs", err)
	_, err = enroll.ParseSystem(cmp.Or(textOf(written["os"]), string(enroll.Linux)))
	check("os", err)
	for _, name := range []string{"ttl", "timeout"} {
		if !written[name].IsNull() && durationOf(written[name]) <= 0 {
			check(name, errors.New(`It must be a duration, such as "2h".`))
		}
	}
	if !isObject(written["grains"]) {
		check("grains", errors.New(`It must be an object, such as { name = "value" }.`))
	}
}

func textOf(v tftypes.Value) string {
	text, _ := plain(v).(string)
	return text
}

// systemOf gives Linux for anything but another system's name.
func systemOf(v tftypes.Value) enroll.System {
	system, _ := enroll.ParseSystem(textOf(v))
	return cmp.Or(system, enroll.Linux)
}

// durationOf gives 0 for anything but a duration.
func durationOf(v tftypes.Value) time.Duration {
	duration, _ := time.ParseDuration(textOf(v))
	return duration
}

// ModifyPlan makes a new token when what it is bound to changes, and otherwise keeps it.
func (enrollmentResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	planned, prior := attributesOf(req.Plan.Raw), attributesOf(req.State.Raw)
	for _, name := range []string{"salt_id", "hubs", "grains", "apply"} {
		if !req.State.Raw.IsNull() && !planned[name].Equal(prior[name]) {
			resp.RequiresReplace.Append(path.Root(name))
		}
	}
	if !req.State.Raw.IsNull() && (!planned["os"].IsKnown() || systemOf(planned["os"]) != systemOf(prior["os"])) {
		resp.RequiresReplace.Append(path.Root("os"))
	}
	if !req.State.Raw.IsNull() && len(resp.RequiresReplace) == 0 {
		for _, name := range []string{"token", "token_id", "expires", "ca", "cloud_init"} {
			planned[name] = prior[name]
		}
	}
	planned["id"] = planned["salt_id"]
	resp.Plan.Raw = planned.like(req.Plan.Raw)
}

func (r enrollmentResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	planned := attributesOf(req.Plan.Raw)
	if err := r.issue(ctx, planned); err != nil {
		resp.Diagnostics.AddError("Cannot make a token for "+textOf(planned["salt_id"]), err.Error())
		return
	}
	resp.State.Raw = planned.like(req.Plan.Raw)
}

// issue has the hub make a token, and fills in the planned results.
func (r enrollmentResource) issue(ctx context.Context, planned attributes) error {
	hub, err := r.provider.hub()
	if err != nil {
		return err
	}
	hubs, err := enroll.Hubs(textsIn(plain(planned["hubs"])))
	if err != nil {
		return err
	}
	grant := hubclient.Grant{Host: textOf(planned["salt_id"]), Apply: textsIn(plain(planned["apply"])), Lifetime: durationOf(planned["ttl"])}
	if grant.Grains.Any, err = saltValue(plain(planned["grains"])); err != nil {
		return err
	}
	ticket, err := hub.NewToken(ctx, grant)
	if err != nil {
		return err
	}
	var userData strings.Builder
	err = enroll.Installer{Enrolment: enroll.Enrolment(grant.Host, hubs, ticket), System: systemOf(planned["os"])}.CloudInit(&userData)
	for name, text := range map[string]string{
		"token": ticket.Secret, "token_id": ticket.ID, "expires": ticket.Expires.UTC().Format(time.RFC3339), "ca": ticket.CA, "cloud_init": userData.String(),
	} {
		planned[name] = terraformValue(text)
	}
	return err
}

// Read reaches no hub: a used token cannot be made again without changing the user data, and so the machine.
func (enrollmentResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (enrollmentResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r enrollmentResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	stored := attributesOf(req.State.Raw)
	if err := r.revoke(ctx, textOf(stored["token_id"])); err != nil {
		resp.Diagnostics.AddError("Cannot revoke the key of "+textOf(stored["salt_id"]), err.Error())
	}
}

// revoke spares a key that another token has let in under the same ID.
func (r enrollmentResource) revoke(ctx context.Context, tokenID string) error {
	hub, err := r.provider.hub()
	if err != nil {
		return err
	}
	if err := hub.RevokeToken(ctx, tokenID); err != nil {
		return err
	}
	key, err := enroll.KeyOf(ctx, hub, tokenID)
	if key == nil {
		return err
	}
	return hub.Decide(ctx, hubclient.Decision{ID: key.ID, Fingerprint: key.Fingerprint, State: hubclient.Deleted})
}
