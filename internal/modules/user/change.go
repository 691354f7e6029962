package user

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Account holds what a user is created with.
type Account struct {
	nameArgs
	// UID is the user's number, by default the next free one.
	UID string `arg:"uid,off"`
	// GID is the name or number of the primary group, which must exist.
	GID string `arg:"gid,off"`
	// Groups lists the user's other groups, which must exist.
	Groups []string `arg:"groups,csv"`
	// Home is the home folder. Changing it moves no files.
	Home string `arg:"home,off"`
	// Shell is the login shell.
	Shell string `arg:"shell,off"`
	// Unique, when False, allows a new user a uid that another has.
	Unique bool `arg:"unique" default:"true"`
	// System takes a new user's number from the system range (Linux).
	System bool `arg:"system"`
	Gecos
	// CreateHome creates the home folder if it is missing.
	CreateHome bool `arg:"createhome" default:"true"`
	// NoLogInit leaves a new user out of the lastlog and faillog databases.
	NoLogInit bool `arg:"nologinit"`
	// UserGroup says whether the primary group is one of the user's own name. By default the host decides.
	UserGroup *bool `arg:"usergroup"`
	// LoginClass is the user's class in login.conf (FreeBSD).
	LoginClass string `arg:"loginclass,off"`
}

func (a Account) class() string {
	if host.FreeBSD {
		return a.LoginClass
	}
	return ""
}

// create adds the user, without the supplementary groups.
func (a Account) create(ctx context.Context, job *engine.Job) error {
	gecos, err := a.over("")
	if err != nil {
		return err
	}
	if a.GID == "" && a.UserGroup == nil && slices.Contains(a.Groups, a.Name) {
		a.GID = a.Name
	}
	return accounts.On(job.Host).AddUser(ctx, accounts.NewUser{
		Entry:    accounts.Entry{Name: a.Name, UID: a.UID, Group: a.GID, Home: a.Home, Shell: a.Shell, Gecos: gecos, Class: a.class()},
		OwnGroup: a.UserGroup, CreateHome: a.CreateHome, System: a.System, NonUnique: !a.Unique, NoLogs: a.NoLogInit,
	})
}

// add creates a user.
func add(ctx context.Context, job *engine.Job, args Account) (engine.Return, error) {
	if err := args.create(ctx, job); err != nil || len(args.Groups) == 0 {
		return accounts.Verdict(ctx, job, err)
	}
	return chgroups(ctx, job, groupsArgs{nameArgs: args.nameArgs, Groups: args.Groups})
}

type removeArgs struct {
	nameArgs
	// Remove removes the home folder and the mail spool too.
	Remove bool `arg:"remove"`
	// Force removes even a user who is logged in.
	Force bool `arg:"force"`
}

// remove removes a user.
func remove(ctx context.Context, job *engine.Job, args removeArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.On(job.Host).DeleteUser(ctx, args.Name, args.Remove, args.Force))
}

func (n nameArgs) change(ctx context.Context, job *engine.Job, to accounts.Entry, moveHome bool) (engine.Return, error) {
	if _, err := accounts.MustFindUser(ctx, job.Host, n.Name); err != nil {
		return engine.Return{}, err
	}
	return accounts.Verdict(ctx, job, accounts.On(job.Host).ChangeUser(ctx, n.Name, to, moveHome))
}

type renameArgs struct {
	nameArgs
	// NewName is the user's new name.
	NewName string `arg:"new_name,required"`
}

// rename changes a user's name.
func rename(ctx context.Context, job *engine.Job, args renameArgs) (engine.Return, error) {
	if taken, _ := accounts.FindUser(ctx, job.Host, args.NewName); taken != nil {
		return engine.Return{}, fmt.Errorf("the user '%s' already exists", args.NewName)
	}
	return args.change(ctx, job, accounts.Entry{Name: args.NewName}, false)
}

type uidArgs struct {
	nameArgs
	// UID is the new number.
	UID string `arg:"uid,required"`
}

// chuid renumbers a user.
func chuid(ctx context.Context, job *engine.Job, args uidArgs) (engine.Return, error) {
	return args.change(ctx, job, accounts.Entry{UID: args.UID}, false)
}

type gidArgs struct {
	nameArgs
	// GID is the group's name or number.
	GID string `arg:"gid,required"`
}

// chgid changes a user's primary group.
func chgid(ctx context.Context, job *engine.Job, args gidArgs) (engine.Return, error) {
	return args.change(ctx, job, accounts.Entry{Group: args.GID}, false)
}

type shellArgs struct {
	nameArgs
	// Shell is the new shell.
	Shell string `arg:"shell,required"`
}

// chshell changes a user's login shell.
func chshell(ctx context.Context, job *engine.Job, args shellArgs) (engine.Return, error) {
	return args.change(ctx, job, accounts.Entry{Shell: args.Shell}, false)
}

type classArgs struct {
	nameArgs
	// LoginClass is the new class.
	LoginClass string `arg:"loginclass,required"`
}

// chloginclass changes a user's class in login.conf.
func chloginclass(ctx context.Context, job *engine.Job, args classArgs) (engine.Return, error) {
	return args.change(ctx, job, accounts.Entry{Class: args.LoginClass}, false)
}

// getLoginclass returns a user's class in login.conf.
func getLoginclass(_ context.Context, _ *engine.Job, args nameArgs) (string, error) {
	entry, err := accounts.ShadowOf(args.Name)
	return entry.Class, err
}

type homeArgs struct {
	nameArgs
	// Home is the new folder.
	Home string `arg:"home,required"`
	// Persist moves the old folder's files to the new one.
	Persist bool `arg:"persist"`
}

// chhome changes a user's home folder.
func chhome(ctx context.Context, job *engine.Job, args homeArgs) (engine.Return, error) {
	return args.change(ctx, job, accounts.Entry{Home: args.Home}, args.Persist)
}

type groupsArgs struct {
	nameArgs
	// Groups lists the groups.
	Groups []string `arg:"groups,required,csv"`
	// Append keeps the user's other groups.
	Append bool `arg:"append"`
}

// chgroups sets a user's supplementary groups.
func chgroups(ctx context.Context, job *engine.Job, args groupsArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, args.set(ctx, job))
}

func (g groupsArgs) set(ctx context.Context, job *engine.Job) error {
	if user, _ := accounts.FindUser(ctx, job.Host, g.Name); user != nil {
		current, err := groupNames(ctx, job, *user)
		if err != nil || slices.Equal(current, slices.Sorted(slices.Values(g.Groups))) {
			return err
		}
	}
	return accounts.On(job.Host).SetGroups(ctx, g.Name, g.Groups, g.Append)
}
