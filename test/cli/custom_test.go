package cli

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

const pythonModules = `
-- srv/pillar/top.sls --
base: {'*': [secret]}
-- srv/pillar/secret.sls --
#!py
def run():
    return {"password": "hunter" + "2"}
-- srv/salt/_modules/own.py --
import os, subprocess, threading

def pid():
    print("noise")
    subprocess.call(["sh", "-c", "echo more; cat"])
    return os.getpid()

def same(value):
    return value

def odd():
    values = [b"\xff", "\udcff\u00e9", (1, {2: None}), {3}, float("inf"), 2 ** 80]
    return [repr(__salt__["test.echo"](v)) == repr(v) for v in values]

def exposed():
    secret = __pillar__["password"]
    grep = subprocess.run("grep -rlsF -f - /tmp /var/tmp /root /run /proc/[0-9]*/cmdline /proc/[0-9]*/environ", shell=True,
                          input=secret.encode(), stdout=subprocess.PIPE)
    return [len(secret), grep.stdout.decode()]

def threaded():
    said = []
    threads = [threading.Thread(target=lambda: said.append(__salt__["test.echo"]("x"))) for _ in range(5)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    return "".join(said)

def typo():
    return nosuch
-- srv/salt/_modules/broken.py --
def f(:
-- srv/salt/_states/own.py --
import os

def dies(name):
    os._exit(7)

def lives(name):
    return {"name": name, "result": True, "changes": {}, "comment": "still here"}
def nested(name):
    return __states__["cmd.run"]("echo " + name + __salt__["own.same"]("!"))
-- srv/salt/together.sls --
{% for n in range(4) %}
n{{ n }}: {own.nested: [parallel: true]}
{% endfor %}
-- srv/salt/mixed.sls --
first: own.dies
second: own.lives
third: test.nop
`

const programModules = `
-- srv/salt/_states/flag.sh --
#!/bin/sh
case $1 in
__describe__) echo '{"functions": ["raised"]}' ;;
raised)
  if [ -e /tmp/flag ]; then echo '{"result": true, "changes": {}, "comment": "It is up"}'
  elif $PINCH_TEST; then echo '{"result": null, "changes": {"flag": "up"}, "comment": "It would be raised"}'
  else touch /tmp/flag; echo '{"result": true, "changes": {"flag": "up"}, "comment": "Raised it"}'
  fi ;;
esac
-- srv/salt/_modules/mirror --
#!/bin/sh
case $1 in
__describe__) echo '{"functions": ["request", "fail", "babble"], "wants": ["pillar"]}' ;;
request) cat ;;
fail) echo 'out of order' >&2; exit 3 ;;
babble) echo hello ;;
esac
-- srv/salt/_grains/rack --
#!/bin/sh
case $1 in
__describe__) echo '{"functions": ["find"]}' ;;
*) echo '{"rack": "r7"}' ;;
esac
`

