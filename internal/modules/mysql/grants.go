package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Grant describes an account's privileges on a database or a table.
type Grant struct {
	// The privileges, such as "select, insert" or "all privileges".
	Privileges []string `arg:"grant,required"`
	// DATABASE.TABLE, where either may be *.
	Database string `arg:"database,required"`
	// The user.
	User string `arg:"user,required"`
	// Where the user connects from.
	Host string `arg:"host" default:"localhost"`
	// The user may pass the privileges on.
	GrantOption bool `arg:"grant_option"`
	// When False, _ in the database's name is a wildcard, and the names may come in backquotes.
	Escape bool `arg:"escape" default:"true"`
	Conn
}

func (g Grant) account() Account { return Account{g.User, g.Host} }

func (g Grant) target() (string, error) {
	dot := strings.LastIndexByte(g.Database, '.')
	if dot < 1 {
		return "", fmt.Errorf("database must be DATABASE.TABLE, such as '%s.*'", g.Database)
	}
	kind, database, table := "", g.Database[:dot], g.Database[dot+1:]
	if !g.Escape {
		if word, rest, ok := strings.Cut(database, " "); ok && slices.Contains([]string{"PROCEDURE", "FUNCTION"}, strings.ToUpper(word)) {
			kind, database = strings.ToUpper(word)+" ", rest
		}
		database, table = unquote(database), unquote(table)
	} else if table == "*" {
		database = strings.ReplaceAll(database, "_", `\_`)
	}
	quote := func(name string) string {
		if name == "*" {
			return name
		}
		return ident(name)
	}
	return kind + quote(database) + "." + quote(table), nil
}

// standing is a grant, parsed, beside what its account holds on the same target.
type standing struct {
	target  string
	wanted  []privilege
	hasUser bool
	held    []holding
}

func (g Grant) compare(ctx context.Context, job *engine.Job) (found standing, err error) {
	if found.target, err = g.target(); err != nil {
		return found, err
	}
	if found.wanted, err = parsePrivileges(strings.Join(g.Privileges, ",")); err != nil {
		return found, err
	}
	if g.GrantOption {
		found.wanted = append(found.wanted, privilege{name: grantOption})
	}
	lines, err := g.account().grants(ctx, job, g.Conn)
	if found.hasUser = len(lines) > 0; found.hasUser {
		found.held, err = holdings(lines, found.target)
	}
	return found, err
}

// complete reports whether the account has every wanted privilege.
func (s standing) complete() bool {
	var held []privilege
	for _, line := range s.held {
		held = append(held, line.privileges...)
	}
	return s.hasUser && !slices.ContainsFunc(s.wanted, func(p privilege) bool { return !p.within(held) })
}

// revocations returns the statements that take away whichever of the privileges are held.
func (s standing) revocations(from Account, privileges []privilege) (statements []string) {
	for _, line := range s.held {
		var revoke []privilege
		for _, p := range privileges {
			if p.name == allPrivileges {
				revoke = append(revoke, slices.DeleteFunc(slices.Clone(line.privileges), privilege{name: grantOption}.same)...)
			} else if slices.ContainsFunc(line.privileges, p.same) || p.column == "" && p.name != "USAGE" && p.within(line.privileges) {
				revoke = append(revoke, p)
			}
		}
		// ALL PRIVILEGES cannot share a statement.
		if i := slices.Index(revoke, privilege{name: allPrivileges}); i >= 0 {
			statements = append(statements, "REVOKE "+allPrivileges+" ON "+line.target+" FROM "+from.sql())
			revoke = slices.DeleteFunc(revoke, func(p privilege) bool { return p.name != grantOption })
		}
		if len(revoke) > 0 {
			statements = append(statements, "REVOKE "+listed(revoke)+" ON "+line.target+" FROM "+from.sql())
		}
	}
	return statements
}

// grants returns nothing for an account that does not exist.
func (a Account) grants(ctx context.Context, job *engine.Job, conn Conn) ([]string, error) {
	if row, err := a.read(ctx, job, conn); row == nil {
		return nil, err
	}
	return conn.column(ctx, job, "SHOW GRANTS FOR "+a.sql())
}

// userGrants lists an account's grants without its password's hash, or returns False if there is no such account.
func userGrants(ctx context.Context, job *engine.Job, args UserAbsent) (any, error) {
	lines, err := args.grants(ctx, job, args.Conn)
	if len(lines) == 0 {
		return false, err
	}
	for i, line := range lines {
		if bare, rest, ok := strings.Cut(line, " IDENTIFIED "); ok {
			lines[i] = bare + map[bool]string{true: " WITH GRANT OPTION"}[strings.Contains(rest, " WITH GRANT OPTION")]
		}
	}
	return lines, nil
}

