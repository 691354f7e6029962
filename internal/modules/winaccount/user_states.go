package winaccount

import (
	"context"
	"errors"
	"fmt"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

type userName struct {
	// Name is the local user.
	Name string `arg:"name,required"`
}

// UserPresent makes sure that a local user exists. What is not given is left as it is.
type UserPresent struct {
	userName
	// Password is plain text. It is set only when the user is created: shadow.set_password changes it.
	Password string `arg:"password,off"`
	// Groups lists the local groups that the user is in, by name or SID.
	Groups []string `arg:"groups,csv"`
	// OptionalGroups lists groups that the user joins if they exist.
	OptionalGroups []string `arg:"optional_groups,csv"`
	// RemoveGroups takes the user out of the groups that are not listed, if any are.
	RemoveGroups bool `arg:"remove_groups" default:"true"`
	// FullName is the name that people see.
	FullName *string `arg:"fullname"`
	// Home is the home folder, which is not created.
	Home string `arg:"home,off"`
	// HomeDrive is the letter, such as H:, to which a home on the network is mapped.
	HomeDrive string `arg:"win_homedrive,off"`
	// Profile is the folder of a roaming profile.
	Profile string `arg:"win_profile,off"`
	// Script runs at each logon.
	Script string `arg:"win_logonscript,off"`
	// Description is a note on the account.
	Description string `arg:"win_description,off"`
	// Expire is when the account ends: Never, a date such as 2030-12-31, or days or seconds since 1970.
	Expire string `arg:"expire,off"`
	// Lock, if False, unlocks an account that wrong passwords have locked. Windows cannot be asked to lock one.
	Lock *bool `arg:"password_lock"`
}

// Check implements engine.Checker.
func (s UserPresent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	if s.Lock != nil && *s.Lock {
		return engine.Plan{}, errors.New("Windows cannot lock a password; call user.update with account_disabled=True")
	} else if _, err := parseExpiry(s.Expire, 0); err != nil {
		return engine.Plan{}, err
	}
	db := databaseOf(job)
	groups, err := groupNames(db, s.Groups, s.OptionalGroups)
	if err != nil {
		return tool.Unread(err)
	}
	subject := "The user " + s.Name
	before, err := findUser(db, s.Name)
	if absent(err) {
		return tool.Measured(subject, "created", func(ctx context.Context) (*value.Dict, error) { return s.create(ctx, db, groups) }), nil
	} else if err != nil {
		return engine.Plan{}, err
	}
	steps, err := s.steps(db, before, groups)
	if len(steps) == 0 {
		return engine.Satisfied("%s is up to date", subject), err
	}
	return tool.Measured(subject, "changed: "+steps.String(), func(ctx context.Context) (*value.Dict, error) {
		failure := steps.Take(ctx)
		after, err := findUser(db, s.Name)
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		return differences(before, after), failure
	}), err
}

func (s UserPresent) steps(db database, now user, groups []string) (accounts.Steps, error) {
	steps, err := wish{
		fullName: s.FullName, description: s.Description, home: s.Home, homeDrive: s.HomeDrive, profile: s.Profile, script: s.Script,
		expires: s.Expire, locked: s.Lock,
	}.steps(db, now)
	groupSteps(&steps, db, now, groups, s.RemoveGroups && (s.Groups != nil || len(groups) > 0))
	return steps, err
}

func (s UserPresent) create(ctx context.Context, db database, groups []string) (*value.Dict, error) {
	if err := db.addUser(s.Name, s.Password); err != nil {
		return nil, fmt.Errorf("creating the user %s: %w", s.Name, err)
	}
	now, err := findUser(db, s.Name)
	if err != nil {
		return nil, err
	}
	steps, _ := s.steps(db, now, groups)
	failure := steps.Take(ctx)
	now, err = findUser(db, s.Name)
	changes := now.describe()
	if changes.Set("home", ""); s.Password != "" { // as in Salt, since no home is made
		changes.Set("passwd", redacted)
	}
	if failure = errors.Join(failure, err); failure != nil {
		return changes, fmt.Errorf("the user was created, but: %w", failure)
	}
	return changes, nil
}

func differences(before, after user) *value.Dict {
	old, changes := before.describe(), value.NewDict()
	for key, now := range after.describe().All() {
		// The time of a password is worked out from its age, so it wavers.
		if key != "password_changed" && !value.Equal(now, old.Get(key)) {
			changes.Set(key, now)
		}
	}
	if before.expires != after.expires {
		changes.Set("expire", date(after.expires, forever))
	}
	return changes
}

// UserAbsent makes sure that a local user does not exist.
type UserAbsent struct {
	userName
	// Purge removes the user's profile too, with all its files.
	Purge bool `arg:"purge"`
	// Force logs the user off, rather than failing.
	Force bool `arg:"force"`
}

// Check implements engine.Checker.
func (s UserAbsent) Check(_ context.Context, job *engine.Job) (engine.Plan, error) {
	db := databaseOf(job)
	now, err := findUser(db, s.Name)
	if absent(err) {
		return engine.Satisfied("There is no user %s", s.Name), nil
	}
	return tool.Change("The user "+s.Name, "removed", value.NewDict(s.Name, "removed"), func(context.Context) error {
		return about("user", s.Name, s.remove(db, now))
	}), err
}

func (s UserAbsent) remove(db database, now user) error {
	sessions, err := db.sessions(now.name)
	if err != nil {
		return fmt.Errorf("listing sessions: %w", err)
	} else if len(sessions) > 0 && !s.Force {
		return errors.New("it is logged on; set force to log it off")
	}
	for _, session := range sessions {
		if err := db.logOff(session); err != nil {
			return fmt.Errorf("logging it off: %w", err)
		}
	}
	if s.Purge {
		if err := db.deleteProfile(now.sid); err != nil {
			return fmt.Errorf("removing its profile: %w", err)
		}
	}
	return db.deleteUser(now.name)
}
