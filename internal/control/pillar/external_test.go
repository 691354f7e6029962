package pillar_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func TestCommandsGetTheIDAsText(t *testing.T) {
	dir := writeFiles(t, map[string]string{"show": "#!/bin/sh\nprintf '{\"%s\": \"%s\"}' \"$1\" \"$(printf %s \"$#:$2\" | od -An -tx1 | tr -d ' \\n')\"\n"})
	for _, id := range []string{"web 1", `a;b'c"d$(echo e)*`, "%s"} {
		job := newJob(`
ext_pillar:
  - cmd_json: ./show json %s
  - cmd_yaml: ./show bare %s
  - cmd_yaml: ./show single '%s' | cat
  - cmd_yaml: {command: './show double "%s"'}
`, nil)
		job.Opts.Update(value.NewDict("id", id, "pinch_base_dir", dir))
		expect(t, compile(t, job), fmt.Sprintf("{'json': '%[1]x', 'bare': '%[1]x', 'single': '%[1]x', 'double': '%[1]x'}", "2:"+id))
	}
}

func TestAFailingSourceIsAFault(t *testing.T) {
	for entry, detail := range map[string]string{
		"cmd_yaml: 'echo down >&2; exit 3'":  "status 3: down",
		"cmd_json: echo nonsense":            "in the command's output",
		"cmd_yaml: echo '[1]'":               "must be a mapping",
		"cmd_json: ./no-such-program":        "no-such-program",
		"file_tree: {root_dir: no-such-dir}": "does not exist",
		"vault: path=secret":                 "not one that Pinch has",
	} {
		result := compile(t, newJob("ext_pillar:\n- "+entry, nil))
		if !result.Data.Has("_errors") || !strings.Contains(fmt.Sprint(result.Faults), detail) {
			t.Errorf("%s: got %s, %v", entry, value.Repr(result.Data), result.Faults)
		}
	}
	expect(t, compile(t, newJob("ext_pillar: [vault: x]\nexclude_ext_pillar: [vault]", nil)), "{}")
}

func TestFileTree(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"tree/nodegroups/web/both":  "group\n",
		"tree/nodegroups/web/motd":  "#!jinja\nhello {{ grains.os }}\n",
		"tree/nodegroups/db/secret": "no\n",
		"tree/hosts/web1/both":      "host\n",
		"tree/hosts/web1/tls/a.pem": "pem\n",
		"tree/hosts/web1/tls/blob":  "\xff\n",
		"tree/hosts/web2/secret":    "no\n",
	})
	job := newJob(`
nodegroups: {web: 'web*', db: 'db*'}
ext_pillar:
  - file_tree: {root_dir: tree, keep_newline: ['*.pem'], template: true}
`, nil)
	job.Opts.Set("pinch_base_dir", dir)
	expect(t, compile(t, job), `{'both': 'host', 'motd': '#!jinja\nhello Debian', 'tls': {'a.pem': 'pem\n', 'blob': b'\xff\n'}}`)

	job.Opts.Set("id", "../hosts/web2")
	expect(t, compile(t, job), `{'_errors': ["The ext_pillar 'file_tree' failed"]}`)
}
