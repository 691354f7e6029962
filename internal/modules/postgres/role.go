package postgres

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

// Attributes are what a role may do. One that is not given is left as it is.
type Attributes struct {
	// May create databases.
	CreateDB *bool `arg:"createdb"`
	// May create roles.
	CreateRoles *bool `arg:"createroles"`
	// Has the privileges of its groups.
	Inherit *bool `arg:"inherit"`
	// May log in. A new user may, and a new group may not.
	CanLogin *bool `arg:"login"`
	// Is a superuser.
	Superuser *bool `arg:"superuser"`
	// May start replication.
	Replication *bool `arg:"replication"`
	// How the password is hashed: md5 (the default, or True), scram-sha-256, or False to leave it to the server.
	Encrypted Method `arg:"encrypted"`
	// When the password lapses: a date and time, or infinity.
	ValidUntil string `arg:"valid_until"`
	// Groups that the role must be in. It leaves no others.
	Groups []string `arg:"groups,csv"`
}

// flag is an attribute, with its names in arguments, in postgres.user_list and in SQL.
type flag struct {
	want                 *bool
	arg, column, keyword string
}

func (a Attributes) flags() []flag {
	return []flag{
		{a.CreateDB, "createdb", "can create databases", "CREATEDB"},
		{a.Inherit, "inherit", "inherits privileges", "INHERIT"},
		{a.CanLogin, "login", "can login", "LOGIN"},
		{a.CreateRoles, "createroles", "can create roles", "CREATEROLE"},
		{a.Replication, "replication", "replication", "REPLICATION"},
		{a.Superuser, "superuser", "superuser", "SUPERUSER"},
	}
}

// roleChange is what a role should be. A nil password is left as it is, and an empty one removed.
type roleChange struct {
	name string
	Attributes
	password  *string
	connLimit *int
}

// statements returns a transaction that changes the role, or creates it if old is nil, and what it changes.
func (r roleChange) statements(old *value.Dict) (statements []string, changes *value.Dict, err error) {
	changes = value.NewDict()
	statement := map[bool]string{true: "CREATE", false: "ALTER"}[old == nil] + " ROLE " + ident(r.name)
	for _, f := range r.flags() {
		// Only a superuser may even mention some attributes.
		if f.want != nil && old.Get(f.column) != *f.want {
			changes.Set(f.arg, *f.want)
			statement += map[bool]string{true: " ", false: " NO"}[*f.want] + f.keyword
		}
	}
	if r.connLimit != nil {
		statement += " CONNECTION LIMIT " + strconv.Itoa(*r.connLimit)
	}
	if r.password != nil {
		hashed := ""
		if *r.password != "" {
			hashed, err = r.Encrypted.hash(r.name, *r.password)
		}
		changes.Set("password", true)
		statement += cmp.Or(clause("PASSWORD", literal, hashed), " PASSWORD NULL")
	}
	if r.ValidUntil != "" {
		changes.Set("valid_until", r.ValidUntil)
		statement += clause("VALID UNTIL", literal, r.ValidUntil)
	}
	statements = []string{"BEGIN", statement}
	have, _ := value.Items(old.Get("groups"))
	missing := slices.DeleteFunc(slices.Clone(r.Groups), func(group string) bool { return value.Contains(have, group) })
	for _, group := range missing {
		changes.Set("groups", missing)
		statements = append(statements, "GRANT "+ident(group)+" TO "+ident(r.name))
	}
	return append(statements, "COMMIT"), changes, err
}

type userListArgs struct {
	Conn
	// Include the passwords' hashes, which takes a superuser.
	ReturnPassword bool `arg:"return_password"`
}

// userList returns each role's attributes.
func userList(ctx context.Context, job *engine.Job, args userListArgs) (*value.Dict, error) {
	return args.roles(ctx, job, "")
}

