package mysql

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// version returns the server's version.
func version(ctx context.Context, job *engine.Job, args Conn) (string, error) {
	texts, err := args.column(ctx, job, "SELECT VERSION()")
	return strings.Join(texts, ""), err
}

// status returns the server's status variables.
func status(ctx context.Context, job *engine.Job, args Conn) (*value.Dict, error) {
	rows, err := args.rows(ctx, job, "SHOW STATUS")
	variables := value.NewDict()
	for _, row := range rows {
		variables.Set(row.Text("Variable_name"), row.Get("Value"))
	}
	return variables, err
}

// showVariables lists a session's variables.
func showVariables(ctx context.Context, job *engine.Job, args Conn) ([]*value.Dict, error) {
	results, err := args.script(ctx, job, "SHOW VARIABLES")
	return slices.Concat(results...), err
}

// showGlobal lists the server's variables.
func showGlobal(ctx context.Context, job *engine.Job, args Conn) ([]*value.Dict, error) {
	return args.rows(ctx, job, "SHOW GLOBAL VARIABLES")
}

// processList lists the server's sessions.
func processList(ctx context.Context, job *engine.Job, args Conn) ([]*value.Dict, error) {
	return args.rows(ctx, job, "SHOW FULL PROCESSLIST")
}

// masterStatus returns the position in the binary log, or an empty list.
func masterStatus(ctx context.Context, job *engine.Job, args Conn) (any, error) {
	row, err := args.first(ctx, job, "SHOW MASTER STATUS")
	return orElse(row, value.NewList()), err
}

// slaveStatus returns a replica's status, or an empty list.
func slaveStatus(ctx context.Context, job *engine.Job, args Conn) (any, error) {
	row, err := args.first(ctx, job, "SHOW SLAVE STATUS")
	return orElse(row, value.NewList()), err
}

// slaveLag returns how many seconds a replica is behind: -1 if it is none, -2 if it has stopped, and -3 on an error.
func slaveLag(ctx context.Context, job *engine.Job, args Conn) (int, error) {
	row, err := args.first(ctx, job, "SHOW SLAVE STATUS")
	if row == nil {
		return -1, err
	}
	if seconds, err := strconv.Atoi(row.Text("Seconds_Behind_Master")); err == nil && row.Text("Slave_IO_Running") == "Yes" {
		return seconds, nil
	}
	return -2, nil
}

// pluginsList lists the server's plugins, each with its status.
func pluginsList(ctx context.Context, job *engine.Job, args Conn) ([]*value.Dict, error) {
	return args.rows(ctx, job, "SELECT plugin_name AS name, plugin_status AS status FROM information_schema.plugins")
}

type pluginArgs struct {
	// The plugin.
	Name string `arg:"name,required"`
	// Its library, by default NAME.so.
	Library string `arg:"soname"`
	Conn
}

// pluginStatus returns a plugin's status, or empty text.
func pluginStatus(ctx context.Context, job *engine.Job, args pluginArgs) (string, error) {
	texts, err := args.column(ctx, job, "SELECT plugin_status FROM information_schema.plugins WHERE plugin_name = "+literal(args.Name))
	return strings.Join(texts, ""), err
}

// pluginAdd installs a plugin, unless it is there.
func pluginAdd(ctx context.Context, job *engine.Job, args pluginArgs) (bool, error) {
	if status, err := pluginStatus(ctx, job, args); status != "" || err != nil {
		return true, err
	}
	return true, args.later(job, "INSTALL PLUGIN "+ident(args.Name)+" SONAME "+literal(cmp.Or(args.Library, args.Name+".so")))(ctx)
}

// pluginRemove uninstalls a plugin, if it is there.
func pluginRemove(ctx context.Context, job *engine.Job, args pluginArgs) (bool, error) {
	if status, err := pluginStatus(ctx, job, args); status == "" || err != nil {
		return true, err
	}
	return true, args.later(job, "UNINSTALL PLUGIN "+ident(args.Name))(ctx)
}

type loginArgs struct {
	// The user.
	User string `arg:"user,required"`
	// The password.
	Password string `arg:"password"`
	Conn
}

// verifyLogin reports whether a user can log in.
func verifyLogin(ctx context.Context, job *engine.Job, args loginArgs) (bool, error) {
	args.ConnUser, args.ConnPass = args.User, &args.Password
	_, err := version(ctx, job, args.Conn)
	if tool.ExitCode(err) != 0 {
		return false, nil
	}
	return err == nil, err
}

type quoteArgs struct {
	// The name.
	Identifier string `arg:"identifier,required"`
	// Also escape underscores, which are wildcards in a grant's database.
	ForGrants bool `arg:"for_grants"`
}

// quoteIdentifier quotes the name of a database, table or column. As in Salt, it doubles % for mysql.query.
func quoteIdentifier(_ context.Context, _ *engine.Job, args quoteArgs) (string, error) {
	if args.ForGrants {
		args.Identifier = strings.ReplaceAll(args.Identifier, "_", `\_`)
	}
	return strings.ReplaceAll(ident(args.Identifier), "%", "%%"), nil
}
