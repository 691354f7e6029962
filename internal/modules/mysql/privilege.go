package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

const (
	allPrivileges = "ALL PRIVILEGES"
	grantOption   = "GRANT OPTION"
	// quotedName matches a name in backquotes.
	quotedName = "`(?:[^`]|``)*`"
)

// privilege is one privilege, on a whole object or on one of its columns.
type privilege struct{ name, column string }

func (p privilege) String() string {
	if p.column == "" {
		return p.name
	}
	return p.name + " (" + ident(p.column) + ")"
}

func listed(privileges []privilege) string {
	texts := make([]string, len(privileges))
	for i, p := range privileges {
		texts[i] = p.String()
	}
	return strings.Join(texts, ", ")
}

// same allows for MariaDB's newer names.
func (p privilege) same(other privilege) bool {
	older := strings.NewReplacer("BINLOG MONITOR", "REPLICATION CLIENT", "REPLICATION REPLICA", "REPLICATION SLAVE", "REPLICA MONITOR", "SLAVE MONITOR")
	return older.Replace(p.name) == older.Replace(other.name) && strings.EqualFold(p.column, other.column)
}

// within reports whether the held privileges include this one, or one that covers it.
func (p privilege) within(held []privilege) bool {
	has := func(name string) bool { return slices.ContainsFunc(held, privilege{name: name}.same) }
	switch {
	case p.name == "USAGE" || has(p.name) || slices.ContainsFunc(held, p.same):
		return true
	case p.name == grantOption:
		return false
	case p.name == allPrivileges:
		// MySQL 8 spells out what ALL means on *.*.
		return !slices.ContainsFunc(strings.Split(staticPrivileges, ","), func(name string) bool { return !has(name) })
	}
	return has(allPrivileges)
}

const staticPrivileges = "SELECT,INSERT,UPDATE,DELETE,CREATE,DROP,RELOAD,SHUTDOWN,PROCESS,FILE,REFERENCES,INDEX,ALTER," +
	"SHOW DATABASES,SUPER,CREATE TEMPORARY TABLES,LOCK TABLES,EXECUTE,REPLICATION SLAVE,REPLICATION CLIENT,CREATE VIEW," +
	"SHOW VIEW,CREATE ROUTINE,ALTER ROUTINE,CREATE USER,EVENT,TRIGGER,CREATE TABLESPACE,CREATE ROLE,DROP ROLE"

var (
	privilegeItem = lazy.Regexp(`^\s*([A-Za-z][\w ]*?)\s*(?:\(((?:` + quotedName + "|[^`()])+" + `)\))?\s*(?:,|$)`)
	columnName    = lazy.Regexp(quotedName + "|[^`,\\s]+")
	shownGrant    = lazy.Regexp(`(?s)^GRANT ((?:` + quotedName + "|[^`])+?) ON ((?:PROCEDURE |FUNCTION )?(?:\\*|" + quotedName + `)\.(?:\*|` + quotedName + `)) TO `)
)

func unquote(name string) string {
	if len(name) > 1 && name[0] == '`' && name[len(name)-1] == '`' {
		return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	}
	return name
}

// parsePrivileges reads a list such as "select (a, b), insert". Only words get through to a statement.
func parsePrivileges(text string) (privileges []privilege, err error) {
	for rest := strings.TrimSpace(text); rest != "" || privileges == nil; {
		item := privilegeItem().FindStringSubmatch(rest)
		if item == nil {
			return nil, fmt.Errorf("grant: %q is not a list of privileges, such as 'select, insert'", text)
		}
		rest = rest[len(item[0]):]
		name := strings.ToUpper(strings.Join(strings.Fields(item[1]), " "))
		if name == "ALL" {
			name = allPrivileges
		}
		columns := columnName().FindAllString(item[2], -1)
		if columns == nil {
			columns = []string{""}
		}
		for _, column := range columns {
			privileges = append(privileges, privilege{name, unquote(column)})
		}
	}
	return privileges, nil
}

// holding is one line of SHOW GRANTS.
type holding struct {
	target     string // as the server quotes it
	privileges []privilege
}

// holdings picks the lines about a target, whether or not they escape its wildcards.
func holdings(lines []string, target string) (found []holding, err error) {
	for _, line := range lines {
		parts := shownGrant().FindStringSubmatch(line)
		if parts == nil || strings.ReplaceAll(parts[2], `\`, "") != strings.ReplaceAll(target, `\`, "") {
			continue
		}
		privileges, err := parsePrivileges(parts[1])
		if err != nil {
			return nil, err
		}
		if strings.Contains(line[len(parts[0]):], " WITH GRANT OPTION") {
			privileges = append(privileges, privilege{name: grantOption})
		}
		found = append(found, holding{parts[2], slices.DeleteFunc(privileges, privilege{name: "USAGE"}.same)})
	}
	return found, nil
}
