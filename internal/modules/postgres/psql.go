package postgres

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Conn says how a function reaches the server.
type Conn struct {
	// The role to log in as, by default the option postgres.user.
	User string `arg:"user"`
	// The server's address or socket folder, by default the option postgres.host.
	Host string `arg:"host"`
	// The server's port, by default the option postgres.port.
	Port string `arg:"port"`
	// The database to connect to, by default the option postgres.maintenance_db, else postgres.
	Database string `arg:"maintenance_db"`
	// The password to log in with, by default the option postgres.pass.
	Password string `arg:"password"`
	// The system user who runs psql: for a local socket, postgres by default.
	RunAs string `arg:"runas"`
}

// Login says how a state reaches the server.
type Login struct {
	// The system user who runs psql: for a local socket, postgres by default.
	RunAs string `arg:"user"`
	// The role to log in as, by default the option postgres.user.
	DBUser string `arg:"db_user"`
	// The password to log in with, by default the option postgres.pass.
	DBPassword string `arg:"db_password"`
	// The server's address or socket folder, by default the option postgres.host.
	DBHost string `arg:"db_host"`
	// The server's port, by default the option postgres.port.
	DBPort string `arg:"db_port"`
	// The database to connect to, by default the option postgres.maintenance_db, else postgres.
	MaintenanceDB string `arg:"maintenance_db"`
}

func (l Login) conn() Conn {
	return Conn{User: l.DBUser, Host: l.DBHost, Port: l.DBPort, Database: l.MaintenanceDB, Password: l.DBPassword, RunAs: l.RunAs}
}

func (c Conn) in(database string) Conn {
	c.Database = database
	return c
}

// named is the arguments of a function that needs just a name.
type named struct {
	// The name.
	Name string `arg:"name,required"`
	Conn
}

func ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal means the same whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}

// clause returns a keyword and its quoted text, or nothing for empty text.
func clause(keyword string, quote func(string) string, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + quote(text)
}

func serverUser(job *engine.Job) string {
	if job.Grains.Text("os_family") == "OpenBSD" {
		return "_postgresql"
	}
	return "postgres"
}

// command prepares one of PostgreSQL's programs, which may be in the option postgres.bins_dir.
func command(ctx context.Context, job *engine.Job, name, user string, words ...string) (host.Command, error) {
	var dir, timeout string
	if err := tool.Configure(ctx, job, map[string]*string{"postgres.bins_dir": &dir, "postgres.timeout": &timeout}); err != nil {
		return host.Command{}, err
	}
	program := job.Host.Which(name)
	if program == "" && dir != "" {
		program, _ = exec.LookPath(filepath.Join(dir, name))
	}
	if program == "" {
		return host.Command{}, fmt.Errorf("%s: %w; install it, or set postgres.bins_dir", name, exec.ErrNotFound)
	}
	seconds, err := strconv.ParseFloat(cmp.Or(timeout, "0"), 64)
	if err != nil {
		return host.Command{}, fmt.Errorf("postgres.timeout must be a number of seconds, not %q", timeout)
	}
	return host.Command{
		Argv: append([]string{program}, words...), User: user, Dir: "/", Timeout: time.Duration(seconds * float64(time.Second)),
		CleanEnv: true, Env: map[string]string{"PATH": job.Host.Env.Get("PATH")},
	}, nil
}

// psql runs statements in turn until one fails. They travel on standard input, where no process list shows them.
func (c Conn) psql(ctx context.Context, job *engine.Job, statements ...string) (string, error) {
	err := tool.Configure(ctx, job, map[string]*string{
		"postgres.user": &c.User, "postgres.host": &c.Host, "postgres.port": &c.Port,
		"postgres.maintenance_db": &c.Database, "postgres.pass": &c.Password,
	})
	if err != nil {
		return "", err
	}
	if c.RunAs == "" && (c.Host == "" || c.Host[0] == '/') {
		c.RunAs = serverUser(job)
	}
	// Terse errors do not quote the statement, which may hold a password.
	words := tool.Words{"--no-psqlrc", "--no-password", "--quiet", "--no-align", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"}
	words.Option("--username", c.User)
	words.Option("--host", c.Host)
	words.Option("--port", c.Port)
	psql, err := command(ctx, job, "psql", c.RunAs, words...)
	if err != nil {
		return "", err
	}
	var script strings.Builder
	for _, statement := range statements {
		if !utf8.ValidString(statement) || strings.ContainsRune(statement, 0) {
			return "", errors.New("PostgreSQL takes only UTF-8 text without NUL bytes")
		}
		// \gexec sends the text as it is, so psql finds no commands or variables in it.
		script.WriteString("SELECT " + literal(statement) + " \\gexec\n")
	}
	psql.Stdin = strings.NewReader(script.String())
	// Unlike --dbname, PGDATABASE is never read as a connection string.
	psql.Env["PGDATABASE"], psql.Env["PGCLIENTENCODING"], psql.Env["PGDATESTYLE"] = cmp.Or(c.Database, "postgres"), "UTF8", "ISO,MDY"
	if c.Password != "" {
		psql.Env["PGPASSWORD"] = c.Password
	}
	out, err := job.Host.Check(ctx, psql)
	if code := tool.ExitCode(err); code == 1 || code == 2 {
		err = fmt.Errorf("%w to PostgreSQL: %w", tool.ErrUnreachable, err)
	}
	return out, err
}

func (c Conn) exec(ctx context.Context, job *engine.Job, statements ...string) error {
	_, err := c.psql(ctx, job, statements...)
	return err
}

// later returns the work of running statements.
func (c Conn) later(job *engine.Job, statements ...string) func(context.Context) error {
	return func(ctx context.Context) error { return c.exec(ctx, job, statements...) }
}

// rows returns a query's rows, after any statements that prepare for it. NULL is empty text.
func (c Conn) rows(ctx context.Context, job *engine.Job, query string, before ...string) ([]*value.Dict, error) {
	out, err := c.psql(ctx, job, append(before, "COPY ("+query+"\n) TO STDOUT WITH CSV HEADER")...)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, err
	}
	rows := make([]*value.Dict, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = value.NewDict()
		for column, name := range records[0] {
			rows[i].Set(name, record[column])
		}
	}
	return rows, nil
}

// index returns a query's rows by their column "key", which is taken out of them.
func (c Conn) index(ctx context.Context, job *engine.Job, query string) (*value.Dict, error) {
	rows, err := c.rows(ctx, job, query)
	index := value.NewDict()
	for _, row := range rows {
		index.Set(row.Text("key"), row)
		row.Delete("key")
	}
	return index, err
}

// version returns the server's version.
func version(ctx context.Context, job *engine.Job, args Conn) (string, error) {
	index, err := args.index(ctx, job, "SELECT current_setting('server_version') AS key")
	return strings.Join(index.Names(), ""), err
}

type queryArgs struct {
	// A statement that returns rows.
	Query string `arg:"query,required"`
	Conn
	// Allow the statement to write, even where transactions are read-only by default.
	Write bool `arg:"write"`
}

// psqlQuery returns a query's rows, as mappings of text.
func psqlQuery(ctx context.Context, job *engine.Job, args queryArgs) ([]*value.Dict, error) {
	var before tool.Words
	before.Flag("SET default_transaction_read_only = off", args.Write)
	return args.rows(ctx, job, strings.TrimRight(args.Query, "; \t\r\n"), before...)
}