// grantExists reports whether an account has all of the privileges.
func grantExists(ctx context.Context, job *engine.Job, args Grant) (bool, error) {
	found, err := args.compare(ctx, job)
	return found.complete(), err
}

// GrantsPresent makes sure that an account has privileges.
type GrantsPresent struct {
	Grant
	// When privileges are granted, what the account's connections then need: a list of SSL: True, X509: True,
	// and SUBJECT, ISSUER and CIPHER with their values.
	SSLOption any `arg:"ssl_option"`
	// When privileges are granted, revoke the account's others on the same target.
	RevokeFirst bool `arg:"revoke_first"`
	// A label for the changes.
	Name string `arg:"name"`
}

func (g GrantsPresent) requirements() (words tool.Words, err error) {
	items, _ := value.Items(g.SSLOption)
	for _, item := range items {
		options, ok := item.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("ssl_option: %s is not a mapping, such as 'SSL: True'", value.Repr(item))
		}
		for key, setting := range options.All() {
			switch name := strings.ToUpper(value.Str(key)); name {
			case "SSL", "X509":
				words.Flag(name, value.Truth(setting))
			case "SUBJECT", "ISSUER", "CIPHER":
				words = append(words, name+" "+literal(value.Str(setting)))
			default:
				return nil, fmt.Errorf("ssl_option: %q is not SSL, X509, SUBJECT, ISSUER or CIPHER", name)
			}
		}
	}
	return words, nil
}

// Check implements engine.Checker.
func (g GrantsPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	requirements, err := g.requirements()
	if err != nil {
		return engine.Plan{}, err
	}
	account := g.account()
	found, err := g.compare(ctx, job)
	switch {
	case err != nil:
		return unread(err)
	case !found.hasUser:
		// Older servers would create the account, without a password.
		return engine.Blocked(nil, fmt.Errorf("there is no user %s", account)), nil
	case found.complete():
		return engine.Satisfied("%s already has %s on %s", account, listed(found.wanted), g.Database), nil
	}
	grant := "GRANT " + listed(found.wanted) + " ON " + found.target + " TO " + account.sql()
	if g.GrantOption {
		grant = "GRANT " + listed(found.wanted[:len(found.wanted)-1]) + " ON " + found.target + " TO " + account.sql() + " WITH GRANT OPTION"
	}
	var statements tool.Words
	statements.Flag("ALTER USER "+account.sql()+" REQUIRE "+strings.Join(requirements, " AND "), len(requirements) > 0)
	statements = append(statements, grant)
	if g.RevokeFirst {
		// The first grant has shown that the second will work, before anything is revoked.
		statements = append(append(statements, found.revocations(account, []privilege{{name: allPrivileges}, {name: grantOption}})...), grant)
	}
	return tool.Change(listed(found.wanted)+" on "+g.Database, "granted to "+account.String(), value.NewDict(g.Name, "Present"), g.later(job, statements...)), nil
}

// grantAdd gives an account privileges.
func grantAdd(ctx context.Context, job *engine.Job, args GrantsPresent) (bool, error) {
	plan, err := args.Check(ctx, job)
	_, err = tool.Carry(ctx, plan, err)
	return true, err
}

// GrantsAbsent makes sure that an account has none of the privileges on a target.
type GrantsAbsent struct {
	Grant
	// A label for the changes.
	Name string `arg:"name"`
}

// Check implements engine.Checker.
func (g GrantsAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	found, err := g.compare(ctx, job)
	if err != nil {
		return unread(err)
	}
	statements := found.revocations(g.account(), found.wanted)
	if statements == nil {
		return engine.Satisfied("%s has none of %s on %s", g.account(), listed(found.wanted), g.Database), nil
	}
	return tool.Change(listed(found.wanted)+" on "+g.Database, "revoked from "+g.account().String(), value.NewDict(g.Name, "Absent"), g.later(job, statements...)), nil
}

// grantRevoke takes privileges from an account.
func grantRevoke(ctx context.Context, job *engine.Job, args Grant) (bool, error) {
	plan, err := GrantsAbsent{Grant: args}.Check(ctx, job)
	_, err = tool.Carry(ctx, plan, err)
	return true, err
}
