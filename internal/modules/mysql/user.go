package mysql

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

const nativePlugin = "mysql_native_password"

// Account names a user at a host.
type Account struct {
	// The user.
	User string `arg:"name|user,required"`
	// Where the user connects from. % is anywhere.
	Host string `arg:"host" default:"localhost"`
}

func (a Account) String() string { return a.User + "@" + a.Host }

func (a Account) sql() string { return literal(a.User) + "@" + literal(a.Host) }

// read returns the account's row, or nil.
func (a Account) read(ctx context.Context, job *engine.Job, conn Conn) (*value.Dict, error) {
	return conn.first(ctx, job, "SELECT * FROM mysql.user WHERE User = "+literal(a.User)+" AND Host = "+literal(strings.ToLower(a.Host)))
}

// Credentials say how a user logs in.
type Credentials struct {
	// The password.
	Password string `arg:"password"`
	// The password's hash, as the server stores it.
	PasswordHash string `arg:"password_hash"`
	// Without a password or a hash, let the user log in with none.
	AllowPasswordless bool `arg:"allow_passwordless|passwordless"`
	// Let the system user of this name log in through the socket, rather than with a password.
	UnixSocket bool `arg:"unix_socket"`
	// The column of mysql.user that holds hashes, which is found without help on usual servers.
	PasswordColumn string `arg:"password_column"`
	// The plugin that checks the password: the account's present one, else mysql_native_password.
	AuthPlugin string `arg:"auth_plugin"`
}

func (c Credentials) given() bool {
	return c.Password != "" || c.PasswordHash != "" || c.AllowPasswordless || c.UnixSocket
}

func nativeHash(password string) string {
	first := sha1.Sum([]byte(password))
	return fmt.Sprintf("*%X", sha1.Sum(first[:]))
}

// UserPresent makes sure that an account exists, and logs in as described.
type UserPresent struct {
	Account
	Credentials
	Conn
}

// find reads the account. Once the state has set the password of the login that it uses, that password gets it in.
func (u *UserPresent) find(ctx context.Context, job *engine.Job) (*value.Dict, error) {
	row, err := u.read(ctx, job, u.Conn)
	if errors.Is(err, errDenied) && u.Password != "" {
		retry := u.Conn
		retry.ConnPass = &u.Password
		if row, retryErr := u.read(ctx, job, retry); retryErr == nil {
			u.Conn = retry
			return row, nil
		}
	}
	return row, err
}

var bySocket = lazy.Regexp(`(VIA|WITH|OR) '?(unix|auth)_socket`)

// holds reports whether an existing account logs in as described.
func (u UserPresent) holds(ctx context.Context, job *engine.Job, row *value.Dict) (bool, error) {
	stored := cmp.Or(row.Text(u.PasswordColumn), row.Text("authentication_string"), row.Text("Password"))
	switch {
	case u.UnixSocket:
		// MariaDB's table shows only the first of an account's ways to log in.
		created, err := u.column(ctx, job, "SHOW CREATE USER "+u.sql())
		return slices.ContainsFunc(created, bySocket().MatchString), err
	case u.Password == "":
		return stored == u.PasswordHash, nil
	case stored == "" || cmp.Or(row.Text("plugin"), nativePlugin) == nativePlugin:
		return stored == nativeHash(u.Password), nil
	}
	// Other plugins' hashes are their own affair, so the server has to judge.
	trial := u.Conn
	trial.ConnUser, trial.ConnPass, trial.ConnDB = u.User, &u.Password, "information_schema"
	who, _ := trial.column(ctx, job, "SELECT CURRENT_USER()")
	return slices.Contains(who, u.String()), nil
}

// write creates the account or, given its row, changes how it logs in.
func (u UserPresent) write(ctx context.Context, job *engine.Job, row *value.Dict) error {
	if !u.given() {
		return errNoCredentials
	}
	server, err := version(ctx, job, u.Conn)
	if err != nil {
		return err
	}
	verb := map[bool]string{true: "CREATE", false: "ALTER"}[row == nil]
	return u.later(job, verb+" USER "+u.sql()+" IDENTIFIED "+u.identification(strings.Contains(server, "MariaDB"), row.Text("plugin")))(ctx)
}

