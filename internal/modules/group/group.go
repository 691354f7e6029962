// Package group manages groups.
package group

import (
	"context"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Module returns the group module.
func Module() engine.Module {
	functions := []engine.Function{
		engine.Func("info", info),
		engine.Func("getent", getent),
		engine.Func("add", add),
		engine.Func("delete", remove),
		engine.Func("chgid", chgid),
		engine.Func("adduser", addUser),
		engine.Func("deluser", removeUser),
		engine.Func("members", setMembers),
	}
	for i, function := range functions {
		functions[i] = function.Refuses("root", "local")
	}
	return engine.Module{Name: "group", Functions: functions, States: []engine.StateFunction{
		engine.State[Present]("present").Refuses("local"),
		engine.State[Absent]("absent").Refuses("local"),
	}}
}

func describe(group host.Group) *value.Dict {
	return value.NewDict("name", group.Name, "passwd", group.Password, "gid", int64(group.GID), "members", value.ListOf(group.Members))
}

type nameArgs struct {
	// Name is the group.
	Name string `arg:"name,required"`
}

// info returns a group's name, passwd, gid and members, or an empty mapping.
func info(ctx context.Context, job *engine.Job, args nameArgs) (*value.Dict, error) {
	group, err := accounts.FindGroup(ctx, job.Host, args.Name)
	if group == nil {
		return value.NewDict(), err
	}
	return describe(*group), nil
}

type getentArgs struct {
	// Refresh has no effect: the list is always fresh.
	Refresh bool `arg:"refresh"`
}

// getent returns the info of every group.
func getent(ctx context.Context, job *engine.Job, _ getentArgs) (*value.List, error) {
	groups, err := job.Host.Groups(ctx)
	all := value.NewList()
	for _, group := range groups {
		all.Append(describe(group))
	}
	return all, err
}

type addArgs struct {
	nameArgs
	// GID is the group's number, by default the next free one.
	GID string `arg:"gid,off"`
	// System takes a new group's number from the system range.
	System bool `arg:"system"`
	// NonUnique allows a gid that another group has.
	NonUnique bool `arg:"non_unique"`
}

func (a addArgs) create(ctx context.Context, job *engine.Job) error {
	return accounts.On(job.Host).AddGroup(ctx, accounts.NewGroup{Name: a.Name, GID: a.GID, System: a.System, NonUnique: a.NonUnique})
}

// add creates a group.
func add(ctx context.Context, job *engine.Job, args addArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, args.create(ctx, job))
}

// remove removes a group.
func remove(ctx context.Context, job *engine.Job, args nameArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.On(job.Host).DeleteGroup(ctx, args.Name))
}

type gidArgs struct {
	nameArgs
	// GID is the new number.
	GID string `arg:"gid,required"`
	// NonUnique allows a gid that another group has.
	NonUnique bool `arg:"non_unique"`
}

// chgid renumbers a group.
func chgid(ctx context.Context, job *engine.Job, args gidArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.On(job.Host).SetGID(ctx, args.Name, args.GID, args.NonUnique))
}

type memberArgs struct {
	nameArgs
	// Username is the user.
	Username string `arg:"username,required"`
}

// addUser puts a user in a group.
func addUser(ctx context.Context, job *engine.Job, args memberArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.On(job.Host).AddMember(ctx, args.Name, args.Username))
}

// removeUser takes a user out of a group.
func removeUser(ctx context.Context, job *engine.Job, args memberArgs) (engine.Return, error) {
	group, err := accounts.FindGroup(ctx, job.Host, args.Name)
	if group != nil && slices.Contains(group.Members, args.Username) {
		err = accounts.On(job.Host).RemoveMember(ctx, args.Name, args.Username)
	}
	return accounts.Verdict(ctx, job, err)
}

type membersArgs struct {
	nameArgs
	// Members lists the users.
	Members []string `arg:"members_list,required,csv"`
}

// setMembers replaces a group's members.
func setMembers(ctx context.Context, job *engine.Job, args membersArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.On(job.Host).SetMembers(ctx, args.Name, args.Members))
}
