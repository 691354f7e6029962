package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

type place struct {
	// The repository.
	Dir string `arg:"cwd,required"`
}

type placeArgs struct {
	place
	actor
}

type versionArgs struct {
	// Return a list of its parts.
	Parts bool `arg:"versioninfo"`
}

// version returns git's version.
func version(ctx context.Context, job *engine.Job, args versionArgs) (any, error) {
	out, err := actor{}.in(job, "").run(ctx, "--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	if !args.Parts {
		return number, err
	}
	parts := value.NewList()
	for part := range strings.SplitSeq(number, ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts.Append(n)
		} else {
			parts.Append(part)
		}
	}
	return parts, err
}

type revisionOf struct {
	place
	// A branch, tag or other revision.
	Rev string `arg:"rev" default:"HEAD"`
}

type revisionArgs struct {
	revisionOf
	// Abbreviate it.
	Short bool `arg:"short"`
	actor
}

// revision returns the ID of a revision.
func revision(ctx context.Context, job *engine.Job, args revisionArgs) (string, error) {
	return args.in(job, args.Dir).run(ctx, slices.Concat([]string{"rev-parse"}, flag("--short", args.Short), []string{args.Rev})...)
}

type describeArgs struct {
	revisionOf
	actor
}

// describe names a revision by the nearest tag.
func describe(ctx context.Context, job *engine.Job, args describeArgs) (string, error) {
	return args.in(job, args.Dir).run(ctx, "describe", "--always", args.Rev)
}

// currentBranch returns the branch that is checked out, or HEAD if none is.
func currentBranch(ctx context.Context, job *engine.Job, args placeArgs) (string, error) {
	name, err := args.in(job, args.Dir).branch(ctx)
	return cmp.Or(name, "HEAD"), err
}

type branchesArgs struct {
	place
	// List the remotes' branches instead.
	Remote bool `arg:"remote"`
	actor
}

// listBranches lists the branches.
func listBranches(ctx context.Context, job *engine.Job, args branchesArgs) ([]string, error) {
	all, err := args.in(job, args.Dir).listRefs(ctx, "show-ref")
	if args.Remote {
		return all.under("refs/remotes/"), err
	}
	return all.under("refs/heads/"), err
}

// listTags lists the tags.
func listTags(ctx context.Context, job *engine.Job, args placeArgs) ([]string, error) {
	all, err := args.in(job, args.Dir).listRefs(ctx, "show-ref")
	return all.under("refs/tags/"), err
}

// isWorktree reports whether a folder is in a working tree that `git worktree add` made.
func isWorktree(ctx context.Context, job *engine.Job, args placeArgs) (bool, error) {
	own, err := args.in(job, args.Dir).run(ctx, "rev-parse", "--absolute-git-dir")
	_, missing := os.Stat(filepath.Join(own, "commondir"))
	return err == nil && missing == nil, nil
}

// status lists the files that are modified, new, deleted or untracked.
func status(ctx context.Context, job *engine.Job, args placeArgs) (map[string][]string, error) {
	out, err := args.in(job, args.Dir).run(ctx, "status", "-z", "--porcelain")
	words := map[string]string{"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}
	files, rows := map[string][]string{}, strings.Split(out, "\x00")
	for i := 0; i < len(rows) && len(rows[i]) > 3; i++ {
		code := strings.TrimSpace(rows[i][:2])
		word := cmp.Or(words[code], code)
		files[word] = append(files[word], rows[i][3:])
		if strings.ContainsAny(code, "RC") {
			i++ // the name that it had before
		}
	}
	return files, err
}

type redacting struct {
	actor
	// Hide the credentials in URLs.
	Redact bool `arg:"redact_auth" default:"true"`
}

type remotesArgs struct {
	place
	redacting
}

// remotes returns each remote's fetch and push URLs.
func remotes(ctx context.Context, job *engine.Job, args remotesArgs) (*value.Dict, error) {
	out, err := args.in(job, args.Dir).run(ctx, "remote", "--verbose")
	if args.Redact {
		out = redact(out)
	}
	all := value.NewDict()
	for line := range strings.Lines(out) {
		name, rest, _ := strings.Cut(line, "\t")
		for _, use := range []string{"fetch", "push"} {
			if address, _, ok := strings.Cut(rest, " ("+use+")"); ok {
				urls := all.Dict(name).Clone()
				urls.Set(use, address)
				all.Set(name, urls)
			}
		}
	}
	return all, err
}

type remoteGetArgs struct {
	place
	// The remote.
	Remote string `arg:"remote" default:"origin"`
	redacting
}

// remoteGet returns a remote's fetch and push URLs.
func remoteGet(ctx context.Context, job *engine.Job, args remoteGetArgs) (*value.Dict, error) {
	all, err := remotes(ctx, job, remotesArgs{args.place, args.redacting})
	if err == nil && !all.Has(args.Remote) {
		err = fmt.Errorf("%s has no remote %s", args.Dir, args.Remote)
	}
	return all.Dict(args.Remote), err
}
