package file

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
)

// Labels holds the arguments for what a Linux file has besides an owner and a mode.
type Labels struct {
	// Attrs is the whole set of the file's chattr letters, such as `i`.
	Attrs *string `arg:"attrs"`
	// SELinux holds any of seuser, serole, setype and serange. They are set with chcon, and recorded with semanage.
	SELinux *value.Dict `arg:"selinux"`
}

// relabeling is the commands that would give a file its labels, and the changes that they stand for.
type relabeling struct {
	changes  *value.Dict
	commands [][]string
}

// extend adds the labels to a file's plan. They are checked again after it, since a new file may lack them.
func (l Labels) extend(ctx context.Context, job *engine.Job, path string, plan engine.Plan) (engine.Plan, error) {
	if l.Attrs == nil && l.SELinux.Len() == 0 {
		return plan, nil
	}
	if isFile(path) {
		needed, err := l.check(ctx, job, path)
		if err != nil || plan.Apply == nil && len(needed.commands) == 0 {
			return plan, err
		}
		plan.Comment, plan.Preview = path+" would be updated", plan.Preview.Clone()
		plan.Preview.Update(needed.changes)
	}
	first := plan.Apply
	plan.Apply = func(ctx context.Context) (outcome engine.Outcome, err error) {
		outcome.Comment = path + " was updated"
		if first != nil {
			if outcome, err = first(ctx); err != nil {
				return outcome, err
			}
		}
		needed, err := l.check(ctx, job, path)
		if err != nil {
			return outcome, err
		}
		for _, argv := range needed.commands {
			if _, err := job.Host.Output(ctx, argv...); err != nil {
				return outcome, err
			}
		}
		outcome.Changes = outcome.Changes.Clone()
		outcome.Changes.Update(needed.changes)
		return outcome, nil
	}
	return plan, nil
}

func (l Labels) check(ctx context.Context, job *engine.Job, path string) (relabeling, error) {
	needed := relabeling{changes: value.NewDict()}
	path = host.RealPath(path)
	// The context comes first, as the attribute i would forbid it.
	if l.SELinux.Len() > 0 {
		if err := needed.addContext(ctx, job, path, l.SELinux); err != nil {
			return needed, err
		}
	}
	if l.Attrs == nil {
		return needed, nil
	}
	return needed, needed.addAttrs(ctx, job, path, *l.Attrs)
}

const chattrLetters = "aAcCdDeijPsStTu"

func only(letters string, keep func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if keep(r) {
			return r
		}
		return -1
	}, letters)
}

func attrsOf(ctx context.Context, job *engine.Job, path string) (string, error) {
	listing, err := job.Host.Output(ctx, "lsattr", "-d", path)
	flags, _, _ := strings.Cut(listing, " ")
	return only(flags, func(r rune) bool { return strings.ContainsRune(chattrLetters, r) }), err
}

func (r *relabeling) addAttrs(ctx context.Context, job *engine.Job, path, want string) error {
	if strings.Trim(want, chattrLetters) != "" {
		return fmt.Errorf("attrs may hold only the letters %s", chattrLetters)
	}
	has, err := attrsOf(ctx, job, path)
	if err != nil {
		return err
	}
	argv := []string{"chattr"}
	if added := only(want, func(r rune) bool { return !strings.ContainsRune(has, r) }); added != "" {
		argv = append(argv, "+"+added)
	}
	// e, for extents, is the filesystem's own.
	if removed := only(has, func(r rune) bool { return !strings.ContainsRune(want+"e", r) }); removed != "" {
		argv = append(argv, "-"+removed)
	}
	if len(argv) > 1 {
		r.commands = append(r.commands, append(argv, path))
		r.changes.Set("attrs", value.NewDict("old", has, "new", want))
	}
	return nil
}

func (r *relabeling) addContext(ctx context.Context, job *engine.Job, path string, want *value.Dict) error {
	current, err := job.Host.Output(ctx, "stat", "-c", "%C", path)
	parts := strings.SplitN(strings.TrimSpace(current), ":", 4)
	if err != nil || len(parts) != 4 {
		return fmt.Errorf("%s has no SELinux context; is SELinux enabled?", path)
	}
	var before, after []string
	for i, title := range []string{"User", "Role", "Type", "Range"} {
		if wanted := want.Text("se" + strings.ToLower(title)); wanted != "" && wanted != parts[i] {
			before, after = append(before, title+": "+parts[i]), append(after, title+": "+wanted)
			parts[i] = wanted
		}
	}
	if len(after) == 0 {
		return nil
	}
	r.changes.Set("selinux", value.NewDict("Old", strings.Join(before, " "), "New", strings.Join(after, " ")))
	// semanage has no verb that both adds and changes a rule.
	const record = `semanage fcontext -a "$@" 2>/dev/null || semanage fcontext -m "$@"`
	r.commands = append(r.commands,
		[]string{"sh", "-c", record, "sh", "-s", parts[0], "-t", parts[2], "-r", parts[3], regexp.QuoteMeta(path)},
		[]string{"chcon", "--", strings.Join(parts, ":"), path})
	return nil
}
