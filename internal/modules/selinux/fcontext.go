package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Context describes a rule that labels files.
type Context struct {
	// The paths, as a regular expression such as /srv/www(/.*)?.
	Name string `arg:"name,required"`
	// The kind of file: a (all), f, d, c, b, s, l or p.
	FileType string `arg:"filetype" default:"a"`
	// The SELinux type, such as httpd_sys_content_t.
	Type string `arg:"sel_type"`
	// The SELinux user.
	User string `arg:"sel_user"`
	// The MLS range.
	Level string `arg:"sel_level"`
}

func (c Context) kind() (string, error) {
	kind, known := map[string]string{
		"a": "all files", "f": "regular file", "d": "directory", "c": "character device",
		"b": "block device", "s": "socket", "l": "symbolic link", "p": "named pipe",
	}[c.FileType]
	if !known {
		return "", fmt.Errorf("filetype must be a, f, d, c, b, s, l or p, not %q", c.FileType)
	}
	return kind, nil
}

func parseLabel(label string) *value.Dict {
	fields := value.NewDict()
	for i, part := range strings.SplitN(label, ":", 4) {
		fields.Set([]string{"sel_user", "sel_role", "sel_type", "sel_level"}[i], part)
	}
	return fields
}

// find returns the rule for these paths and this kind of file, whatever its label, or nil. Local rules come last, and win.
func (c Context) find(ctx context.Context, job *engine.Job, options ...string) (rule *value.Dict, err error) {
	kind, err := c.kind()
	if err != nil {
		return nil, err
	}
	out, err := job.Host.Output(ctx, append([]string{"semanage", "fcontext", "--list"}, options...)...)
	for line := range strings.Lines(out) {
		rest, samePaths := strings.CutPrefix(line, c.Name+" ")
		if label, sameKind := strings.CutPrefix(strings.TrimSpace(rest), kind); samePaths && sameKind {
			rule = value.NewDict("filespec", c.Name, "filetype", kind)
			rule.Update(parseLabel(strings.TrimSpace(label)))
		}
	}
	return rule, err
}

func (c Context) fits(rule *value.Dict) bool {
	agrees := func(want, field string) bool { return want == "" || want == rule.Text(field) }
	return rule != nil && agrees(c.Type, "sel_type") && agrees(c.User, "sel_user") && agrees(c.Level, "sel_level")
}

func (c Context) manage(ctx context.Context, job *engine.Job, action string) (host.Result, error) {
	words := tool.Words{"semanage", "fcontext", action, "--ftype=" + c.FileType}
	if action != "--delete" {
		words.Option("--type", c.Type)
		words.Option("--seuser", c.User)
		words.Option("--range", c.Level)
	}
	return job.Host.Run(ctx, host.Command{Argv: append(words, "--", c.Name)})
}

func addOrModify(old *value.Dict) string {
	if old == nil {
		return "--add"
	}
	return "--modify"
}

// getContext returns the rule that labels some paths, or None.
func getContext(ctx context.Context, job *engine.Job, args Context) (any, error) {
	rule, err := args.find(ctx, job)
	if !args.fits(rule) {
		return nil, err
	}
	return rule, err
}

// addContext adds or changes a rule that labels files, and returns what cmd.run_all would.
func addContext(ctx context.Context, job *engine.Job, args Context) (engine.Return, error) {
	old, err := args.find(ctx, job)
	if err != nil {
		return engine.Return{}, err
	}
	return tool.Report(args.manage(ctx, job, addOrModify(old)))
}

// deleteContext deletes a rule that labels files, and returns what cmd.run_all would.
func deleteContext(ctx context.Context, job *engine.Job, args Context) (engine.Return, error) {
	return tool.Report(args.manage(ctx, job, "--delete"))
}

// ContextPresent makes sure that the policy gives some paths a label. It does not relabel files.
type ContextPresent struct{ Context }

