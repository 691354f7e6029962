package provider

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// grainsKey holds, in the private state, the grains that the host reported before its last run.
// With them a plan compiles the host's pillar without reaching it.
const grainsKey = "grains"

// applyResource is salt_apply: a state run, and a digest of all that went into it.
type applyResource struct{ provider *salt }

func (applyResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "salt_apply"
}

func (applyResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Description = "Applies states to a host, and again whenever the tree, the host's pillar or grains, or the triggers change."
	resp.Schema.Attributes = map[string]schema.Attribute{
		"host":          schema.DynamicAttribute{Required: true, Sensitive: true, Description: "A whole salt_host or salt_enrollment, as in salt_host.web."},
		"peers":         schema.DynamicAttribute{Optional: true, Sensitive: true, Description: "A list or map of the salt_host resources that mine.get and publish can reach."},
		"sls":           schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "The SLS files to apply. By default, the highstate."},
		"pillar":        schema.DynamicAttribute{Optional: true, Sensitive: true, Description: "An object of pillar for this run alone, over the host's."},
		"triggers":      schema.DynamicAttribute{Optional: true, Description: "Any value. The states run again when it changes."},
		"export_grains": schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "The grains to read after the run."},
		"detect_drift":  schema.BoolAttribute{Optional: true, Description: "Run the states with test=True on each refresh."},

		"id":      schema.StringAttribute{Computed: true, Description: "The host's ID."},
		"digest":  schema.StringAttribute{Computed: true, Description: "Sums up what the last run was given. It is empty if that failed."},
		"grains":  schema.DynamicAttribute{Computed: true, Description: "An object of the grains that export_grains names."},
		"changed": schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The states that the last run changed."},
		"drift":   schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The states that the last refresh found out of order."},
	}
}

func (applyResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	written := attributesOf(req.Config.Raw)
	if !isObject(written["host"]) {
		resp.Diagnostics.AddAttributeError(path.Root("host"), "Invalid host", "Give the whole salt_host, as in salt_host.web, and not its ID or address.")
	}
	if !isObject(written["pillar"]) {
		resp.Diagnostics.AddAttributeError(path.Root("pillar"), "Invalid pillar", `It must be an object, such as { name = "value" }.`)
	}
	names, given := plain(written["sls"]).([]any)
	if given && written["sls"].IsFullyKnown() && (len(names) == 0 || slices.Contains(names, "") || slices.Contains(names, nil)) {
		resp.Diagnostics.AddAttributeError(path.Root("sls"), "Invalid sls", "It is empty, or has an empty name. For the highstate, leave it out.")
	}
}

// ModifyPlan plans a run by leaving its results unknown. Terraform plans again just before it applies, with every
// argument known, and a run that was planned only because one was unknown is dropped then.
func (r applyResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	planned, prior := attributesOf(req.Config.Raw), attributesOf(req.State.Raw)
	current := false
	if req.Config.Raw.IsFullyKnown() && r.provider.block.IsFullyKnown() {
		grains, _ := req.Private.GetKey(ctx, grainsKey) // only a reserved key is an error
		current = r.isCurrent(ctx, planned, prior, grains, &resp.Diagnostics)
	}
	for _, name := range []string{"digest", "grains", "changed"} {
		if current {
			planned[name] = prior[name]
		} else {
			planned[name] = tftypes.NewValue(planned[name].Type(), tftypes.UnknownValue)
		}
	}
	if exports := planned["export_grains"]; exports.IsFullyKnown() && len(textsIn(plain(exports))) == 0 {
		planned["grains"] = terraformValue(map[string]any{})
	}
	planned["id"], planned["drift"] = plannedID(planned["host"]), textList()
	resp.Plan.Raw = planned.like(req.Plan.Raw)
}

func plannedID(host tftypes.Value) tftypes.Value {
	id := attributesOf(host)["salt_id"]
	if id.IsNull() {
		id = attributesOf(host)["host"]
	}
	if text, known := plain(id).(string); known {
		return terraformValue(text)
	}
	return tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
}

