package postgres

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// tablespaceList returns each tablespace's owner, privileges, options and folder.
func tablespaceList(ctx context.Context, job *engine.Job, args Conn) (*value.Dict, error) {
	return args.index(ctx, job, `SELECT spcname AS key, pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
		pg_tablespace_location(oid) AS "Location" FROM pg_tablespace`)
}

// tablespaceExists reports whether a tablespace exists.
func tablespaceExists(ctx context.Context, job *engine.Job, args named) (bool, error) {
	tablespaces, err := tablespaceList(ctx, job, args.Conn)
	return tablespaces.Has(args.Name), err
}

// Tablespace describes a tablespace.
type Tablespace struct {
	// The tablespace.
	Name string `arg:"name,required"`
	// Its folder, which has to exist and belong to the server's user.
	Directory string `arg:"directory|location,required"`
	// Its options, such as seq_page_cost.
	Options *value.Dict `arg:"options"`
	// The role that owns it.
	Owner string `arg:"owner"`
}

func optionsClause(keyword string, options *value.Dict) string {
	var settings []string
	for name, setting := range options.All() {
		settings = append(settings, ident(strings.ToLower(value.Str(name)))+" = "+literal(value.Str(setting)))
	}
	return clause(keyword, func(list string) string { return "(" + list + ")" }, strings.Join(settings, ", "))
}

func (t Tablespace) create() string {
	return "CREATE TABLESPACE " + ident(t.Name) + clause("OWNER", ident, t.Owner) + " LOCATION " + literal(t.Directory) + optionsClause("WITH", t.Options)
}

type tablespaceCreateArgs struct {
	Tablespace
	Conn
}

// tablespaceCreate creates a tablespace.
func tablespaceCreate(ctx context.Context, job *engine.Job, args tablespaceCreateArgs) (bool, error) {
	return true, args.exec(ctx, job, args.create())
}

type tablespaceAlterArgs struct {
	named
	// The new name.
	NewName string `arg:"new_name"`
	// The new owner.
	NewOwner string `arg:"new_owner"`
	// Options to set.
	SetOption *value.Dict `arg:"set_option"`
	// An option to reset.
	ResetOption string `arg:"reset_option"`
}

// tablespaceAlter changes a tablespace's owner, options or name.
func tablespaceAlter(ctx context.Context, job *engine.Job, args tablespaceAlterArgs) (bool, error) {
	statements := tool.Words{"BEGIN"}
	for _, change := range []string{
		clause("OWNER TO", ident, args.NewOwner),
		optionsClause("SET", args.SetOption),
		clause("RESET", func(name string) string { return "(" + ident(name) + ")" }, args.ResetOption),
		clause("RENAME TO", ident, args.NewName),
	} {
		statements.Flag("ALTER TABLESPACE "+ident(args.Name)+change, change != "")
	}
	return true, args.exec(ctx, job, append(statements, "COMMIT")...)
}

// tablespaceRemove drops an empty tablespace.
func tablespaceRemove(ctx context.Context, job *engine.Job, args named) (bool, error) {
	return true, args.exec(ctx, job, "DROP TABLESPACE "+ident(args.Name))
}

// TablespacePresent makes sure that a tablespace exists. It fails if the folder differs.
type TablespacePresent struct {
	Tablespace
	Login
}

// Check implements engine.Checker.
func (t TablespacePresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	tablespaces, err := tablespaceList(ctx, job, t.conn())
	old := tablespaces.Dict(t.Name)
	if old == nil {
		return tool.Thing{Kind: "Tablespace", Name: t.Name, Err: err}.Present(t.conn().later(job, t.create()))
	}
	if old.Text("Location") != path.Clean(t.Directory) {
		return engine.Plan{}, fmt.Errorf("tablespace %s is in %s, and cannot be moved to %s", t.Name, old.Text("Location"), t.Directory)
	}
	change := tablespaceAlterArgs{named: named{t.Name, t.conn()}, NewOwner: ifNew(old, "Owner", t.Owner), SetOption: value.NewDict()}
	changes := value.NewDict()
	if change.NewOwner != "" {
		changes.Set("owner", t.Owner)
	}
	have := strings.Split(strings.Trim(old.Text("Opts"), "{}"), ",")
	for name, setting := range t.Options.All() {
		if !slices.Contains(have, strings.ToLower(value.Str(name))+"="+value.Str(setting)) {
			change.SetOption.Set(name, setting)
			changes.Set("options", change.SetOption)
		}
	}
	if changes.Len() == 0 {
		return engine.Satisfied("Tablespace %s is as it should be", t.Name), nil
	}
	return tool.Change("Tablespace "+t.Name, "changed", value.NewDict(t.Name, changes), func(ctx context.Context) error {
		_, err := tablespaceAlter(ctx, job, change)
		return err
	}), nil
}

// TablespaceAbsent drops a tablespace, which has to be empty.
type TablespaceAbsent struct {
	// The tablespace.
	Name string `arg:"name,required"`
	Login
}

// Check implements engine.Checker.
func (t TablespaceAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	exists, err := tablespaceExists(ctx, job, named{t.Name, t.conn()})
	return tool.Thing{Kind: "Tablespace", Name: t.Name, Exists: exists, Err: err}.Absent(t.conn().later(job, "DROP TABLESPACE "+ident(t.Name)))
}
