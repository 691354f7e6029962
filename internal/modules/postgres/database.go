package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// dbList returns each database's owner, encoding, locale, privileges and tablespace.
func dbList(ctx context.Context, job *engine.Job, args Conn) (*value.Dict, error) {
	return args.index(ctx, job, `SELECT datname AS key, pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
		datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace"
		FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace`)
}

// dbExists reports whether a database exists.
func dbExists(ctx context.Context, job *engine.Job, args named) (bool, error) {
	databases, err := dbList(ctx, job, args.Conn)
	return databases.Has(args.Name), err
}

// Settings describe a database.
type Settings struct {
	// Its default tablespace.
	Tablespace string `arg:"tablespace"`
	// Its encoding, which cannot be changed later.
	Encoding string `arg:"encoding"`
	// Its sort order, which cannot be changed later.
	Collate string `arg:"lc_collate"`
	// Its character classes, which cannot be changed later.
	Ctype string `arg:"lc_ctype"`
	// The role that owns it.
	Owner string `arg:"owner"`
	// The database that a new one is a copy of.
	Template string `arg:"template"`
}

func (s Settings) create(name string) string {
	return "CREATE DATABASE " + ident(name) + clause("TABLESPACE", ident, s.Tablespace) + clause("OWNER", ident, s.Owner) +
		clause("TEMPLATE", ident, s.Template) + clause("ENCODING", literal, s.Encoding) +
		clause("LC_COLLATE", literal, s.Collate) + clause("LC_CTYPE", literal, s.Ctype)
}

type dbCreateArgs struct {
	named
	Settings
}

// dbCreate creates a database.
func dbCreate(ctx context.Context, job *engine.Job, args dbCreateArgs) (bool, error) {
	return true, args.exec(ctx, job, args.create(args.Name))
}

type dbAlterArgs struct {
	named
	// The new default tablespace.
	Tablespace string `arg:"tablespace"`
	// The new owner.
	Owner string `arg:"owner"`
	// Give the new owner what is in the database too.
	OwnerRecurse bool `arg:"owner_recurse"`
}

// dbAlter changes a database's owner or tablespace.
func dbAlter(ctx context.Context, job *engine.Job, args dbAlterArgs) (bool, error) {
	if args.Owner != "" && args.OwnerRecurse {
		if _, err := ownerTo(ctx, job, ownerArgs{args.Name, args.Owner, args.Conn}); err != nil {
			return false, err
		}
	}
	var statements tool.Words
	statements.Flag("ALTER DATABASE "+ident(args.Name)+" OWNER TO "+ident(args.Owner), args.Owner != "")
	statements.Flag("ALTER DATABASE "+ident(args.Name)+" SET TABLESPACE "+ident(args.Tablespace), args.Tablespace != "")
	return true, args.exec(ctx, job, statements...)
}

type ownerArgs struct {
	// The database.
	Name string `arg:"dbname,required"`
	// The new owner.
	Owner string `arg:"ownername,required"`
	Conn
}

// ownedObjects lists a database's own objects. A sequence that belongs to a table follows it,
// and what belongs to an extension stays as it is.
const ownedObjects = `WITH own AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema')
	SELECT key FROM (
		SELECT oid, 'SCHEMA ' || quote_ident(nspname) AS key FROM own
		UNION ALL SELECT c.oid, 'TABLE ' || c.oid::regclass FROM pg_class c JOIN own ON own.oid = relnamespace
			WHERE relkind IN ('r', 'p', 'v', 'm', 'f') OR relkind = 'S' AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i'))
		UNION ALL SELECT p.oid, 'ROUTINE ' || p.oid::regprocedure FROM pg_proc p JOIN own ON own.oid = pronamespace
	) found WHERE NOT EXISTS (SELECT FROM pg_depend WHERE objid = found.oid AND deptype = 'e')`

// ownerTo gives a role a database with its schemas, tables, views, sequences and functions, in one transaction.
func ownerTo(ctx context.Context, job *engine.Job, args ownerArgs) (bool, error) {
	within := args.in(args.Name)
	objects, err := within.index(ctx, job, ownedObjects)
	if err != nil {
		return false, err
	}
	statements := []string{"BEGIN"}
	for _, object := range append(objects.Names(), "DATABASE "+ident(args.Name)) {
		statements = append(statements, "ALTER "+object+" OWNER TO "+ident(args.Owner))
	}
	return true, within.exec(ctx, job, append(statements, "COMMIT")...)
}

// dbRemove ends a database's sessions and drops it.
func dbRemove(ctx context.Context, job *engine.Job, args named) (bool, error) {
	return true, args.exec(ctx, job,
		"REVOKE CONNECT ON DATABASE "+ident(args.Name)+" FROM PUBLIC",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datname = "+literal(args.Name),
		"DROP DATABASE "+ident(args.Name))
}

// DatabasePresent makes sure that a database exists. It fails if the encoding or the locale differs.
type DatabasePresent struct {
	// The database.
	Name string `arg:"name,required"`
	Settings
	// When the owner changes, give the new one what is in the database too.
	OwnerRecurse bool `arg:"owner_recurse"`
	Login
}

// Check implements engine.Checker.
func (d DatabasePresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	databases, err := dbList(ctx, job, d.conn())
	old := databases.Dict(d.Name)
	if old == nil {
		return tool.Thing{Kind: "Database", Name: d.Name, Err: err}.Present(d.conn().later(job, d.create(d.Name)))
	}
	// UTF-8 and utf8 are one name to PostgreSQL and to the C library.
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }
	for _, fixed := range [][3]string{{"encoding", "Encoding", d.Encoding}, {"lc_collate", "Collate", d.Collate}, {"lc_ctype", "Ctype", d.Ctype}} {
		if have, want := old.Text(fixed[1]), fixed[2]; want != "" && plain(have) != plain(want) {
			return engine.Plan{}, fmt.Errorf("database %s has the %s %s, not %s; only a dump and restore can change that", d.Name, fixed[0], have, want)
		}
	}
	change := dbAlterArgs{named{d.Name, d.conn()}, ifNew(old, "Tablespace", d.Tablespace), ifNew(old, "Owner", d.Owner), d.OwnerRecurse}
	if change.Owner+change.Tablespace == "" {
		return engine.Satisfied("Database %s is as it should be", d.Name), nil
	}
	return tool.Change("Database "+d.Name, "changed", value.NewDict(d.Name, "Parameters changed"), func(ctx context.Context) error {
		_, err := dbAlter(ctx, job, change)
		return err
	}), nil
}

// ifNew returns a wanted value, or nothing if the row has it already.
func ifNew(row *value.Dict, column, want string) string {
	if row.Text(column) == want {
		return ""
	}
	return want
}

// DatabaseAbsent ends a database's sessions and drops it.
type DatabaseAbsent struct {
	// The database.
	Name string `arg:"name,required"`
	Login
}

// Check implements engine.Checker.
func (d DatabaseAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	database := named{d.Name, d.conn()}
	exists, err := dbExists(ctx, job, database)
	return tool.Thing{Kind: "Database", Name: d.Name, Exists: exists, Err: err}.Absent(func(ctx context.Context) error {
		_, err := dbRemove(ctx, job, database)
		return err
	})
}
