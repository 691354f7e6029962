package winaccount

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
	"github.com/pinch/pinch/internal/modules/internal/winreg"
)

const redacted = "XXX-REDACTED-XXX"

// wish is how a user should be. What is nil or empty stays as it is.
type wish struct {
	fullName                                                          *string
	password, description, home, homeDrive, profile, script, expires  string
	passwordExpired, disabled, locked, lastingPassword, fixedPassword *bool
}

// steps lists what would make a user so.
func (w wish) steps(db database, now user) (accounts.Steps, error) {
	var steps accounts.Steps
	text := func(what string, field textField, wanted string, differs bool) {
		if differs {
			steps.Add(what, func(context.Context) error { return setting(what, db.setText(now.name, field, wanted)) })
		}
	}
	number := func(what string, field numberField, wanted, current uint32) {
		if wanted != current {
			steps.Add(what, func(context.Context) error { return setting(what, db.setNumber(now.name, field, wanted)) })
		}
	}
	otherPath := func(wanted, current string) bool { return wanted != "" && !strings.EqualFold(wanted, current) }
	text("password", fieldPassword, w.password, w.password != "")
	if w.fullName != nil {
		text("full name", fieldFullName, *w.fullName, *w.fullName != now.fullName)
	}
	text("description", fieldDescription, w.description, w.description != "" && w.description != now.description)
	text("home", fieldHome, w.home, otherPath(w.home, now.shownHome()))
	text("home drive", fieldHomeDrive, w.homeDrive, otherPath(w.homeDrive, now.homeDrive))
	text("profile", fieldProfile, w.profile, otherPath(w.profile, now.shownProfile()))
	text("logon script", fieldScript, w.script, otherPath(w.script, now.script))
	number("flags", fieldFlags, w.flags(now.flags), now.flags)
	if w.passwordExpired != nil {
		number("password expiry", fieldPasswordExpired, bit(*w.passwordExpired), bit(now.passwordExpired))
	}
	expires, err := parseExpiry(w.expires, now.expires)
	number("expiry", fieldExpires, expires, now.expires)
	return steps, err
}

func setting(what string, err error) error {
	if err != nil {
		return fmt.Errorf("setting the %s: %w", what, err)
	}
	return nil
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

func (w wish) flags(flags uint32) uint32 {
	for flag, wanted := range map[uint32]*bool{
		flagDisabled: w.disabled, flagLocked: w.locked, flagLastingPassword: w.lastingPassword, flagFixedPassword: w.fixedPassword,
	} {
		if wanted != nil {
			flags = flags&^flag | flag*bit(*wanted)
		}
	}
	return flags
}

// parseExpiry reads Never, a local date and time, or a number of days or seconds since 1970.
func parseExpiry(text string, current uint32) (uint32, error) {
	const day, mostDays = 24 * 60 * 60, forever / (24 * 60 * 60)
	seconds, err := strconv.ParseInt(text, 10, 64)
	switch {
	case text == "" || text == "-1" || text == "0":
		return current, nil
	case strings.EqualFold(text, "Never"):
		return forever, nil
	case err == nil && seconds > 0 && seconds <= mostDays:
		seconds *= day
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", time.RFC3339, "2006/1/2", "1/2/2006", "Jan 2, 2006", "January 2, 2006"} {
		if date, notDate := time.ParseInLocation(layout, text, time.Local); notDate == nil {
			seconds, err = date.Unix(), nil
		}
	}
	if err != nil || seconds <= 0 || seconds >= forever {
		return 0, fmt.Errorf("the expiry is Never or a date such as 2030-12-31, between 1970 and 2106, not '%s'", text)
	}
	return uint32(seconds), nil
}

// groupSteps adds the steps that put a user in some groups and, with only, out of the others.
func groupSteps(steps *accounts.Steps, db database, now user, groups []string, only bool) {
	itself := principal{now.name, now.sid}
	for _, name := range groups {
		if !hasName(now.groups, name) {
			steps.Add("join "+name, membership(db, name, itself, true))
		}
	}
	for _, name := range now.groups {
		if only && !hasName(groups, name) {
			steps.Add("leave "+name, membership(db, name, itself, false))
		}
	}
}

// groupNames returns the names that Windows has for some groups.
func groupNames(db database, required, optional []string) ([]string, error) {
	var names []string
	for i, name := range slices.Concat(required, optional) {
		if found, err := findGroup(db, name); err == nil {
			names = append(names, found.name)
		} else if i < len(required) || !absent(err) {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// shownProfile is the roaming profile, or else the folder that Windows made at the first logon.
func (u user) shownProfile() string {
	if u.profile != "" {
		return u.profile
	}
	data, _ := winreg.NewKey(winreg.LocalMachine, `SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList\`+u.sid, false).Get("ProfileImagePath")
	folder, _ := data.Value().(string)
	return folder
}

func (u user) shownHome() string { return cmp.Or(u.home, u.shownProfile()) }

func date(seconds, never uint32) string {
	if seconds == never {
		return "Never"
	}
	return time.Unix(int64(seconds), 0).Format(time.DateTime)
}

func orNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (u user) describe() *value.Dict {
	return value.NewDict(
		"fullname", u.fullName, "name", u.name, "uid", u.sid, "passwd", nil, "comment", u.description, "description", u.description,
		"active", u.flags&flagDisabled == 0, "logonscript", u.script, "profile", orNone(u.shownProfile()),
		"failed_logon_attempts", int64(u.failedLogons), "successful_logon_attempts", int64(u.logons),
		"password_changed", time.Now().Add(-time.Duration(u.passwordAge)*time.Second).Format(time.DateTime),
		"last_logon", date(u.lastLogon, 0), "expiration_date", date(u.expires, forever), "expired", u.passwordExpired,
		"home", orNone(u.shownHome()), "homedrive", u.homeDrive, "groups", value.ListOf(u.groups),
		"password_never_expires", u.flags&flagLastingPassword != 0, "account_disabled", u.flags&flagDisabled != 0,
		"account_locked", u.flags&flagLocked != 0, "disallow_change_password", u.flags&flagFixedPassword != 0, "gid", "",
	)
}
