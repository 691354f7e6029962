// Package shadow reads and sets passwords and their ageing.
package shadow

import (
	"context"
	"slices"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// Module returns the shadow module.
func Module() engine.Module {
	const withFile = engine.Linux | engine.FreeBSD
	functions := []engine.Function{
		engine.Func("info", info),
		engine.Func("list_users", listUsers).On(withFile),
		engine.Func("default_hash", defaultHash).On(withFile),
		engine.Func("gen_password", genPassword),
		engine.Func("set_password", setPassword),
		engine.Func("del_password", delPassword).On(withFile),
		engine.Func("lock_password", lockPassword).On(withFile),
		engine.Func("unlock_password", unlockPassword).On(withFile),
		engine.Func("set_date", setDate).On(engine.Linux),
		engine.Func("set_mindays", setMinDays).On(engine.Linux),
		engine.Func("set_maxdays", setMaxDays).On(engine.Linux),
		engine.Func("set_warndays", setWarnDays).On(engine.Linux),
		engine.Func("set_inactdays", setInactiveDays).On(engine.Linux),
		engine.Func("set_expire", setExpire).On(withFile),
		engine.Func("set_change", setChange).On(engine.FreeBSD),
	}
	for i, function := range functions {
		functions[i] = function.Refuses("root")
	}
	return engine.Module{Name: "shadow", Functions: functions}
}

type userArgs struct {
	// Name is the user.
	Name string `arg:"name,required"`
}

// info returns a user's password hash and ageing. For an unknown user, every value is empty.
// macOS shows neither.
func info(ctx context.Context, job *engine.Job, args userArgs) (*value.Dict, error) {
	if host.MacOS {
		user, err := accounts.FindUser(ctx, job.Host, args.Name)
		if user == nil {
			return accounts.Shadow{}.Dict(), err
		}
		return accounts.Shadow{Name: user.Name, Hash: user.Password}.Dict(), nil
	}
	entry, err := accounts.ShadowOf(args.Name)
	return entry.Dict(), err
}

// listUsers returns the names in the shadow file, sorted.
func listUsers(context.Context, *engine.Job, struct{}) ([]string, error) {
	entries, err := accounts.Shadows()
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return names, err
}

// defaultHash returns the hash of a user who has no password yet.
func defaultHash(context.Context, *engine.Job, struct{}) (string, error) {
	return accounts.DefaultHash(), nil
}

type genArgs struct {
	// Password is the text to hash.
	Password string `arg:"password,required"`
	// Salt is random unless given.
	Salt string `arg:"crypt_salt"`
	// Algorithm is sha512, sha256 or md5.
	Algorithm string `arg:"algorithm" default:"sha512"`
}

// genPassword returns a password's hash.
func genPassword(_ context.Context, _ *engine.Job, args genArgs) (string, error) {
	return accounts.Hash(args.Password, args.Algorithm, args.Salt)
}

type passwordArgs struct {
	userArgs
	// Password is the hash or, on macOS, the password itself.
	Password string `arg:"password,required"`
	// UseUsermod has no effect: the hash is always kept out of the process list.
	UseUsermod bool `arg:"use_usermod"`
}

// setPassword sets a user's password hash.
func setPassword(ctx context.Context, job *engine.Job, args passwordArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.SetHash(ctx, job.Host, args.Name, args.Password))
}

// delPassword empties a user's password.
func delPassword(ctx context.Context, job *engine.Job, args userArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.EmptyPassword(ctx, job.Host, args.Name))
}

// lockPassword switches a user's password off.
func lockPassword(ctx context.Context, job *engine.Job, args userArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.SetLock(ctx, job.Host, args.Name, true))
}

// unlockPassword switches a user's password on again.
func unlockPassword(ctx context.Context, job *engine.Job, args userArgs) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.SetLock(ctx, job.Host, args.Name, false))
}

type ageArgs struct {
	userArgs
	// Days is a number of days, or -1 for none. A date is counted from 1970, or written as YYYY-MM-DD.
	// On FreeBSD a date is in seconds.
	Days string `arg:"days|date|mindays|maxdays|warndays|inactdays|expire|change,required"`
}

func (a ageArgs) set(ctx context.Context, job *engine.Job, age accounts.Age) (engine.Return, error) {
	return accounts.Verdict(ctx, job, accounts.On(job.Host).SetAge(ctx, a.Name, age, a.Days))
}

// setDate sets the date on which a password was last changed.
func setDate(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.LastChange)
}

// setMinDays sets the fewest days between changes of a password.
func setMinDays(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.MinDays)
}

// setMaxDays sets the most days between changes of a password.
func setMaxDays(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.MaxDays)
}

// setWarnDays sets the days of warning before a password lapses.
func setWarnDays(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.WarnDays)
}

// setInactiveDays sets the days after a password lapses until its account is locked.
func setInactiveDays(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.InactiveDays)
}

// setExpire sets the date on which an account lapses.
func setExpire(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.Expire)
}

// setChange sets the date by which a password must be changed.
func setChange(ctx context.Context, job *engine.Job, args ageArgs) (engine.Return, error) {
	return args.set(ctx, job, accounts.ChangeBy)
}
