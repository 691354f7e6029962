// Package conformance replays, on fresh test hosts, what a real Salt minion was recorded doing. See README.md.
package conformance

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
)

var (
	cases    = flag.String("cases", "cases", "the `folder` of folders of cases")
	formulas = flag.String("formulas", "", "a `folder` of formula clones, each named as its repository")
	saltCall = flag.String("record", "", "record the outcomes from this salt-call `program`, instead of checking Pinch")
	share    = flag.String("share", "", "a `folder` that hosts must see to run that program")
)

func TestCases(t *testing.T) {
	testbed.Require(t)
	paths := must(filepath.Glob(filepath.Join(*cases, "*", "*.txtar")))(t)
	if len(paths) == 0 {
		t.Fatalf("no cases under %s", *cases)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			switch c := loadCase(t, path); {
			case strings.HasPrefix(c.steps()[0], "hosts "):
				checkRoster(t, c)
			case *saltCall != "":
				recordSalt(t, c)
			default:
				replay(t, c, c.bed(t), "")
			}
		})
	}
}

func (c testCase) bed(t *testing.T) *testbed.Bed {
	t.Helper()
	return testbed.Up(t, testbed.Options{
		Systemd:  len(c.settings("systemd")) > 0,
		Packages: strings.Fields(strings.Join(c.settings("packages"), " ")),
		Share:    strings.Fields(*share),
	})
}

// replay checks Pinch, with some more lines in its configuration.
func replay(t *testing.T, c testCase, bed *testbed.Bed, options string) {
	c.write(t, "etc/master", "root_dir: "+c.dir+"\n"+options+c.configuration(t, c.dir))
	c.write(t, "etc/roster", string(must(os.ReadFile(bed.Roster))(t))+c.grains(2))
	pinch := []string{
		testbed.Pinch(t), "-c", filepath.Join(c.dir, "etc"), "--out=json", "--static",
		"--ssh-option", "UserKnownHostsFile=" + bed.KnownHosts, "h1",
	}
	for i, want := range c.expected(t) {
		step := c.steps()[i]
		got, done := takeStep(t, bed, step, func(args []string) *exec.Cmd { return bed.Command(slices.Concat(pinch, args)...) })
		if !compare(t, want, got) {
			t.Fatalf("at the step: %s\n%s%s", step, done.stdout, done.stderr)
		}
	}
}

func recordSalt(t *testing.T, c testCase) {
	const inside = "/var/case"
	bed := c.bed(t)
	c.write(t, "etc/minion", "id: h1\nfile_client: local\n"+c.configuration(t, inside)+c.grains(0))
	check(t, os.CopyFS(filepath.Join(bed.Root("h1"), inside), os.DirFS(c.dir)))
	salt := []string{*saltCall, "-c", inside + "/etc", "--out=json", "--retcode-passthrough", "-l", "quiet"}
	var outcomes []any
	for _, step := range c.steps() {
		outcome, _ := takeStep(t, bed, step, func(args []string) *exec.Cmd { return bed.In("h1", slices.Concat(salt, args)...) })
		outcomes = append(outcomes, outcome)
	}
	c.record(t, outcomes)
}

func takeStep(t *testing.T, bed *testbed.Bed, step string, tool func(args []string) *exec.Cmd) (*value.Dict, finished) {
	t.Helper()
	verb, rest, _ := strings.Cut(step, " ")
	if verb == "sh" {
		done := run(t, bed.In("h1", "/bin/bash", "-c", rest))
		return value.NewDict("ok", done.ok, "stdout", done.stdout), done
	}
	args := must(shell.Split(rest))(t)
	if verb == "refuse" {
		done := run(t, tool(args[1:]))
		return value.NewDict("ok", done.ok, "names_cause", strings.Contains(done.stdout+done.stderr, args[0])), done
	}
	if verb != "call" {
		t.Fatalf("unknown step %q", verb)
	}
	done := run(t, tool(args))
	returns := done.json(t)
	returned := returns.Get(returns.Keys()[0])
	if states := essentials(returned); states != nil {
		return value.NewDict("ok", done.ok, "states", states), done
	}
	return value.NewDict("return", withoutBookkeeping(returned)), done
}

// checkRoster resolves rosters with no network, and looks only at the fields that the case lists.
func checkRoster(t *testing.T, c testCase) {
	for i, expected := range c.expected(t) {
		step, want := c.steps()[i], expected.(*value.Dict)
		cmd := exec.Command("unshare", "--net", "env", "HOME="+c.dir, testbed.Pinch(t), "hosts", "-c", "etc", "--out=json")
		cmd.Args, cmd.Dir = append(cmd.Args, must(shell.Split(step))(t)[1:]...), c.dir
		done := run(t, cmd)
		if word := want.Text("error"); word != "" {
			if done.ok || !strings.Contains(done.stdout+done.stderr, word) {
				t.Errorf("%s: want a failure that names %q, got: %s%s", step, word, done.stdout, done.stderr)
			}
			continue
		}
		done.stdout = strings.ReplaceAll(done.stdout, c.dir+"/", "")
		got := value.NewDict()
		for id, fields := range done.json(t).All() {
			got.Set(id, value.NewDict())
			for _, name := range want.Dict("hosts").Dict(id).Keys() {
				got.Dict(id).Set(name, fields.(*value.Dict).Get(name))
			}
		}
		if !compare(t, want, value.NewDict("hosts", got)) {
			t.Errorf("at the step: %s", step)
		}
	}
}

type finished struct {
	ok             bool
	stdout, stderr string
}

func run(t *testing.T, cmd *exec.Cmd) finished {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return finished{cmd.ProcessState.Success(), stdout.String(), stderr.String()}
}

func (f finished) json(t *testing.T) *value.Dict {
	t.Helper()
	parsed, _ := value.ParseJSON([]byte(f.stdout))
	object, _ := parsed.(*value.Dict)
	if object.Len() == 0 {
		t.Fatalf("no JSON object in: %s%s", f.stdout, f.stderr)
	}
	return object
}
