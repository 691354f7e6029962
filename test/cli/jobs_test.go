package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

const recordingFolder = `
-- etc/salt/roster --
here: {type: local}
-- etc/salt/master.d/jobs.conf --
cachedir: cache
mask_pillar: [password]
-- srv/pillar/top.sls --
base: {'*': [data]}
-- srv/pillar/data.sls --
password: hunter2
plain: unmasked-pillar
-- srv/salt/noisy.sls --
{% do salt['log.warning']('logged ' ~ pillar.password) %}
shown: {test.show_notification: [text: it is {{ pillar.password }}]}
-- srv/salt/reader.sls --
read: {salt.function: [name: pillar.get, tgt: here, arg: [plain]]}
pass on: {salt.state: [tgt: here, sls: noisy, pillar: {extra: inline-pillar}]}
`

func TestJobRecordsHoldNoPillar(t *testing.T) {
	f := newFolder(t, nil, recordingFolder)
	f.run("here", "state.apply", "noisy", "pillar={extra: inline-pillar}").want(0)
	f.run("here", "pillar.items").want(0, "unmasked-pillar")
	f.run("here", "config.get", "plain").want(0, "unmasked-pillar")
	f.run("run", "state.orch", "reader", "pillar={extra: inline-pillar}").want(0, "unmasked-pillar")

	listed := f.run("run", "jobs.list_jobs", "search_function=state.apply", "--out=json").want(0).json()
	if listed.Len() != 1 {
		t.Fatalf("got %s", value.Repr(listed))
	}
	f.run("run", "jobs.lookup_jid", listed.Names()[0]).want(0, "Succeeded: 1", "it is ", "here: logged ")

	orchestration := f.run("run", "jobs.list_jobs", "search_function=runner.*", "--out=json").want(0).json().Names()[0]
	f.run("run", "jobs.lookup_jid", orchestration).want(0, "Function: salt.state", "Succeeded: 2")

	records, _ := filepath.Glob(filepath.Join(f.dir, "cache/pinch/jobs/*"))
	if len(records) != 6 {
		t.Errorf("the records are %v", records)
	}
	for _, path := range records {
		outcome{t, 0, read(t, path), ""}.without("hunter2", "unmasked-pillar", "inline-pillar")
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is %v: %v", path, info.Mode(), err)
		}
	}
}

func TestNoRouteTakesPillarToARecord(t *testing.T) {
	f := newFolder(t, nil, recordingFolder+`
-- etc/salt/master.d/more.conf --
id: control
mask_pillar: [password, own]
mine_functions: {pillar.items: []}
peer: {here: ['.*']}
-- srv/salt/given.sls --
given: {test.show_notification: [text: {{ pillar.given }}]}
-- srv/salt/inner.sls --
inner: {salt.function: [name: pillar.get, tgt: here, arg: [plain]]}
-- srv/salt/routes.sls --
argument: {salt.function: [name: test.echo, tgt: here, arg: [{{ pillar.own }}]]}
renamed: {salt.state: [tgt: here, sls: given, pillar: {given: {{ pillar.own }}, extra: inline-pillar}]}
read: {salt.function: [name: config.get, tgt: here, arg: [password]]}
passed on: {salt.function: [name: test.echo, tgt: here, arg: ['__slot__:salt:orchestrate.returned(read, here)']]}
quoted: {salt.function: [name: pillar.get, tgt: here, arg: [plain], fail_function: file.file_exists]}
relayed: {salt.runner: [name: salt.cmd, arg: [pillar.get, plain]]}
parallel: {salt.parallel_runners: [runners: {a: [name: state.orch, kwarg: {mods: inner}]}]}
`)
	f.write("srv/pillar/top.sls", "base: {'*': [data], control_master: [own]}")
	f.write("srv/pillar/own.sls", "own: of-the-controller")
	f.run("run", "state.orch", "routes").want(20, "Succeeded: 6", "it returned 'unmasked-pillar'").without("of-the-controller", "hunter2")
	f.run("run", "state.orch_show_sls", "routes").want(0, "inline-pillar")
	f.run("run", "salt.cmd", "pillar.get", "plain").want(0, "unmasked-pillar")
	f.run("here", "mine.get", "here", "pillar.items").want(0, "unmasked-pillar")
	f.run("here", "publish.publish", "here", "pillar.items", `['pillar={extra: inline-pillar}']`).want(0, "unmasked-pillar", "inline-pillar")

	records, _ := filepath.Glob(filepath.Join(f.dir, "cache/pinch/jobs/*"))
	if len(records) != 11 {
		t.Errorf("the records are %v", records)
	}
	for _, path := range records {
		outcome{t, 0, read(t, path), ""}.without("hunter2", "of-the-controller", "unmasked-pillar", "inline-pillar")
	}
}

// The record in testdata was written in format 1, and must open in every release.
func TestStoredJobRecords(t *testing.T) {
	const id = "20260101120000000000"
	f := newFolder(t, nil, recordingFolder)
	stored := read(t, "testdata/job-format-1.jsonl")
	f.write("cache/pinch/jobs/"+id+".jsonl", stored+`{"host": "cut off in the mid`)
	f.run("run", "jobs.lookup_jid", id).want(0, "Succeeded: 1", "here: logged")
	f.run("run", "jobs.list_job", id).want(0, "state.apply", "noisy")
	f.run("run", "jobs.lookup_jid", "../../secret").want(20, "not a job ID")

	f.write("cache/pinch/jobs/"+id+".jsonl", strings.Replace(stored, `"version": 1`, `"version": 99`, 1))
	f.run("run", "jobs.lookup_jid", id).want(20, "version 99")

	f.run("here", "test.ping").want(0)
	f.run("run", "jobs.lookup_jid", id).want(20, "pruned")
}
