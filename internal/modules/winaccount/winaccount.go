// Package winaccount manages Windows' local users and groups. Names are compared without regard to case, and a group
// or a member may be given by its SID, which is the same in every language.
package winaccount

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

// Modules returns the user, group and shadow modules.
func Modules() []engine.Module {
	return []engine.Module{userModule(), groupModule(), shadowModule()}
}

// database holds the machine's accounts. For one that does not exist, its errors match host.ErrNoAccount.
type database interface {
	// resolve finds any account, a domain's too, by its name or SID.
	resolve(name string) (principal, error)

	users() ([]string, error)
	user(name string) (user, error)
	addUser(name, password string) error
	setText(name string, field textField, text string) error
	setNumber(name string, field numberField, number uint32) error
	deleteUser(name string) error
	deleteProfile(sid string) error
	sessions(name string) ([]uint32, error)
	logOff(session uint32) error

	groups() ([]string, error)
	group(name string) (group, error)
	addGroup(name string) error
	deleteGroup(name string) error
	// setMember passes for an account that is already in the group, or out of it.
	setMember(group, sid string, member bool) error
}

// principal is an account of any kind. Its name has its domain, unless that has none or the account is gone.
type principal struct{ name, sid string }

type user struct {
	name, sid, fullName, description, home, homeDrive, profile, script string
	groups                                                             []string
	flags, passwordAge, lastLogon, expires, failedLogons, logons       uint32
	passwordExpired                                                    bool
}

type group struct {
	name    string
	members []principal
}

// The fields are numbered by the levels of NetUserSetInfo.
type (
	textField   uint32
	numberField uint32
)

const (
	fieldName        textField = 0
	fieldPassword    textField = 1003
	fieldHome        textField = 1006
	fieldDescription textField = 1007
	fieldScript      textField = 1009
	fieldFullName    textField = 1011
	fieldProfile     textField = 1052
	fieldHomeDrive   textField = 1053

	fieldPasswordExpired numberField = 4
	fieldFlags           numberField = 1008
	fieldExpires         numberField = 1017
)

// The flags of a user, as in lmaccess.h.
const (
	flagScript          = 0x1
	flagDisabled        = 0x2
	flagLocked          = 0x10
	flagFixedPassword   = 0x40
	flagNormal          = 0x200
	flagLastingPassword = 0x10000

	forever = 1<<32 - 1
)

type databaseKey struct{}

func databaseOf(job *engine.Job) database {
	found, _ := engine.Cached(job, databaseKey{}, func() (database, error) { return system(), nil })
	return found
}

func absent(err error) bool { return errors.Is(err, host.ErrNoAccount) }

// about names the account that an error concerns.
func about(kind, name string, err error) error {
	switch {
	case absent(err):
		return fmt.Errorf("the %s %s %w", kind, name, host.ErrNoAccount)
	case err != nil:
		return fmt.Errorf("the %s %s: %w", kind, name, err)
	}
	return nil
}

func done(err error) (bool, error) { return err == nil, err }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func isSID(name string) bool { return strings.HasPrefix(name, "S-1-") }

func findUser(db database, name string) (user, error) {
	found, err := db.user(name)
	return found, about("user", name, err)
}

func findGroup(db database, name string) (group, error) {
	local := name
	if isSID(name) {
		var err error
		if local, err = localName(db, name); err != nil {
			return group{}, about("group", name, err)
		}
	}
	found, err := db.group(local)
	return found, about("group", name, err)
}

// localName returns what the machine calls one of its own accounts. A domain's must not pass for a local one of the same name.
func localName(db database, sid string) (string, error) {
	found, err := db.resolve(sid)
	if err != nil {
		return "", err
	}
	name := found.name[strings.LastIndex(found.name, `\`)+1:]
	namesake, err := db.resolve(name)
	if err == nil && namesake.sid != found.sid {
		err = host.ErrNoAccount
	}
	return name, err
}