// Check implements engine.Checker.
func (c ContextPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if c.Type == "" {
		return engine.Plan{}, errors.New("the argument 'sel_type' is missing")
	}
	old, err := c.find(ctx, job)
	if err != nil {
		return tool.Unread(err)
	}
	if c.fits(old) {
		return engine.Satisfied("The policy already labels %s %s", c.Name, c.Type), nil
	}
	kind, _ := c.kind()
	changes := value.NewDict("old", value.NewDict(), "new", value.NewDict(c.Name, value.NewDict("filetype", kind, "sel_type", c.Type)))
	if old != nil {
		changes.Dict("old").Set(c.Name, old)
	}
	return tool.Change("The label of "+c.Name, "set to "+c.Type, changes, func(ctx context.Context) error {
		result, err := c.manage(ctx, job, addOrModify(old))
		return tool.Succeeded("semanage", result, err)
	}), nil
}

// ContextAbsent makes sure that the policy has no local rule for some paths.
type ContextAbsent struct{ Context }

// Check implements engine.Checker.
func (c ContextAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	old, err := c.find(ctx, job, "--locallist")
	if err != nil {
		return tool.Unread(err)
	}
	if !c.fits(old) {
		return engine.Satisfied("The policy has no local rule for %s", c.Name), nil
	}
	changes := value.NewDict("old", value.NewDict(c.Name, old), "new", value.NewDict())
	plan := tool.Change("The rule for "+c.Name, "deleted", changes, func(ctx context.Context) error {
		result, err := c.manage(ctx, job, "--delete")
		return tool.Succeeded("semanage", result, err)
	})
	plan.Preview = changes
	return plan, nil
}

// ContextApplied makes sure that files have the labels that the policy gives them.
type ContextApplied struct {
	// The path.
	Name string `arg:"name,required"`
	// Include all that is within it.
	Recursive bool `arg:"recursive"`
}

func (c ContextApplied) restorecon(ctx context.Context, job *engine.Job, option string) (string, error) {
	words := tool.Words{"restorecon", "-v", option}
	words.Flag("-R", c.Recursive)
	out, err := job.Host.Output(ctx, append(words, "--", c.Name)...)
	return strings.TrimSpace(out), err
}

// pendingLabels returns what restorecon would change, which is empty text if nothing.
func pendingLabels(ctx context.Context, job *engine.Job, args ContextApplied) (string, error) {
	return args.restorecon(ctx, job, "-n")
}

var relabelled = lazy.Regexp(`(?m)^(?:Relabeled (.*) from (.*) to |restorecon reset (.*) context (.*)->)(\S+)$`)

// applyLabels relabels files. Under "changes" it returns each one's old and new label.
func applyLabels(ctx context.Context, job *engine.Job, args ContextApplied) (*value.Dict, error) {
	out, err := args.restorecon(ctx, job, "-F")
	changes := value.NewDict()
	for _, line := range relabelled().FindAllStringSubmatch(out, -1) {
		old, now := parseLabel(cmp.Or(line[2], line[4])), parseLabel(line[5])
		for field, part := range old.All() {
			if now.Get(field) == part {
				old.Delete(field)
				now.Delete(field)
			}
		}
		changes.Set(cmp.Or(line[1], line[3]), value.NewDict("old", old, "new", now))
	}
	return value.NewDict("retcode", 0, "stdout", out, "stderr", "", "changes", changes), err
}

// Check implements engine.Checker.
func (c ContextApplied) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	pending, err := pendingLabels(ctx, job, c)
	if _, missing := os.Lstat(c.Name); err != nil && missing != nil {
		return engine.Blocked(nil, err), nil
	} else if err != nil {
		return tool.Unread(err)
	}
	if pending == "" {
		return engine.Satisfied("%s is labelled as the policy says", c.Name), nil
	}
	return tool.Measured(c.Name, "relabelled", func(ctx context.Context) (*value.Dict, error) {
		report, err := applyLabels(ctx, job, c)
		return report.Dict("changes"), err
	}), nil
}
