package accounts

import (
	"context"
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// shadowUtils is useradd and its kin.
type shadowUtils struct{ programs }

func (e Entry) options() options {
	o := options{}.value("-u", e.UID).value("-g", e.Group).value("-d", e.Home).value("-s", e.Shell)
	if e.Gecos != nil {
		o = append(o, "-c", *e.Gecos)
	}
	return o
}

func (s shadowUtils) AddUser(ctx context.Context, user NewUser) error {
	o := user.options().flag("-m", user.CreateHome).flag("-M", !user.CreateHome).
		flag("-r", user.System).flag("-o", user.NonUnique && user.UID != "").flag("-l", user.NoLogs)
	if user.OwnGroup != nil {
		o = o.flag("-U", *user.OwnGroup && user.Group == "").flag("-N", !*user.OwnGroup)
	}
	return s.run(ctx, "useradd", o, user.Name)
}

func (s shadowUtils) ChangeUser(ctx context.Context, name string, to Entry, moveHome bool) error {
	return s.run(ctx, "usermod", to.options().value("-l", to.Name).flag("-m", moveHome), name)
}

func (s shadowUtils) DeleteUser(ctx context.Context, name string, purge, force bool) error {
	err := s.run(ctx, "userdel", options{}.flag("-r", purge).flag("-f", force), name)
	// Some versions count a missing mail spool as a home that could not be removed.
	const homeRemains = 12
	if exit, ok := errors.AsType[*host.ExitError](err); ok && exit.Code == homeRemains {
		if said := strings.TrimSpace(exit.Stderr); strings.Contains(said, "/mail/") && !strings.Contains(said, "\n") {
			return nil
		}
	}
	return err
}

func (s shadowUtils) SetGroups(ctx context.Context, name string, groups []string, keep bool) error {
	return s.run(ctx, "usermod", options{"-G", strings.Join(groups, ",")}.flag("-a", keep), name)
}

func (s shadowUtils) SetAge(ctx context.Context, name string, age Age, days string) error {
	return s.run(ctx, "chage", options{[...]string{"-d", "-m", "-M", "-W", "-I", "-E"}[age], days}, name)
}

func (s shadowUtils) AddGroup(ctx context.Context, group NewGroup) error {
	o := options{}.value("-g", group.GID).flag("-o", group.NonUnique && group.GID != "").flag("-r", group.System)
	return s.run(ctx, "groupadd", o, group.Name)
}

func (s shadowUtils) SetGID(ctx context.Context, name, gid string, nonUnique bool) error {
	return s.run(ctx, "groupmod", options{"-g", gid}.flag("-o", nonUnique), name)
}

func (s shadowUtils) DeleteGroup(ctx context.Context, name string) error {
	return s.run(ctx, "groupdel", nil, name)
}

func (s shadowUtils) SetMembers(ctx context.Context, name string, members []string) error {
	return s.run(ctx, "gpasswd", options{"-M", strings.Join(members, ",")}, name)
}

func (s shadowUtils) AddMember(ctx context.Context, name, member string) error {
	return s.run(ctx, "gpasswd", options{"-a", member}, name)
}

func (s shadowUtils) RemoveMember(ctx context.Context, name, member string) error {
	return s.run(ctx, "gpasswd", options{"-d", member}, name)
}
