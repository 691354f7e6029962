package user

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Present makes sure that a user exists. What is not given is left as it is.
type Present struct {
	Account
	// OptionalGroups lists groups that the user joins if they exist.
	OptionalGroups []string `arg:"optional_groups,csv"`
	// RemoveGroups takes the user out of the groups that are not listed, if any are.
	RemoveGroups bool `arg:"remove_groups" default:"true"`
	// AllowUIDChange lets an existing user's uid change. Only files in the home folder follow, and only on Linux.
	AllowUIDChange bool `arg:"allow_uid_change"`
	// AllowGIDChange lets an existing user's primary group change. Only files in the home folder follow, and only on Linux.
	AllowGIDChange bool `arg:"allow_gid_change"`
	Credentials
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := s.validate(); err != nil {
		return engine.Plan{}, err
	}
	for _, name := range s.Groups {
		if _, err := job.Host.Group(ctx, name); err != nil {
			if declared(job, name) {
				return engine.Blocked(nil, err), nil
			}
			return engine.Plan{}, err
		}
	}
	for _, name := range s.OptionalGroups {
		if _, err := job.Host.Group(ctx, name); err == nil && !slices.Contains(s.Groups, name) {
			s.Groups = append(s.Groups, name)
		}
	}
	user, err := accounts.FindUser(ctx, job.Host, s.Name)
	if user == nil {
		return engine.Plan{
			Comment: "Would create the user " + s.Name,
			Apply:   func(ctx context.Context) (engine.Outcome, error) { return s.add(ctx, job) },
		}, err
	}
	steps, err := s.steps(ctx, job, *user)
	if len(steps) == 0 {
		return engine.Satisfied("The user %s is up to date", s.Name), err
	}
	return engine.Plan{
		Comment: fmt.Sprintf("Would change the user %s: %s", s.Name, steps),
		Apply:   func(ctx context.Context) (engine.Outcome, error) { return s.update(ctx, job, steps) },
	}, err
}

func (s Present) validate() error {
	if _, err := strconv.ParseUint(s.UID, 10, 32); err != nil && s.UID != "" {
		return fmt.Errorf("the uid must be a number, not '%s'", s.UID)
	}
	if err := s.Credentials.validate(); err != nil {
		return err
	}
	_, err := s.over("")
	return errors.Join(err, accounts.CheckFields(s.Name, s.GID, s.Home, s.Shell))
}

// declared reports whether a state of this run would create a group.
func declared(job *engine.Job, group string) bool {
	return job.Step != nil && slices.ContainsFunc(job.Step.Run, func(c *compile.Chunk) bool {
		return c.Name == group && c.Function == "present" && (c.Module == "group" || c.Module == "user" && c != job.Step.Chunk)
	})
}

func (s Present) add(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	if err := s.create(ctx, job); err != nil {
		return engine.Outcome{}, err
	}
	var failure error
	if len(s.Groups) > 0 {
		failure = groupsArgs{nameArgs: s.nameArgs, Groups: s.Groups}.set(ctx, job)
	}
	var steps accounts.Steps
	s.EnforcePassword = true
	failure = errors.Join(failure, s.plan(ctx, &steps, job, s.Name))
	failure = errors.Join(failure, steps.Take(ctx))
	changes, err := info(ctx, job, s.nameArgs)
	if !s.CreateHome {
		changes.Set("home", "")
	}
	if failure = errors.Join(failure, err); failure != nil {
		return engine.Outcome{Changes: changes}, fmt.Errorf("the user was created, but: %w", failure)
	}
	s.report(changes)
	return engine.Outcome{Comment: "Created the user " + s.Name, Changes: changes}, nil
}

func (s Present) update(ctx context.Context, job *engine.Job, steps accounts.Steps) (engine.Outcome, error) {
	before, err := s.snapshot(ctx, job)
	if err != nil {
		return engine.Outcome{}, err
	}
	failure := steps.Take(ctx)
	after, err := s.snapshot(ctx, job)
	changes := value.NewDict()
	for key, now := range after.All() {
		if value.Equal(now, before.Get(key)) {
			continue
		}
		if changes.Set(key, now); key == "passwd" {
			changes.Set(key, redacted)
		}
	}
	if failure = errors.Join(failure, err); failure != nil {
		return engine.Outcome{Changes: changes}, failure
	}
	return engine.Outcome{Comment: fmt.Sprintf("Changed the user %s: %s", s.Name, steps), Changes: changes}, nil
}

// snapshot returns all that the state may change.
func (s Present) snapshot(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	all, err := info(ctx, job, s.nameArgs)
	if err != nil || !s.given() && s.class() == "" {
		return all, err
	}
	if host.MacOS {
		set, err := accounts.HasMacPassword(ctx, job.Host, s.Name)
		all.Set("passwd", set)
		return all, err
	}
	entry, err := accounts.ShadowOf(s.Name)
	if host.FreeBSD {
		all.Set("loginclass", entry.Class)
	}
	all.Update(entry.Dict())
	return all, err
}

func (s Present) steps(ctx context.Context, job *engine.Job, user host.User) (accounts.Steps, error) {
	var steps accounts.Steps
	if err := s.plan(ctx, &steps, job, s.Name); err != nil {
		return nil, err
	}
	primary, err := s.planEntry(ctx, &steps, job, user)
	if err != nil {
		return nil, err
	}
	s.planHome(&steps, job, user)
	return steps, s.planGroups(ctx, &steps, job, user, primary)
}
