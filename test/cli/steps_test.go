package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

const localFleet = `
-- etc/salt/roster --
a: {type: local}
b: {type: local}
-- etc/salt/master.d/fleet.conf --
id: control
peer: {a: [test.arg, pillar.items]}
mine_functions: {who: [mine_function: grains.get, id]}
`

func (o outcome) stepChanged(id, want string) {
	o.t.Helper()
	if got := value.Repr(o.steps().Dict(id).Get("changes")); !strings.Contains(got, want) {
		o.t.Errorf("%s changed %s, want %s in that", id, got, want)
	}
}

func TestListedArgumentsKeepTheirTypes(t *testing.T) {
	f := newFolder(t, nil, localFleet+`
-- srv/salt/typed.sls --
step: {salt.function: [name: test.arg, tgt: a, arg: ['1.10', '0644', 'yes', '[ -f x ]', 7, n=1]]}
published: {salt.function: [name: publish.publish, tgt: a, arg: [b, test.arg, ['1.10']]]}
`)
	o := f.run("run", "state.orch", "typed", "--out=json").want(0)
	o.stepChanged("step", "{'args': ['1.10', '0644', 'yes', '[ -f x ]', 7], 'kwargs': {'n': 1}}")
	o.stepChanged("published", "'args': ['1.10']")
}

func TestAPublisherCannotPassForTheOperator(t *testing.T) {
	f := newFolder(t, nil, localFleet)
	f.run("a", "publish.publish", "b", "pillar.items", `['pillar={x: "-----BEGIN PGP MESSAGE-----"}', pillar_enc=gpg]`).
		want(0, "only the pillar= of the command line can be encrypted")
	f.run("a", "publish.publish", "b", "test.arg", "[__pub_id=b]").want(20, "cannot start with __pub_")
}

func TestNestedOrchestrations(t *testing.T) {
	f := newFolder(t, nil, localFleet+`
-- srv/salt/show.sls --
show: {test.configurable_test_state: [changes: {{ 'db' in pillar }}, comment: "got {{ pillar.get('db', {}).get('names') }}"]}
-- srv/salt/quiet.sls --
quiet: {salt.state: [tgt: a, sls: show]}
-- srv/salt/inner.sls --
say: {salt.function: [name: test.echo, tgt: a, arg: [inner]]}
-- srv/salt/outer.sls --
say: {salt.function: [name: test.echo, tgt: a, arg: [outer]]}
inner: {salt.parallel_runners: [runners: {one: [name: state.orch, kwarg: {mods: inner}]}]}
up: {salt.runner: [name: manage.up]}
sync: {salt.runner: [name: saltutil.sync_all]}
use:
  salt.state:
    - tgt: b
    - sls: show
    - pillar: {db: {names: ['__slot__:salt:orchestrate.returned(say, a)', '__slot__:salt:orchestrate.returned(up, key=1)']}}
unchanged: {salt.parallel_runners: [runners: {one: [name: state.orch, kwarg: {mods: quiet}]}]}
reaction: {test.fail_without_changes: [onchanges: [unchanged]]}
-- srv/salt/itself.sls --
again: {salt.runner: [name: state.orch, mods: itself]}
`)
	o := f.run("run", "state.orch", "outer", "--out=json").want(0)
	o.stepChanged("use", "got ['outer', 'b']")
	o.stepChanged("inner", "{'one': {'control_master': {'salt_|-say_|-test.echo_|-function': {'ret': {'a': 'inner'}}}}}")
	f.run("run", "state.orch", "itself").want(20, "none runs itself")
}

func TestTheMineThroughARunner(t *testing.T) {
	f := newFolder(t, nil, localFleet+`
-- srv/pillar/top.sls --
base: {'*': [peers]}
-- srv/pillar/peers.sls --
peers: {{ salt.saltutil.runner('mine.get', tgt='*', fun='who', tgt_type='glob') | list | join('+') }}
-- srv/salt/read.sls --
{% set who = salt.saltutil.runner('mine.get', tgt='*', fun='who') %}
read: {test.show_notification: [text: "{{ pillar.peers }} {{ who.b }} {{ salt.mine.get('a', 'who').a }}"]}
`)
	f.run("a", "pillar.get", "peers").want(0, "a+b")
	asked := filepath.Join(f.dir, "asked")
	f.write("etc/salt/roster", "b: {type: local}\na: {type: local, mine_functions: {count: [mine_function: file.append, "+asked+", once]}}")
	f.write("asked", "")
	f.run("run", "state.orch", "read").want(0, " b a", "+")
	if got := read(t, asked); got != "once\n" {
		t.Errorf("three questions within one step left %q", got)
	}
}
