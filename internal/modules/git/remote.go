package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

type reaching struct {
	extras
	credentials
}

// reach returns a git that can log in to a remote, which is a URL or the name of one.
func (a reaching) reach(ctx context.Context, job *engine.Job, dir, remote string) (repo, error) {
	r := a.at(job, dir)
	if dir == "" {
		r = r.outside()
	}
	if err := operands(remote); err != nil {
		return r, err
	}
	address, err := r.run(ctx, "ls-remote", "--get-url", cmp.Or(remote, "origin"))
	if err != nil {
		return r, err
	}
	return a.lend(ctx, r, address)
}

func (a reaching) callRemote(ctx context.Context, job *engine.Job, dir, remote, subcommand string, args ...string) (string, error) {
	r, err := a.reach(ctx, job, dir, remote)
	if err != nil {
		return "", err
	}
	return a.call(ctx, r, subcommand, args...)
}

type cloneArgs struct {
	// The clone's folder or, with name, the folder that is to hold it.
	Dir string `arg:"cwd,required"`
	// The repository's URL or path.
	URL string `arg:"url,required"`
	// The name of the clone's folder.
	Name string `arg:"name"`
	reaching
}

// clone clones a repository.
func clone(ctx context.Context, job *engine.Job, a cloneArgs) (bool, error) {
	_, err := a.callRemote(ctx, job, "", a.URL, "clone", "--", a.URL, filepath.Join(a.Dir, a.Name))
	return err == nil, err
}

type fetchArgs struct {
	place
	// The remote.
	Remote string `arg:"remote"`
	// Fetch a branch even if its history was rewritten.
	Force bool `arg:"force"`
	// The references to fetch.
	Refspecs []string `arg:"refspecs,csv"`
	reaching
}

// fetchRemote fetches, and returns the new and updated branches and tags.
func fetchRemote(ctx context.Context, job *engine.Job, a fetchArgs) (*value.Dict, error) {
	r := a.at(job, a.Dir)
	before, err := r.listRefs(ctx, "show-ref")
	if err != nil {
		return nil, err
	}
	if _, err := a.callRemote(ctx, job, a.Dir, a.Remote, "fetch", slices.Concat(flag("--force", a.Force), []string{a.Remote}, a.Refspecs)...); err != nil {
		return nil, err
	}
	after, err := r.listRefs(ctx, "show-ref")
	return fetched(before, after), err
}

func fetched(before, after refs) *value.Dict {
	lists, moved := map[string][]string{}, value.NewDict()
	for _, name := range after.under("refs/remotes/") {
		_, branch, _ := strings.Cut(name, "/")
		if old, now := before["refs/remotes/"+name], after["refs/remotes/"+name]; old == "" && branch != "HEAD" {
			lists["new branches"] = append(lists["new branches"], branch)
		} else if old != now && branch != "HEAD" {
			moved.Set(branch, oldAndNew(old[:7], now[:7]))
		}
	}
	for _, tag := range after.under("refs/tags/") {
		if old := before.tag(tag); old == "" {
			lists["new tags"] = append(lists["new tags"], tag)
		} else if old != after.tag(tag) {
			lists["updated tags"] = append(lists["updated tags"], tag)
		}
	}
	news := value.Of(lists).(*value.Dict)
	if moved.Len() > 0 {
		news.Set("updated branches", moved)
	}
	return news
}

type pullArgs struct {
	place
	reaching
}

// pull runs git pull.
func pull(ctx context.Context, job *engine.Job, a pullArgs) (string, error) {
	return a.callRemote(ctx, job, a.Dir, "", "pull")
}

type refArgs struct {
	// The repository.
	Dir string `arg:"cwd"`
	// The remote's name or URL.
	Remote string `arg:"remote"`
	// The reference.
	Ref string `arg:"ref"`
	reaching
}

// push runs git push.
func push(ctx context.Context, job *engine.Job, a refArgs) (string, error) {
	return a.callRemote(ctx, job, a.Dir, a.Remote, "push", a.Remote, a.Ref)
}

// lsRemote returns a remote's references and their IDs.
func lsRemote(ctx context.Context, job *engine.Job, a refArgs) (map[string]string, error) {
	r, err := a.reach(ctx, job, a.Dir, a.Remote)
	if err != nil {
		return nil, err
	}
	return r.listRefs(ctx, slices.Concat([]string{"ls-remote"}, a.Opts, []string{cmp.Or(a.Remote, "origin")}, flag(a.Ref, a.Ref != ""))...)
}

type remoteRefsArgs struct {
	// The repository's URL or path.
	URL string `arg:"url,required"`
	// List branches only.
	Heads bool `arg:"heads"`
	// List tags only.
	Tags bool `arg:"tags"`
	actor
	credentials
	// A pattern that references must match.
	Filter string `arg:"filter"`
}

// remoteRefs returns a repository's references and their IDs.
func remoteRefs(ctx context.Context, job *engine.Job, a remoteRefsArgs) (map[string]string, error) {
	options := extras{Opts: append(flag("--heads", a.Heads), flag("--tags", a.Tags)...), actor: a.actor}
	return lsRemote(ctx, job, refArgs{Remote: a.URL, Ref: a.Filter, reaching: reaching{options, a.credentials}})
}

type submoduleArgs struct {
	place
	// What to do, such as update.
	Command string `arg:"command,required"`
	reaching
}

// submodule runs git submodule.
func submodule(ctx context.Context, job *engine.Job, a submoduleArgs) (string, error) {
	a.Opts = append(words{a.Command}, a.Opts...)
	return a.callRemote(ctx, job, a.Dir, "", "submodule")
}

type remoteSetArgs struct {
	place
	// The URL to fetch from.
	URL string `arg:"url,required"`
	// The remote.
	Remote string `arg:"remote" default:"origin"`
	actor
	// The URL to push to, if it is another.
	PushURL string `arg:"push_url"`
}

// remoteSet adds a remote or changes its URLs, and returns them.
func remoteSet(ctx context.Context, job *engine.Job, a remoteSetArgs) (*value.Dict, error) {
	r, get := a.in(job, a.Dir), remoteGetArgs{a.place, a.Remote, redacting{a.actor, true}}
	action := "set-url"
	if _, err := remoteGet(ctx, job, get); err != nil {
		action = "add"
	}
	err := r.do(ctx, "remote", action, "--", a.Remote, a.URL)
	if err == nil && a.PushURL != "" {
		err = r.do(ctx, "remote", "set-url", "--push", "--", a.Remote, a.PushURL)
	}
	if err != nil {
		return nil, err
	}
	return remoteGet(ctx, job, get)
}
