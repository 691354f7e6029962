// Package user manages users.
package user

import (
	"context"
	"slices"
	"strconv"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Module returns the user module.
func Module() engine.Module {
	functions := []engine.Function{
		engine.Func("info", info),
		engine.Func("getent", getent),
		engine.Func("list_users", listUsers),
		engine.Func("list_groups", listGroups),
		engine.Func("primary_group", primaryGroup),
		engine.Func("add", add),
		engine.Func("delete", remove),
		engine.Func("rename", rename),
		engine.Func("chuid", chuid),
		engine.Func("chgid", chgid),
		engine.Func("chshell", chshell),
		engine.Func("chhome", chhome),
		engine.Func("chgroups", chgroups),
		engine.Func("chfullname", chfullname),
		engine.Func("chroomnumber", chroomnumber).On(engine.Linux | engine.FreeBSD),
		engine.Func("chworkphone", chworkphone).On(engine.Linux | engine.FreeBSD),
		engine.Func("chhomephone", chhomephone).On(engine.Linux | engine.FreeBSD),
		engine.Func("chother", chother).On(engine.Linux | engine.FreeBSD),
		engine.Func("chloginclass", chloginclass).On(engine.FreeBSD),
		engine.Func("get_loginclass", getLoginclass).On(engine.FreeBSD),
	}
	for i, function := range functions {
		functions[i] = function.Refuses("root", "local")
	}
	return engine.Module{Name: "user", Functions: functions, States: []engine.StateFunction{
		engine.State[Present]("present").Refuses("local").
			Ignores("win_homedrive", "win_profile", "win_logonscript", "win_description"),
		engine.State[Absent]("absent").Refuses("local"),
	}}
}

type nameArgs struct {
	// Name is the user.
	Name string `arg:"name,required"`
}

// info returns a user's uid, gid, groups, home, shell and full name, or an empty mapping.
func info(ctx context.Context, job *engine.Job, args nameArgs) (*value.Dict, error) {
	user, err := accounts.FindUser(ctx, job.Host, args.Name)
	if user == nil {
		return value.NewDict(), err
	}
	return describe(ctx, job, *user)
}

func describe(ctx context.Context, job *engine.Job, user host.User) (*value.Dict, error) {
	groups, err := groupNames(ctx, job, user)
	described := value.NewDict(
		"gid", int64(user.GID), "groups", value.ListOf(groups), "home", user.Home, "name", user.Name,
		"passwd", user.Password, "shell", user.Shell, "uid", int64(user.UID),
	)
	fields := splitGecos(user.Gecos)
	for i, key := range []string{"fullname", "roomnumber", "workphone", "homephone", "other"} {
		described.Set(key, fields[i])
	}
	return described, err
}

func groupNames(ctx context.Context, job *engine.Job, user host.User) ([]string, error) {
	groups, err := job.Host.GroupsOf(ctx, user)
	var names []string
	for _, group := range groups {
		names = append(names, group.Name)
	}
	slices.Sort(names)
	return names, err
}

type getentArgs struct {
	// Refresh has no effect: the list is always fresh.
	Refresh bool `arg:"refresh"`
}

// getent returns the info of every user.
func getent(ctx context.Context, job *engine.Job, _ getentArgs) (*value.List, error) {
	users, err := job.Host.Users(ctx)
	all := value.NewList()
	for _, user := range users {
		described, err := describe(ctx, job, user)
		if err != nil {
			return nil, err
		}
		all.Append(described)
	}
	return all, err
}

// listUsers returns the users' names, sorted.
func listUsers(ctx context.Context, job *engine.Job, _ struct{}) (*value.List, error) {
	users, err := job.Host.Users(ctx)
	var names []string
	for _, user := range users {
		names = append(names, user.Name)
	}
	slices.Sort(names)
	return value.ListOf(names), err
}

// listGroups returns the names of a user's groups, sorted.
func listGroups(ctx context.Context, job *engine.Job, args nameArgs) (*value.List, error) {
	user, err := accounts.FindUser(ctx, job.Host, args.Name)
	if user == nil {
		return value.NewList(), err
	}
	names, err := groupNames(ctx, job, *user)
	return value.ListOf(names), err
}

// primaryGroup returns the name of a user's primary group.
func primaryGroup(ctx context.Context, job *engine.Job, args nameArgs) (string, error) {
	user, err := job.Host.User(ctx, args.Name)
	if err != nil {
		return "", err
	}
	group, err := job.Host.Group(ctx, formatID(user.GID))
	return group.Name, err
}

func formatID(id uint32) string { return strconv.FormatUint(uint64(id), 10) }
