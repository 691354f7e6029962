package winaccount

import (
	"errors"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host"
)

// fake is the accounts of a German machine called PC, in the domain CORP. Wine keeps none.
type fake struct {
	database
	people    map[string]*user // by the name in lower case, as teams are
	teams     map[string]*group
	passwords map[string]string
	loggedOn  []uint32
	purged    []string
}

func newFake() *fake {
	return &fake{people: map[string]*user{}, passwords: map[string]string{}, teams: map[string]*group{
		"administratoren": {"Administratoren", []principal{{"S-1-5-21-9-9", "S-1-5-21-9-9"}}}, "benutzer": {name: "Benutzer"},
	}}
}

func (f *fake) resolve(name string) (principal, error) {
	known := []principal{{`CORP\Ann`, "S-1-5-21-2-1"}, {`CORP\Benutzer`, "S-1-5-21-2-2"}, {`VORDEFINIERT\Benutzer`, "S-1-5-32-545"}, {`VORDEFINIERT\Administratoren`, "S-1-5-32-544"}}
	for _, u := range f.people {
		known = append(known, principal{`PC\` + u.name, u.sid})
	}
	for _, p := range slices.Backward(known) {
		if p.sid == name || strings.HasSuffix(strings.ToLower(`\`+p.name), strings.ToLower(`\`+name)) {
			return p, nil
		}
	}
	if strings.HasPrefix(name, `FAR\`) {
		return principal{}, errors.New("the trust relationship failed")
	}
	return principal{}, host.ErrNoAccount
}

func (f *fake) user(name string) (user, error) {
	stored := f.people[strings.ToLower(name)]
	if stored == nil {
		return user{}, host.ErrNoAccount
	}
	found := *stored
	for _, team := range f.teams {
		if team.has(found.sid) {
			found.groups = append(found.groups, team.name)
		}
	}
	slices.Sort(found.groups)
	return found, nil
}

func (f *fake) addUser(name, password string) error {
	f.people[strings.ToLower(name)], f.passwords[name] = &user{name: name, sid: "S-1-5-21-1-" + name, flags: flagNormal, expires: forever}, password
	return nil
}

func (f *fake) setText(name string, field textField, text string) error {
	u := f.people[strings.ToLower(name)]
	if field == fieldPassword {
		f.passwords[name], u.passwordExpired = text, false
		return nil
	}
	*map[textField]*string{
		fieldHome: &u.home, fieldDescription: &u.description, fieldScript: &u.script, fieldFullName: &u.fullName,
		fieldProfile: &u.profile, fieldHomeDrive: &u.homeDrive,
	}[field] = text
	return nil
}

func (f *fake) setNumber(name string, field numberField, number uint32) error {
	switch u := f.people[strings.ToLower(name)]; field {
	case fieldFlags:
		u.flags = number
	case fieldExpires:
		u.expires = number
	case fieldPasswordExpired:
		u.passwordExpired = number != 0
	}
	return nil
}

func (f *fake) sessions(string) ([]uint32, error) { return f.loggedOn, nil }
func (f *fake) logOff(uint32) error               { f.loggedOn = nil; return nil }
func (f *fake) deleteProfile(sid string) error    { f.purged = append(f.purged, sid); return nil }
func (f *fake) deleteUser(name string) error      { delete(f.people, strings.ToLower(name)); return nil }
func (f *fake) deleteGroup(name string) error     { delete(f.teams, strings.ToLower(name)); return nil }

func (f *fake) group(name string) (group, error) {
	if found := f.teams[strings.ToLower(name)]; found != nil {
		return group{found.name, slices.Clone(found.members)}, nil
	}
	return group{}, host.ErrNoAccount
}

func (f *fake) addGroup(name string) error {
	f.teams[strings.ToLower(name)] = &group{name: name}
	return nil
}

func (f *fake) setMember(name, sid string, member bool) error {
	team := f.teams[strings.ToLower(name)]
	if team.members = slices.DeleteFunc(team.members, func(p principal) bool { return p.sid == sid }); member {
		who, _ := f.resolve(sid)
		team.members = append(team.members, who)
	}
	return nil
}
