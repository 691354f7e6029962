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

// dbList lists the databases.
func dbList(ctx context.Context, job *engine.Job, args Conn) ([]string, error) {
	return args.column(ctx, job, "SHOW DATABASES")
}

// Database names a database.
type Database struct {
	// The database.
	Name string `arg:"name,required"`
	Conn
}

func (d Database) read(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	return d.first(ctx, job, "SELECT default_character_set_name AS character_set, default_collation_name AS `collate`"+
		" FROM information_schema.schemata WHERE schema_name = "+literal(d.Name))
}

// dbGet returns a database's character set and collation, or an empty mapping.
func dbGet(ctx context.Context, job *engine.Job, args Database) (any, error) {
	row, err := args.read(ctx, job)
	return orElse(row, value.NewDict()), err
}

// dbExists reports whether a database exists.
func dbExists(ctx context.Context, job *engine.Job, args Database) (bool, error) {
	row, err := args.read(ctx, job)
	return row != nil, err
}

// dbTables lists a database's tables, or returns False if there is no such database.
func dbTables(ctx context.Context, job *engine.Job, args Database) (any, error) {
	if exists, err := dbExists(ctx, job, args); !exists {
		return false, err
	}
	return args.column(ctx, job, "SHOW TABLES IN "+ident(args.Name))
}

type tableArgs struct {
	// The database.
	Name string `arg:"name,required"`
	// One table, rather than all.
	Table string `arg:"table"`
	Conn
}

func (t tableArgs) maintain(ctx context.Context, job *engine.Job, verb string) (any, error) {
	one := func(table string) ([]*value.Dict, error) {
		return t.rows(ctx, job, verb+" TABLE "+ident(t.Name)+"."+ident(table))
	}
	if t.Table != "" {
		return one(t.Table)
	}
	tables, err := t.column(ctx, job, "SHOW TABLES IN "+ident(t.Name))
	reports := value.NewList()
	for _, table := range tables {
		rows, err := one(table)
		if err != nil {
			return nil, err
		}
		reports.Append(rows)
	}
	return reports, err
}

// dbCheck checks a database's tables for errors.
func dbCheck(ctx context.Context, job *engine.Job, args tableArgs) (any, error) {
	return args.maintain(ctx, job, "CHECK")
}

// dbRepair repairs a database's tables.
func dbRepair(ctx context.Context, job *engine.Job, args tableArgs) (any, error) {
	return args.maintain(ctx, job, "REPAIR")
}

// dbOptimize optimises a database's tables.
func dbOptimize(ctx context.Context, job *engine.Job, args tableArgs) (any, error) {
	return args.maintain(ctx, job, "OPTIMIZE")
}

// DatabasePresent makes sure that a database exists, with the given defaults for its new tables.
type DatabasePresent struct {
	// The database.
	Name string `arg:"name,required"`
	// Its character set, such as utf8mb4.
	CharacterSet string `arg:"character_set"`
	// Its collation.
	Collate string `arg:"collate"`
	Conn
}

func (d DatabasePresent) statement(verb string) string {
	words := tool.Words{verb, "DATABASE", ident(d.Name)}
	words.Flag("CHARACTER SET "+literal(d.CharacterSet), d.CharacterSet != "")
	words.Flag("COLLATE "+literal(d.Collate), d.Collate != "")
	return strings.Join(words, " ")
}

// fits allows for servers that now call utf8 by the name utf8mb3.
func fits(have, want string) bool {
	return want == "" || strings.EqualFold(have, want) || strings.EqualFold(strings.Replace(have, "utf8mb3", "utf8", 1), want)
}

// Check implements engine.Checker.
func (d DatabasePresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	database := Database{d.Name, d.Conn}
	old, err := database.read(ctx, job)
	if err != nil {
		return unread(err)
	}
	if old == nil || fits(old.Text("character_set"), d.CharacterSet) && fits(old.Text("collate"), d.Collate) {
		return tool.Thing{Kind: "Database", Name: d.Name, Exists: old != nil}.Present(d.later(job, d.statement("CREATE")))
	}
	return tool.Measured("Database "+d.Name, "changed", func(ctx context.Context) (*value.Dict, error) {
		if _, err := alterDB(ctx, job, d); err != nil {
			return nil, err
		}
		now, err := database.read(ctx, job)
		changes := value.NewDict()
		for name, setting := range now.All() {
			if setting != old.Get(name) {
				changes.Set(name, value.NewDict("before", old.Get(name), "now", setting))
			}
		}
		return changes, err
	}), nil
}

// dbCreate creates a database. It returns False if the database exists.
func dbCreate(ctx context.Context, job *engine.Job, args DatabasePresent) (bool, error) {
	if exists, err := dbExists(ctx, job, Database{args.Name, args.Conn}); exists || err != nil {
		return false, err
	}
	return true, args.later(job, args.statement("CREATE"))(ctx)
}

// alterDB changes a database's character set or collation.
func alterDB(ctx context.Context, job *engine.Job, args DatabasePresent) (bool, error) {
	if args.CharacterSet+args.Collate == "" {
		return true, nil
	}
	return true, args.later(job, args.statement("ALTER"))(ctx)
}

// DatabaseAbsent drops a database. The server's own are never dropped.
type DatabaseAbsent struct{ Database }

// Check implements engine.Checker.
func (d DatabaseAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if slices.Contains([]string{"mysql", "information_schema", "performance_schema"}, strings.ToLower(d.Name)) {
		return engine.Plan{}, fmt.Errorf("the server needs the database %s, so it is never dropped", d.Name)
	}
	exists, err := dbExists(ctx, job, d.Database)
	if err != nil {
		return unread(err)
	}
	return tool.Thing{Kind: "Database", Name: d.Name, Exists: exists}.Absent(d.later(job, "DROP DATABASE "+ident(d.Name)))
}

// dbRemove drops a database. It returns False if there is no such database.
func dbRemove(ctx context.Context, job *engine.Job, args DatabaseAbsent) (bool, error) {
	plan, err := args.Check(ctx, job)
	return tool.Carry(ctx, plan, err)
}