func (u userListArgs) roles(ctx context.Context, job *engine.Job, where string) (*value.Dict, error) {
	password := ""
	if u.ReturnPassword {
		password = ", (SELECT rolpassword FROM pg_authid a WHERE a.oid = r.oid) AS password"
	}
	roles, err := u.index(ctx, job, `SELECT rolname AS key, rolsuper AS superuser, rolinherit AS "inherits privileges",
		rolcreaterole AS "can create roles", rolcreatedb AS "can create databases", rolcanlogin AS "can login",
		rolreplication AS replication, rolvaliduntil::timestamp(0) AS "expiry time", rolconfig AS "defaults variables",
		array_to_json(ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid)) AS groups`+
		password+" FROM pg_roles r"+where)
	for _, name := range roles.Names() {
		role := roles.Dict(name)
		for _, f := range (Attributes{}).flags() {
			role.Set(f.column, role.Text(f.column) == "t")
		}
		// Salt has no value for these either.
		role.Update(value.NewDict("can update system catalogs", nil, "connections", nil))
		if expiry := role.Text("expiry time"); expiry == "" || strings.HasSuffix(expiry, "infinity") {
			role.Set("expiry time", nil)
		}
		groups, err := value.ParseJSON([]byte(role.Text("groups")))
		if err != nil {
			return nil, err
		}
		role.Set("groups", groups)
	}
	return roles, err
}

// role returns nil for a role that does not exist.
func (c Conn) role(ctx context.Context, job *engine.Job, name string, withPassword bool) (*value.Dict, error) {
	roles, err := userListArgs{c, withPassword}.roles(ctx, job, " WHERE rolname = "+literal(name))
	return roles.Dict(name), err
}

type roleGetArgs struct {
	// The role.
	Name string `arg:"name,required"`
	userListArgs
}

// roleGet returns a role's attributes, or None.
func roleGet(ctx context.Context, job *engine.Job, args roleGetArgs) (any, error) {
	role, err := args.role(ctx, job, args.Name, args.ReturnPassword)
	if role == nil {
		return nil, err
	}
	return role, err
}

// userExists reports whether a role exists.
func userExists(ctx context.Context, job *engine.Job, args named) (bool, error) {
	role, err := args.role(ctx, job, args.Name, false)
	return role != nil, err
}

type roleName struct {
	// The role.
	Name string `arg:"username|groupname,required"`
	Conn
}

type roleArgs struct {
	roleName
	Attributes
	// The most connections that the role may have at once.
	ConnLimit *int `arg:"connlimit"`
	// The role's password, or its hash. False removes it.
	RolePassword any `arg:"rolepassword"`
}

// write creates or updates the role, and does nothing if it is not respectively missing or there.
func (r roleArgs) write(ctx context.Context, job *engine.Job, create bool) (bool, error) {
	old, err := r.role(ctx, job, r.Name, false)
	if err != nil || create != (old == nil) {
		return false, err
	}
	statements, _, err := roleChange{r.Name, r.Attributes, wantedPassword(r.RolePassword), r.ConnLimit}.statements(old)
	if err != nil {
		return false, err
	}
	return true, r.exec(ctx, job, statements...)
}

func wantedPassword(given any) *string {
	switch given {
	case nil, "":
		return nil
	case false:
		return new("")
	}
	return new(value.Raw(given))
}

// userCreate creates a role that can log in. It returns False if the role exists.
func userCreate(ctx context.Context, job *engine.Job, args roleArgs) (bool, error) {
	args.CanLogin = cmp.Or(args.CanLogin, new(true))
	return args.write(ctx, job, true)
}

// groupCreate creates a role that cannot log in. It returns False if the role exists.
func groupCreate(ctx context.Context, job *engine.Job, args roleArgs) (bool, error) {
	return args.write(ctx, job, true)
}

// roleUpdate changes a role. It returns False if there is no such role.
func roleUpdate(ctx context.Context, job *engine.Job, args roleArgs) (bool, error) {
	return args.write(ctx, job, false)
}

// roleRemove drops a role. It returns False if there is no such role.
func roleRemove(ctx context.Context, job *engine.Job, args roleName) (bool, error) {
	plan, err := args.dropRole(ctx, job, args.Name)
	return tool.Carry(ctx, plan, err)
}

func (c Conn) dropRole(ctx context.Context, job *engine.Job, name string) (engine.Plan, error) {
	exists, err := userExists(ctx, job, named{name, c})
	return tool.Thing{Kind: "Role", Name: name, Exists: exists, Err: err}.Absent(c.later(job, "DROP ROLE "+ident(name)))
}
