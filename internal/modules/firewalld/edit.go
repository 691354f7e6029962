package firewalld

import (
	"context"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// edit collects the changes to a zone or a service, in the permanent configuration.
type edit struct {
	job      *engine.Job
	scope    scope
	isNew    bool
	commands [][]string
	// last follows the reload.
	last    [][]string
	changes *value.Dict
}

// list is one of a zone's or a service's lists, and what it should hold.
type list struct {
	key    string // in the changes
	noun   string // as in --add-NOUN
	lister string
	want   []string
	prune  bool
}

func (e *edit) record(key string, old, wanted any) {
	e.changes.Set(key, value.NewDict("old", old, "new", wanted))
}

func (e *edit) add(prefix string, items ...string) {
	for _, item := range items {
		// One item a command: given several, firewall-cmd succeeds if any one does.
		e.commands = append(e.commands, append([]string{prefix + item}, e.scope...))
	}
}

// lacking returns the items that the others lack, whatever the quotes and spaces in a rich rule.
func lacking(items, others []string) []string {
	plain := func(text string) []string { return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text)) }
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return slices.Equal(plain(item), plain(other)) })
	})
}

func (e *edit) read(ctx context.Context, l list) ([]string, error) {
	if e.isNew {
		return nil, nil
	}
	out, err := e.scope.run(ctx, e.job, l.lister)
	if l.noun == "rich-rule" {
		return tool.Lines(out), err
	}
	return strings.Fields(out), err
}

func (e *edit) reconcile(ctx context.Context, l list) error {
	if len(l.want) == 0 && !l.prune {
		return nil
	}
	have, err := e.read(ctx, l)
	if err != nil {
		return err
	}
	missing, result := lacking(l.want, have), l.want
	var extra []string
	if l.prune {
		extra = lacking(have, l.want)
	} else {
		// firewalld may know an item under another spelling, or within a range. One that it rejects fails when added.
		missing = slices.DeleteFunc(missing, func(item string) bool {
			if len(have) == 0 {
				return false
			}
			known, _ := e.scope.query(ctx, e.job, "--query-"+l.noun+"="+item)
			return known
		})
		result = slices.Concat(have, missing)
	}
	if len(missing)+len(extra) == 0 {
		return nil
	}
	e.add("--add-"+l.noun+"=", missing...)
	if len(extra) > 0 {
		e.add("--remove-"+l.noun+"=", extra...)
		// A removal may have taken a wanted item with it, for the same reasons.
		e.add("--add-"+l.noun+"=", missing...)
	}
	if l.noun == "forward-port" {
		e.record(l.key, describeForwards(have), describeForwards(result))
	} else {
		e.record(l.key, value.ListOf(have), value.ListOf(result))
	}
	return nil
}

// plan reloads only once every change is made, so a failure leaves the running firewall as it was.
func (e *edit) plan(ctx context.Context, subject string, lists ...list) (engine.Plan, error) {
	for _, l := range lists {
		if err := e.reconcile(ctx, l); err != nil {
			return tool.Unread(err)
		}
	}
	if e.changes.Len() == 0 {
		return engine.Satisfied("%s is as it should be", subject), nil
	}
	return tool.Change(subject, "changed: "+strings.Join(e.changes.Names(), ", "), e.changes, func(ctx context.Context) error {
		for _, words := range slices.Concat(e.commands, [][]string{{"--reload"}}, e.last) {
			if _, err := run(ctx, e.job, words...); err != nil {
				return err
			}
		}
		return nil
	}), nil
}
