package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
)

func (f *following) planRemote(ctx context.Context) error {
	address, exists, err := f.ask(ctx, "config", "remote."+f.Remote+".url")
	switch {
	case !exists:
		f.list.Change("The remote "+f.Remote, "added", "new", redact(f.Name)+" => "+f.Remote, func(ctx context.Context) error {
			return f.do(ctx, "remote", "add", f.Remote, f.Name)
		})
	case address != f.Name && address != f.embedded(f.Name):
		f.list.Add("The remote "+f.Remote, "set to "+redact(f.Name), func(ctx context.Context, _ *value.Dict) error {
			return f.do(ctx, "remote", "set-url", f.Remote, f.Name)
		})
	}
	return err
}

func (f *following) refspecs() []string {
	branches := func(glob string) string { return fmt.Sprintf("refs/heads/%s:refs/remotes/%s/%[1]s", glob, f.Remote) }
	tags := func(glob string) string { return fmt.Sprintf("+refs/tags/%s:refs/tags/%[1]s", glob) }
	switch {
	case f.Mirror:
		return nil
	case f.Depth != "" && f.kind == remoteBranch: // the other references would bring in all of the history
		return []string{branches(f.Rev)}
	case f.kind == remoteTag && (f.Depth != "" || !f.FetchTags):
		return []string{tags(f.Rev)}
	case f.FetchTags:
		return []string{branches(f.RefspecBranch), tags(f.RefspecTag)}
	}
	return []string{"+" + branches("*")}
}

func (f *following) fetch(ctx context.Context) error {
	err := f.do(ctx, slices.Concat([]string{"fetch"}, flag("--force", f.ForceFetch), []string{f.Remote}, f.refspecs())...)
	if err != nil && strings.Contains(err.Error(), "non-fast-forward") {
		return fmt.Errorf("%w\nThe history was rewritten; to accept that, set force_fetch: True", err)
	}
	return err
}

// newTags returns the tags that a fetch would add.
func (f *following) newTags(ours refs) []string {
	if !f.FetchTags || f.Depth != "" {
		return nil
	}
	return slices.DeleteFunc(f.theirs.under("refs/tags/"), func(tag string) bool {
		return ours.tag(tag) != "" || !pyre.Fnmatch(f.RefspecTag, tag)
	})
}

// planFetch reports whether it planned a fetch.
func (f *following) planFetch(ours refs, haveCommit bool) bool {
	gone := slices.DeleteFunc(ours.under("refs/tags/"), func(tag string) bool { return f.theirs.tag(tag) != "" })
	if f.SyncTags && len(gone) > 0 {
		f.list.Change("Each of the tags "+strings.Join(gone, ", "), "deleted", "deleted_tags", gone, func(ctx context.Context) error {
			return f.do(ctx, append([]string{"tag", "--delete", "--"}, gone...)...)
		})
	}
	added := f.newTags(ours)
	if haveCommit && len(added) == 0 &&
		(f.kind != remoteBranch || ours["refs/remotes/"+f.Remote+"/"+f.Rev] == f.wanted) &&
		(f.kind != remoteTag || ours.tag(f.Rev) == f.wanted) {
		return false
	}
	f.list.Add(redact(f.Name), "fetched", func(ctx context.Context, changes *value.Dict) error {
		err := f.fetch(ctx)
		if err == nil && len(added) > 0 {
			changes.Set("new_tags", added)
		}
		return err
	})
	return true
}

func (f *following) planBare(ctx context.Context) error {
	ours, err := f.listRefs(ctx, "show-ref", "--head", "--dereference")
	if err != nil {
		return err
	}
	stale := len(f.newTags(ours)) > 0
	for _, branch := range f.theirs.under("refs/heads/") {
		id := f.theirs["refs/heads/"+branch]
		stale = stale || pyre.Fnmatch(f.RefspecBranch, branch) && ours["refs/heads/"+branch] != id && ours["refs/remotes/"+f.Remote+"/"+branch] != id
	}
	if err := f.planRemote(ctx); err != nil || !stale {
		return err
	}
	f.list.Add(redact(f.Name), "fetched", func(ctx context.Context, changes *value.Dict) error {
		if err := f.fetch(ctx); err != nil {
			return err
		}
		return f.recordRevision(ctx, ours["HEAD"], changes)
	})
	return nil
}
