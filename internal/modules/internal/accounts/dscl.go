package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// openDirectory is macOS's dscl and dseditgroup. They check next to nothing, and overwrite what exists.
type openDirectory struct{ host.Runner }

// ErrMacPassword is the error for all that macOS cannot do with a password.
var ErrMacPassword = errors.New("on macOS a password can only be set: its ageing, locking and emptying are not supported")

// checkRecordNames refuses a name that the tools would read as an option or a path.
func checkRecordNames(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '-' || name[0] == '.' || strings.ContainsAny(name, "/\\:, \t\r\n") {
			return fmt.Errorf("%q cannot be the name of an account", name)
		}
	}
	return nil
}

// edit runs a command that changes the directory, and has later look-ups see that.
func (o openDirectory) edit(ctx context.Context, argv ...string) error {
	_, err := o.Output(ctx, argv...)
	if err == nil {
		_, err = o.Output(ctx, "dscacheutil", "-flushcache")
	}
	return err
}

// write sets the attributes of a user that an entry gives.
func (o openDirectory) write(ctx context.Context, name string, e Entry) error {
	if err := errors.Join(checkRecordNames(name), checkNumber("uid", e.UID)); err != nil {
		return err
	}
	if e.Group != "" && checkNumber("gid", e.Group) != nil {
		group, err := o.Group(ctx, e.Group)
		if err != nil {
			return err
		}
		e.Group = strconv.FormatUint(uint64(group.GID), 10)
	}
	attributes := options{}.value("UniqueID", e.UID).value("PrimaryGroupID", e.Group).value("UserShell", e.Shell).value("NFSHomeDirectory", e.Home)
	if e.Gecos != nil {
		attributes = append(attributes, "RealName", *e.Gecos)
	}
	for pair := range slices.Chunk(attributes, 2) {
		if err := o.edit(ctx, "dscl", ".", "-create", "/Users/"+name, pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (o openDirectory) AddUser(ctx context.Context, user NewUser) (err error) {
	const staff = "20"
	if err := errors.Join(checkRecordNames(user.Name), user.check()); err != nil {
		return err
	}
	if _, err := o.User(ctx, user.Name); !errors.Is(err, host.ErrNoAccount) {
		return cmp.Or(err, fmt.Errorf("the user '%s' already exists", user.Name))
	}
	if other, err := o.User(ctx, user.UID); err == nil && !user.NonUnique {
		return fmt.Errorf("%s already has the uid %s", other.Name, user.UID)
	}
	if user.UID == "" {
		if user.UID, err = o.freeUID(ctx); err != nil {
			return err
		}
	}
	user.Group, user.Shell, user.Home = cmp.Or(user.Group, staff), cmp.Or(user.Shell, "/bin/bash"), cmp.Or(user.Home, "/Users/"+user.Name)
	if err := o.write(ctx, user.Name, user.Entry); err != nil {
		// Half a record would pass for the user on the next run. There may be none yet.
		_ = o.edit(context.WithoutCancel(ctx), "dscl", ".", "-delete", "/Users/"+user.Name)
		return err
	}
	if !user.CreateHome || checkFree(user.Home) != nil {
		return nil
	}
	return MakeHome(ctx, o.Runner, user.Name, user.Home)
}

// freeUID returns the first number for people that nobody has.
func (o openDirectory) freeUID(ctx context.Context) (string, error) {
	users, err := o.Users(ctx)
	uid := uint32(501)
	for slices.ContainsFunc(users, func(user host.User) bool { return user.UID == uid }) {
		uid++
	}
	return strconv.FormatUint(uint64(uid), 10), err
}

// MakeHome creates an empty folder that belongs to a user.
func MakeHome(ctx context.Context, runner host.Runner, name, home string) error {
	owner, err := runner.User(ctx, name)
	if err != nil {
		return err
	}
	home = filepath.Clean(home)
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(home, 0o755); err != nil {
		return err
	}
	return os.Lchown(home, int(owner.UID), int(owner.GID))
}

func (o openDirectory) ChangeUser(ctx context.Context, name string, to Entry, moveHome bool) error {
	return changeUser(ctx, o.Runner, name, to, moveHome, func() error {
		if err := o.write(ctx, name, to); err != nil || to.Name == "" {
			return err
		}
		return o.rename(ctx, name, to.Name)
	})
}

// rename changes the name in groups too, which list their members by it.
func (o openDirectory) rename(ctx context.Context, from, to string) error {
	groups, err := o.DirectGroupsOf(ctx, from)
	if err = errors.Join(err, checkRecordNames(to)); err == nil {
		err = o.edit(ctx, "dscl", ".", "-change", "/Users/"+from, "RecordName", from, to)
	}
	if err != nil {
		return err
	}
	for _, group := range groups {
		err = errors.Join(err, o.edit(ctx, "dscl", ".", "-change", "/Groups/"+group.Name, "GroupMembership", from, to))
	}
	return err
}

func (o openDirectory) DeleteUser(ctx context.Context, name string, purge, _ bool) error {
	user, err := MustFindUser(ctx, o.Runner, name)
	if err = errors.Join(err, checkRecordNames(name)); err == nil && purge {
		err = checkOwnHome(*user)
	}
	if err != nil {
		return err
	}
	// macOS keeps its last administrator, who must then not be left outside the group admin.
	groups, err := o.DirectGroupsOf(ctx, name)
	if err == nil {
		err = o.edit(ctx, "dscl", ".", "-delete", "/Users/"+name)
	}
	if err != nil {
		return err
	}
	for _, group := range groups {
		err = errors.Join(err, o.dropName(ctx, group.Name, name))
	}
	if purge {
		err = errors.Join(err, os.RemoveAll(user.Home))
	}
	return err
}

func (o openDirectory) SetGroups(ctx context.Context, name string, groups []string, keep bool) error {
	return joinAndLeave(ctx, o.Runner, o, name, groups, keep)
}

func (openDirectory) SetAge(context.Context, string, Age, string) error { return ErrMacPassword }

// editGroup runs one of dseditgroup's operations.
func (o openDirectory) editGroup(ctx context.Context, operation, name string, more options) error {
	if err := checkRecordNames(name); err != nil {
		return err
	}
	return o.edit(ctx, slices.Concat([]string{"dseditgroup", "-q", "-o", operation}, more, []string{name})...)
}

func (o openDirectory) AddGroup(ctx context.Context, group NewGroup) error {
	if _, err := o.Group(ctx, group.Name); !errors.Is(err, host.ErrNoAccount) {
		return cmp.Or(err, fmt.Errorf("the group '%s' already exists", group.Name))
	}
	if other, err := o.Group(ctx, group.GID); err == nil && !group.NonUnique {
		return fmt.Errorf("the group %s already has the gid %s", other.Name, group.GID)
	}
	if err := checkNumber("gid", group.GID); err != nil {
		return err
	}
	return o.editGroup(ctx, "create", group.Name, options{}.value("-i", group.GID))
}

func (o openDirectory) SetGID(ctx context.Context, name, gid string, nonUnique bool) error {
	if err := checkNumber("gid", gid); err != nil {
		return err
	}
	return renumberGroup(ctx, o.Runner, o, name, gid, nonUnique, func() error { return o.editGroup(ctx, "edit", name, options{"-i", gid}) })
}

func (o openDirectory) DeleteGroup(ctx context.Context, name string) error {
	if strings.HasPrefix(name, "_") {
		return fmt.Errorf("the group %s is kept: a name that starts with _ is one of macOS's own", name)
	}
	return o.editGroup(ctx, "delete", name, nil)
}

func (o openDirectory) SetMembers(ctx context.Context, name string, members []string) error {
	group, err := o.Group(ctx, name)
	for _, member := range members {
		if err == nil && !slices.Contains(group.Members, member) {
			err = o.AddMember(ctx, name, member)
		}
	}
	for _, member := range group.Members {
		if err == nil && !slices.Contains(members, member) {
			err = o.RemoveMember(ctx, name, member)
		}
	}
	return err
}

// AddMember uses dseditgroup, because a group lists its members twice: by name and by UUID.
func (o openDirectory) AddMember(ctx context.Context, name, member string) error {
	return o.editGroup(ctx, "edit", name, options{"-a", member, "-t", "user"})
}

func (o openDirectory) RemoveMember(ctx context.Context, name, member string) error {
	if _, err := o.User(ctx, member); errors.Is(err, host.ErrNoAccount) {
		return o.dropName(ctx, name, member)
	}
	return o.editGroup(ctx, "edit", name, options{"-d", member, "-t", "user"})
}

// dropName takes out of a group the name of a user who is gone, which dseditgroup cannot.
func (o openDirectory) dropName(ctx context.Context, name, member string) error {
	if group, err := o.Group(ctx, name); err != nil || !slices.Contains(group.Members, member) {
		return err
	}
	return o.edit(ctx, "dscl", ".", "-delete", "/Groups/"+name, "GroupMembership", member)
}

// setPassword answers dscl's prompt, which without a terminal reads standard input.
func (o openDirectory) setPassword(ctx context.Context, name, password string) error {
	const longest = 128 // getpass drops the rest
	if password == "" || len(password) > longest || strings.ContainsAny(password, "\r\n\x00") {
		return fmt.Errorf("on macOS a password is one line of 1 to %d bytes", longest)
	}
	// Were it taken for the password, everybody who can read the tree could log in with it.
	if parts := strings.Split(password, "$"); len(parts) > 3 && parts[0] == "" && slices.Contains([]string{"1", "2a", "2b", "2y", "5", "6", "y"}, parts[1]) {
		return errors.New("macOS takes the password itself, not a hash")
	}
	if err := checkRecordNames(name); err != nil {
		return err
	}
	_, err := o.Check(ctx, host.Command{Argv: []string{"dscl", ".", "-passwd", "/Users/" + name}, Stdin: strings.NewReader(password + "\n")})
	return err
}

// HasMacPassword reports whether a user of macOS has been given a password.
func HasMacPassword(ctx context.Context, runner host.Runner, name string) (bool, error) {
	authority, err := runner.Output(ctx, "dscl", ".", "-read", "/Users/"+name, "AuthenticationAuthority")
	if exit, ok := errors.AsType[*host.ExitError](err); ok && strings.Contains(exit.Stdout+exit.Stderr, "No such key") {
		return false, nil
	}
	return strings.Contains(authority, ";ShadowHash;"), err
}
