package packages

import "strings"

func testMySQL(m machine) {
	sls := strings.NewReplacer("NAME", yamlAwkward, "TABLES", strings.TrimSuffix(yamlAwkward, "'")+".*'").Replace(`
a: {mysql_database.present: [name: NAME, character_set: utf8, collate: utf8_bin]}
b: {mysql_user.present: [name: NAME, password: "pa'ss\\ é\"#hidden"]}
c: {mysql_grants.present: [grant: 'select, create', database: TABLES, user: NAME]}
d: {mysql_database.present: [name: NAME, connection_user: NAME, connection_pass: "pa'ss\\ é\"#hidden"]}
e: {mysql_database.present: [name: NAME, connection_user: NAME, connection_pass: "pa'ss\\ é\"#hidden", connection_default_file: /srv/my.cnf]}`)
	m.sh(`printf '[client]\npassword=wrong\n' >/srv/my.cnf`)
	m.apply(sls, "a pending; b pending; c pending; d pending; e pending", "test=True")
	m.sh(`service mariadb start >/dev/null 2>&1; mariadb -e "SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"`)
	starts := m.spyOn("mariadb")
	// In a grant's database, a backslash escapes the next character.
	sls = strings.ReplaceAll(sls, `\e;n-:USER\!é.*`, `\\e;n-:USER\\!é.*`)
	m.converge(sls, "a ok "+awkward+"; b ok "+awkward+"; c ok c; d ok; e ok")
	m.wantNoSecret(starts(), "hidden")
	m.wantSh(`mariadb --default-character-set=utf8mb4 -rNe "SHOW DATABASES LIKE 'o%'"`, awkward+"\n")

	testMySQLGrants(m)

	m.write("salt/load.sql", "\ufeff-- a comment; with a semicolon\r\nINSERT INTO t VALUES (1, '<a>;&'), (2, NULL);\r\n"+
		"DELIMITER //\nCREATE PROCEDURE p() BEGIN SELECT 1; END//\n")
	comments := m.apply(`
a: {mysql_query.run_file: [database: my_shop, query_file: 'salt://load.sql']}
b: {mysql_query.run: [database: my_shop, query: 'SELECT * FROM t', output: /srv/rows]}
c: {mysql_query.run: [database: my_shop, query: 'DELETE FROM t', output: /srv/rows, overwrite: False]}
d: {mysql_query.run: [database: my_shop, query: "SET PASSWORD FOR FOR 'hidden'"]}
e: {mysql_query.run: [database: my_shop, query: '\! touch /srv/escaped']}
f: {mysql_database.absent: [name: mysql]}
g: {mysql_user.present: [name: bare]}`, "a ok query; b ok query; c ok; d failed; e failed; f failed; g failed")
	m.wantNoSecret(comments, "hidden")
	m.wantSh("cat /srv/rows; test ! -e /srv/escaped", "id:1\nnote:<a>;&\nid:2\nnote:None\n")
	var answer map[string]any
	if m.call(&answer, "mysql.query", "my_shop", "UPDATE t SET id = id + 10 -- both"); answer["rows affected"] != 2.0 {
		m.Errorf("mysql.query = %v", answer)
	}
	m.wantCall(`["t"]`, "mysql.db_tables", "my_shop")

	m.converge(`
a: {mysql_database.present: [name: my_shop, character_set: latin1]}
b: {mysql_user.absent: [name: app, host: '%']}
c: {mysql_database.absent: [name: `+yamlAwkward+`]}`, "a ok character_set collate; b ok app; c ok "+awkward)
	// This state takes away the login that it used.
	m.converge("a: {mysql_user.present: [name: root, password: new]}", "a ok root")
	m.wantCall("true", "mysql.verify_login", "root", "new")
	m.wantCall("false", "mysql.verify_login", "root", "old")
}

func testMySQLGrants(m machine) {
	m.sh(`mariadb -e "CREATE DATABASE my_shop; CREATE TABLE my_shop.t (id int, note text); INSTALL SONAME 'auth_ed25519'"`)
	const app = "user: app, host: '%'"
	m.converge(`
a: {mysql_user.present: [name: app, host: '%', password_hash: '*14E65567ABDB5135D0CFD9A70B3032C179A49EE7']}
b: {mysql_user.present: [name: app, host: '%', password: secret]}
c: {mysql_user.present: [name: deploy, unix_socket: True]}
d: {mysql_user.present: [name: root, unix_socket: True]}
e: {mysql_user.present: [name: curve, password: secret, auth_plugin: ed25519]}
f: {mysql_grants.present: [grant: all, database: my_shop.*, grant_option: True, `+app+`]}
g: {mysql_grants.present: [grant: 'select (id, Note), insert', database: my_shop.t, `+app+`]}
h: {mysql_grants.present: [grant: replication client, database: '*.*', ssl_option: [SSL: True], `+app+`]}`,
		"a ok app; b ok; c ok deploy; d ok; e ok curve; f ok f; g ok g; h ok h")
	m.wantSh(`mariadb -rNe "SELECT Db, Grant_priv FROM mysql.db WHERE User = 'app'; SELECT ssl_type FROM mysql.user WHERE User = 'app'"`, "my\\_shop\tY\nANY\n")
	m.converge(`
a: {mysql_grants.absent: [grant: all, database: my_shop.*, grant_option: True, `+app+`]}
b: {mysql_grants.present: [grant: update, database: my_shop.t, revoke_first: True, `+app+`]}
c: {mysql_grants.absent: [grant: 'process, replication client', database: '*.*', `+app+`]}`, "a ok a; b ok b; c ok c")
	m.wantCall(`["GRANT USAGE ON *.* TO `+"`app`@`%`"+`","GRANT UPDATE ON `+"`my_shop`.`t` TO `app`@`%`"+`"]`, "mysql.user_grants", "app", "'%'")
	m.apply(`
a: {mysql_grants.present: [grant: select, database: my_shop.*, user: nobody]}
b: {mysql_grants.present: [grant: 'select ON *.* TO x; --', database: my_shop.*, `+app+`]}`, "a failed; b failed")
}
