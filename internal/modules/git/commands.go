package git

import (
	"context"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/shell"
)

// words is a list of options, or text that a shell would split into one.
type words []string

// UnmarshalValue implements bind.Unmarshaler.
func (w *words) UnmarshalValue(v any) (err error) {
	if text, ok := v.(string); ok {
		*w, err = shell.Split(text)
	} else {
		*w, err = bind.As[[]string](v)
	}
	return err
}

type extras struct {
	// More options for the subcommand.
	Opts words `arg:"opts"`
	// More options for git itself.
	GitOpts words `arg:"git_opts"`
	actor
}

func (e extras) at(job *engine.Job, dir string) repo {
	r := e.in(job, dir)
	r.options = e.GitOpts
	return r
}

// call runs a subcommand with the extra options, and then those of the arguments that are not empty.
func (e extras) call(ctx context.Context, r repo, subcommand string, args ...string) (string, error) {
	return r.run(ctx, slices.Concat([]string{subcommand}, e.Opts, slices.DeleteFunc(args, func(arg string) bool { return arg == "" }))...)
}

type revArgs struct {
	place
	// A branch, tag or other revision.
	Rev string `arg:"rev"`
	extras
}

// revParse runs git rev-parse.
func revParse(ctx context.Context, job *engine.Job, a revArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "rev-parse", a.Rev)
}

// merge runs git merge.
func merge(ctx context.Context, job *engine.Job, a revArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "merge", a.Rev)
}

type checkoutArgs struct {
	place
	// A branch, tag or other revision.
	Rev string `arg:"rev"`
	// Discard uncommitted edits.
	Force bool `arg:"force"`
	extras
}

// checkout runs git checkout.
func checkout(ctx context.Context, job *engine.Job, a checkoutArgs) (string, error) {
	a.Opts = append(flag("--force", a.Force), a.Opts...)
	return a.call(ctx, a.at(job, a.Dir), "checkout", a.Rev)
}

type branchArgs struct {
	place
	// The branch.
	Name string `arg:"name"`
	extras
}

// branch runs git branch.
func branch(ctx context.Context, job *engine.Job, a branchArgs) (bool, error) {
	_, err := a.call(ctx, a.at(job, a.Dir), "branch", a.Name)
	return err == nil, err
}

type tagArgs struct {
	place
	// The tag.
	Name string `arg:"name,required"`
	// The revision to tag; HEAD unless given.
	Ref string `arg:"ref"`
	// A message, which makes the tag an annotated one.
	Message string `arg:"message"`
	extras
}

// tag runs git tag.
func tag(ctx context.Context, job *engine.Job, a tagArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "tag", append(valued("--message", a.Message), "--", a.Name, a.Ref)...)
}

type resetArgs struct {
	place
	extras
}

// reset runs git reset.
func reset(ctx context.Context, job *engine.Job, a resetArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "reset")
}

type fileArgs struct {
	place
	// The file.
	File string `arg:"filename,required"`
	extras
}

// add runs git add.
func add(ctx context.Context, job *engine.Job, a fileArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "add", "--verbose", "--", a.File)
}

// remove runs git rm.
func remove(ctx context.Context, job *engine.Job, a fileArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "rm", "--", a.File)
}

type commitArgs struct {
	place
	// The commit's message.
	Message string `arg:"message,required"`
	extras
	// The one file to commit.
	File string `arg:"filename"`
}

// commit runs git commit.
func commit(ctx context.Context, job *engine.Job, a commitArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "commit", "--message="+a.Message, "--", a.File)
}

type diffArgs struct {
	place
	// The revision to compare from.
	From string `arg:"item1"`
	// The revision to compare to.
	To string `arg:"item2"`
	extras
	// Compare with what is staged.
	Cached bool `arg:"cached"`
	// The paths to limit it to.
	Paths []string `arg:"paths,csv"`
}

// diff runs git diff.
func diff(ctx context.Context, job *engine.Job, a diffArgs) (string, error) {
	return a.call(ctx, a.at(job, a.Dir), "diff", slices.Concat(flag("--cached", a.Cached), []string{a.From, a.To, "--"}, a.Paths)...)
}

type stashArgs struct {
	place
	// What to do, such as pop.
	Action string `arg:"action" default:"save"`
	extras
}

// stash runs git stash.
func stash(ctx context.Context, job *engine.Job, a stashArgs) (string, error) {
	return a.at(job, a.Dir).run(ctx, append([]string{"stash", a.Action}, a.Opts...)...)
}

type initArgs struct {
	place
	// Make a repository without a working tree.
	Bare bool `arg:"bare"`
	layout
	extras
}

// initialize creates a repository.
func initialize(ctx context.Context, job *engine.Job, a initArgs) (string, error) {
	return a.call(ctx, a.at(job, "").outside(), "init", append(a.options(a.Bare), "--", a.Dir)...)
}
