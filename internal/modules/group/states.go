package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Present makes sure that a group exists, with the given number and members.
type Present struct {
	addArgs
	// AddUsers lists users who must be members.
	AddUsers []string `arg:"addusers"`
	// DelUsers lists users who must not be members.
	DelUsers []string `arg:"delusers"`
	// Members lists all of the members. It cannot go with addusers or delusers.
	Members []string `arg:"members"`
}

// Check implements engine.Checker.
func (s Present) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if err := s.validate(); err != nil {
		return engine.Plan{}, err
	}
	group, err := accounts.FindGroup(ctx, job.Host, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if group == nil {
		return engine.Plan{
			Comment: "Would create the group " + s.Name,
			Apply:   func(ctx context.Context) (engine.Outcome, error) { return s.add(ctx, job) },
		}, nil
	}
	steps := s.steps(accounts.On(job.Host), *group)
	if len(steps) == 0 {
		return engine.Satisfied("The group %s is up to date", s.Name), nil
	}
	return engine.Plan{
		Comment: fmt.Sprintf("Would change the group %s: %s", s.Name, steps),
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if err := steps.Take(ctx); err != nil {
				return failed(err)
			}
			return engine.Outcome{
				Comment: fmt.Sprintf("Changed the group %s: %s", s.Name, steps), Changes: value.NewDict("Final", steps.String()),
			}, nil
		},
	}, nil
}

func (s Present) validate() error {
	if s.Members != nil && (s.AddUsers != nil || s.DelUsers != nil) {
		return errors.New("'members' cannot be used together with 'addusers' or 'delusers'")
	}
	for _, user := range s.AddUsers {
		if slices.Contains(s.DelUsers, user) {
			return fmt.Errorf("the user %s is in both 'addusers' and 'delusers'", user)
		}
	}
	if _, err := strconv.ParseUint(s.GID, 10, 32); err != nil && s.GID != "" {
		return fmt.Errorf("the gid must be a number, not '%s'", s.GID)
	}
	return nil
}

func (s Present) add(ctx context.Context, job *engine.Job) (engine.Outcome, error) {
	if err := s.create(ctx, job); err != nil {
		return engine.Outcome{}, err
	}
	if members := slices.Concat(s.Members, s.AddUsers); len(members) > 0 {
		if err := accounts.On(job.Host).SetMembers(ctx, s.Name, members); err != nil {
			return failed(fmt.Errorf("the group was created without its members: %w", err))
		}
	}
	created, err := info(ctx, job, s.nameArgs)
	return engine.Outcome{Comment: "Created the group " + s.Name, Changes: created}, err
}

func failed(err error) (engine.Outcome, error) {
	return engine.Outcome{Changes: value.NewDict("Failed", err.Error())}, err
}

func (s Present) steps(tools accounts.Tools, group host.Group) accounts.Steps {
	var steps accounts.Steps
	if gid, err := strconv.ParseUint(s.GID, 10, 32); err == nil && uint32(gid) != group.GID {
		steps.Add("gid "+s.GID, func(ctx context.Context) error { return tools.SetGID(ctx, s.Name, s.GID, s.NonUnique) })
	}
	if s.Members != nil && !slices.Equal(asSet(s.Members), asSet(group.Members)) {
		steps.Add("members ["+strings.Join(s.Members, " ")+"]", func(ctx context.Context) error {
			return tools.SetMembers(ctx, s.Name, s.Members)
		})
	}
	for _, user := range s.AddUsers {
		if !slices.Contains(group.Members, user) {
			steps.Add("add "+user, func(ctx context.Context) error { return tools.AddMember(ctx, s.Name, user) })
		}
	}
	for _, user := range asSet(s.DelUsers) {
		if slices.Contains(group.Members, user) {
			steps.Add("remove "+user, func(ctx context.Context) error { return tools.RemoveMember(ctx, s.Name, user) })
		}
	}
	return steps
}

func asSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// Absent makes sure that a group does not exist.
type Absent struct{ nameArgs }

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if group, err := accounts.FindGroup(ctx, job.Host, s.Name); group == nil {
		return engine.Satisfied("There is no group %s", s.Name), err
	}
	return engine.Plan{
		Comment: "Would remove the group " + s.Name,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			if err := accounts.On(job.Host).DeleteGroup(ctx, s.Name); err != nil {
				return engine.Outcome{}, err
			}
			return engine.Outcome{Comment: "Removed the group " + s.Name, Changes: value.NewDict(s.Name, "")}, nil
		},
	}, nil
}
