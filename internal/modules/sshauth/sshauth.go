// Package sshauth manages the keys that may log in as a user.
package sshauth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/authkeys"
	"github.com/pinch/pinch/internal/modules/internal/userfile"
)

// Module returns the ssh_auth module.
func Module() engine.Module {
	return engine.Module{Name: "ssh_auth", States: []engine.StateFunction{
		engine.State[Present]("present").Ignores("fingerprint_hash_type"),
		engine.State[Absent]("absent").Ignores("fingerprint_hash_type"),
		engine.State[Manage]("manage").Ignores("fingerprint_hash_type"),
	}}
}

// Target names a file of authorized keys.
type Target struct {
	// User is the account that the keys log in to.
	User string `arg:"user,required"`
	// Config is the file, as an absolute path or one within the home. In it, %u is the user and %h the home.
	Config string `arg:"config" default:".ssh/authorized_keys"`
	// AllowLockout permits a change that leaves the controller without a key to log in with.
	AllowLockout bool `arg:"allow_lockout"`
}

// store finds the file. With orphans, it also finds one that has outlived its user.
func (t Target) store(ctx context.Context, job *engine.Job, orphans bool) (authkeys.Store, error) {
	store, err := authkeys.Locate(ctx, job.Host, t.User, t.Config)
	if orphans && errors.Is(err, host.ErrNoAccount) {
		if orphan, ok := authkeys.LocateOrphan(t.User, t.Config); ok {
			store, err = orphan, nil
		}
	}
	store.AllowLockout = t.AllowLockout
	return store, err
}

// Named is the keys that a state names.
type Named struct {
	// Name is the key: a whole line of authorized_keys, or its base64 with perhaps a comment. With source, it is only a label.
	Name string `arg:"name,required"`
	Target
	authkeys.Defaults
	// Source is a file of keys, one a line: a salt:// or HTTP URL, or a path on the host.
	Source string `arg:"source"`
}

func (n Named) keys(ctx context.Context, job *engine.Job) ([]authkeys.Key, error) {
	if n.Source != "" {
		return n.Fetch(ctx, job, n.Source)
	}
	key, err := n.Key(n.Name)
	return []authkeys.Key{key}, err
}

// label returns the name under which changes to the state's own keys are listed.
func (n Named) label(keys []authkeys.Key) string {
	if n.Source != "" {
		return n.Name
	}
	return keys[0].Text
}

// unready turns the lack of something that an earlier state may provide into a plan, and any other fault into an error.
func unready(err error, source string) (engine.Plan, error) {
	if errors.Is(err, host.ErrNoAccount) || errors.Is(err, userfile.ErrNoHome) ||
		errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(source) {
		return engine.Blocked(nil, err), nil
	}
	return engine.Plan{}, err
}

// refused handles an edit that cannot be made. In a preview, the file lacks the keys that
// earlier states would have added, and with one of those the controller may keep its way in.
func refused(ctx context.Context, job *engine.Job, store authkeys.Store, edit authkeys.Edit, cause error) (engine.Plan, error) {
	if job.Step == nil {
		return engine.Plan{}, cause
	}
	pending := slices.DeleteFunc(slices.Clone(job.Step.Run), func(chunk *compile.Chunk) bool {
		entry := job.Step.Result(chunk)
		return entry == nil || entry.Get("result") != nil
	})
	coming, _ := declaredBy(ctx, job, pending, store) // a pending state has read its keys
	if edit.Drop != nil {
		coming = slices.DeleteFunc(coming, edit.Drop)
	}
	edit.Want = slices.Concat(edit.Want, coming)
	changes, err := store.Preview(ctx, job, edit)
	if err != nil || len(coming) == 0 {
		return engine.Plan{}, cause
	}
	changes = slices.DeleteFunc(changes, func(c authkeys.Change) bool { return c.Action != authkeys.Removed })
	plan := engine.Blocked(itemized(changes), cause)
	plan.Comment = summary("Would change", store, changes)
	return plan, nil
}

// summary lists changes for people. The heading says what became of the file.
func summary(heading string, store authkeys.Store, changes []authkeys.Change) string {
	var text strings.Builder
	text.WriteString(heading + " " + store.Path() + ":")
	for _, change := range changes {
		text.WriteString("\n" + describe(change))
	}
	return text.String()
}

func describe(change authkeys.Change) string { return fmt.Sprintf("%s: %s", change.Action, change.Key) }

// itemized returns changes by key, each with the key's comment and fingerprint.
func itemized(changes []authkeys.Change) *value.Dict {
	items := value.NewDict()
	for _, change := range changes {
		items.Set(change.Key.Text, describe(change))
	}
	return items
}

// standingWarnings is for a file that needs no change. On Windows, one that was made by hand often has permissions that sshd rejects.
func standingWarnings(store authkeys.Store) []string {
	if host.Windows {
		return store.Warnings()
	}
	return nil
}

func optionWarnings(keys []authkeys.Key) []string {
	var warnings []string
	for _, key := range keys {
		if option := key.StrangeOption(); option != "" {
			warnings = append(warnings, fmt.Sprintf("sshd may refuse the key %s for its option %q", key, option))
		}
	}
	return warnings
}
