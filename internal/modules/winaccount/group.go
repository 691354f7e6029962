package winaccount

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

func groupModule() engine.Module {
	return engine.Module{
		Name: "group",
		States: []engine.StateFunction{
			engine.State[GroupPresent]("present").Refuses("gid").Ignores("system", "non_unique", "local"),
			engine.State[GroupAbsent]("absent").Ignores("local"),
		},
		Functions: []engine.Function{
			engine.Func("info", groupInfo),
			engine.Func("getent", groupEntries).Ignores("refresh"),
			engine.Func("list_groups", listGroups).Ignores("refresh"),
			engine.Func("add", addGroup).Ignores("gid", "system", "non_unique"),
			engine.Func("delete", deleteGroup),
			engine.Func("adduser", addMember),
			engine.Func("deluser", removeMember),
			engine.Func("members", setMembers),
		},
	}
}

type groupName struct {
	// Name is the local group, or its SID, such as S-1-5-32-544 for the administrators.
	Name string `arg:"name,required"`
}

func (g group) has(sid string) bool {
	return slices.ContainsFunc(g.members, func(member principal) bool { return member.sid == sid })
}

func (g group) describe() *value.Dict {
	members := value.NewList()
	for _, member := range g.members {
		members.Append(member.name)
	}
	return value.NewDict("name", g.name, "passwd", nil, "gid", nil, "members", members)
}

// GroupPresent makes sure that a local group exists, with the given members. A member is a user or a group, as in alice,
// .\alice, EXAMPLE\Domain Admins or alice@example.com, or a SID.
type GroupPresent struct {
	groupName
	// AddUsers lists accounts that must be members.
	AddUsers []string `arg:"addusers"`
	// DelUsers lists accounts that must not be members.
	DelUsers []string `arg:"delusers"`
	// Members lists all of the members. It cannot go with addusers or delusers.
	Members []string `arg:"members"`
}

// Check implements engine.Checker.
func (s GroupPresent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if s.Members != nil && (s.AddUsers != nil || s.DelUsers != nil) {
		return engine.Plan{}, errors.New("'members' cannot be used together with 'addusers' or 'delusers'")
	}
	db := databaseOf(job)
	now, err := findGroup(db, s.Name)
	isNew := absent(err) && !isSID(s.Name)
	if isNew {
		now.name = s.Name
	} else if err != nil {
		return engine.Plan{}, err
	}
	steps, err := s.steps(db, now)
	switch subject := "The group " + now.name; {
	case err != nil:
		return tool.Unread(err)
	case isNew:
		return tool.Measured(subject, "created", func(ctx context.Context) (*value.Dict, error) {
			if err := db.addGroup(s.Name); err != nil {
				return nil, about("group", s.Name, err)
			}
			failure := steps.Take(ctx)
			created, err := findGroup(db, s.Name)
			return created.describe(), errors.Join(failure, err)
		}), nil
	case len(steps) == 0:
		return engine.Satisfied("%s is up to date", subject), nil
	default:
		return tool.Measured(subject, "changed: "+steps.String(), func(ctx context.Context) (*value.Dict, error) {
			if err := steps.Take(ctx); err != nil {
				return value.NewDict("Failed", err.Error()), err
			}
			return value.NewDict("Final", steps.String()), nil
		}), nil
	}
}

// steps resolves every name first, so that a slip in one cannot cost the group its other members.
func (s GroupPresent) steps(db database, now group) (accounts.Steps, error) {
	var wanted group
	for _, name := range slices.Concat(s.Members, s.AddUsers) {
		member, err := db.resolve(name)
		if err != nil {
			return nil, about("account", name, err)
		} else if !wanted.has(member.sid) {
			wanted.members = append(wanted.members, member)
		}
	}
	var unwanted group
	for _, name := range s.DelUsers {
		member, err := db.resolve(name)
		switch {
		case absent(err):
		case err != nil:
			return nil, about("account", name, err)
		case wanted.has(member.sid):
			return nil, fmt.Errorf("%s is in both 'addusers' and 'delusers'", member.name)
		default:
			unwanted.members = append(unwanted.members, member)
		}
	}
	var steps accounts.Steps
	for _, member := range wanted.members {
		if !now.has(member.sid) {
			steps.Add("add "+member.name, membership(db, now.name, member, true))
		}
	}
	for _, member := range now.members {
		if unwanted.has(member.sid) || s.Members != nil && !wanted.has(member.sid) {
			steps.Add("remove "+member.name, membership(db, now.name, member, false))
		}
	}
	return steps, nil
}

