package postgres

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// availableExtensions returns the extensions that the server could install.
func availableExtensions(ctx context.Context, job *engine.Job, args Conn) (*value.Dict, error) {
	return args.index(ctx, job, "SELECT name AS key, * FROM pg_available_extensions()")
}

// installedExtensions returns a database's extensions.
func installedExtensions(ctx context.Context, job *engine.Job, args Conn) (*value.Dict, error) {
	return args.index(ctx, job, "SELECT extname AS key, e.*, nspname AS schema_name FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace")
}

// getAvailableExtension describes an extension that the server could install, or returns None.
func getAvailableExtension(ctx context.Context, job *engine.Job, args named) (any, error) {
	extensions, err := availableExtensions(ctx, job, args.Conn)
	return extensions.Get(args.Name), err
}

// getInstalledExtension describes one of a database's extensions, or returns None.
func getInstalledExtension(ctx context.Context, job *engine.Job, args named) (any, error) {
	extensions, err := installedExtensions(ctx, job, args.Conn)
	return extensions.Get(args.Name), err
}

// isAvailableExtension reports whether the server could install an extension.
func isAvailableExtension(ctx context.Context, job *engine.Job, args named) (bool, error) {
	extension, err := getAvailableExtension(ctx, job, args)
	return extension != nil, err
}

// isInstalledExtension reports whether a database has an extension.
func isInstalledExtension(ctx context.Context, job *engine.Job, args named) (bool, error) {
	extension, err := getInstalledExtension(ctx, job, args)
	return extension != nil, err
}

// Extension describes an extension.
type Extension struct {
	// The extension.
	Name string `arg:"name,required"`
	// Has no effect: an extension that is there is never created again.
	IfNotExists bool `arg:"if_not_exists"`
	// The schema for its objects. An extension that can be moved is.
	Schema string `arg:"schema"`
	// The version to install, or to upgrade to.
	Version string `arg:"ext_version"`
	// The unpackaged version to convert, before PostgreSQL 13.
	FromVersion string `arg:"from_version"`
}

func (e Extension) plan(ctx context.Context, job *engine.Job, conn Conn) (engine.Plan, error) {
	installed, err := installedExtensions(ctx, job, conn)
	if err != nil {
		return tool.Unread(err)
	}
	old := installed.Dict(e.Name)
	if old == nil {
		return tool.Change("Extension "+e.Name, "installed", value.NewDict(e.Name, "Installed"), conn.later(job, "CREATE EXTENSION "+ident(e.Name)+
			clause("SCHEMA", ident, e.Schema)+clause("VERSION", literal, e.Version)+clause("FROM", literal, e.FromVersion))), nil
	}
	var statements tool.Words
	alter := "ALTER EXTENSION " + ident(e.Name)
	statements.Flag(alter+" SET SCHEMA "+ident(e.Schema), ifNew(old, "schema_name", e.Schema) != "" && old.Text("extrelocatable") == "t")
	statements.Flag(alter+" UPDATE TO "+literal(e.Version), e.Version != "" && tool.CompareVersions(old.Text("extversion"), e.Version) < 0)
	if statements == nil {
		return engine.Satisfied("Extension %s is already present", e.Name), nil
	}
	return tool.Change("Extension "+e.Name, "upgraded", value.NewDict(e.Name, "Upgraded"), conn.later(job, statements...)), nil
}

type createExtensionArgs struct {
	Extension
	Conn
}

// createExtension installs, moves or upgrades an extension.
func createExtension(ctx context.Context, job *engine.Job, args createExtensionArgs) (bool, error) {
	plan, err := args.plan(ctx, job, args.Conn)
	_, err = tool.Carry(ctx, plan, err)
	return true, err
}

// ExtensionPresent makes sure that the database maintenance_db has an extension.
type ExtensionPresent struct {
	Extension
	Login
}

// Check implements engine.Checker.
func (e ExtensionPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return e.plan(ctx, job, e.conn())
}

// Unwanted describes an extension to drop.
type Unwanted struct {
	// The extension.
	Name string `arg:"name,required"`
	// Has no effect: an extension that is not there is never dropped.
	IfExists bool `arg:"if_exists"`
	// Fail if anything depends on the extension.
	Restrict bool `arg:"restrict"`
	// Drop all that depends on the extension. As in Salt, that is the default.
	Cascade *bool `arg:"cascade"`
}

func (u Unwanted) plan(ctx context.Context, job *engine.Job, conn Conn) (engine.Plan, error) {
	exists, err := isInstalledExtension(ctx, job, named{u.Name, conn})
	drop := "DROP EXTENSION " + ident(u.Name)
	if !u.Restrict && (u.Cascade == nil || *u.Cascade) {
		drop += " CASCADE"
	}
	return tool.Thing{Kind: "Extension", Name: u.Name, Exists: exists, Err: conn.unlessGone(ctx, job, err)}.Absent(conn.later(job, drop))
}

type dropExtensionArgs struct {
	Unwanted
	Conn
}

// dropExtension drops an extension, if the database has it.
func dropExtension(ctx context.Context, job *engine.Job, args dropExtensionArgs) (bool, error) {
	plan, err := args.plan(ctx, job, args.Conn)
	_, err = tool.Carry(ctx, plan, err)
	return true, err
}

// ExtensionAbsent drops an extension from the database maintenance_db.
type ExtensionAbsent struct {
	Unwanted
	Login
}

// Check implements engine.Checker.
func (e ExtensionAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return e.plan(ctx, job, e.conn())
}
