package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Conn says how to reach the server. Each argument defaults to the option of its name, such as mysql.host.
type Conn struct {
	// The server's address.
	ConnHost string `arg:"connection_host"`
	// The server's port.
	ConnPort string `arg:"connection_port"`
	// The server's socket.
	ConnSocket string `arg:"connection_unix_socket"`
	// The user to log in as.
	ConnUser string `arg:"connection_user"`
	// The password to log in with.
	ConnPass *string `arg:"connection_pass"`
	// The database to start in.
	ConnDB string `arg:"connection_db"`
	// The character set of the queries that you write. Pinch's own are in utf8mb4.
	ConnCharset string `arg:"connection_charset"`
	// An option file for the client, such as /etc/mysql/debian.cnf. No other is read.
	ConnFile string `arg:"connection_default_file"`
	// A group of that file besides [client]. Its name has to start with "client".
	ConnGroup string `arg:"connection_default_group"`
	// Flags for the connection. multi_statements and multi_results are always on; compress, ignore_space and local_files can be.
	ClientFlags []string `arg:"client_flags"`
}

func ident(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// literal relies on the sql_mode that rows sets.
func literal(text string) string {
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`, "\r", `\r`, "\n", `\n`).Replace(text) + "'"
}

// configured fills in the options. As in Salt, an option file that is given as an argument stands in for them.
func (c Conn) configured(ctx context.Context, job *engine.Job) (Conn, error) {
	settings := map[string]*string{"mysql.charset": &c.ConnCharset}
	passwordGiven := c.ConnPass != nil
	c.ConnPass = cmp.Or(c.ConnPass, new(""))
	if c.ConnFile == "" {
		maps.Copy(settings, map[string]*string{
			"mysql.host": &c.ConnHost, "mysql.port": &c.ConnPort, "mysql.unix_socket": &c.ConnSocket, "mysql.user": &c.ConnUser,
			"mysql.db": &c.ConnDB, "mysql.default_file": &c.ConnFile, "mysql.default_group": &c.ConnGroup,
		})
		if !passwordGiven {
			settings["mysql.pass"] = c.ConnPass
		}
	}
	err := tool.Configure(ctx, job, settings)
	return c, err
}

// options returns the client's options. In binary mode it obeys no commands of its own but DELIMITER.
func (c Conn) options() (tool.Words, error) {
	words := tool.Words{"--no-defaults"}
	if c.ConnFile != "" {
		words = tool.Words{"--defaults-file=" + c.ConnFile}
		suffix, ok := strings.CutPrefix(c.ConnGroup, "client")
		if !ok && c.ConnGroup != "" && c.ConnGroup != "mysql" {
			return nil, fmt.Errorf("the client cannot read the group [%s]; rename it [client%[1]s]", c.ConnGroup)
		} else if ok {
			words.Option("--defaults-group-suffix", suffix)
		}
	}
	words = append(words, "--batch", "--xml", "--binary-mode", "--skip-force", "--default-character-set="+cmp.Or(c.ConnCharset, "utf8mb4"))
	words.Option("--host", c.ConnHost)
	words.Option("--user", c.ConnUser)
	words.Option("--database", c.ConnDB)
	// Clients differ on whether a port beside localhost means TCP.
	switch local := c.ConnHost == "" || c.ConnHost == "localhost"; {
	case local && c.ConnSocket != "":
		words.Option("--socket", c.ConnSocket)
	case c.ConnPort != "" && (!local || c.ConnPort != "3306"):
		words = append(words, "--protocol=tcp", "--port="+c.ConnPort)
	}
	for _, flag := range c.ClientFlags {
		option, known := map[string]string{
			"multi_statements": "", "multi_results": "", "compress": "--compress", "ignore_space": "--ignore-spaces", "local_files": "--local-infile",
		}[strings.ToLower(flag)]
		if !known {
			return nil, fmt.Errorf("the client flag %q is not supported", flag)
		}
		words.Flag(option, option != "")
	}
	return words, nil
}

// script runs statements until one fails, and returns the rows of each that has a result.
// They travel on standard input, where no process list shows them.
func (c Conn) script(ctx context.Context, job *engine.Job, script string) ([][]*value.Dict, error) {
	c, err := c.configured(ctx, job)
	if err != nil {
		return nil, err
	}
	client := host.Command{Stdin: strings.NewReader(script), Env: map[string]string{}}
	if password := *c.ConnPass; password != "" && c.ConnFile == "" {
		client.Env["MYSQL_PWD"] = password
	} else if password != "" {
		// A password in the option file would win over the environment's.
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(password)
		file, remove, err := tool.Private(ctx, job, "", "my.cnf", []byte("!include "+c.ConnFile+"\n[client]\npassword=\""+quoted+"\"\n"))
		if err != nil {
			return nil, err
		}
		defer remove()
		c.ConnFile = file
	}
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	client.Argv = append([]string{cmp.Or(job.Host.Which("mariadb"), "mysql")}, options...)
	out, err := job.Host.Check(ctx, client)
	if err != nil {
		return nil, explain(err)
	}
	return parseResults(out), nil
}

var (
	errDenied    = errors.New("cannot log in")
	errorMessage = lazy.Regexp(`(?m)^ERROR (\d+)\b.*`)
)

// explain drops what the client quotes of a failed statement, which may hold a password.
func explain(err error) error {
	exit, ok := errors.AsType[*host.ExitError](err)
	if !ok {
		return err
	}
	messages := errorMessage().FindAllStringSubmatch(exit.Stderr, -1)
	if messages == nil {
		return err
	}
	last := messages[len(messages)-1]
	exit.Stderr, _, _ = strings.Cut(last[0], " near '")
	switch last[1] {
	case "2002", "2003":
		return fmt.Errorf("%w to MySQL: %w", tool.ErrUnreachable, exit)
	case "1045", "1698":
		return fmt.Errorf("%w: %w", errDenied, exit)
	}
	return exit
}

// resultTag matches the client's XML, which an XML parser would refuse once a value holds binary data.
var resultTag = lazy.Regexp(`<resultset |<row>|<field name="([^"]*)"(?: xsi:nil="true" />|>([^<]*)</field>)`)

