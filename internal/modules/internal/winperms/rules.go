package winperms

import (
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
)

// rule is what one account is granted, or denied.
type rule struct {
	key    string // the account, as it was written
	sid    acl.SID
	kind   acl.Kind
	rights acl.Rights
	reach  *acl.Flags // nil if any will do
	report *value.Dict
}

func kindName(kind acl.Kind) string {
	if kind == acl.Deny {
		return "deny"
	}
	return "grant"
}

func (t Terms) parseRules(given any, kind acl.Kind, lookUp func(name string) Account) ([]rule, error) {
	byAccount, ok := given.(*value.Dict)
	if !ok && value.Truth(given) {
		return nil, fmt.Errorf("the permissions to %s must be a mapping, such as `Users: {perms: read}`", kindName(kind))
	}
	var rules []rule
	for name, settings := range byAccount.All() {
		r := rule{key: value.Str(name), kind: kind}
		if err := r.read(t, settings); err != nil {
			return nil, fmt.Errorf("the permissions to %s %s: %w", kindName(kind), r.key, err)
		}
		r.sid = lookUp(r.key).SID
		if i := slices.IndexFunc(rules, func(other rule) bool { return other.sid == r.sid }); i >= 0 && r.sid != "" {
			return nil, fmt.Errorf("%s and %s are the same account; list it once", rules[i].key, r.key)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func (r *rule) read(t Terms, given any) error {
	settings, _ := given.(*value.Dict)
	if !value.Truth(settings.Get("perms")) {
		return fmt.Errorf("they must be a mapping with perms, such as `%s: {perms: read}`", r.key)
	}
	r.report = value.NewDict("permissions", settings.Get("perms"))
	words, isList := value.Items(settings.Get("perms"))
	if !isList {
		words = []any{settings.Get("perms")}
	}
	for _, word := range value.Strings(words) {
		rights, err := bitsOf(slices.Concat(t.basic, t.single), word)
		if err != nil {
			return err
		}
		r.rights |= rights
	}
	if settings.Get("applies_to") == nil {
		return nil
	}
	r.report.Set("applies_to", settings.Get("applies_to"))
	reach, err := bitsOf(t.reaches, settings.Text("applies_to"))
	r.reach = &reach
	return err
}

func (r rule) governs(e acl.Entry) bool { return e.Explicit() && e.Kind == r.kind && e.SID == r.sid }

func (r rule) entry(t Terms, folder bool) acl.Entry {
	e := acl.Entry{Kind: r.kind, Rights: r.rights, SID: r.sid}
	if folder {
		if e.Flags = t.usualReach; r.reach != nil {
			e.Flags = *r.reach
		}
	}
	return e
}

// heldBy reports whether the account has entries of its own, and all of them say just this.
func (r rule) heldBy(d acl.Descriptor, folder bool) bool {
	return slices.ContainsFunc(d.Entries, r.governs) && !slices.ContainsFunc(d.Entries, func(e acl.Entry) bool {
		return r.governs(e) && (e.Rights != r.rights || folder && r.reach != nil && e.Flags != *r.reach)
	})
}

func (t Terms) describeEntry(e acl.Entry) *value.Dict {
	described := value.NewDict("applies to", labelOf(t.reaches, e.Flags), "permissions", labelOf(t.basic, e.Rights))
	if described.Text("permissions") == "" {
		var labels []string
		for _, right := range t.single {
			if e.Rights&right.bits != 0 && right.label != "" {
				labels = append(labels, right.label)
			}
		}
		slices.Sort(labels)
		described.Set("permissions", labels)
	}
	return described
}
