package user

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

// redacted stands for a hash in changes.
const redacted = "XXX-REDACTED-XXX"

// Credentials holds a user's password and its ageing.
type Credentials struct {
	// Password is the password's hash or, with hash_password, the password itself.
	// On macOS it is always the password itself, and is set only for a user who has none.
	Password string `arg:"password,off"`
	// HashPassword hashes the password on the host.
	HashPassword bool `arg:"hash_password"`
	// EnforcePassword, when False, sets the password only for a user who has none.
	EnforcePassword bool `arg:"enforce_password" default:"true"`
	// EmptyPassword lets the user log in without a password.
	EmptyPassword bool `arg:"empty_password"`
	// PasswordLock switches the password off or on. SSH keys still work.
	PasswordLock *bool `arg:"password_lock"`
	// Date is the day of the password's last change, counted from 1970. With 0, the user must change it.
	Date *int `arg:"date"`
	// MinDays is the fewest days between changes of the password.
	MinDays *int `arg:"mindays"`
	// MaxDays is the most days between changes of the password.
	MaxDays *int `arg:"maxdays"`
	// InactDays is the days after the password lapses until the account is locked.
	InactDays *int `arg:"inactdays"`
	// WarnDays is the days of warning before the password lapses.
	WarnDays *int `arg:"warndays"`
	// Expire is the day on which the account lapses, counted from 1970, or -1 for never. On FreeBSD it is in seconds.
	Expire int `arg:"expire"`
}

type wantedAge struct {
	argument string
	age      accounts.Age
	days     int
}

func (c Credentials) ages() []wantedAge {
	var ages []wantedAge
	want := func(argument string, age accounts.Age, days *int) {
		if days != nil {
			ages = append(ages, wantedAge{argument, age, *days})
		}
	}
	want("date", accounts.LastChange, c.Date)
	want("mindays", accounts.MinDays, c.MinDays)
	want("maxdays", accounts.MaxDays, c.MaxDays)
	want("inactdays", accounts.InactiveDays, c.InactDays)
	want("warndays", accounts.WarnDays, c.WarnDays)
	if c.Expire != 0 {
		want("expire", accounts.Expire, &c.Expire)
	}
	return ages
}

func (c Credentials) given() bool {
	return c.Password != "" || c.EmptyPassword || c.PasswordLock != nil || len(c.ages()) > 0
}

// validate fails for what the host's accounts cannot hold.
func (c Credentials) validate() error {
	for _, want := range c.ages() {
		if err := want.age.Check(); err != nil {
			return fmt.Errorf("%s: %w", want.argument, err)
		}
	}
	switch {
	case host.MacOS && (c.EmptyPassword || c.PasswordLock != nil && *c.PasswordLock):
		return accounts.ErrMacPassword
	case !host.MacOS && !c.HashPassword && accounts.CheckFields(c.Password) != nil:
		return errors.New("the password must be a hash, without a colon or a line break; see hash_password")
	}
	return nil
}

// planOnMac leaves a password that is set. Trying it would count as a failed login, and replacing it cuts off the keychain.
func (c Credentials) planOnMac(ctx context.Context, steps *accounts.Steps, job *engine.Job, name string) error {
	if c.Password == "" {
		return nil
	}
	set, err := accounts.HasMacPassword(ctx, job.Host, name)
	if !set {
		steps.Add("password", func(ctx context.Context) error { return accounts.SetHash(ctx, job.Host, name, c.Password) })
	}
	return err
}

func (c Credentials) plan(ctx context.Context, steps *accounts.Steps, job *engine.Job, name string) error {
	if host.MacOS {
		return c.planOnMac(ctx, steps, job, name)
	}
	if !c.given() {
		return nil
	}
	entry, err := accounts.ShadowOf(name)
	if err != nil {
		return err
	}
	hash, err := c.wantedHash(entry)
	if err != nil {
		return err
	}
	lock := c.PasswordLock != nil && *c.PasswordLock
	replaced := entry.Hash != hash && (!lock || entry.Hash != accounts.LockMark()+hash)
	switch {
	case replaced && hash == "":
		steps.Add("empty password", func(ctx context.Context) error { return accounts.EmptyPassword(ctx, job.Host, name) })
	case replaced:
		steps.Add("password", func(ctx context.Context) error { return accounts.SetHash(ctx, job.Host, name, hash) })
	}
	if c.PasswordLock != nil && (entry.Locked() != lock || replaced && lock) {
		steps.Add(fmt.Sprint("password_lock ", lock), func(ctx context.Context) error { return accounts.SetLock(ctx, job.Host, name, lock) })
	}
	for _, want := range c.ages() {
		// A new password resets the date.
		if entry.Ages[want.age] != want.days || replaced && want.age == accounts.LastChange {
			days := strconv.Itoa(want.days)
			steps.Add(want.argument+" "+days, func(ctx context.Context) error { return accounts.On(job.Host).SetAge(ctx, name, want.age, days) })
		}
	}
	return nil
}

func (c Credentials) wantedHash(entry accounts.Shadow) (string, error) {
	unset := entry.Hash == accounts.DefaultHash() || entry.Hash == "!!" // Red Hat writes two
	switch {
	case c.EmptyPassword:
		return "", nil
	case c.Password == "", !c.EnforcePassword && !unset:
		return entry.Hash, nil
	case c.HashPassword:
		return accounts.HashLike(c.Password, entry.Hash)
	}
	return c.Password, accounts.CheckFields(c.Password)
}

// report adds what a new user was given to the changes.
func (c Credentials) report(changes *value.Dict) {
	if c.EmptyPassword {
		changes.Set("password", "")
	} else if c.Password != "" {
		changes.Set("password", redacted)
	}
	for _, want := range c.ages() {
		if want.days != 0 || want.age == accounts.LastChange {
			changes.Set(want.argument, want.days)
		}
	}
}
