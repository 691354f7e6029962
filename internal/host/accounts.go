package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/host/acl"
)

// User is an entry of the passwd database.
type User struct {
	Name, Password     string
	UID, GID           uint32
	Gecos, Home, Shell string
	SID                acl.SID // on Windows, in place of the numbers; Home is empty there until the user has a profile
}

// Group is an entry of the group database.
type Group struct {
	Name, Password string
	GID            uint32
	Members        []string
}

// ErrNoAccount is matched by the error for a user or group that does not exist.
var ErrNoAccount = errors.New("does not exist")

// User looks a user up by name or number. On Windows it takes a name or a SID, and finds groups too.
func (r Runner) User(ctx context.Context, name string) (User, error) {
	if Windows {
		user, err := windowsAccount(name)
		if err != nil {
			err = fmt.Errorf("the account '%s' %w", name, err)
		}
		return user, err
	}
	fields, err := r.account(ctx, "passwd", name, 7)
	if err != nil {
		return User{}, fmt.Errorf("the user '%s' %w", name, err)
	}
	return parseUser(fields), nil
}

// Group looks a group up by name or number.
func (r Runner) Group(ctx context.Context, name string) (Group, error) {
	fields, err := r.account(ctx, "group", name, 4)
	if err != nil {
		return Group{}, fmt.Errorf("the group '%s' %w", name, err)
	}
	return parseGroup(fields), nil
}

// Users returns every user that can be listed.
func (r Runner) Users(ctx context.Context) ([]User, error) {
	return listAccounts(ctx, r, "passwd", 7, parseUser)
}

// Groups returns every group that can be listed.
func (r Runner) Groups(ctx context.Context) ([]Group, error) {
	return listAccounts(ctx, r, "group", 4, parseGroup)
}

func listAccounts[T any](ctx context.Context, r Runner, database string, width int, parse func([]string) T) ([]T, error) {
	listed, err := r.listRecords(ctx, database, width)
	var accounts []T
	for _, fields := range listed {
		accounts = append(accounts, parse(fields))
	}
	return accounts, err
}

func (r Runner) listRecords(ctx context.Context, database string, width int) ([][]string, error) {
	if MacOS {
		return r.askOpenDirectory(ctx, database)
	}
	data, err := os.ReadFile("/etc/" + database)
	text := string(data)
	if usesDirectory(database) && r.Which("getent") != "" {
		text, err = Runner{Env: r.Env}.Output(ctx, "getent", database)
	}
	return records(text, width), err
}

// LocalGroupsOf returns the groups that name a user as a member in the group file.
func LocalGroupsOf(name string) ([]Group, error) {
	data, err := os.ReadFile("/etc/group")
	var groups []Group
	for _, fields := range records(string(data), 4) {
		if group := parseGroup(fields); slices.Contains(group.Members, name) {
			groups = append(groups, group)
		}
	}
	return groups, err
}

// GroupsOf returns a user's groups: the primary one, then those in the group file, then a directory's.
func (r Runner) GroupsOf(ctx context.Context, user User) ([]Group, error) {
	var groups []Group
	if primary, err := r.Group(ctx, strconv.FormatUint(uint64(user.GID), 10)); err == nil {
		groups = append(groups, primary)
	}
	local, err := r.DirectGroupsOf(ctx, user.Name)
	if err != nil {
		return nil, err
	}
	groups = append(groups, slices.DeleteFunc(local, func(g Group) bool { return g.GID == user.GID })...)
	if !MacOS && !usesDirectory("group") {
		return groups, nil
	}
	// A directory may refuse to list its groups, and still tell one user's.
	ids, err := Runner{Env: r.Env}.Output(ctx, "id", "-G", "--", user.Name)
	if err != nil {
		return nil, fmt.Errorf("listing the groups of '%s': %w", user.Name, err)
	}
	for id := range strings.FieldsSeq(ids) {
		if slices.ContainsFunc(groups, func(g Group) bool { return g.GID == parseID(id) }) {
			continue
		}
		group, err := r.Group(ctx, id)
		if err != nil {
			group = Group{Name: id, GID: parseID(id)}
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// usesDirectory reports whether a database has a source such as LDAP or SSSD.
func usesDirectory(database string) bool {
	data, _ := os.ReadFile("/etc/nsswitch.conf") // without it there are only the files
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		if sources, ok := strings.CutPrefix(strings.TrimSpace(line), database+":"); ok {
			return slices.ContainsFunc(strings.Fields(sources), func(source string) bool {
				files := source == "files" || FreeBSD && source == "compat"
				return !files && source != "systemd" && !strings.ContainsAny(source, "[]=")
			})
		}
	}
	return false
}

// account reads the file, and then asks getent, since a static program cannot load the NSS modules for LDAP or SSSD.
func (r Runner) account(ctx context.Context, database, key string, width int) ([]string, error) {
	if MacOS {
		return r.macAccount(ctx, database, key)
	}
	data, err := os.ReadFile("/etc/" + database)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("could not be looked up: %w", err)
	}
	// Every state with an owner comes here, so only the lines that could match are split.
	var likely []byte
	for line := range bytes.Lines(data) {
		if bytes.Contains(line, []byte(key+":")) {
			likely = append(likely, line...)
		}
	}
	known := records(string(likely), width)
	for _, column := range []int{0, 2} {
		if i := slices.IndexFunc(known, func(fields []string) bool { return fields[column] == key }); i >= 0 {
			return known[i], nil
		}
	}
	if key != "" && r.Which("getent") != "" {
		argv := []string{"getent", "--", database, key}
		if FreeBSD {
			argv = []string{"getent", database, key} // it has no options to end
		}
		result, err := Runner{Env: r.Env}.Run(ctx, Command{Argv: argv})
		if err != nil {
			return nil, fmt.Errorf("could not be looked up: %w", err)
		}
		if found := records(result.Stdout, width); len(found) > 0 {
			return found[0], nil
		}
	}
	return nil, ErrNoAccount
}

func records(text string, width int) [][]string {
	var all [][]string
	for line := range strings.Lines(text) {
		if fields := strings.Split(strings.TrimRight(line, "\n"), ":"); len(fields) == width && line[0] != '#' {
			if _, err := strconv.ParseUint(fields[2], 10, 32); err == nil {
				all = append(all, fields)
			}
		}
	}
	return all
}

func parseUser(fields []string) User {
	return User{
		Name: fields[0], Password: fields[1], UID: parseID(fields[2]), GID: parseID(fields[3]),
		Gecos: fields[4], Home: fields[5], Shell: fields[6],
	}
}

func parseGroup(fields []string) Group {
	members := strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })
	return Group{Name: fields[0], Password: fields[1], GID: parseID(fields[2]), Members: members}
}

// parseID gives nobody's ID, never root's, for a damaged field.
func parseID(text string) uint32 {
	id, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 65534
	}
	return uint32(id)
}
