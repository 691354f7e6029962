package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

// Detached makes sure that a clone has a revision checked out, on no branch.
type Detached struct {
	origin
	// The branch, tag or commit of the repository.
	Rev string `arg:"rev,required"`
	// The remote's name.
	Remote string `arg:"remote" default:"origin"`
	// Delete what the target holds, if it is not a repository.
	ForceClone bool `arg:"force_clone"`
	// Discard uncommitted edits that are in the way.
	ForceCheckout bool `arg:"force_checkout"`
	// When False, use only what the clone has fetched already.
	FetchRemote bool `arg:"fetch_remote" default:"true"`
	// Discard all uncommitted edits.
	HardReset bool `arg:"hard_reset"`
	// Check out submodules too.
	Submodules bool `arg:"submodules"`
}

// Check implements engine.Checker.
func (d Detached) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	r, err := d.open(ctx, job, d.Rev, d.Remote)
	if err != nil {
		return engine.Plan{}, err
	}
	f := following{repo: r, list: todo.List{Preview: value.NewDict()}, Latest: Latest{
		origin: d.origin, Rev: d.Rev, Remote: d.Remote, Submodules: d.Submodules,
		ForceFetch: true, FetchTags: true, RefspecBranch: "*", RefspecTag: "*",
	}}
	cloned := isRepository(d.Target, false)
	if err := d.resolve(ctx, &f, cloned); err != nil {
		return engine.Plan{}, err
	}
	var p position
	if cloned {
		p, err = d.planRefresh(ctx, &f)
	} else if err = (clearing{d.ForceClone, "force_clone", "forced clone"}).plan(&f.list, d.Target); err == nil {
		f.list.Add(redact(d.Name), "cloned to "+d.Target, func(ctx context.Context, _ *value.Dict) error {
			return r.outside().do(ctx, "clone", "--no-checkout", "--origin="+d.Remote, "--", d.Name, d.Target)
		})
	}
	if head := p.ours["HEAD"]; !strings.HasPrefix(head, f.wanted) {
		if cloned {
			f.list.Preview.Set("HEAD", oldAndNew(head, f.wanted))
		}
		f.list.Add(d.Rev, "checked out in "+d.Target, func(ctx context.Context, changes *value.Dict) error {
			if err := r.do(ctx, append(append([]string{"checkout"}, flag("--force", d.ForceCheckout)...), "--detach", f.wanted)...); err != nil {
				return err
			}
			now, err := r.commit(ctx, "HEAD")
			changes.Set("HEAD", oldAndNew(head, now))
			return cmp.Or(err, f.updateSubmodules(ctx))
		})
	}
	return f.list.Plan("%s is already at %s", d.Target, d.Rev), err
}

// resolve asks the repository only when the clone cannot answer.
func (d Detached) resolve(ctx context.Context, f *following, cloned bool) (err error) {
	if cloned && (!d.FetchRemote || hexadecimal().MatchString(d.Rev)) {
		for _, rev := range []string{"refs/remotes/" + d.Remote + "/" + d.Rev, d.Rev} {
			if f.wanted, err = f.commit(ctx, rev); f.wanted != "" || err != nil {
				return err
			}
		}
		if !d.FetchRemote {
			return fmt.Errorf("%s has no revision %s, and fetch_remote is False", d.Target, d.Rev)
		}
	}
	if f.theirs, err = f.outside().listRefs(ctx, "ls-remote", d.Name); err != nil {
		return err
	}
	return f.resolve()
}

func (d Detached) planRefresh(ctx context.Context, f *following) (position, error) {
	p, err := f.locate(ctx)
	if err != nil {
		return p, err
	}
	known, err := f.commit(ctx, f.wanted)
	err = cmp.Or(err, f.planRemote(ctx))
	if known == "" {
		f.list.Add(redact(d.Name), "fetched", func(ctx context.Context, _ *value.Dict) error { return f.fetch(ctx) })
	}
	if p.dirty && d.HardReset {
		f.list.Add("Each uncommitted edit", "discarded", func(ctx context.Context, _ *value.Dict) error { return f.do(ctx, "reset", "--hard") })
	}
	return p, err
}
