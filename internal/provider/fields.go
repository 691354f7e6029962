package provider

import (
	"fmt"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/value"
)

// field is a roster field that the provider block and salt_host both have.
type field struct {
	name    string
	aliases []string
	kind    reflect.Type
}

// connectionFields returns the roster's own, so that the two cannot differ.
func connectionFields() []field {
	fields := []field{{name: "minion_opts", kind: reflect.TypeFor[*value.Dict]()}}
	for _, param := range bind.SignatureOf(reflect.TypeFor[settings.Fields]()).Params {
		if param.Name != "host" {
			fields = append(fields, field{param.Name, param.Aliases, param.Field.Type})
		}
	}
	return fields
}

func (f field) names() []string { return append([]string{f.name}, f.aliases...) }

func (f field) secret() bool { return f.kind == reflect.TypeFor[settings.Secret]() }

// attribute returns the field's schema. A computed one takes the provider's default.
func (f field) attribute(computed bool) schema.Attribute {
	about := fmt.Sprintf("The roster's field %s.", f.name)
	switch {
	case f.kind.Kind() == reflect.Bool, f.kind == reflect.TypeFor[*settings.Switch]():
		return schema.BoolAttribute{Optional: true, Computed: computed, Description: about}
	case f.kind.Kind() == reflect.Int, f.kind == reflect.TypeFor[*settings.Umask]():
		return schema.Int64Attribute{Optional: true, Computed: computed, Description: about}
	case f.kind.Kind() == reflect.Slice:
		return schema.ListAttribute{Optional: true, Computed: computed, Description: about, ElementType: types.StringType}
	case f.kind == reflect.TypeFor[*value.Dict]():
		return schema.MapAttribute{Optional: true, Computed: computed, Description: about, ElementType: types.StringType}
	}
	// A timeout is text too, to which a number converts both in HCL and in an older state.
	return schema.StringAttribute{Optional: true, Computed: computed, Description: about, Sensitive: f.secret()}
}

// given returns the field's value, under whichever name it is written.
func (f field) given(written attributes, diags *diag.Diagnostics) tftypes.Value {
	v := written[f.name]
	for _, alias := range f.aliases {
		if v.IsNull() {
			v = written[alias]
		} else if other := written[alias]; !other.IsNull() && other.IsKnown() && v.IsKnown() {
			diags.AddAttributeError(path.Root(alias), "Conflicting attributes", fmt.Sprintf("%s is another name for %s: set only one.", alias, f.name))
		}
	}
	return v
}
