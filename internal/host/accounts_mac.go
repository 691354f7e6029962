package host

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// askOpenDirectory returns macOS's accounts, which are not in /etc, as the fields of passwd or group lines.
// A condition, such as "-a uid 0", narrows them.
func (r Runner) askOpenDirectory(ctx context.Context, database string, condition ...string) ([][]string, error) {
	category, keys := "user", []string{"name", "password", "uid", "gid", "gecos", "dir", "shell"}
	if database == "group" {
		category, keys = "group", []string{"name", "password", "gid", "users"}
	}
	listing, err := Runner{Env: r.Env}.Output(ctx, append([]string{"dscacheutil", "-q", category}, condition...)...)
	var all [][]string
	seen := map[string]bool{} // the system's own accounts are listed again from /etc
	for paragraph := range strings.SplitSeq(listing, "\n\n") {
		if fields := directoryFields(paragraph, keys); fields[0] != "" && !seen[fields[0]] {
			all, seen[fields[0]] = append(all, fields), true
		}
	}
	return all, err
}

func directoryFields(paragraph string, keys []string) []string {
	fields := make([]string, len(keys))
	for line := range strings.SplitSeq(paragraph, "\n") {
		key, text, _ := strings.Cut(line, ": ")
		if number, err := strconv.ParseInt(text, 10, 64); err == nil && (key == "uid" || key == "gid") {
			text = strconv.FormatUint(uint64(uint32(number)), 10) // nobody's is printed as -2
		} else if key == "users" {
			text = strings.Join(strings.Fields(text), ",")
		}
		// A later line could be part of a full name, which its user may set.
		if i := slices.Index(keys, key); i >= 0 && fields[i] == "" {
			fields[i] = text
		}
	}
	return fields
}

func (r Runner) macAccount(ctx context.Context, database, key string) ([]string, error) {
	attribute := "name"
	if number, err := strconv.ParseUint(key, 10, 32); err == nil {
		attribute, key = map[string]string{"passwd": "uid", "group": "gid"}[database], strconv.Itoa(int(int32(number)))
	} else if key == "" || key[0] == '-' {
		return nil, ErrNoAccount
	}
	found, err := r.askOpenDirectory(ctx, database, "-a", attribute, key)
	if err != nil {
		return nil, fmt.Errorf("could not be looked up: %w", err)
	} else if len(found) == 0 {
		return nil, ErrNoAccount
	}
	return found[0], nil
}

// DirectGroupsOf returns the groups that name a user as a member, and so can be left.
func (r Runner) DirectGroupsOf(ctx context.Context, name string) ([]Group, error) {
	if !MacOS {
		return LocalGroupsOf(name)
	}
	groups, err := r.Groups(ctx)
	return slices.DeleteFunc(groups, func(g Group) bool { return !slices.Contains(g.Members, name) }), err
}