// isCurrent reports whether the last run succeeded, and had what a new one would have.
func (r applyResource) isCurrent(ctx context.Context, planned, prior attributes, grains json.RawMessage, diags *diag.Diagnostics) (current bool) {
	if isBlank(prior["digest"]) || plain(planned["detect_drift"]) == true && len(textsIn(plain(prior["drift"]))) > 0 {
		return false
	}
	r.with(ctx, planned, diags, "Cannot plan the states of", entry.tryOnce, func(s *session, _ *report) error {
		digest, err := s.digest(ctx, grains)
		current = digest == plain(prior["digest"])
		return err
	})
	return current
}

// with does some work in a session, and reports how it went. Patience adjusts each host's timeout.
func (r applyResource) with(ctx context.Context, resource attributes, diags *diag.Diagnostics, failure string, patience func(entry), work func(*session, *report) error) {
	o, err := r.provider.orderOf(resource)
	if err != nil {
		diags.AddError("Invalid salt_apply", err.Error())
		return
	}
	for _, host := range o.entries() {
		patience(host)
	}
	report := newReport(o, diags)
	s, err := r.provider.open(ctx, o, report)
	if err == nil {
		err = work(s, report)
		s.close()
	}
	report.finish(failure, err)
}

// apply runs the states, fills in the planned results, and returns the grains to keep.
func (r applyResource) apply(ctx context.Context, planned attributes, diags *diag.Diagnostics) (reported json.RawMessage) {
	r.with(ctx, planned, diags, "Salt failed on", entry.waitToBoot, func(s *session, report *report) (err error) {
		if s.host.enrolment != nil {
			if err := s.awaitEnrolment(ctx, report); err != nil {
				return err
			}
		} else if !s.checksHostKeys() {
			report.warn("No host key is checked for", "The Salt folder sets no_host_keys. Give the host a host_key, or use accept_new_host_keys.")
		}
		if reported, err = s.ask(ctx, "grains.items"); err != nil {
			return err
		}
		// Taken first, so that a file edited during the run counts as a change.
		digest, err := s.digest(ctx, reported)
		if err != nil {
			return err
		}
		states, err := s.runStates(ctx)
		if err != nil {
			return err
		}
		if previewed := namesOf(states, stateResult.previewed); len(previewed) > 0 {
			report.warn("Test mode held back changes to", strings.Join(previewed, "\n"))
		}
		exported, err := s.export(ctx)
		planned["digest"], planned["grains"] = terraformValue(digest), terraformValue(exported)
		planned["changed"] = report.list(namesOf(states, func(s stateResult) bool { return len(s.changes()) > 0 && !s.previewed() }))
		return err
	})
	return reported
}

// Create stores nothing after a failure, so the next apply tries again.
func (r applyResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	planned := attributesOf(req.Plan.Raw)
	if grains := r.apply(ctx, planned, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		resp.State.Raw = planned.like(req.Plan.Raw)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, grainsKey, grains)...)
	}
}

func (r applyResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	next := attributesOf(req.Plan.Raw)
	if !next["digest"].IsKnown() {
		if grains := r.apply(ctx, next, &resp.Diagnostics); resp.Diagnostics.HasError() {
			// The host may be half changed, so even going back to the old tree has to run again.
			next = attributesOf(req.State.Raw)
			next["digest"] = terraformValue("")
		} else {
			resp.Diagnostics.Append(resp.Private.SetKey(ctx, grainsKey, grains)...)
		}
	}
	resp.State.Raw = next.like(req.Plan.Raw)
}

// Read only ever warns: a host that is gone must not block the plan that replaces or destroys it.
func (r applyResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	stored := attributesOf(req.State.Raw)
	stored["host"], stored["peers"] = completeHost(ctx, stored["host"]), completePeers(ctx, stored["peers"])
	resp.State.Raw = stored.like(req.State.Raw)
	if plain(stored["detect_drift"]) != true || isBlank(stored["digest"]) || !r.provider.block.IsFullyKnown() {
		return
	}
	var diags diag.Diagnostics
	r.with(ctx, stored, &diags, "Could not check for drift on", entry.tryOnce, func(s *session, report *report) error {
		drifted, err := s.drift(ctx)
		if err == nil {
			stored["drift"] = report.list(drifted)
		}
		return err
	})
	for _, d := range diags {
		resp.Diagnostics.AddWarning(d.Summary(), d.Detail())
	}
	resp.State.Raw = stored.like(req.State.Raw)
}

// Delete leaves the host as it is.
func (applyResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
