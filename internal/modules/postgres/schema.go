package postgres

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Schema names a schema.
type Schema struct {
	// The database that holds it.
	DBName string `arg:"dbname,required"`
	// The schema.
	Name string `arg:"name,required"`
}

type schemaListArgs struct {
	// The database.
	DBName string `arg:"dbname,required"`
	Login
}

// schemaList returns each schema's owner and privileges.
func schemaList(ctx context.Context, job *engine.Job, args schemaListArgs) (*value.Dict, error) {
	return args.conn().in(args.DBName).index(ctx, job, "SELECT nspname AS key, pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_namespace")
}

// schemaGet returns a schema's owner and privileges, or None.
func schemaGet(ctx context.Context, job *engine.Job, args SchemaAbsent) (any, error) {
	schemas, err := schemaList(ctx, job, schemaListArgs{args.DBName, args.Login})
	return schemas.Get(args.Name), err
}

// schemaExists reports whether a schema exists.
func schemaExists(ctx context.Context, job *engine.Job, args SchemaAbsent) (bool, error) {
	schema, err := schemaGet(ctx, job, args)
	return schema != nil, err
}

// schemaCreate creates a schema. It returns False if the schema exists.
func schemaCreate(ctx context.Context, job *engine.Job, args SchemaPresent) (bool, error) {
	plan, err := args.Check(ctx, job)
	return tool.Carry(ctx, plan, err)
}

// schemaRemove drops an empty schema. It returns False if there is no such schema.
func schemaRemove(ctx context.Context, job *engine.Job, args SchemaAbsent) (bool, error) {
	plan, err := args.Check(ctx, job)
	return tool.Carry(ctx, plan, err)
}

// SchemaPresent makes sure that a schema exists.
type SchemaPresent struct {
	Schema
	// The role that owns a new schema.
	Owner string `arg:"owner"`
	Login
}

// Check implements engine.Checker.
func (s SchemaPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	exists, err := schemaExists(ctx, job, SchemaAbsent{s.Schema, s.Login})
	create := s.conn().in(s.DBName).later(job, "CREATE SCHEMA "+ident(s.Name)+clause("AUTHORIZATION", ident, s.Owner))
	return tool.Thing{Kind: "Schema", Name: s.Name, Exists: exists, Err: err}.Present(create)
}

// SchemaAbsent drops a schema, which has to be empty.
type SchemaAbsent struct {
	Schema
	Login
}

// Check implements engine.Checker.
func (s SchemaAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	within := s.conn().in(s.DBName)
	exists, err := schemaExists(ctx, job, s)
	return tool.Thing{Kind: "Schema", Name: s.Name, Exists: exists, Err: within.unlessGone(ctx, job, err)}.
		Absent(within.later(job, "DROP SCHEMA "+ident(s.Name)))
}

// unlessGone drops the error of looking into a database that does not exist, and so holds nothing.
func (c Conn) unlessGone(ctx context.Context, job *engine.Job, err error) error {
	if err != nil && c.Database != "" {
		if exists, listErr := dbExists(ctx, job, named{c.Database, c.in("")}); listErr == nil && !exists {
			return nil
		}
	}
	return err
}
