// Package provider is the Terraform provider pinch/salt.
package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Serve answers OpenTofu or Terraform until it is done.
func Serve(ctx context.Context) error {
	return providerserver.Serve(ctx, func() provider.Provider { return &salt{} }, providerserver.ServeOpts{Address: "registry.opentofu.org/pinch/salt"})
}

// salt is one provider block, for the length of a plan or an apply.
type salt struct {
	// block is as it is written. During a plan, parts of it may be unknown.
	block tftypes.Value
	// defaults are its connection fields, under their main names.
	defaults attributes
	ids      idClaims
}

func (*salt) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "salt"
}

func (*salt) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Description = "Lists hosts for Pinch, and applies a Salt tree to them. Its connection fields are every salt_host's defaults."
	resp.Schema.Attributes = map[string]schema.Attribute{
		"dir": schema.StringAttribute{Optional: true, Description: "The Salt folder, which holds the Saltfile. By default, the working directory."},
		"config": schema.DynamicAttribute{
			Optional: true, Description: "Master options, such as file_roots, over the folder's.",
		},
		"accept_new_host_keys": schema.BoolAttribute{
			Optional: true, Description: "Record the key of a host that known_hosts lacks. A changed key is still refused.",
		},
		"store_secrets": schema.BoolAttribute{
			Optional: true, Description: "Copy this block's passwords and private keys to each salt_host's state, for the terraform roster.",
		},
	}
	for _, f := range connectionFields() {
		for _, name := range f.names() {
			resp.Schema.Attributes[name] = f.attribute(false)
		}
	}
}

func (p *salt) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	p.block, p.defaults = req.Config.Raw, attributes{}
	p.ids.reset()
	written := attributesOf(p.block)
	for _, f := range connectionFields() {
		p.defaults[f.name] = f.given(written, &resp.Diagnostics)
	}
	if !isObject(written["config"]) {
		resp.Diagnostics.AddError("Invalid config", "It must be an object of master options, such as { failhard = true }.")
	}
}

func (p *salt) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return hostResource{p} },
		func() resource.Resource { return applyResource{p} },
		func() resource.Resource { return enrollmentResource{p} },
	}
}

func (*salt) DataSources(context.Context) []func() datasource.DataSource { return nil }

// setting returns an attribute of the block, or the zero value.
func setting[T any](p *salt, name string) T {
	v, _ := plain(attributesOf(p.block)[name]).(T)
	return v
}

// masterOptions returns what the block overrides in the folder's configuration.
func (p *salt) masterOptions() map[string]any {
	options := map[string]any{}
	if setting[bool](p, "accept_new_host_keys") {
		options["ignore_host_keys"] = true
	}
	maps.Copy(options, setting[map[string]any](p, "config"))
	return options
}
