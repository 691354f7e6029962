package cli

import (
	"strings"
	"testing"
)

func TestSummaryShowsEachDiffOnce(t *testing.T) {
	f := newFolder(t, nil, `
-- etc/salt/roster --
a1: {type: local}
a2: {type: local}
b: {type: local}
clean: {type: local}
lost: {type: command, command: 'false'}
-- motd --
old
-- srv/salt/site.sls --
fine: test.succeed_without_changes
{% if grains.id != 'clean' %}
motd:
  file.managed:
    - name: {{ pillar.dir }}/motd
    - contents: new
{% endif %}
{% if grains.id == 'b' %}
extra: test.fail_without_changes
{% endif %}
`)
	out := f.run("*", "state.apply", "site", "test=True", "concurrent=True", "pillar={dir: "+f.dir+"}", "--out=summary").want(20,
		"2 hosts would change: a1, a2\n", "1 host failed: b\n", "motd), as above\n", "[2] test.fail_without_changes extra failed\n",
		"1 host unchanged: clean\n", "1 host failed: lost\n", "Summary for 5 hosts: 2 failed, 2 would change, 1 unchanged\n",
	).without("fine").stdout
	if strings.Count(out, "+new") != 1 {
		t.Errorf("the diff is not shown once:\n%s", out)
	}
	f.run("a*", "test.ping", "--out=summary").want(0, "2 hosts returned: a1, a2\n    True\n")
	f.run("a*", "state.apply", "none", "concurrent=True", "--out=summary").want(20, "2 hosts failed: a1, a2", "no SLS matches")
	f.run("a*", "state.single", "cmd.run", "echo hi", "concurrent=True", "--out=summary").want(0, "2 hosts changed: a1, a2")
}

func TestStateOutputOptions(t *testing.T) {
	f := newFolder(t, nil, `
-- srv/salt/site.sls --
good:
  test.succeed_without_changes: [{name: good-name}]
bad: test.fail_without_changes
`)
	apply := func(master string, args ...string) outcome {
		f.write("etc/salt/master.d/output.conf", master)
		return f.run(append([]string{"call", "state.apply", "site", "concurrent=True"}, args...)...)
	}
	apply("state_output_terse: [False]\nstate_output_exclude: True,None", "--state-output=filter").
		want(20, "Name: bad - Function").without("good")
	apply("", "--state-output=filter", "exclude=False").want(20, "ID: good").without("ID: bad")
	apply("state_output_diff: True").want(20, "ID: bad").without("ID: good")
	apply("", "--output-diff").want(20, "ID: bad").without("ID: good")
	apply("state_tabular: True", "--state-output=terse_id").want(20, " ms]       test.succeed_without_changes Clean     Name: good\n")
}