func (c Credentials) identification(mariaDB bool, oldPlugin string) string {
	if strings.HasSuffix(oldPlugin, "_socket") {
		oldPlugin = ""
	}
	plugin := cmp.Or(c.AuthPlugin, oldPlugin, nativePlugin)
	with := "WITH " + ident(plugin)
	switch {
	case c.UnixSocket && mariaDB:
		return "WITH unix_socket"
	case c.UnixSocket:
		return "WITH auth_socket"
	case c.Password == "" && c.PasswordHash == "":
		return "BY ''"
	case c.Password == "":
		return with + " AS " + literal(c.PasswordHash)
	case plugin == nativePlugin:
		return with + " AS " + literal(nativeHash(c.Password))
	case mariaDB:
		return with + " AS PASSWORD(" + literal(c.Password) + ")"
	}
	return with + " BY " + literal(c.Password)
}

var errNoCredentials = errors.New("give a password, a password_hash, unix_socket or allow_passwordless")

// Check implements engine.Checker.
func (u UserPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if !u.given() {
		return engine.Plan{}, errNoCredentials
	}
	row, err := u.find(ctx, job)
	if err != nil {
		return unread(err)
	}
	write := func(ctx context.Context) error { return u.write(ctx, job, row) }
	if row == nil {
		return tool.Change("User "+u.String(), "created", value.NewDict(u.User, "Present"), write), nil
	}
	if holds, err := u.holds(ctx, job, row); holds || err != nil {
		return engine.Satisfied("User %s is as it should be", u.Account), err
	}
	return tool.Change("The login of "+u.String(), "changed", value.NewDict(u.User, "Updated"), write), nil
}

// userExists reports whether an account exists, and logs in as described if that is given.
func userExists(ctx context.Context, job *engine.Job, args UserPresent) (bool, error) {
	row, err := args.find(ctx, job)
	if row == nil || !args.given() {
		return row != nil, err
	}
	return args.holds(ctx, job, row)
}

// userCreate creates an account. It returns False if the account exists.
func userCreate(ctx context.Context, job *engine.Job, args UserPresent) (bool, error) {
	if row, err := args.find(ctx, job); row != nil || err != nil {
		return false, err
	}
	return true, args.write(ctx, job, nil)
}

// userChpass changes how an account logs in. It returns False if there is no such account.
func userChpass(ctx context.Context, job *engine.Job, args UserPresent) (bool, error) {
	row, err := args.find(ctx, job)
	if row == nil {
		return false, err
	}
	return true, args.write(ctx, job, row)
}

// UserAbsent makes sure that an account does not exist.
type UserAbsent struct {
	Account
	Conn
}

// Check implements engine.Checker.
func (u UserAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	row, err := u.read(ctx, job, u.Conn)
	if err != nil {
		return unread(err)
	}
	if row == nil {
		return engine.Satisfied("User %s is already absent", u.Account), nil
	}
	return tool.Change("User "+u.String(), "removed", value.NewDict(u.User, "Absent"), u.later(job, "DROP USER "+u.sql())), nil
}

// userRemove drops an account. It returns False if there is no such account.
func userRemove(ctx context.Context, job *engine.Job, args UserAbsent) (bool, error) {
	plan, err := args.Check(ctx, job)
	return tool.Carry(ctx, plan, err)
}

// userInfo returns an account's row of mysql.user, or None.
func userInfo(ctx context.Context, job *engine.Job, args UserAbsent) (any, error) {
	row, err := args.read(ctx, job, args.Conn)
	return orElse(row, nil), err
}

// userList lists the accounts.
func userList(ctx context.Context, job *engine.Job, args Conn) ([]*value.Dict, error) {
	return args.rows(ctx, job, "SELECT User, Host FROM mysql.user")
}