func parseResults(out string) (results [][]*value.Dict) {
	unescape := strings.NewReplacer("&lt;", "<", "&gt;", ">", "&quot;", `"`, "&amp;", "&").Replace
	row := value.NewDict()
	for _, tag := range resultTag().FindAllStringSubmatch(out, -1) {
		switch last := len(results) - 1; {
		case tag[0] == "<resultset ":
			results = append(results, nil)
		case tag[0] == "<row>" && last >= 0:
			row = value.NewDict()
			results[last] = append(results[last], row)
		case strings.HasSuffix(tag[0], "/>"):
			row.Set(unescape(tag[1]), nil)
		default:
			row.Set(unescape(tag[1]), unescape(tag[2]))
		}
	}
	return results
}

// rows runs Pinch's own statements, in the modes that ident and literal assume, and returns their rows.
func (c Conn) rows(ctx context.Context, job *engine.Job, statements ...string) ([]*value.Dict, error) {
	c.ConnCharset = "utf8mb4"
	results, err := c.script(ctx, job, "SET SESSION sql_mode = '';\n"+strings.Join(statements, ";\n")+";\n")
	return slices.Concat(results...), err
}

// column returns the first column of a query.
func (c Conn) column(ctx context.Context, job *engine.Job, query string) ([]string, error) {
	rows, err := c.rows(ctx, job, query)
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.Text(row.Keys()[0])
	}
	return texts, err
}

// first returns a query's first row, or nil.
func (c Conn) first(ctx context.Context, job *engine.Job, query string) (*value.Dict, error) {
	rows, err := c.rows(ctx, job, query)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// later returns the work of running statements.
func (c Conn) later(job *engine.Job, statements ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := c.rows(ctx, job, statements...)
		return err
	}
}

// unread is tool.Unread, but an earlier state may also provide the login.
func unread(err error) (engine.Plan, error) {
	if errors.Is(err, errDenied) {
		return engine.Blocked(nil, err), nil
	}
	return tool.Unread(err)
}

// orElse returns a row, or the fallback if there is none.
func orElse(row *value.Dict, fallback any) any {
	if row == nil {
		return fallback
	}
	return row
}
