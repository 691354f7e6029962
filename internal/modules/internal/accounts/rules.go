package accounts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/pinch/pinch/internal/host"
)

// This file holds what useradd and its kin see to by themselves, and other tools do not.

// changeUser guards a change to a user's entry, and moves the home along with it.
func changeUser(ctx context.Context, runner host.Runner, name string, to Entry, moveHome bool, change func() error) error {
	user, err := MustFindUser(ctx, runner, name)
	if err = errors.Join(err, to.check()); err != nil {
		return err
	}
	if other, err := runner.User(ctx, to.UID); err == nil && other.UID != user.UID {
		return fmt.Errorf("%s already has the uid %s", other.Name, to.UID)
	}
	if _, err := os.Lstat(user.Home); !moveHome || err != nil || user.Home == to.Home {
		return change()
	}
	if err := errors.Join(checkOwnHome(*user), checkFree(to.Home)); err != nil {
		return err
	}
	if err := os.Rename(user.Home, to.Home); err != nil {
		return fmt.Errorf("moving the home: %w", err)
	}
	if err := change(); err != nil {
		return errors.Join(err, os.Rename(to.Home, user.Home))
	}
	return nil
}

func checkFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists", path)
	}
	return nil
}

// checkOwnHome keeps a home such as / or /var/empty from being moved or removed.
func checkOwnHome(user host.User) error {
	if info, err := os.Lstat(user.Home); err == nil {
		if owner, _ := host.OwnerOf(info); owner != user.UID || owner == 0 {
			return fmt.Errorf("the home %s is not %s's own, so it is left as it is", user.Home, user.Name)
		}
	}
	return nil
}

// renumberGroup guards a change of gid, and has the group's users follow.
func renumberGroup(ctx context.Context, runner host.Runner, tools Tools, name, gid string, nonUnique bool, change func() error) error {
	group, err := runner.Group(ctx, name)
	if err != nil {
		return err
	}
	if other, err := runner.Group(ctx, gid); err == nil && other.GID != group.GID && !nonUnique {
		return fmt.Errorf("the group %s already has the gid %s", other.Name, gid)
	}
	users, err := runner.Users(ctx)
	if err == nil {
		err = change()
	}
	if err != nil {
		return err
	}
	for _, user := range users {
		if user.GID == group.GID {
			err = errors.Join(err, tools.ChangeUser(ctx, user.Name, Entry{Group: gid}, false))
		}
	}
	return err
}

// joinAndLeave sets a user's groups one at a time.
func joinAndLeave(ctx context.Context, runner host.Runner, tools Tools, name string, groups []string, keep bool) error {
	current, err := runner.DirectGroupsOf(ctx, name)
	for _, group := range groups {
		if !slices.ContainsFunc(current, func(g host.Group) bool { return g.Name == group }) {
			err = errors.Join(err, tools.AddMember(ctx, group, name))
		}
	}
	for _, group := range current {
		if !keep && !slices.Contains(groups, group.Name) {
			err = errors.Join(err, tools.RemoveMember(ctx, group.Name, name))
		}
	}
	return err
}

func checkNumber(kind, id string) error {
	if _, err := strconv.ParseUint(id, 10, 32); err != nil && id != "" {
		return fmt.Errorf("the %s must be a number, not '%s'", kind, id)
	}
	return nil
}
