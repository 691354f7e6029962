package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// object is what privileges are held on. The name ALL stands for a schema's tables or sequences.
type object struct{ name, kind, schema string }

func (o object) isAll() bool {
	return (o.kind == "table" || o.kind == "sequence") && strings.EqualFold(o.name, "ALL")
}

// catalog returns the privileges of the object's kind, and a query for its quoted name and its access list.
func (o object) catalog() (privileges []string, query string, err error) {
	plain := func(table, prefix, owner, code string) string {
		return fmt.Sprintf("SELECT quote_ident(%[2]sname), coalesce(%[2]sacl, acldefault('%[4]s', %[3]s)) FROM %[1]s WHERE %[2]sname = %[5]s",
			table, prefix, owner, code, literal(o.name))
	}
	relations := func(code, kinds string) string {
		return fmt.Sprintf(`SELECT c.oid::regclass::text, coalesce(relacl, acldefault('%s', relowner)) FROM pg_class c
			JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN (%s) AND nspname = %s AND (%t OR relname = %s)`,
			code, kinds, literal(o.schema), o.isAll(), literal(o.name))
	}
	switch o.kind {
	case "table":
		return []string{"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER"}, relations("r", "'r', 'p', 'v', 'm', 'f'"), nil
	case "sequence":
		return []string{"SELECT", "UPDATE", "USAGE"}, relations("s", "'S'"), nil
	case "schema":
		return []string{"USAGE", "CREATE"}, plain("pg_namespace", "nsp", "nspowner", "n"), nil
	case "database":
		return []string{"CREATE", "TEMPORARY", "CONNECT"}, plain("pg_database", "dat", "datdba", "d"), nil
	case "tablespace":
		return []string{"CREATE"}, plain("pg_tablespace", "spc", "spcowner", "t"), nil
	case "language":
		return []string{"USAGE"}, plain("pg_language", "lan", "lanowner", "l"), nil
	case "function":
		signature := o.name
		if name, _, _ := strings.Cut(signature, "("); !strings.Contains(name, ".") {
			signature = ident(o.schema) + "." + signature
		}
		return []string{"EXECUTE"}, "SELECT oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc WHERE oid = to_regprocedure(" + literal(signature) + ")", nil
	case "group":
		return []string{membership}, "", nil
	}
	return nil, "", fmt.Errorf("object_type must be table, sequence, schema, database, tablespace, language, function or group, not %q", o.kind)
}

// membership stands for the one privilege that a group has to give.
const membership = "MEMBER"

// grants returns, by quoted object, role and privilege, whether the role may pass the privilege on.
func (o object) grants(ctx context.Context, job *engine.Job, conn Conn) (*value.Dict, error) {
	_, query, err := o.catalog()
	if err != nil {
		return nil, err
	}
	query = `SELECT target, CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END AS role, privilege_type, is_grantable
		FROM (` + query + ") o (target, acl) LEFT JOIN LATERAL aclexplode(nullif(acl, '{}')) a ON true"
	if o.kind == "group" {
		query = "SELECT quote_ident(rolname) AS target, pg_get_userbyid(member) AS role, '" + membership + `' AS privilege_type, admin_option AS is_grantable
			FROM pg_roles r LEFT JOIN pg_auth_members ON roleid = r.oid WHERE rolname = ` + literal(o.name)
	}
	rows, err := conn.rows(ctx, job, query)
	within := func(outer *value.Dict, key string) *value.Dict {
		if !outer.Has(key) {
			outer.Set(key, value.NewDict())
		}
		return outer.Dict(key)
	}
	targets := value.NewDict()
	for _, row := range rows {
		if roles := within(targets, row.Text("target")); row.Text("role") != "" {
			held, privilege := within(roles, row.Text("role")), row.Text("privilege_type")
			held.Set(privilege, row.Text("is_grantable") == "t" || held.Get(privilege) == true)
		}
	}
	return targets, err
}

type privilegesListArgs struct {
	// The object.
	Name string `arg:"name,required"`
	// table, sequence, schema, database, tablespace, language, function or group.
	Type string `arg:"object_type,required"`
	// The schema of a table, sequence or function.
	Schema string `arg:"prepend" default:"public"`
	Conn
}

// privilegesList returns each role's privileges on an object, and whether it may pass them on.
func privilegesList(ctx context.Context, job *engine.Job, args privilegesListArgs) (*value.Dict, error) {
	o := object{args.Name, strings.ToLower(args.Type), args.Schema}
	targets, err := o.grants(ctx, job, args.Conn)
	roles := value.NewDict()
	for _, target := range targets.Names() {
		roles.Update(targets.Dict(target))
	}
	if o.kind == "group" {
		for _, role := range roles.Names() {
			roles.Set(role, roles.Dict(role).Get(membership))
		}
	}
	return roles, err
}

// Grant describes a role's privileges on an object.
type Grant struct {
	// The role, or public.
	Name string `arg:"name,required"`
	// The object. For tables and sequences, ALL means those of the schema. A function is named with its arguments' types.
	Object string `arg:"object_name,required"`
	// table, sequence, schema, database, tablespace, language, function or group.
	Type string `arg:"object_type,required"`
	// The privileges, such as SELECT or ALL. A group has none.
	Privileges []string `arg:"privileges,csv"`
	// The role may pass the privileges on.
	GrantOption bool `arg:"grant_option"`
	// The schema of a table, sequence or function.
	Schema string `arg:"prepend" default:"public"`
}

