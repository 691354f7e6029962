package cli

import (
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

// countLogins has the hosts count their SSH commands, and returns a function that gives the count so far.
func countLogins(t *testing.T, bed *testbed.Bed) func() int {
	t.Helper()
	for _, host := range bed.Hosts {
		bed.Sh(t, host, `: >/run/logins; echo 'echo "$SSH_CONNECTION" >>/run/logins' >/etc/ssh/sshrc`)
	}
	return func() (logins int) {
		for _, host := range bed.Hosts {
			logins += strings.Count(bed.Sh(t, host, "sort -u /run/logins"), "\n")
		}
		return logins
	}
}

// steps returns an orchestration's states by their IDs.
func (o outcome) steps() *value.Dict {
	o.t.Helper()
	data, byID := o.json().Dict("data"), value.NewDict()
	for key, state := range data.Dict(data.Keys()[0]).All() {
		byID.Set(strings.Split(value.Str(key), "_|-")[1], state)
	}
	return byID
}

func TestOrchestration(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{Hosts: 2, NoPython: true})

	const deploy = `
-- srv/salt/note.sls --
/tmp/note: {file.managed: [contents: {{ pillar.text | json }}]}
-- srv/salt/deploy.sls --
server:
  salt.state: [tgt: h1, sls: note, pillar: {text: {{ pillar.release }}}]
read:
  salt.function: [name: cmd.run, tgt: h1, arg: [cat /tmp/note; hostname], require: [salt: server]]
clients:
  salt.state:
    - tgt: 'G@os:Debian and not h1'
    - tgt_type: compound
    - sls: [note]
    - pillar: {text: "__slot__:salt:orchestrate.returned(read, h1)"}
    - require: [salt: read]
`
	t.Run("a preview changes nothing", func(t *testing.T) {
		f := newFolder(t, bed, deploy)
		f.run("run", "state.orchestrate_show_sls", "deploy", "pillar={release: r1}").want(0, "clients", "r1")
		steps := f.run("run", "state.orchestrate", "deploy", "pillar={release: r1}", "test=True", "--out=json").want(0).steps()
		for id := range steps.All() {
			if got := steps.Dict(id).Get("result"); got != nil {
				t.Errorf("%v gave %v", id, got)
			}
		}
		bed.Sh(t, "h1", "test ! -e /tmp/note")
	})

	t.Run("a step uses an earlier one's return, over one connection a host", func(t *testing.T) {
		logins := countLogins(t, bed)
		newFolder(t, bed, deploy).run("run", "state.orchestrate", "deploy", "pillar={release: r1}").want(0, "Succeeded: 3 (changed=3)", "/tmp/note")
		if got := bed.Sh(t, "h2", "cat /tmp/note"); got != "r1\nh1\n" || logins() != 2 {
			t.Errorf("h2 has %q, after %d logins", got, logins())
		}
	})

	t.Run("a failed step stops only those that depend on it", func(t *testing.T) {
		steps := newFolder(t, bed, `
-- srv/salt/picky.sls --
only h1: {cmd.run: [name: test $(hostname) = h1]}
-- srv/salt/steps.sls --
strict: {salt.state: [tgt: '*', sls: picky]}
dependent: {salt.function: [name: cmd.run, tgt: '*', arg: [touch /tmp/dependent], require: [strict]]}
rescue: {salt.function: [name: test.ping, tgt: '*', onfail: [strict]]}
excused: {salt.state: [tgt: '*', sls: picky, fail_minions: h2]}
allowed: {salt.state: [tgt: '*', sls: picky, allow_fail: 1, batch: 50%]}
nobody: {salt.state: [tgt: mail*, highstate: true]}
optional: {salt.state: [tgt: mail*, highstate: true, expect_minions: false]}
false return: {salt.function: [name: test.false, tgt: h1]}
`).run("run", "state.orch", "steps", "--out=json").want(20).steps()
		for id, want := range map[string]bool{
			"strict": false, "dependent": false, "rescue": true, "excused": true, "allowed": true, "nobody": false, "optional": true, "false return": false,
		} {
			if step := steps.Dict(id); step.Get("result") != want {
				t.Errorf("%s gave %s", id, value.Repr(step))
			}
		}
		bed.Sh(t, "h1", "test ! -e /tmp/dependent")
	})

	t.Run("a batch finishes before the next starts", func(t *testing.T) {
		step := newFolder(t, bed, `
-- srv/salt/rolling.sls --
roll: {salt.function: [name: cmd.run, tgt: '*', batch: 1, arg: ['date +%s%N; sleep 0.3; date +%s%N']]}
`).run("run", "state.orch", "rolling", "--out=json").want(0).steps().Dict("roll").Dict("changes").Dict("ret")
		if first, second := strings.Fields(step.Text("h1")), strings.Fields(step.Text("h2")); first[1] > second[0] {
			t.Errorf("they overlap: %v %v", first, second)
		}
	})

	t.Run("parallel runners overlap, and their events are heard", func(t *testing.T) {
		newFolder(t, bed, `
-- srv/salt/left.sls --
left: {salt.function: [name: cmd.run, tgt: h1, arg: ["touch /tmp/left; timeout 60 sh -c 'until test -e /tmp/right; do sleep 0.05; done'"]]}
-- srv/salt/right.sls --
right: {salt.function: [name: cmd.run, tgt: h1, arg: ["touch /tmp/right; timeout 60 sh -c 'until test -e /tmp/left; do sleep 0.05; done'"]]}
tell: {salt.function: [name: event.send, tgt: '*', arg: [app/ready]]}
-- srv/salt/both.sls --
both:
  salt.parallel_runners:
    - runners:
        a: [name: state.orchestrate, kwarg: {mods: left}]
        b: [name: state.orchestrate, kwarg: {mods: right}]
heard: {salt.wait_for_event: [name: app/*, id_list: [h1, h2], timeout: 1]}
unheard: {salt.wait_for_event: [name: app/gone, id_list: [h1], timeout: 0]}
who: {salt.runner: [name: manage.up]}
`).run("run", "state.orch", "both").want(20, "Succeeded: 3", "Failed:    1", "still waiting")
	})

	t.Run("each step reads the mine afresh", func(t *testing.T) {
		newFolder(t, bed, `
-- etc/salt/master.d/mine.conf --
mine_functions: {token: [mine_function: cmd.run, cat /tmp/token]}
-- srv/salt/copy.sls --
/tmp/seen: {file.append: [text: {{ salt['mine.get']('h1', 'token').h1 }}]}
-- srv/salt/twice.sls --
{% for token in ['one', 'two'] %}
set {{ token }}: {salt.function: [name: cmd.run, tgt: h1, arg: [echo {{ token }} >/tmp/token]]}
copy {{ token }}: {salt.state: [tgt: h2, sls: copy]}
{% endfor %}
`).run("run", "state.orch", "twice").want(0)
		if got := bed.Sh(t, "h2", "cat /tmp/seen"); got != "one\ntwo\n" {
			t.Errorf("got %q", got)
		}
	})
}

func TestReboot(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{Systemd: true})
	newFolder(t, bed, `
-- srv/salt/restart.sls --
mark: {salt.function: [name: cmd.run, tgt: h1, arg: [touch /run/before]]}
reboot: {salt.reboot: [tgt: h1, timeout: 180]}
check: {salt.function: [name: cmd.run, tgt: h1, arg: [test ! -e /run/before && touch /run/before]]}

as in Salt: {salt.function: [name: system.reboot, tgt: h1]}
back: {salt.wait_for_event: [name: salt/minion/*/start, id_list: [h1], timeout: 180]}
check again: {salt.function: [name: cmd.run, tgt: h1, arg: [test ! -e /run/before]]}
`).run("run", "state.orch", "restart").want(0, "Succeeded: 6")
}
