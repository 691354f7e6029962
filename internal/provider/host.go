package provider

import (
	"context"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The keys of salt_host's private state.
const (
	ticketKey = "ticket"
	// ownKey marks a state that this provider wrote, rather than dmacvicar/salt.
	ownKey = "own"
)

// hostResource is salt_host: an entry of the roster, which exists only in the state.
type hostResource struct{ provider *salt }

func (hostResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "salt_host"
}

func (hostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "A host, for salt_apply and for the terraform roster. Creating one does not reach it."
	resp.Schema.Attributes = map[string]schema.Attribute{
		"id":             schema.StringAttribute{Computed: true, Description: "The same as salt_id."},
		"host":           schema.StringAttribute{Required: true, Description: "The host's name or address."},
		"salt_id":        schema.StringAttribute{Optional: true, Computed: true, Description: "The ID that targets and top files match. By default, host."},
		"grains":         schema.DynamicAttribute{Optional: true, Description: "An object of grains, over those that the host reports."},
		"pillar":         schema.DynamicAttribute{Optional: true, Sensitive: true, Description: "An object of pillar, over that of the pillar files."},
		"mine_functions": schema.DynamicAttribute{Optional: true, Description: "An object of what the host offers to its peers."},
	}
	for _, f := range connectionFields() {
		resp.Schema.Attributes[f.name] = f.attribute(true)
		for _, alias := range f.aliases {
			resp.Schema.Attributes[alias] = f.attribute(false)
		}
	}
}

func (hostResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	written := attributesOf(req.Config.Raw)
	for _, name := range []string{"grains", "pillar", "mine_functions"} {
		if !isObject(written[name]) {
			resp.Diagnostics.AddAttributeError(path.Root(name), "Invalid "+name, `It must be an object, such as { name = "value" }.`)
		}
	}
	for _, name := range []string{"host", "salt_id"} {
		if plain(written[name]) == "" {
			resp.Diagnostics.AddAttributeError(path.Root(name), "Invalid "+name, "It is empty. If it comes from a new machine, wait for that to have an address.")
		}
	}
}

// ModifyPlan puts the provider's defaults in the state, since the terraform roster reads nothing else.
func (r hostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	planned := attributesOf(req.Config.Raw)
	if planned["salt_id"].IsNull() {
		planned["salt_id"] = planned["host"]
	}
	planned["id"] = planned["salt_id"]
	for _, f := range connectionFields() {
		if planned[f.name] = f.given(planned, &resp.Diagnostics); planned[f.name].IsNull() {
			planned[f.name] = r.provider.storedDefault(f)
		}
	}
	resp.Plan.Raw = planned.like(req.Plan.Raw)
	if err := r.provider.check(ctx, planned); err != nil {
		resp.Diagnostics.AddError("Invalid host", err.Error())
	}
	if own, _ := req.Private.GetKey(ctx, ownKey); own == nil && sameButForBlanks(req, planned) {
		resp.Plan.Raw = req.State.Raw
	}
	if id, known := plain(planned["id"]).(string); known {
		r.claim(ctx, id, resp)
	}
}

// storedDefault leaves secrets out unless asked: a provider block is where people put what the state must not hold.
func (p *salt) storedDefault(f field) tftypes.Value {
	v, store := p.defaults[f.name], attributesOf(p.block)["store_secrets"]
	switch {
	case !f.secret() || v.IsNull() || plain(store) == true:
		return v
	case !store.IsKnown():
		return tftypes.NewValue(v.Type(), tftypes.UnknownValue)
	}
	return tftypes.NewValue(v.Type(), nil)
}

// sameButForBlanks reports whether a plan would only clear the zeros that dmacvicar/salt leaves for a removed attribute.
func sameButForBlanks(req resource.ModifyPlanRequest, planned attributes) bool {
	return maps.EqualFunc(attributesOf(req.State.Raw), planned, func(old, next tftypes.Value) bool {
		return old.Equal(next) || next.IsNull() && isBlank(old)
	})
}

func (r hostResource) claim(ctx context.Context, id string, resp *resource.ModifyPlanResponse) {
	held, _ := resp.Private.GetKey(ctx, ticketKey) // only a reserved key is an error
	ticket, ok := r.provider.ids.claim(id, held)
	if !ok {
		resp.Diagnostics.AddError("Two hosts have one ID", fmt.Sprintf("Another salt_host also has the ID %q. Give each a salt_id of its own.", id))
		return
	}
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, ticketKey, ticket)...)
}

func (hostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, ownKey, []byte("true"))...)
}

func (hostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, ownKey, []byte("true"))...)
}

// Read clears the one zero of dmacvicar/salt's that does harm: the roster would take it for the umask 0000.
func (hostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	stored := attributesOf(req.State.Raw)
	if own, _ := req.Private.GetKey(ctx, ownKey); own == nil && isBlank(stored["cmd_umask"]) {
		stored["cmd_umask"] = tftypes.NewValue(tftypes.Number, nil)
		resp.State.Raw = stored.like(req.State.Raw)
	}
}

func (hostResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
