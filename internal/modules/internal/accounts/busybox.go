package accounts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// busyBox is adduser and its kin. They only add and remove, so other changes are made in the files.
type busyBox struct{ programs }

func needsShadowUtils(what string) error {
	return fmt.Errorf("BusyBox cannot %s; install the package shadow", what)
}

func (b busyBox) AddUser(ctx context.Context, user NewUser) error {
	if user.NonUnique {
		return needsShadowUtils("share a uid")
	}
	if err := user.check(); err != nil {
		return err
	}
	group, err := b.primaryGroup(ctx, user)
	if err != nil {
		return err
	}
	if user.CreateHome && user.Home != "" {
		if err := os.MkdirAll(filepath.Dir(filepath.Clean(user.Home)), 0o755); err != nil {
			return err
		}
	}
	o := options{"-D", "-g", *cmp.Or(user.Gecos, new(""))}.value("-u", user.UID).value("-G", group).
		value("-h", user.Home).value("-s", user.Shell).flag("-S", user.System).flag("-H", !user.CreateHome)
	return b.run(ctx, "adduser", o, user.Name)
}

// primaryGroup returns the name of the group that useradd would choose, or "" where adduser makes it.
func (b busyBox) primaryGroup(ctx context.Context, user NewUser) (string, error) {
	switch {
	case user.Group != "":
		group, err := b.Group(ctx, user.Group)
		return group.Name, err
	case user.OwnGroup != nil && !*user.OwnGroup:
		return "users", nil
	case user.System:
		return user.Name, b.AddGroup(ctx, NewGroup{Name: user.Name, System: true})
	}
	return "", nil
}

func (b busyBox) ChangeUser(ctx context.Context, name string, to Entry, moveHome bool) error {
	if to.Name != "" || to.UID != "" || to.Group != "" || moveHome {
		return needsShadowUtils("change a user's name, uid or primary group, or move a home")
	}
	if err := to.check(); err != nil {
		return err
	}
	return editRecord("/etc/passwd", name, 7, func(fields []string) {
		fields[4], fields[5], fields[6] = *cmp.Or(to.Gecos, &fields[4]), cmp.Or(to.Home, fields[5]), cmp.Or(to.Shell, fields[6])
	})
}

func (b busyBox) DeleteUser(ctx context.Context, name string, purge, _ bool) error {
	user, err := b.User(ctx, name)
	if err != nil {
		return err
	}
	// Unlike userdel, deluser would remove a home such as / that is somebody else's.
	if info, err := os.Lstat(user.Home); err != nil {
		purge = false
	} else if owner, _ := host.OwnerOf(info); purge && owner != user.UID {
		return fmt.Errorf("the home %s does not belong to %s, so it cannot be purged", user.Home, name)
	}
	return b.run(ctx, "deluser", options{}.flag("--remove-home", purge), name)
}

func (b busyBox) SetGroups(ctx context.Context, name string, groups []string, keep bool) error {
	return joinAndLeave(ctx, b.Runner, b, name, groups, keep)
}

func (busyBox) SetAge(_ context.Context, name string, age Age, days string) error {
	if _, err := strconv.Atoi(days); err != nil {
		return needsShadowUtils("take a date, only a number of days")
	}
	if days == "-1" {
		days = ""
	}
	return editRecord(shadowFile, name, shadowWidth, func(fields []string) { fields[firstAge+age] = days })
}

func (b busyBox) AddGroup(ctx context.Context, group NewGroup) error {
	if group.NonUnique {
		return needsShadowUtils("share a gid")
	}
	if err := CheckFields(group.Name); err != nil {
		return err
	}
	return b.run(ctx, "addgroup", options{}.value("-g", group.GID).flag("-S", group.System), group.Name)
}

func (busyBox) SetGID(context.Context, string, string, bool) error {
	return needsShadowUtils("change a gid")
}

func (b busyBox) DeleteGroup(ctx context.Context, name string) error {
	return b.run(ctx, "delgroup", nil, name)
}

func (b busyBox) SetMembers(ctx context.Context, name string, members []string) error {
	for _, member := range members {
		if _, err := MustFindUser(ctx, b.Runner, member); err != nil {
			return err
		}
	}
	return editRecord("/etc/group", name, 4, func(fields []string) { fields[3] = strings.Join(members, ",") })
}

func (b busyBox) AddMember(ctx context.Context, name, member string) error {
	return b.run(ctx, "addgroup", nil, member, name)
}

func (b busyBox) RemoveMember(ctx context.Context, name, member string) error {
	return b.run(ctx, "delgroup", nil, member, name)
}

// editRecord changes one line of an account file, under BusyBox's lock: a file whose name ends in a plus.
func editRecord(path, name string, width int, edit func(fields []string)) error {
	lock, err := os.OpenFile(path+"+", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer os.Remove(lock.Name())
	defer lock.Close()
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		if fields := strings.Split(line, ":"); len(fields) == width && fields[0] == name {
			edit(fields)
			lines[i] = strings.Join(fields, ":")
			return host.WriteBytes(path, []byte(strings.Join(lines, "\n")), host.WriteOptions{})
		}
	}
	return fmt.Errorf("%s has no entry for '%s'", path, name)
}
