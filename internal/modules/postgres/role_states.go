package postgres

import (
	"cmp"
	"context"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Role describes a user or a group.
type Role struct {
	// The role.
	Name string `arg:"name,required"`
	Attributes
	// The role's password, or its hash. False removes it.
	Password any `arg:"password"`
	// Set the password on every run without comparing it, for servers that hide their hashes.
	RefreshPassword bool `arg:"refresh_password"`
	Login
}

// UserPresent makes sure that a role exists, which by default can log in.
type UserPresent struct {
	Role
	// A password for a new role that is given none. It is never changed afterwards.
	DefaultPassword any `arg:"default_password"`
}

// Check implements engine.Checker.
func (u UserPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return u.plan(ctx, job, true, wantedPassword(u.DefaultPassword))
}

// GroupPresent makes sure that a role exists, which by default cannot log in.
type GroupPresent struct{ Role }

// Check implements engine.Checker.
func (g GroupPresent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return g.plan(ctx, job, false, nil)
}

func (r Role) plan(ctx context.Context, job *engine.Job, logsIn bool, firstPassword *string) (engine.Plan, error) {
	want := roleChange{name: r.Name, Attributes: r.Attributes, password: wantedPassword(r.Password)}
	compare := want.password != nil && !r.RefreshPassword
	old, err := r.conn().role(ctx, job, r.Name, compare)
	if err != nil {
		return tool.Unread(err)
	}
	if old == nil {
		want.CanLogin, want.password = cmp.Or(want.CanLogin, &logsIn), cmp.Or(want.password, firstPassword)
		statements, _, err := want.statements(nil)
		return tool.Thing{Kind: "Role", Name: r.Name, Err: err}.Present(r.conn().later(job, statements...))
	}
	if compare && r.Encrypted.matches(r.Name, *want.password, old.Text("password")) {
		want.password = nil
	}
	if same, err := r.lapsesAsWanted(ctx, job); err != nil {
		return engine.Plan{}, err
	} else if same {
		want.ValidUntil = ""
	}
	statements, changes, err := want.statements(old)
	if err != nil || changes.Len() == 0 {
		return engine.Satisfied("Role %s is as it should be", r.Name), err
	}
	plan := tool.Change("Role "+r.Name, "changed: "+strings.Join(changes.Names(), ", "), value.NewDict(r.Name, changes), r.conn().later(job, statements...))
	plan.Preview = value.NewDict(r.Name, changes)
	return plan, nil
}

func (r Role) lapsesAsWanted(ctx context.Context, job *engine.Job) (bool, error) {
	if r.ValidUntil == "" {
		return true, nil
	}
	rows, err := r.conn().rows(ctx, job, "SELECT 1 FROM pg_roles WHERE rolname = "+literal(r.Name)+
		" AND coalesce(rolvaliduntil, 'infinity') = "+literal(r.ValidUntil)+"::timestamptz")
	return len(rows) > 0, err
}

// RoleAbsent makes sure that a user or group does not exist.
type RoleAbsent struct {
	// The role.
	Name string `arg:"name,required"`
	Login
}

// Check implements engine.Checker.
func (r RoleAbsent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return r.conn().dropRole(ctx, job, r.Name)
}
