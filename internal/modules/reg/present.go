package reg

import (
	"context"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/host/acl"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
	"github.com/pinch/pinch/internal/modules/internal/winperms"
)

// Present makes sure that a key exists, and has a value with the given type and data.
type Present struct {
	named
	valueName
	content
	view
	// Owner is the key's, by name or SID.
	Owner string `arg:"win_owner,off"`
	// Grants maps accounts to what they may do with the key: `perms`, which is full_control, read, write or a list of
	// single rights such as query_value, and `applies_to`, which is this_key_only, this_key_subkeys or subkeys_only.
	Grants any `arg:"win_perms"`
	// Denials maps accounts to what they are denied, in the same form.
	Denials any `arg:"win_deny_perms"`
	// Inherit, when False, stops inheriting from the key above; what was inherited stays, unless win_perms_reset is
	// set. It defaults to True where permissions are given, and is otherwise left alone.
	Inherit *bool `arg:"win_inheritance"`
	// Reset removes the permissions that are neither listed nor inherited.
	Reset bool `arg:"win_perms_reset"`
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	k, err := s.parse(s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	request := winperms.Request{Owner: s.Owner, Grants: s.Grants, Denials: s.Denials, Inherit: s.Inherit, Reset: s.Reset}
	wish, err := request.Resolve(ctx, job.Host, winperms.Keys())
	if err != nil {
		return engine.Plan{}, err
	}
	list := todo.List{Preview: value.NewDict()}
	if err := s.planValue(&list, job, k); err != nil {
		return engine.Plan{}, err
	}
	if wish != nil && wish.Missing != nil {
		return engine.Blocked(list.Preview, wish.Missing), nil
	} else if wish != nil {
		err = planAccess(&list, k, wish)
	}
	return list.Plan("%s in %s is already set", label(s.Entry), k), err
}

func (s Present) planValue(list *todo.List, job *engine.Job, k key) error {
	wanted, err := s.encode()
	if err != nil {
		return err
	}
	switch current, err := k.Get(s.Entry); {
	case err == nil && current.Equal(wanted):
		return nil
	case err != nil && !missing(err):
		return fmt.Errorf("reading %s: %w", k, err)
	}
	change := value.NewDict("Key", k.String(), "Entry", label(s.Entry), "Value", wanted.Value(),
		"Owner", nil, "Perms", value.NewDict("Grant", s.Grants, "Deny", s.Denials), "Inheritance", s.Inherit == nil || *s.Inherit)
	if s.Owner != "" {
		change.Set("Owner", s.Owner)
	}
	list.Preview = changes("Will add", change)
	list.Change(fmt.Sprintf("%s in %s", label(s.Entry), k), "set", "reg", value.NewDict("Added", change), func(context.Context) error {
		return k.write(job, s.Entry, wanted, false)
	})
	return nil
}

func planAccess(list *todo.List, k key, wish *winperms.Wish) error {
	const hasChildren = true
	if has, err := k.Access(); err == nil {
		_, lacking := wish.Amend(has, hasChildren, host.AccountName)
		if list.Preview.Update(lacking); lacking.Len() == 0 {
			return nil
		}
	} else if !missing(err) {
		return fmt.Errorf("reading the permissions of %s: %w", k, err)
	}
	list.Add(k.String(), "given its owner and permissions", func(_ context.Context, changes *value.Dict) error {
		var made *value.Dict
		err := k.ChangeAccess(func(has acl.Descriptor) (want acl.Descriptor) {
			want, made = wish.Amend(has, hasChildren, host.AccountName)
			return want
		})
		if err != nil {
			return fmt.Errorf("%s: %w", k, err)
		}
		changes.Update(made)
		return nil
	})
	return nil
}
