package postgres

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// languageConn is Conn with the database first.
type languageConn struct {
	// The database.
	Database string `arg:"maintenance_db,required"`
	// The role to log in as.
	User string `arg:"user"`
	// The server's address or socket folder.
	Host string `arg:"host"`
	// The server's port.
	Port string `arg:"port"`
	// The password to log in with.
	Password string `arg:"password"`
	// The system user who runs psql.
	RunAs string `arg:"runas"`
}

func (l languageConn) conn() Conn {
	return Conn{User: l.User, Host: l.Host, Port: l.Port, Database: l.Database, Password: l.Password, RunAs: l.RunAs}
}

const languages = "SELECT lanname AS key FROM pg_language"

// languageList returns a database's procedural languages, each mapped to itself.
func languageList(ctx context.Context, job *engine.Job, args languageConn) (*value.Dict, error) {
	found, err := args.conn().index(ctx, job, languages)
	for _, name := range found.Names() {
		found.Set(name, name)
	}
	return found, err
}

type languageArgs struct {
	// The language, such as plpgsql.
	Name string `arg:"name,required"`
	languageConn
}

func (c Conn) language(ctx context.Context, job *engine.Job, name string) tool.Thing {
	found, err := c.index(ctx, job, languages)
	return tool.Thing{Kind: "Language", Name: name, Exists: found.Has(name), Err: err}
}

func (c Conn) addLanguage(ctx context.Context, job *engine.Job, name string) (engine.Plan, error) {
	return c.language(ctx, job, name).Present(c.later(job, "CREATE LANGUAGE "+ident(name)))
}

func (c Conn) dropLanguage(ctx context.Context, job *engine.Job, name string) (engine.Plan, error) {
	language := c.language(ctx, job, name)
	language.Err = c.unlessGone(ctx, job, language.Err)
	return language.Absent(func(ctx context.Context) error {
		// Since PostgreSQL 13, CREATE LANGUAGE installs an extension, which owns the language.
		return c.exec(ctx, job, "DROP EXTENSION IF EXISTS "+ident(name), "DROP LANGUAGE IF EXISTS "+ident(name))
	})
}

// languageExists reports whether a database has a language.
func languageExists(ctx context.Context, job *engine.Job, args languageArgs) (bool, error) {
	language := args.conn().language(ctx, job, args.Name)
	return language.Exists, language.Err
}

// languageCreate adds a language to a database. It returns False if the database has it.
func languageCreate(ctx context.Context, job *engine.Job, args languageArgs) (bool, error) {
	plan, err := args.conn().addLanguage(ctx, job, args.Name)
	return tool.Carry(ctx, plan, err)
}

// languageRemove drops a language from a database. It returns False if the database lacks it.
func languageRemove(ctx context.Context, job *engine.Job, args languageArgs) (bool, error) {
	plan, err := args.conn().dropLanguage(ctx, job, args.Name)
	return tool.Carry(ctx, plan, err)
}

// Language names a procedural language in the database maintenance_db.
type Language struct {
	// The language, such as plpgsql.
	Name string `arg:"name,required"`
	Login
}

// LanguagePresent makes sure that the database maintenance_db has a procedural language.
type LanguagePresent struct{ Language }

// Check implements engine.Checker.
func (l LanguagePresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return l.conn().addLanguage(ctx, job, l.Name)
}

// LanguageAbsent drops a procedural language from the database maintenance_db.
type LanguageAbsent struct{ Language }

// Check implements engine.Checker.
func (l LanguageAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return l.conn().dropLanguage(ctx, job, l.Name)
}
