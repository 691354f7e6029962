package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// Latest makes sure that a clone is at a repository's current revision.
// Local commits and edits are discarded only with force_reset or force_checkout.
type Latest struct {
	origin
	// The branch, tag or commit of the repository to follow.
	Rev string `arg:"rev" default:"HEAD"`
	// The local branch to be on. Without it, whichever is checked out is moved to rev.
	Branch string `arg:"branch,off"`
	// When False, fetch but leave the working tree where it is.
	UpdateHead bool `arg:"update_head" default:"true"`
	// Discard uncommitted edits when switching to branch.
	ForceCheckout bool `arg:"force_checkout"`
	// Delete what the target holds, if it is not a repository.
	ForceClone bool `arg:"force_clone"`
	// Fetch a branch even if its history was rewritten.
	ForceFetch bool `arg:"force_fetch"`
	// True discards local commits and edits. `remote-changes` does so only when there is another revision to move to.
	ForceReset resetting `arg:"force_reset"`
	// Check out submodules too.
	Submodules bool `arg:"submodules"`
	// Clone without a working tree.
	Bare bool `arg:"bare"`
	// Clone without a working tree, and with every reference.
	Mirror bool `arg:"mirror"`
	// The remote's name.
	Remote string `arg:"remote" default:"origin"`
	// Fetch every tag, and not only those in the branches' history.
	FetchTags bool `arg:"fetch_tags" default:"true"`
	// Delete local tags that the repository does not have.
	SyncTags bool `arg:"sync_tags" default:"true"`
	// Clone only this many commits. Then rev must be a branch or a tag.
	Depth string `arg:"depth,off"`
	// A glob of the branches to fetch.
	RefspecBranch string `arg:"refspec_branch" default:"*"`
	// A glob of the tags to fetch.
	RefspecTag string `arg:"refspec_tag" default:"*"`
}

type resetting int

const (
	never resetting = iota
	onRemoteChanges
	always
)

// UnmarshalValue implements bind.Unmarshaler.
func (r *resetting) UnmarshalValue(v any) error {
	switch {
	case v == "remote-changes":
		*r = onRemoteChanges
	case value.Equal(v, true):
		*r = always
	case value.Truth(v):
		return errors.New("must be True, False or remote-changes")
	}
	return nil
}

type revKind int

const (
	remoteHead revKind = iota
	remoteBranch
	remoteTag
	commitID
)

var hexadecimal = lazy.Regexp(`^[0-9a-fA-F]{4,64}$`)

// following is a Latest state at work.
type following struct {
	Latest
	repo
	list   todo.List
	theirs refs
	kind   revKind
	wanted string // the commit, perhaps abbreviated; "" in an empty repository
}

// Check implements engine.Checker.
func (l Latest) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	l.Bare = l.Bare || l.Mirror
	if l.Bare && l.Rev != "HEAD" {
		return engine.Plan{}, errors.New("a bare clone or a mirror takes no rev")
	}
	f := following{Latest: l, list: todo.List{Preview: value.NewDict()}}
	var err error
	if f.repo, err = l.open(ctx, job, l.Rev, l.Branch, l.Remote); err != nil {
		return engine.Plan{}, err
	}
	if f.theirs, err = f.outside().listRefs(ctx, "ls-remote", l.Name); err != nil {
		return engine.Plan{}, err
	}
	switch err = f.resolve(); {
	case err != nil:
	case !isRepository(l.Target, l.Bare):
		err = f.planFirst()
	case l.Bare:
		err = f.planBare(ctx)
	default:
		err = f.planUpdate(ctx)
	}
	return f.list.Plan("%s is up to date", l.Target), err
}

func (f *following) resolve() error {
	switch {
	case f.Rev == "HEAD":
		f.kind, f.wanted = remoteHead, f.theirs["HEAD"]
	case f.theirs["refs/heads/"+f.Rev] != "":
		f.kind, f.wanted = remoteBranch, f.theirs["refs/heads/"+f.Rev]
	case f.theirs.tag(f.Rev) != "":
		f.kind, f.wanted = remoteTag, f.theirs.tag(f.Rev)
	case hexadecimal().MatchString(f.Rev):
		f.kind, f.wanted = commitID, strings.ToLower(f.Rev)
	default:
		return fmt.Errorf("%s has no branch or tag %s", redact(f.Name), f.Rev)
	}
	if f.Depth != "" && f.kind != remoteBranch && f.kind != remoteTag {
		return errors.New("with depth, rev must be a branch or a tag")
	}
	return nil
}

func (f *following) planFirst() error {
	options := slices.Concat(flag("--mirror", f.Mirror), flag("--bare", f.Bare), flag("--origin="+f.Remote, f.Remote != "origin"),
		valued("--depth", f.Depth), flag("--branch="+f.Rev, f.Depth != ""))
	if err := f.planClone(&f.list, f.repo, clearing{f.ForceClone, "force_clone", "forced clone"}, options...); err != nil || f.wanted == "" {
		return err
	}
	f.list.Add("It", "put at "+f.Rev, func(ctx context.Context, changes *value.Dict) error {
		if !f.Bare {
			if err := f.settleClone(ctx); err != nil {
				return err
			}
		}
		return f.recordRevision(ctx, "", changes)
	})
	return nil
}

func (f *following) settleClone(ctx context.Context) error {
	if f.Branch != "" {
		if err := f.do(ctx, "checkout", "-B", f.Branch, f.wanted, "--"); err != nil {
			return err
		}
	} else if err := f.do(ctx, "reset", "--hard", f.wanted, "--"); err != nil {
		return err
	}
	if err := f.track(ctx); err != nil {
		return err
	}
	return f.updateSubmodules(ctx)
}

func (f *following) updateSubmodules(ctx context.Context) error {
	if !f.Submodules {
		return nil
	}
	return f.do(ctx, "submodule", "update", "--init", "--recursive")
}

func (f *following) recordRevision(ctx context.Context, old string, changes *value.Dict) error {
	now, err := f.commit(ctx, "HEAD")
	if now != old && err == nil {
		changes.Set("revision", oldAndNew(old, now))
	}
	return err
}

// tracks reports whether a branch follows rev, if that is a branch, and follows nothing if it is a tag or a commit.
func (f *following) tracks(ctx context.Context, branch string) (bool, error) {
	if branch == "" || f.kind == remoteHead {
		return true, nil
	}
	merges, _, err := f.ask(ctx, "config", "branch."+branch+".merge")
	if err != nil || f.kind != remoteBranch {
		return merges == "", err
	}
	remote, _, err := f.ask(ctx, "config", "branch."+branch+".remote")
	return remote == f.Remote && merges == "refs/heads/"+f.Rev, err
}

func (f *following) track(ctx context.Context) error {
	branch, err := f.branch(ctx)
	if err != nil {
		return err
	}
	if right, err := f.tracks(ctx, branch); right || err != nil {
		return err
	}
	if f.kind != remoteBranch {
		return f.do(ctx, "branch", "--unset-upstream")
	}
	// `git branch --set-upstream-to` refuses a branch that a shallow clone did not start with.
	if err := f.do(ctx, "config", "branch."+branch+".remote", f.Remote); err != nil {
		return err
	}
	return f.do(ctx, "config", "branch."+branch+".merge", "refs/heads/"+f.Rev)
}