func TestCustomPython(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{})

	t.Run("one helper starts when it is needed, and nothing is left", func(t *testing.T) {
		f := newFolder(t, bed, pythonModules)
		f.run("h1", "cmd.run", "pgrep -c python3; true", "--out=txt").want(0, "h1: 0")
		before := bed.Sh(t, "h1", "find /tmp /var/tmp /root -type f")
		f.run("h1", "slsutil.renderer", "default_renderer=jinja", "string=is {{ salt['own.pid']() == salt.own.pid() }}").want(0, "is True").without("noise")
		f.run("h1", "own.exposed", "--out=raw").want(0, "[7, '']")
		if after := bed.Sh(t, "h1", "find /tmp /var/tmp /root -type f; pgrep python3 || true"); after != before {
			t.Errorf("before:\n%safter:\n%s", before, after)
		}
	})

	t.Run("values and threads cross intact", func(t *testing.T) {
		f := newFolder(t, bed, pythonModules)
		f.run("h1", "own.odd", "--out=raw").want(0, "[True, True, True, True, True, True]")
		f.run("h1", "own.threaded").want(0, "xxxxx")
		f.run("h1", "state.apply", "together").want(0, "n0!", "n3!", "Succeeded: 4")
	})

	t.Run("a fault names its line, and a crash fails one state", func(t *testing.T) {
		f := newFolder(t, bed, pythonModules)
		f.run("h1", "own.typo").want(20, "salt://_modules/own.py:28: NameError")
		f.run("h1", "broken.f").want(20, "salt://_modules/broken.py:1: SyntaxError")
		f.run("h1", "own.sane").want(20, "'same'")
		f.run("h1", "state.apply", "mixed").want(20, "status 7", "still here", "Succeeded: 2", "Failed:    1")
	})

	t.Run("only the environments in use give code", func(t *testing.T) {
		f := newFolder(t, bed, `
-- etc/salt/master --
file_roots: {base: [srv/salt], dev: [srv/dev]}
-- srv/salt/_modules/where.py --
def am_i(): return "in base"
-- srv/dev/_modules/where.py --
def am_i(): return "in dev"
-- srv/dev/show.sls --
{{ salt['where.am_i']() }}: test.nop
`)
		f.run("h1", "where.am_i").want(0, "in base")
		f.run("h1", "state.apply", "show", "saltenv=dev").want(0, "in dev")
	})

	t.Run("extra modules", func(t *testing.T) {
		f := newFolder(t, bed, `
-- single.py --
import library.part
def hello(): return library.part.WORD
-- library/__init__.py --
-- library/part.py --
WORD = "from the library"
-- library/modules/test.py --
def ping(): return "hijacked"
-- extension/states/ext.py --
def ok(name): return {"name": name, "result": True, "changes": {}, "comment": "extended"}
`)
		f.run("--thin-extra-modules=single,library", "h1", "single.hello").want(0, "from the library")
		f.run("--thin-extra-modules=library,nosuch", "h1", "test.ping").want(0, "True", "'nosuch'").without("hijacked")
		f.run("--min-extra-modules=./extension", "h1", "state.single", "ext.ok", "x").want(0, "extended")
	})
}

func TestPythonRoster(t *testing.T) {
	f := newFolder(t, nil, `
-- srv/salt/_roster/own.py --
def targets(tgt, tgt_type="glob", **kwargs):
    return {"picked-for-" + tgt: {"host": "127.0.0.1"}}
-- srv/salt/_roster/matched.py --
def targets(tgt, tgt_type="glob", **kwargs):
    return __utils__["roster_matcher.targets"]({"web1": "127.0.0.1", "db1": "127.0.0.2"}, tgt, tgt_type, "ipv4")
-- srv/salt/_roster/broken.py --
def targets(tgt, tgt_type="glob"):
    raise KeyError("token")
`)
	f.run("hosts", "--roster=own", "blue").want(0, "picked-for-blue")
	f.run("hosts", "--roster=matched", "web*").want(0, "web1").without("db1")
	f.run("hosts", "--roster=broken", "*").want(64, "broken.py:2: KeyError")
}

func TestCustomWithoutPython(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{NoPython: true})

	t.Run("only what needs Python fails", func(t *testing.T) {
		f := newFolder(t, bed, pythonModules)
		f.run("h1", "state.apply", "mixed").want(20, "salt://_states/own.py", "no python3", "Succeeded: 1", "Failed:    2")
		f.run("h1", "own.pid").want(20, "no python3")
		f.run("h1", "pillar.get", "password").want(0, "hunter2")
	})

	t.Run("programs give states, functions and grains", func(t *testing.T) {
		f := newFolder(t, bed, pythonModules+programModules)
		f.run("h1", "state.single", "flag.raised", "x", "test=True").want(0, "It would be raised")
		f.run("h1", "state.single", "flag.raised", "x").want(0, "Raised it")
		f.run("h1", "state.single", "flag.raised", "x").want(0, "It is up")
		f.run("h1", "grains.get", "rack").want(0, "r7")
		f.run("h1", "mirror.fail").want(20, "status 3: out of order")
		f.run("h1", "mirror.babble").want(20, "not one JSON value")
		got := value.Repr(f.run("h1", "mirror.request", "1", "a=b", "--out=json").want(0).json().Get("h1"))
		if want := `{'protocol': 1, 'function': 'request', 'args': [1], 'kwargs': {'a': 'b'}, 'test': False, 'id': 'h1', ` +
			`'saltenv': 'base', 'pillar': {'password': 'hunter2'}}`; got != want {
			t.Errorf("the request is %s", got)
		}
		if left := bed.Sh(t, "h1", "find /tmp -name 'pinch-tmp*'"); left != "" {
			t.Errorf("left behind: %s", left)
		}
	})

	t.Run("saltcheck", func(t *testing.T) {
		f := newFolder(t, bed, checkedTree)
		f.run("h1", "saltcheck.run_state_tests", "web", "--out=raw").want(0, "'Passed': 3, 'Failed': 0, 'Skipped': 1, 'Missing Tests': 0")
		f.run("h1", "saltcheck.run_state_tests", "web.extra").want(20, "Fail: 1 is not equal to <2>").without("set up")
		f.run("h1", "saltcheck.run_state_tests", "web", "check_all=True", "only_fails=True").want(20, "unlisted").without("set up")
		f.run("h1", "saltcheck.run_state_tests", "web", "junit=True").want(0, `<testcase name="set up"`)
		f.run("h1", "saltcheck.report_highstate_tests", "--out=raw").want(20, "'States missing tests': ['bare']")

		f.write("etc/salt/roster", read(t, bed.Roster)+"closed: {host: 10.77.0.11, port: 9}\n")
		f.run("*", "saltcheck.run_highstate_tests", "--out=junit", "--out-file=report.xml").want(20)
		var report struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
			Skipped  int `xml:"skipped,attr"`
		}
		text := read(t, f.dir+"/report.xml")
		if err := xml.Unmarshal([]byte(text), &report); err != nil || report.Tests != 8 || report.Failures != 2 ||
			report.Errors != 1 || report.Skipped != 2 || !strings.Contains(text, "refused") {
			t.Errorf("%v: %+v\n%s", err, report, text)
		}
	})
}

