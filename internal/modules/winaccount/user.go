package winaccount

import (
	"context"
	"fmt"
	osuser "os/user"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

func userModule() engine.Module {
	return engine.Module{
		Name: "user",
		States: []engine.StateFunction{
			engine.State[UserPresent]("present").Refuses("uid", "gid", "hash_password").Ignores(
				"usergroup", "createhome", "enforce_password", "empty_password", "shell", "unique", "system", "roomnumber", "workphone",
				"homephone", "other", "loginclass", "date", "mindays", "maxdays", "inactdays", "warndays", "nologinit",
				"allow_uid_change", "allow_gid_change", "local"),
			engine.State[UserAbsent]("absent").Ignores("local"),
		},
		Functions: []engine.Function{
			engine.Func("info", userInfo),
			engine.Func("getent", userEntries).Ignores("refresh"),
			engine.Func("list_users", listUsers),
			engine.Func("list_groups", groupsOf),
			engine.Func("get_user_sid", userSID),
			engine.Func("getUserSid", userSID),
			engine.Func("current", currentUser),
			engine.Func("add", addUser),
			engine.Func("update", updateUser),
			engine.Func("delete", deleteUser),
			engine.Func("rename", renameUser),
			engine.Func("setpassword", setPassword),
			engine.Func("chhome", setHome).Ignores("persist"),
			engine.Func("chprofile", setProfile),
			engine.Func("chfullname", setFullName),
			engine.Func("chgroups", setGroups),
			engine.Func("addgroup", joinGroup),
			engine.Func("removegroup", leaveGroup),
		},
	}
}

// userInfo returns a user's SID as uid, and its groups, folders, dates and flags, or an empty mapping.
func userInfo(_ context.Context, job *engine.Job, args userName) (*value.Dict, error) {
	found, err := findUser(databaseOf(job), args.Name)
	if absent(err) {
		return value.NewDict(), nil
	}
	return found.describe(), err
}

// userEntries returns each local user's name, uid, groups and home.
func userEntries(_ context.Context, job *engine.Job, _ struct{}) (*value.List, error) {
	names, err := databaseOf(job).users()
	all := value.NewList()
	for _, name := range names {
		u, err := findUser(databaseOf(job), name)
		if err != nil {
			return nil, err
		}
		all.Append(value.NewDict("gid", "", "groups", value.ListOf(u.groups), "home", orNone(u.shownHome()), "name", u.name, "passwd", nil, "shell", "", "uid", u.sid))
	}
	return all, err
}

// listUsers returns the names of the local users.
func listUsers(_ context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return databaseOf(job).users()
}

// groupsOf returns the names of a user's groups, sorted, or False if there is no such user.
func groupsOf(_ context.Context, job *engine.Job, args userName) (any, error) {
	found, err := findUser(databaseOf(job), args.Name)
	if absent(err) {
		return false, nil
	}
	return slices.Sorted(slices.Values(found.groups)), err
}

type accountName struct {
	// Name is the user, with or without a domain.
	Name string `arg:"username,required"`
}

// userSID returns a user's security identifier.
func userSID(_ context.Context, job *engine.Job, args accountName) (string, error) {
	found, err := databaseOf(job).resolve(args.Name)
	return found.sid, about("user", args.Name, err)
}

type currentArgs struct {
	// Qualified puts the domain before the name.
	Qualified bool `arg:"sam"`
}

// currentUser returns the user that the agent runs as.
func currentUser(_ context.Context, _ *engine.Job, args currentArgs) (string, error) {
	me, err := osuser.Current()
	if err != nil {
		return "", err
	} else if args.Qualified {
		return me.Username, nil
	}
	return me.Username[strings.LastIndex(me.Username, `\`)+1:], nil
}

type basics struct {
	userName
	// Password is plain text.
	Password string `arg:"password"`
	// FullName is the name that people see.
	FullName *string `arg:"fullname"`
	// Description is a note on the account.
	Description string `arg:"description"`
}

type homes struct {
	// Home is the home folder, which is not created.
	Home string `arg:"home"`
	// HomeDrive is the letter, such as H:, to which a home on the network is mapped.
	HomeDrive string `arg:"homedrive"`
}

type addArgs struct {
	basics
	// Groups lists the local groups that the user joins.
	Groups []string `arg:"groups,csv"`
	homes
	// Profile is the folder of a roaming profile.
	Profile string `arg:"profile"`
	// Script runs at each logon.
	Script string `arg:"logonscript"`
}

// addUser creates a user.
func addUser(ctx context.Context, job *engine.Job, a addArgs) (bool, error) {
	groups, err := groupNames(databaseOf(job), a.Groups, nil)
	if err == nil {
		_, err = UserPresent{
			userName: a.userName, Password: a.Password, FullName: a.FullName, Description: a.Description,
			Home: a.Home, HomeDrive: a.HomeDrive, Profile: a.Profile, Script: a.Script,
		}.create(ctx, databaseOf(job), groups)
	}
	return done(err)
}

type updateArgs struct {
	basics
	homes
	// Script runs at each logon.
	Script string `arg:"logonscript"`
	// Profile is the folder of a roaming profile.
	Profile string `arg:"profile"`
	// Expires is when the account ends: Never, or a date such as 2030-12-31.
	Expires string `arg:"expiration_date"`
	// Expired has the user change the password at the next logon.
	Expired *bool `arg:"expired"`
	// Disabled keeps the user from logging on.
	Disabled *bool `arg:"account_disabled"`
	// Unlock lifts the lock that wrong passwords put on an account.
	Unlock bool `arg:"unlock_account"`
	// LastingPassword exempts the password from its maximum age.
	LastingPassword *bool `arg:"password_never_expires"`
	// FixedPassword keeps the user from changing the password.
	FixedPassword *bool `arg:"disallow_change_password"`
}

// updateUser changes what is given of a user.
func updateUser(ctx context.Context, job *engine.Job, a updateArgs) (bool, error) {
	w := wish{
		password: a.Password, fullName: a.FullName, description: a.Description, home: a.Home, homeDrive: a.HomeDrive, script: a.Script,
		profile: a.Profile, expires: a.Expires, passwordExpired: a.Expired, disabled: a.Disabled,
		lastingPassword: a.LastingPassword, fixedPassword: a.FixedPassword,
	}
	if a.Unlock {
		w.locked = new(false)
	}
	return a.grant(ctx, job, w)
}

func (n userName) grant(ctx context.Context, job *engine.Job, w wish) (bool, error) {
	now, err := findUser(databaseOf(job), n.Name)
	if err != nil {
		return false, err
	}
	if w.password != "" {
		now.passwordExpired = false // a new password clears it
	}
	steps, err := w.steps(databaseOf(job), now)
	if err != nil {
		return false, err
	}
	return done(steps.Take(ctx))
}

// deleteUser removes a user. It returns False if there is none.
func deleteUser(ctx context.Context, job *engine.Job, args UserAbsent) (bool, error) {
	return carry(ctx, job, args)
}

type renameArgs struct {
	userName
	// NewName is what the user is called afterwards.
	NewName string `arg:"new_name,required"`
}

// renameUser renames a user, who keeps the SID and the profile.
func renameUser(_ context.Context, job *engine.Job, args renameArgs) (bool, error) {
	return done(about("user", args.Name, databaseOf(job).setText(args.Name, fieldName, args.NewName)))
}

type passwordArgs struct {
	userName
	// Password is plain text.
	Password string `arg:"password,required"`
}

// setPassword sets a user's password.
func setPassword(ctx context.Context, job *engine.Job, args passwordArgs) (bool, error) {
	if args.Password == "" {
		return false, fmt.Errorf("the password for %s is empty", args.Name)
	}
	return args.grant(ctx, job, wish{password: args.Password})
}

type homeArgs struct {
	userName
	// Home is the folder. No files are moved.
	Home string `arg:"home,required"`
}

// setHome sets a user's home folder.
func setHome(ctx context.Context, job *engine.Job, args homeArgs) (bool, error) {
	return args.grant(ctx, job, wish{home: args.Home})
}

type profileArgs struct {
	userName
	// Profile is the folder.
	Profile string `arg:"profile,required"`
}

// setProfile sets the folder of a user's roaming profile.
func setProfile(ctx context.Context, job *engine.Job, args profileArgs) (bool, error) {
	return args.grant(ctx, job, wish{profile: args.Profile})
}

type fullNameArgs struct {
	userName
	// FullName is the name that people see.
	FullName string `arg:"fullname,required"`
}

// setFullName sets a user's full name.
func setFullName(ctx context.Context, job *engine.Job, args fullNameArgs) (bool, error) {
	return args.grant(ctx, job, wish{fullName: &args.FullName})
}

type groupsArgs struct {
	userName
	// Groups lists local groups, by name or SID.
	Groups []string `arg:"groups,required,csv"`
	// Append leaves the user in other groups too.
	Append bool `arg:"append" default:"true"`
}

// setGroups puts a user in some groups.
func setGroups(ctx context.Context, job *engine.Job, args groupsArgs) (bool, error) {
	db := databaseOf(job)
	now, err := findUser(db, args.Name)
	if err != nil {
		return false, err
	}
	groups, err := groupNames(db, args.Groups, nil)
	if err != nil {
		return false, err
	}
	var steps accounts.Steps
	groupSteps(&steps, db, now, groups, !args.Append)
	return done(steps.Take(ctx))
}

type oneGroupArgs struct {
	userName
	// Group is a local group's name or SID.
	Group string `arg:"group,required"`
}

// joinGroup puts a user in a group.
func joinGroup(ctx context.Context, job *engine.Job, args oneGroupArgs) (bool, error) {
	_, err := addMember(ctx, job, memberArgs{groupName{args.Group}, args.Name})
	return done(err)
}

// leaveGroup takes a user out of a group.
func leaveGroup(ctx context.Context, job *engine.Job, args oneGroupArgs) (bool, error) {
	_, err := removeMember(ctx, job, memberArgs{groupName{args.Group}, args.Name})
	return done(err)
}
