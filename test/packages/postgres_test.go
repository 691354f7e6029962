package packages

import "strings"

func testPostgres(m machine) {
	named := strings.NewReplacer("NAME", yamlAwkward).Replace
	sls := named(`
a: {postgres_user.present: [name: NAME, password: "pa'ss\\ é:hidden", encrypted: scram-sha-256]}
b: {postgres_database.present: [name: NAME, owner: NAME]}
c: {postgres_schema.present: [name: NAME, dbname: NAME, db_host: 127.0.0.1, db_user: NAME, db_password: "pa'ss\\ é:hidden"]}
d: {postgres_user.present: [name: reader, default_password: first, groups: [NAME]]}`)
	m.wantIn(m.apply(sls, "a pending; b pending; c pending; d pending", "test=True"), "cannot connect")
	m.sh("service postgresql start >/dev/null 2>&1")
	m.setGrains("postgres.bins_dir: /usr/lib/postgresql/15/bin")
	starts := m.spyOn("psql")
	m.converge(sls, "a ok "+awkward+"; b ok "+awkward+"; c ok "+awkward+"; d ok reader")
	m.wantNoSecret(starts(), "hidden")
	m.wantSh(`cd /; runuser -u postgres -- psql -Atc "select datname from pg_database where datdba <> 10"`, awkward+"\n")

	m.sh(`cd /; runuser -u postgres -- psql -qc 'create database shop' -c '\c shop' -c 'create table a (n serial); create table "B b" (n int);
		create function f(int) returns int language sql return 1; create role heir'`)
	grants := `
a: {postgres_privileges.STATE: [name: reader, object_type: table, object_name: ALL, privileges: [select, INSERT], maintenance_db: shop]}
b: {postgres_privileges.STATE: [name: reader, object_type: function, object_name: f(integer), privileges: [ALL], maintenance_db: shop]}`
	m.converge(strings.ReplaceAll(grants, "STATE", "present"), "a ok reader; b ok reader")
	m.wantCall("true", "postgres.has_privileges", "reader", "B b", "table", "SELECT", "maintenance_db=shop")
	m.converge(strings.ReplaceAll(grants, "STATE", "absent"), "a ok reader; b ok reader")
	m.converge(`
a: {postgres_database.present: [name: shop, owner: heir, owner_recurse: True]}
b: {postgres_language.absent: [name: plpgsql, maintenance_db: shop]}
c: {postgres_extension.present: [name: hstore, ext_version: '1.7', maintenance_db: shop]}
d: {postgres_extension.present: [name: hstore, ext_version: '1.8', maintenance_db: shop]}
e: {postgres_schema.absent: [name: any, dbname: gone]}
f: {postgres_cluster.present: [name: second, version: 15, port: 5440, data_checksums: True]}
g: {postgres_initdb.present: [name: /var/lib/postgresql/own, password: hidden]}`,
		"a ok shop; b ok plpgsql; c ok hstore; d ok hstore; e ok; f ok 15/second; g ok /var/lib/postgresql/own")
	m.wantCall(`[{"count":"3"}]`, "postgres.psql_query", "select count(*) from pg_class where relowner = 'heir'::regrole", "maintenance_db=shop")

	comments := m.apply(named(`
a: {postgres_user.present: [name: half, password: hidden, encrypted: False, groups: nonesuch]}
b: {postgres_user.absent: [name: heir]}
c: {postgres_privileges.present: [name: reader, object_type: table, object_name: a, privileges: ['SELECT; DROP']]}
d: {postgres_database.absent: [name: NAME]}
e: {postgres_cluster.absent: [name: second, version: 15]}`), "a failed; b failed; c failed; d ok "+awkward+"; e ok second")
	m.wantNoSecret(comments, "hidden")
	m.wantCall("false", "postgres.user_exists", "half")
}
