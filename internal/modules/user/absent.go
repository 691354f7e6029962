package user

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Absent makes sure that a user does not exist.
type Absent struct {
	nameArgs
	// Purge removes the home folder and the mail spool too.
	Purge bool `arg:"purge"`
	// Force removes even a user who is logged in.
	Force bool `arg:"force"`
}

// Check implements engine.Checker.
func (s Absent) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	user, err := accounts.FindUser(ctx, job.Host, s.Name)
	if user == nil {
		return engine.Satisfied("There is no user %s", s.Name), err
	}
	groups, err := groupNames(ctx, job, *user)
	return engine.Plan{
		Comment: "Would remove the user " + s.Name,
		Apply: func(ctx context.Context) (engine.Outcome, error) {
			// The tool can fail over the home, and still remove the account.
			failure := accounts.On(job.Host).DeleteUser(ctx, s.Name, s.Purge, s.Force)
			changes := value.NewDict()
			for _, name := range groups {
				if group, err := accounts.FindGroup(ctx, job.Host, name); group == nil && err == nil {
					changes.Set(name+" group", "removed")
				}
			}
			if user, err := accounts.FindUser(ctx, job.Host, s.Name); user == nil && err == nil {
				changes.Set(s.Name, "removed")
			}
			if failure != nil {
				return engine.Outcome{Changes: changes}, failure
			}
			return engine.Outcome{Comment: "Removed the user " + s.Name, Changes: changes}, nil
		},
	}, err
}