const checkedTree = `
-- srv/salt/top.sls --
base: {'*': [web, bare, db]}
-- srv/salt/bare.sls --
bare: test.nop
-- srv/salt/db.sls --
db: test.nop
-- srv/salt/saltcheck-tests/db.tst --
raises: {module_and_function: file.read, args: [/no/such], assertion: assertNotEmpty}
misspelt: {module_and_function: test.ping, assertion: assertTru}
-- srv/salt/web/init.sls --
include: [.conf]
-- srv/salt/web/conf.sls --
/tmp/web.conf: {file.managed: [contents: {{ pillar.get('word', 'none') }}]}
-- srv/salt/web/saltcheck-tests/conf.tst --
set up: {module_and_function: saltcheck.state_apply, args: [web], pillar_data: {word: {{ grains.id }}}}
written: {module_and_function: file.read, args: [/tmp/web.conf], assertion: assertIn, expected_return: h1}
-- srv/salt/web/saltcheck-tests/init.tst --
root: {module_and_function: user.info, args: [root], assertion: assertEqual, assertion_section: uid, expected_return: '0'}
later: {module_and_function: test.false, assertion: assertTrue, skip: true}
-- srv/salt/web/saltcheck-tests/extra.tst --
unlisted: {module_and_function: test.echo, args: [<2>], assertion: assertEqual, expected_return: 1}
`

func TestSaltcheckAssertions(t *testing.T) {
	f := newFolder(t, nil, `
-- srv/salt/saltcheck-tests/rules.tst --
{% for assertion, passing, failing in [
  ('assertEqual', ('1', 1), ('yes', True)), ('assertNotEqual', (1, 2), (1, '1')),
  ('assertTrue', (None, True), (None, 1)), ('assertFalse', (None, ''), (None, 0)),
  ('assertIn', ('k', {'k': 1}), ('2', [1, 2])), ('assertNotIn', ('z', 'abc'), (1, 5)),
  ('assertGreater', (2, 1), (1, 1)), ('assertGreaterEqual', (1, 1), (1, 2)),
  ('assertLess', ('9', 10), (9, '10')), ('assertLessEqual', (1, 1), (2, 1)),
  ('assertEmpty', (None, []), (None, 'a')), ('assertNotEmpty', (None, [0]), (None, {})),
] %}
{% for name, pair in [('passes', passing), ('fails', failing)] %}
{{ assertion }} {{ name }}: {{ {'module_and_function': 'test.echo', 'args': [pair[1]], 'assertion': assertion, 'expected_return': pair[0]} | json }}
{% endfor %}
{% endfor %}
`)
	f.run("call", "saltcheck.run_state_tests", "rules", "only_fails=True", "--out=raw").want(20, "'Passed': 12, 'Failed': 12").without("passes")
}
