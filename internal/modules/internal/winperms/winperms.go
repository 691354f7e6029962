// Package winperms turns Salt's win_owner, win_perms and their kin into changes to the access of a file or a key.
package winperms

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
)

// Request holds the arguments as they were given.
type Request struct {
	Owner           string
	Grants, Denials any
	Inherit         *bool
	Reset           bool
}

// Wish is the owner and permissions that something should have.
type Wish struct {
	Owner Account // with no name, to leave the owner alone
	// Missing tells of an account that does not exist yet.
	Missing error
	terms   Terms
	rules   []rule
	inherit *bool
	reset   bool
}

// Account has no SID if it does not exist yet.
type Account struct {
	Name string
	SID  acl.SID
}

// Resolve reads a request, and looks its accounts up. It returns nil if nothing is asked for.
func (r Request) Resolve(ctx context.Context, runner host.Runner, terms Terms) (*Wish, error) {
	var missing, failure error
	wish, err := r.Parse(terms, func(name string) Account {
		user, err := runner.User(ctx, name)
		if errors.Is(err, host.ErrNoAccount) {
			missing = cmp.Or(missing, err)
		} else {
			failure = cmp.Or(failure, err)
		}
		return Account{cmp.Or(user.Name, name), user.SID}
	})
	if wish != nil {
		wish.Missing = missing
	}
	return wish, cmp.Or(err, failure)
}

// Parse is Resolve with any way to look accounts up. It returns nil if nothing is asked for.
func (r Request) Parse(terms Terms, lookUp func(name string) Account) (*Wish, error) {
	denials, denyErr := terms.parseRules(r.Denials, acl.Deny, lookUp)
	grants, grantErr := terms.parseRules(r.Grants, acl.Grant, lookUp)
	if err := cmp.Or(denyErr, grantErr); err != nil {
		return nil, err
	}
	wanted := &Wish{terms: terms, rules: append(denials, grants...), inherit: r.Inherit, reset: r.Reset}
	if len(wanted.rules) > 0 || wanted.reset {
		wanted.inherit = cmp.Or(wanted.inherit, new(true))
	}
	switch {
	case wanted.reset && !*wanted.inherit && len(grants) == 0:
		return nil, errors.New("win_perms_reset without inheritance would leave nobody any permission; add win_perms")
	case r.Owner != "":
		wanted.Owner = lookUp(r.Owner)
	case wanted.inherit == nil:
		return nil, nil
	}
	return wanted, nil
}

// Amend returns what a descriptor should become, and the changes in Salt's terms.
func (w *Wish) Amend(d acl.Descriptor, folder bool, nameOf func(acl.SID) string) (acl.Descriptor, *value.Dict) {
	changes := value.NewDict()
	if w.Owner.Name != "" && w.Owner.SID != d.Owner {
		d.Owner = w.Owner.SID
		changes.Set("owner", w.Owner.Name)
	}
	if w.inherit != nil && *w.inherit == d.Protected {
		if d.Protected = false; !*w.inherit {
			d = d.Protect()
		}
		changes.Set("inheritance", *w.inherit)
	}
	unlisted := func(e acl.Entry) bool {
		return w.reset && e.Explicit() && !slices.ContainsFunc(w.rules, func(r rule) bool { return r.governs(e) })
	}
	for _, e := range d.Entries {
		if unlisted(e) {
			section(section(changes, "remove_perms"), nameOf(e.SID)).Set(kindName(e.Kind), w.terms.describeEntry(e))
		}
	}
	d = d.Without(unlisted)
	for _, r := range w.rules {
		if !r.heldBy(d, folder) {
			d = d.Without(r.governs).With(r.entry(w.terms, folder))
			section(changes, kindName(r.kind)+"_perms").Set(r.key, r.report)
		}
	}
	return d, changes
}

func section(in *value.Dict, key string) *value.Dict {
	if !in.Has(key) {
		in.Set(key, value.NewDict())
	}
	return in.Dict(key)
}
