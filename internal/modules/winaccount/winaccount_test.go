package winaccount

import (
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

type machine struct {
	*fake
	t   *testing.T
	job *engine.Job
}

func newMachine(t *testing.T) machine {
	m := machine{newFake(), t, engine.NewJob(engine.Job{Registry: engine.NewRegistry(Modules()...)})}
	_, _ = engine.Cached(m.job, databaseKey{}, func() (database, error) { return m.fake, nil })
	return m
}

func (m machine) parse(args string) *value.Dict {
	parsed, err := yaml.Load("{" + args + "}")
	if err != nil {
		m.t.Fatal(err)
	}
	return parsed.(*value.Dict)
}

func (m machine) apply(function, args string) (changes string, err error) {
	state, _ := m.job.Registry.State(function)
	checker, err := state.Bind(m.parse(args))
	if err != nil {
		return "", err
	}
	plan, err := checker.Check(m.t.Context(), m.job)
	if err != nil || plan.Apply == nil {
		return "", err
	}
	outcome, err := plan.Apply(m.t.Context())
	return value.Repr(outcome.Changes) + outcome.Comment, err
}

// converges checks that the changes hold some texts, and that a second run has nothing to do.
func (m machine) converges(function, args string, wanted ...string) {
	m.t.Helper()
	changes, err := m.apply(function, args)
	for _, want := range wanted {
		if err != nil || !strings.Contains(changes, want) || strings.Contains(changes, "secret") {
			m.t.Errorf("%s {%s} gave %s, %v; want %s", function, args, changes, err, want)
		}
	}
	if changes, err := m.apply(function, args); changes != "" || err != nil {
		m.t.Errorf("%s {%s} again gave %s, %v", function, args, changes, err)
	}
}

func (m machine) refuses(function, args, reason string) {
	m.t.Helper()
	if _, err := m.apply(function, args); err == nil || !strings.Contains(err.Error(), reason) {
		m.t.Errorf("%s {%s} gave %v, want %q", function, args, err, reason)
	}
}

func (m machine) gives(function, args, want string) {
	m.t.Helper()
	if got, err := m.job.Call(m.t.Context(), function, value.Args{Named: m.parse(args)}); err != nil || !strings.Contains(value.Repr(got), want) {
		m.t.Errorf("%s {%s} gave %s, %v; want %s", function, args, value.Repr(got), err, want)
	}
}

func TestUsers(t *testing.T) {
	m := newMachine(t)
	m.refuses("user.present", "name: Bob, groups: [Users]", "the group Users does not exist")
	m.refuses("user.present", "name: Bob, expire: soon", "the expiry is Never or a date")
	m.gives("user.info", "name: Bob", "{}")
	m.converges("user.present", `name: Bob, password: secret, fullname: 'B, b', groups: [S-1-5-32-544], optional_groups: [none, BENUTZER],
		win_homedrive: 'H:', win_profile: P, win_logonscript: L, win_description: D, expire: 2030-12-31`,
		"'passwd': 'XXX-REDACTED-XXX'", "'groups': ['Administratoren', 'Benutzer']", "'expiration_date': '2030-12-31 00:00:00'",
		"'fullname': 'B, b'", "'homedrive': 'H:'", "'profile': 'P'", "'logonscript': 'L'", "'description': 'D'")
	m.converges("user.present", "name: bob, password: other, fullname: ''", "{'fullname': ''}")
	if m.passwords["Bob"] != "secret" {
		t.Errorf("the password is %q", m.passwords["Bob"])
	}
	m.converges("user.present", "name: bob, groups: [benutzer]", "{'groups': ['Benutzer']}")
	m.converges("user.present", "name: bob, groups: [administratoren], remove_groups: false", "['Administratoren', 'Benutzer']")
	m.converges("user.present", "name: bob, expire: 20000", time.Unix(20000*86400, 0).Format("'expire': '"+time.DateTime))
	m.people["bob"].flags |= flagLocked
	m.converges("user.present", "name: bob, password_lock: false", "{'account_locked': False}")

	m.gives("shadow.require_password_change", "name: bob", "True")
	m.gives("user.update", "name: bob, password: new, expired: true, account_disabled: true, password_never_expires: true", "True")
	if bob := m.people["bob"]; !bob.passwordExpired || bob.flags != flagNormal|flagDisabled|flagLastingPassword || m.passwords["Bob"] != "new" {
		t.Errorf("after the update: %+v", bob)
	}

	m.loggedOn = []uint32{2}
	m.refuses("user.absent", "name: bob, purge: true", "set force")
	m.converges("user.absent", "name: bob, purge: true, force: true", "{'bob': 'removed'}")
	if len(m.purged) != 1 || m.loggedOn != nil {
		t.Errorf("purged %v, and left the sessions %v", m.purged, m.loggedOn)
	}
}

func TestGroups(t *testing.T) {
	m := newMachine(t)
	m.converges("user.present", "name: Ann", "'name': 'Ann'")
	m.converges("group.present", `name: Ops, members: [ann, PC\ANN, corp\ann]`, `'members': ['PC\\Ann', 'CORP\\Ann']`)
	m.refuses("group.present", "name: ops, members: [ann, nobody]", "the account nobody does not exist")
	m.refuses("group.present", `name: ops, delusers: [FAR\eve]`, "trust relationship")
	m.refuses("group.present", `name: ops, addusers: [ann], delusers: [PC\ann]`, "in both")
	m.gives("group.info", "name: OPS", `['PC\\Ann', 'CORP\\Ann']`)
	m.converges("group.present", "name: ops, delusers: [nobody, S-1-5-21-2-1]", `'Final': 'remove CORP\\Ann'`)
	m.converges("group.present", "name: S-1-5-32-544, members: [ann]", `add PC\\Ann, remove S-1-5-21-9-9`)
	m.refuses("group.present", "name: S-1-5-32-999", "does not exist")
	m.gives("group.info", "name: S-1-5-32-545", "'name': 'Benutzer'")
	m.gives("group.delete", "name: S-1-5-21-2-2", "False") // the domain's group of that name
	m.gives("group.adduser", "name: ops, username: ann", "False")
	m.gives("group.members", "name: ops, members_list: ''", "True")
	m.gives("group.info", "name: ops", "'members': []")
	m.converges("group.absent", "name: ops", "{'ops': ''}")
	m.gives("group.info", "name: ops", "False")
}
