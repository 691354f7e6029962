package winaccount

import (
	"context"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

func shadowModule() engine.Module {
	return engine.Module{Name: "shadow", Functions: []engine.Function{
		engine.Func("info", passwordInfo),
		engine.Func("set_password", setPassword),
		engine.Func("set_expire", setExpiry),
		engine.Func("require_password_change", requirePasswordChange),
		engine.Func("unlock_account", unlock),
	}}
}

// passwordInfo returns when a user's password last changed, as lstchg, and when the account ends, as expire.
func passwordInfo(ctx context.Context, job *engine.Job, args userName) (*value.Dict, error) {
	entry := value.NewDict("name", args.Name, "passwd", "", "lstchg", "", "min", "", "max", "", "warn", "", "inact", "", "expire", "")
	all, err := userInfo(ctx, job, args)
	if all.Len() > 0 {
		entry.Update(value.NewDict("name", all.Get("name"), "passwd", "Unavailable", "lstchg", all.Get("password_changed"), "expire", all.Get("expiration_date")))
	}
	return entry, err
}

type expiryArgs struct {
	userName
	// Expire is Never, or a date such as 2030-12-31.
	Expire string `arg:"expire,required"`
}

// setExpiry sets when an account ends.
func setExpiry(ctx context.Context, job *engine.Job, args expiryArgs) (bool, error) {
	return args.grant(ctx, job, wish{expires: args.Expire})
}

// requirePasswordChange has a user change the password at the next logon.
func requirePasswordChange(ctx context.Context, job *engine.Job, args userName) (bool, error) {
	return args.grant(ctx, job, wish{passwordExpired: new(true)})
}

// unlock lifts the lock that wrong passwords put on an account.
func unlock(ctx context.Context, job *engine.Job, args userName) (bool, error) {
	return args.grant(ctx, job, wish{locked: new(false)})
}