// standing is how a grant compares with what the role holds.
type standing struct {
	// what is the part of a GRANT or REVOKE before the role. It is empty if there is no such object.
	what        string
	every, some bool
}

func (g Grant) wanted(o object) (keywords, privileges []string, err error) {
	known, _, err := o.catalog()
	switch {
	case err != nil:
		return nil, nil, err
	case o.kind == "group" && len(g.Privileges) > 0:
		return nil, nil, errors.New("a group has no privileges to list; leave the argument out")
	case o.kind == "group":
		return nil, known, nil
	case len(g.Privileges) == 0:
		return nil, nil, errors.New("the argument 'privileges' is missing")
	}
	for _, given := range g.Privileges {
		privilege := strings.ToUpper(given)
		if privilege == "ALL" {
			return []string{privilege}, known, nil
		}
		if !slices.Contains(known, privilege) {
			return nil, nil, fmt.Errorf("a %s has no privilege %q; it has %s and ALL", o.kind, given, strings.Join(known, ", "))
		}
		privileges = append(privileges, privilege)
	}
	return privileges, privileges, nil
}

func (g Grant) compare(ctx context.Context, job *engine.Job, conn Conn) (standing, error) {
	o := object{g.Object, strings.ToLower(g.Type), g.Schema}
	keywords, privileges, err := g.wanted(o)
	if err != nil {
		return standing{}, err
	}
	targets, err := o.grants(ctx, job, conn)
	found := standing{what: strings.Join(targets.Names(), ", "), every: targets.Len() > 0 || o.isAll()}
	if found.what != "" && o.kind != "group" {
		found.what = strings.Join(keywords, ", ") + " ON " + strings.ToUpper(o.kind) + " " + found.what
	}
	for _, target := range targets.Names() {
		for _, privilege := range privileges {
			grantable, held := targets.Dict(target).Dict(g.Name).Lookup(privilege)
			found.some = found.some || held
			found.every = found.every && held && (!g.GrantOption || grantable == true)
		}
	}
	return found, err
}

func (g Grant) give(ctx context.Context, job *engine.Job, conn Conn) (engine.Plan, error) {
	found, err := g.compare(ctx, job, conn)
	switch {
	case err != nil:
		return tool.Unread(err)
	case found.every:
		return engine.Satisfied("%s already has the privileges on %s", g.Name, g.Object), nil
	case found.what == "":
		return engine.Blocked(nil, fmt.Errorf("there is no %s %s", g.Type, g.Object)), nil
	}
	statement := "GRANT " + found.what + " TO " + ident(g.Name)
	if g.GrantOption {
		statement += map[bool]string{true: " WITH ADMIN OPTION", false: " WITH GRANT OPTION"}[strings.EqualFold(g.Type, "group")]
	}
	return tool.Change(found.what, "granted to "+g.Name, value.NewDict(g.Name, "Present"), conn.later(job, statement)), nil
}

func (g Grant) revoke(ctx context.Context, job *engine.Job, conn Conn) (engine.Plan, error) {
	found, err := g.compare(ctx, job, conn)
	if err := conn.unlessGone(ctx, job, err); err != nil {
		return tool.Unread(err)
	}
	if !found.some {
		return engine.Satisfied("%s has none of the privileges on %s", g.Name, g.Object), nil
	}
	return tool.Change(found.what, "revoked from "+g.Name, value.NewDict(g.Name, "Absent"), conn.later(job, "REVOKE "+found.what+" FROM "+ident(g.Name))), nil
}

type grantArgs struct {
	Grant
	Conn
}

// hasPrivileges reports whether a role has been given all of the privileges.
func hasPrivileges(ctx context.Context, job *engine.Job, args grantArgs) (bool, error) {
	found, err := args.compare(ctx, job, args.Conn)
	return found.every, err
}

// privilegesGrant gives a role privileges. It returns False if the role has them.
func privilegesGrant(ctx context.Context, job *engine.Job, args grantArgs) (bool, error) {
	plan, err := args.give(ctx, job, args.Conn)
	return tool.Carry(ctx, plan, err)
}

// privilegesRevoke takes privileges from a role. It returns False if the role has none of them.
func privilegesRevoke(ctx context.Context, job *engine.Job, args grantArgs) (bool, error) {
	plan, err := args.revoke(ctx, job, args.Conn)
	return tool.Carry(ctx, plan, err)
}

// PrivilegesPresent makes sure that a role has privileges on an object of the database maintenance_db, or is in a group.
type PrivilegesPresent struct {
	Grant
	Login
}

// Check implements engine.Checker.
func (p PrivilegesPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return p.give(ctx, job, p.conn())
}

// PrivilegesAbsent makes sure that a role has none of the privileges, or is not in a group.
type PrivilegesAbsent struct {
	Grant
	Login
}

// Check implements engine.Checker.
func (p PrivilegesAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return p.revoke(ctx, job, p.conn())
}
