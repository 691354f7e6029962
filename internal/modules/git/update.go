package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// position is where a working tree stands.
type position struct {
	ours      refs
	branch    string // "" when detached
	switching bool   // the state names another branch
	base      string // the commit that has to move to the wanted one; "" if there is none to lose
	dirty     bool
}

func (f *following) locate(ctx context.Context) (p position, err error) {
	if p.ours, err = f.listRefs(ctx, "show-ref", "--head", "--dereference"); err != nil {
		return p, err
	}
	if p.branch, err = f.branch(ctx); err != nil {
		return p, err
	}
	p.base, p.switching = p.ours["HEAD"], f.Branch != "" && f.Branch != p.branch
	if p.switching {
		p.base = p.ours["refs/heads/"+f.Branch]
	}
	edits, err := f.run(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules")
	p.dirty = edits != ""
	return p, err
}

func (f *following) planUpdate(ctx context.Context) error {
	p, err := f.locate(ctx)
	head := p.ours["HEAD"]
	switch tagged := p.ours.tag(f.Rev); {
	case err != nil:
		return err
	case f.wanted == "" && head != "":
		return fmt.Errorf("%s is empty or has no default branch, and %s has commits", redact(f.Name), f.Target)
	case f.wanted == "":
		return nil
	case f.kind == remoteTag && tagged != "" && tagged != f.wanted && f.ForceReset == never:
		return fmt.Errorf("the tag %s has moved from %.7s to %.7s; to follow it, set force_reset: True", f.Rev, tagged, f.wanted)
	case p.dirty && strings.HasPrefix(head, f.wanted) && f.ForceReset != always:
		return nil
	}
	known, err := f.commit(ctx, f.wanted)
	if err = cmp.Or(err, f.planRemote(ctx)); err != nil {
		return err
	}
	fetching := f.planFetch(p.ours, known != "")
	switch {
	case !p.switching && !f.UpdateHead:
		return nil
	case !p.switching && !p.dirty && head != "" && head == known:
		return f.planUpkeep(ctx, p)
	}
	return f.planMove(ctx, p, known, fetching)
}

func (f *following) planMove(ctx context.Context, p position, known string, fetching bool) error {
	switch {
	case p.dirty && f.ForceReset == never:
		return fmt.Errorf("%s has uncommitted edits; to discard them, set force_reset: True or remote-changes", f.Target)
	case p.dirty && p.switching && !f.ForceCheckout:
		return fmt.Errorf("%s has uncommitted edits; to discard them and switch to %s, set force_checkout: True", f.Target, f.Branch)
	case known != "":
		if _, err := f.fastForwards(ctx, p); err != nil {
			return err
		}
	}
	head := p.ours["HEAD"]
	if !strings.HasPrefix(head, f.wanted) {
		f.list.Preview.Set("revision", oldAndNew(head, f.wanted))
	} else if p.dirty {
		f.list.Preview.Set("forced update", true)
	}
	phrase := fmt.Sprintf("moved to %s (%.7s)", f.Rev, f.wanted)
	if p.dirty {
		phrase += ", without its uncommitted edits"
	}
	f.list.Add(f.Target, phrase, func(ctx context.Context, changes *value.Dict) error {
		forward, err := f.fastForwards(ctx, p)
		if err != nil {
			return err
		}
		if err := f.move(ctx, p, forward); err != nil {
			return err
		}
		if !forward || p.dirty && f.ForceReset == always && !fetching {
			changes.Set("forced update", true)
		}
		return cmp.Or(f.recordRevision(ctx, head, changes), f.track(ctx), f.updateSubmodules(ctx))
	})
	return nil
}

// fastForwards reports whether moving keeps every commit, and fails if it would lose some without leave to.
func (f *following) fastForwards(ctx context.Context, p position) (bool, error) {
	if known, err := f.commit(ctx, f.wanted); known == "" {
		return false, cmp.Or(err, fmt.Errorf("the commit %s is in nothing that was fetched from %s", f.wanted, redact(f.Name)))
	}
	if p.base == "" {
		return true, nil
	}
	_, forward, err := f.ask(ctx, "merge-base", "--is-ancestor", p.base, f.wanted)
	if err == nil && !forward && f.ForceReset == never {
		err = fmt.Errorf("%s is at %.7s, which %s (%.7s) does not descend from; to move there anyway, set force_reset: True", f.Target, p.base, f.Rev, f.wanted)
	}
	return forward, err
}

func (f *following) move(ctx context.Context, p position, forward bool) error {
	switch {
	case p.switching:
		return f.do(ctx, append(append([]string{"checkout"}, flag("--force", f.ForceCheckout)...), "-B", f.Branch, f.wanted, "--")...)
	case !forward || p.dirty:
		return f.do(ctx, "reset", "--hard", f.wanted, "--")
	}
	// Unlike a reset, this stops at an untracked file that is in the way.
	return f.do(ctx, "merge", "--ff-only", f.wanted)
}

var staleSubmodule = lazy.Regexp(`(?m)^[-+]`)

// planUpkeep is for a clone that is at the right commit.
func (f *following) planUpkeep(ctx context.Context, p position) error {
	right, err := f.tracks(ctx, p.branch)
	if !right {
		f.list.Add("The upstream of "+p.branch, "corrected", func(ctx context.Context, _ *value.Dict) error { return f.track(ctx) })
	}
	if err != nil || !f.Submodules {
		return err
	}
	status, err := f.run(ctx, "submodule", "status", "--recursive")
	if staleSubmodule().MatchString(status) {
		f.list.Add("Each submodule", "updated", func(ctx context.Context, _ *value.Dict) error { return f.updateSubmodules(ctx) })
	}
	return err
}
