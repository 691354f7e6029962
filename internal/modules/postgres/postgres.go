// Package postgres is Salt's postgres module and its postgres_* states, through the host's psql.
package postgres

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Modules returns the postgres functions, and a module for each kind of object.
func Modules() []engine.Module {
	return []engine.Module{
		{Name: "postgres", Functions: offeredWithPsql(functions())},
		tool.Pair[UserPresent, RoleAbsent]("postgres_user"),
		tool.Pair[GroupPresent, RoleAbsent]("postgres_group"),
		tool.Pair[DatabasePresent, DatabaseAbsent]("postgres_database"),
		tool.Pair[SchemaPresent, SchemaAbsent]("postgres_schema"),
		tool.Pair[ExtensionPresent, ExtensionAbsent]("postgres_extension"),
		tool.Pair[TablespacePresent, TablespaceAbsent]("postgres_tablespace"),
		tool.Pair[LanguagePresent, LanguageAbsent]("postgres_language"),
		tool.Pair[PrivilegesPresent, PrivilegesAbsent]("postgres_privileges"),
		tool.Pair[ClusterPresent, ClusterAbsent]("postgres_cluster"),
		{Name: "postgres_initdb", States: []engine.StateFunction{engine.State[Initdb]("present")}},
	}
}

// offeredWithPsql hides the functions from a host without psql, which is how formulas learn that they must install it.
func offeredWithPsql(functions []engine.Function) []engine.Function {
	for i := range functions {
		functions[i].Offered = func(ctx context.Context, job *engine.Job) bool {
			_, err := command(ctx, job, "psql", "")
			return err == nil
		}
	}
	return functions
}

func functions() []engine.Function {
	all := tool.Lenient(value.NewDict(),
		engine.Func("db_list", dbList),
		engine.Func("user_list", userList),
		engine.Func("schema_list", schemaList),
		engine.Func("tablespace_list", tablespaceList),
		engine.Func("language_list", languageList),
		engine.Func("available_extensions", availableExtensions),
		engine.Func("installed_extensions", installedExtensions),
		engine.Func("privileges_list", privilegesList),
	)
	all = append(all, tool.Lenient(value.NewList(), engine.Func("psql_query", psqlQuery))...)
	all = append(all, tool.Lenient(nil,
		engine.Func("version", version),
		engine.Func("role_get", roleGet),
		engine.Func("schema_get", schemaGet),
		engine.Func("get_available_extension", getAvailableExtension),
		engine.Func("get_installed_extension", getInstalledExtension),
	)...)
	return append(all, tool.Lenient(false,
		engine.Func("db_exists", dbExists),
		engine.Func("db_create", dbCreate),
		engine.Func("db_alter", dbAlter),
		engine.Func("db_remove", dbRemove),
		engine.Func("owner_to", ownerTo),
		engine.Func("user_exists", userExists),
		engine.Func("user_create", userCreate),
		engine.Func("user_update", roleUpdate),
		engine.Func("user_remove", roleRemove),
		engine.Func("group_create", groupCreate),
		engine.Func("group_update", roleUpdate),
		engine.Func("group_remove", roleRemove),
		engine.Func("schema_exists", schemaExists),
		engine.Func("schema_create", schemaCreate),
		engine.Func("schema_remove", schemaRemove),
		engine.Func("tablespace_exists", tablespaceExists),
		engine.Func("tablespace_create", tablespaceCreate),
		engine.Func("tablespace_alter", tablespaceAlter),
		engine.Func("tablespace_remove", tablespaceRemove),
		engine.Func("language_exists", languageExists),
		engine.Func("language_create", languageCreate),
		engine.Func("language_remove", languageRemove),
		engine.Func("is_available_extension", isAvailableExtension),
		engine.Func("is_installed_extension", isInstalledExtension),
		engine.Func("create_extension", createExtension),
		engine.Func("drop_extension", dropExtension),
		engine.Func("has_privileges", hasPrivileges),
		engine.Func("privileges_grant", privilegesGrant),
		engine.Func("privileges_revoke", privilegesRevoke),
		engine.Func("cluster_list", clusterList),
		engine.Func("cluster_exists", clusterExists),
		engine.Func("cluster_create", clusterCreate),
		engine.Func("cluster_remove", clusterRemove),
		engine.Func("datadir_exists", datadirExists),
		engine.Func("datadir_init", datadirInit),
	)...)
}