func membership(db database, group string, who principal, member bool) func(context.Context) error {
	return func(context.Context) error {
		if err := db.setMember(group, who.sid, member); err != nil {
			return fmt.Errorf("changing whether %s is in %s: %w", who.name, group, err)
		}
		return nil
	}
}

// GroupAbsent makes sure that a local group does not exist.
type GroupAbsent struct{ groupName }

// Check implements engine.Checker.
func (s GroupAbsent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	now, err := findGroup(databaseOf(job), s.Name)
	if absent(err) {
		return engine.Satisfied("There is no group %s", s.Name), nil
	}
	return tool.Change("The group "+s.Name, "removed", value.NewDict(s.Name, ""), func(context.Context) error {
		return about("group", s.Name, databaseOf(job).deleteGroup(now.name))
	}), err
}

// groupInfo returns a group's name and members, or False.
func groupInfo(_ context.Context, job *engine.Job, args groupName) (any, error) {
	found, err := findGroup(databaseOf(job), args.Name)
	if absent(err) {
		return false, nil
	}
	return found.describe(), err
}

// listGroups returns the names of the local groups.
func listGroups(_ context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return databaseOf(job).groups()
}

// groupEntries returns the info of every local group, with its SID as the gid.
func groupEntries(_ context.Context, job *engine.Job, _ struct{}) (*value.List, error) {
	db, all := databaseOf(job), value.NewList()
	names, err := db.groups()
	for _, name := range names {
		found, err := findGroup(db, name)
		if err != nil {
			return nil, err
		}
		itself, _ := db.resolve(name)
		entry := found.describe()
		entry.Update(value.NewDict("passwd", "x", "gid", itself.sid))
		all.Append(entry)
	}
	return all, err
}

func carry(ctx context.Context, job *engine.Job, state engine.Checker) (bool, error) {
	plan, err := state.Check(ctx, job)
	return tool.Carry(ctx, plan, err)
}

// addGroup creates a group. It returns False if there is one already.
func addGroup(ctx context.Context, job *engine.Job, args groupName) (bool, error) {
	return carry(ctx, job, GroupPresent{groupName: args})
}

// deleteGroup removes a group. It returns False if there is none.
func deleteGroup(ctx context.Context, job *engine.Job, args groupName) (bool, error) {
	return carry(ctx, job, GroupAbsent{args})
}

// edit is the state, for a group that must exist already.
func (s GroupPresent) edit(ctx context.Context, job *engine.Job) (bool, error) {
	if _, err := findGroup(databaseOf(job), s.Name); err != nil {
		return false, err
	}
	return carry(ctx, job, s)
}

type memberArgs struct {
	groupName
	// Member is the user or group.
	Member string `arg:"username,required"`
}

// addMember puts an account in a group. It returns False if it is there already.
func addMember(ctx context.Context, job *engine.Job, args memberArgs) (bool, error) {
	return GroupPresent{groupName: args.groupName, AddUsers: []string{args.Member}}.edit(ctx, job)
}

// removeMember takes an account out of a group. It returns False if it is not there.
func removeMember(ctx context.Context, job *engine.Job, args memberArgs) (bool, error) {
	return GroupPresent{groupName: args.groupName, DelUsers: []string{args.Member}}.edit(ctx, job)
}

type membersArgs struct {
	groupName
	// Members lists the accounts.
	Members []string `arg:"members_list,required,csv"`
}

// setMembers replaces a group's members.
func setMembers(ctx context.Context, job *engine.Job, args membersArgs) (bool, error) {
	_, err := GroupPresent{groupName: args.groupName, Members: append([]string{}, args.Members...)}.edit(ctx, job)
	return done(err)
}
