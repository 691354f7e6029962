package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// completeHost gives salt_apply's copy of a resource the attributes that the resource has gained since the copy was stored.
// Terraform would plan an update for the lack of them. An object that was written by hand gains none.
// A new sensitive attribute would plan one even so, since a provider cannot change which paths the state marks.
func completeHost(ctx context.Context, host tftypes.Value) tftypes.Value {
	kind, isObject := host.Type().(tftypes.Object)
	if !isObject || host.IsNull() {
		return host
	}
	held, kinds := attributesOf(host), maps.Clone(kind.AttributeTypes)
	has := func(name string) bool { return kinds[name] != nil }
	add := func(name string, kind tftypes.Type) {
		if !has(name) {
			kinds[name], held[name] = kind, tftypes.NewValue(kind, nil)
		}
	}
	switch {
	case has("cloud_init") && has("token_id"):
		add("os", tftypes.String)
	case has("id") && has("mine_functions"):
		for _, f := range connectionFields() {
			for _, name := range f.names() {
				add(name, f.attribute(false).GetType().TerraformType(ctx))
			}
		}
	default:
		return host
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: kinds}, map[string]tftypes.Value(held))
}

// completePeers does that for each host in a collection of any kind.
func completePeers(ctx context.Context, peers tftypes.Value) tftypes.Value {
	var inOrder []tftypes.Value
	if byName := attributesOf(peers); len(byName) > 0 {
		kinds, last := map[string]tftypes.Type{}, tftypes.Type(nil)
		for name, host := range byName {
			byName[name] = completeHost(ctx, host)
			last = byName[name].Type()
			kinds[name] = last
		}
		if peers.Type().Is(tftypes.Map{}) {
			return tftypes.NewValue(tftypes.Map{ElementType: last}, map[string]tftypes.Value(byName))
		}
		return tftypes.NewValue(tftypes.Object{AttributeTypes: kinds}, map[string]tftypes.Value(byName))
	} else if peers.IsNull() || peers.As(&inOrder) != nil || len(inOrder) == 0 {
		return peers
	}
	hosts, kinds := make([]tftypes.Value, len(inOrder)), make([]tftypes.Type, len(inOrder))
	for i, host := range inOrder {
		hosts[i] = completeHost(ctx, host)
		kinds[i] = hosts[i].Type()
	}
	switch peers.Type().(type) {
	case tftypes.List:
		return tftypes.NewValue(tftypes.List{ElementType: kinds[0]}, hosts)
	case tftypes.Set:
		return tftypes.NewValue(tftypes.Set{ElementType: kinds[0]}, hosts)
	}
	return tftypes.NewValue(tftypes.Tuple{ElementTypes: kinds}, hosts)
}
