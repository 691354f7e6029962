// Package mysql is Salt's mysql module and its mysql_* states, through the host's mariadb or mysql client.
package mysql

import (
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Modules returns the mysql functions, and a module for each kind of object.
func Modules() []engine.Module {
	return []engine.Module{
		{Name: "mysql", Functions: functions()},
		tool.Pair[UserPresent, UserAbsent]("mysql_user"),
		tool.Pair[DatabasePresent, DatabaseAbsent]("mysql_database"),
		tool.Pair[GrantsPresent, GrantsAbsent]("mysql_grants"),
		{Name: "mysql_query", States: []engine.StateFunction{engine.State[Run]("run"), engine.State[RunFile]("run_file")}},
	}
}

func functions() []engine.Function {
	return slices.Concat(
		[]engine.Function{engine.Pure("quote_identifier", quoteIdentifier), engine.Func("verify_login", verifyLogin)},
		tool.Lenient("", engine.Func("version", version), engine.Func("plugin_status", pluginStatus)),
		tool.Lenient(-3, engine.Func("slave_lag", slaveLag)),
		tool.Lenient(value.NewDict(), engine.Func("status", status)),
		tool.Lenient(value.NewList(),
			engine.Func("db_list", dbList),
			engine.Func("db_tables", dbTables),
			engine.Func("db_check", dbCheck),
			engine.Func("db_repair", dbRepair),
			engine.Func("db_optimize", dbOptimize),
			engine.Func("user_list", userList),
			engine.Func("processlist", processList),
			engine.Func("showvariables", showVariables),
			engine.Func("showglobal", showGlobal),
			engine.Func("get_master_status", masterStatus),
			engine.Func("get_slave_status", slaveStatus),
			engine.Func("plugins_list", pluginsList),
		),
		tool.Lenient(false,
			engine.Func("query", query),
			engine.Func("file_query", fileQuery),
			engine.Func("db_get", dbGet),
			engine.Func("db_exists", dbExists),
			engine.Func("db_create", dbCreate),
			engine.Func("alter_db", alterDB),
			engine.Func("db_remove", dbRemove),
			engine.Func("user_exists", userExists),
			engine.Func("user_info", userInfo),
			engine.Func("user_create", userCreate),
			engine.Func("user_chpass", userChpass),
			engine.Func("user_remove", userRemove),
			engine.Func("user_grants", userGrants),
			engine.Func("grant_exists", grantExists),
			engine.Func("grant_add", grantAdd),
			engine.Func("grant_revoke", grantRevoke),
			engine.Func("plugin_add", pluginAdd),
			engine.Func("plugin_remove", pluginRemove),
		),
	)
}
