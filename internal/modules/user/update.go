package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// planEntry plans the changes to a user's passwd entry, and returns the gid that it will have.
func (s Present) planEntry(ctx context.Context, steps *accounts.Steps, job *engine.Job, user host.User) (uint32, error) {
	change := func(what string, to accounts.Entry) {
		steps.Add(what, func(ctx context.Context) error { return accounts.On(job.Host).ChangeUser(ctx, s.Name, to, false) })
	}
	if s.Home != "" && s.Home != user.Home {
		change("home "+s.Home, accounts.Entry{Home: s.Home})
	}
	if uid, err := strconv.ParseUint(s.UID, 10, 32); err == nil && uint32(uid) != user.UID {
		if !s.AllowUIDChange {
			return 0, fmt.Errorf("%s has the uid %d, not %s; to change it, set allow_uid_change", s.Name, user.UID, s.UID)
		}
		change("uid "+s.UID, accounts.Entry{UID: s.UID})
	}
	if s.UserGroup != nil && *s.UserGroup && s.GID == "" {
		if own, _ := accounts.FindGroup(ctx, job.Host, s.Name); own != nil {
			s.GID = s.Name
		}
	}
	gid := user.GID
	if s.GID != "" && s.GID != formatID(gid) {
		// A group that is missing is the tool's to report: an earlier state may yet create it.
		if group, err := job.Host.Group(ctx, s.GID); err != nil || group.GID != gid {
			if !s.AllowGIDChange {
				return 0, fmt.Errorf("%s has the gid %d, not %s; to change it, set allow_gid_change", s.Name, gid, s.GID)
			}
			change("gid "+s.GID, accounts.Entry{Group: s.GID})
			if err == nil {
				gid = group.GID
			}
		}
	}
	if s.Shell != "" && s.Shell != user.Shell {
		change("shell "+s.Shell, accounts.Entry{Shell: s.Shell})
	}
	if s.class() != "" {
		if entry, err := accounts.ShadowOf(s.Name); err != nil {
			return 0, err
		} else if entry.Class != s.class() {
			change("loginclass "+s.class(), accounts.Entry{Class: s.class()})
		}
	}
	gecos, err := s.over(user.Gecos)
	if gecos != nil {
		change(fmt.Sprintf("description '%s'", *gecos), accounts.Entry{Gecos: gecos})
	}
	return gid, err
}

func (s Present) planHome(steps *accounts.Steps, job *engine.Job, user host.User) {
	home := cmp.Or(s.Home, user.Home)
	if _, err := os.Stat(home); !s.CreateHome || !filepath.IsAbs(home) || !errors.Is(err, fs.ErrNotExist) {
		return
	}
	steps.Add("new folder "+home, func(ctx context.Context) error { return accounts.MakeHome(ctx, job.Host, s.Name, home) })
}

// planGroups plans the supplementary groups. It compares by number, since a group can have two names.
func (s Present) planGroups(ctx context.Context, steps *accounts.Steps, job *engine.Job, user host.User, primary uint32) error {
	if s.Groups == nil && primary == user.GID {
		return nil
	}
	current, err := job.Host.GroupsOf(ctx, user)
	if err != nil {
		return err
	}
	exact := s.RemoveGroups && s.Groups != nil
	var wanted []host.Group
	if !exact {
		wanted = slices.Clone(current) // an old primary group becomes a supplementary one
	}
	for _, name := range s.Groups {
		group, err := job.Host.Group(ctx, name)
		if err != nil {
			return err
		}
		wanted = append(wanted, group)
	}
	wanted = slices.DeleteFunc(wanted, func(g host.Group) bool { return g.GID == primary })
	current = slices.DeleteFunc(current, func(g host.Group) bool { return g.GID == user.GID })

	// A directory's groups cannot be left from here, and a group of the user's own name is no reason to act.
	local, err := job.Host.DirectGroupsOf(ctx, s.Name)
	local = slices.DeleteFunc(local, func(g host.Group) bool { return g.GID == primary || g.Name == s.Name })
	names := namesNotIn(wanted, current)
	if len(names) == 0 && (!exact || len(namesNotIn(local, wanted)) == 0) {
		return err
	}
	what := "more groups"
	if exact {
		what, names = "groups", namesNotIn(wanted, nil)
	}
	steps.Add(what+" ["+strings.Join(names, " ")+"]", func(ctx context.Context) error {
		return accounts.On(job.Host).SetGroups(ctx, s.Name, names, !exact)
	})
	return err
}

func namesNotIn(groups, others []host.Group) []string {
	var names []string
	for _, group := range groups {
		if !slices.ContainsFunc(others, func(other host.Group) bool { return other.GID == group.GID }) {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
