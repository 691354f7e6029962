package windows

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/testbed/wine"
	"github.com/pinch/pinch/internal/wire"
)

// minion is an agent under Wine with a tunnel straight to the test, so that many small jobs cost one start.
type minion struct {
	*testing.T
	machine *wine.Machine
	tunnel  *wire.Tunnel
	files   map[string]string // the environment base
}

func TestMinion(t *testing.T) {
	t.Parallel()
	machine := wine.Up(t)
	agent := machine.Command(testbed.Agent(t, "windows-amd64"), "--start-agent", "--marker", "ready")
	input, err := agent.StdinPipe()
	must(t, err)
	output, err := agent.StdoutPipe()
	must(t, err)
	agent.Stderr = os.Stderr
	must(t, agent.Start())
	buffered := bufio.NewReader(output)
	_, err = buffered.ReadString('\n')
	must(t, err)
	tunnel := wire.Control(struct {
		io.Reader
		io.WriteCloser
	}{buffered, input})
	t.Cleanup(func() {
		tunnel.Close()
		must(t, agent.Wait())
	})
	for name, test := range map[string]func(minion){
		"Grains": grainsDescribeWindows, "StaticGrains": staticGrainsAreWhereSaltKeepsThem, "Lock": stateRunsTakeTurns,
		"LineEnds": newFilesGetCRLF, "Edits": editsKeepLineEnds, "UTF16": editsKeepUTF16, "Paths": pathsOfWindows, "PathFunctions": pathFunctions,
		"Replacing": replacingKeepsAttributes, "Removing": removingTakesReadOnlyFiles, "Recurse": cleanMindsNoCase,
		"Owners": ownersAndPermissions, "Transfers": copiesAndMoves, "Shortcuts": shortcutsConverge, "CheckCmd": checkCmdSeesTheDraft,
		"Cmd": commandsRunInCmd, "Batch": batchArgumentsStayText, "Scripts": scriptsRunAndGo, "Killing": treesAreKilled,
		"Background": backgroundOutlivesTheJob, "RunAs": runAsNeedsAnAccount,
		"Archives": archivesAreExtracted, "BadArchives": archiveNamesAreVetted, "Hosts": hostsFileHasCRLF, "SSHKeys": keysGoWhereSSHDLooks,
	} {
		t.Run(name, func(t *testing.T) { test(minion{t, machine, tunnel, map[string]string{}}) })
	}
}

// start begins a job, whose arguments are as on the command line. The result waits for its return.
func (m minion) start(function string, words ...string) (*wire.Stream, func() wire.Return) {
	m.Helper()
	peer, handlers := m.tunnel.NewJob(), wire.Handlers{}
	wire.FetchFiles.Handle(handlers, m.answer)
	wire.CompilePillar.Handle(handlers, func(context.Context, wire.PillarRequest) (wire.Value, error) {
		return wire.Value{Any: value.NewDict()}, nil
	})
	stop := peer.Serve(handlers)
	_, stream, err := wire.RunJob.Open(m.Context(), peer, wire.Job{
		Protocol: wire.Protocol, Function: function, Args: wire.PackArgs(yaml.ParseArgs(words, nil)), Opts: wire.Value{Any: value.NewDict("id", "win")},
	})
	must(m, err)
	return stream, func() wire.Return {
		m.Helper()
		defer stop()
		defer stream.Close()
		for {
			var event wire.Event
			if must(m, stream.Receive(&event)); event.Return != nil {
				return *event.Return
			}
		}
	}
}

func (m minion) answer(ctx context.Context, query wire.FileQuery) (wire.Bundle, error) {
	files, bundle := tree.Memory{"base": m.files}, wire.Bundle{Envs: []string{"base"}}
	if query.Want == wire.WantListing {
		listing, err := files.List(ctx, query.Env, query.Path)
		bundle.Listings = []wire.Listing{{Env: query.Env, Dir: query.Path, Listing: listing}}
		return bundle, err
	}
	info, err := files.Stat(ctx, query.Env, query.Path)
	bundle.Files = []wire.File{{Env: query.Env, Path: query.Path, Missing: err != nil, Info: info, Content: []byte(m.files[query.Path])}}
	return bundle, nil
}

func (m minion) try(function string, words ...string) wire.Return {
	m.Helper()
	_, wait := m.start(function, words...)
	return wait()
}

func (m minion) call(function string, words ...string) any {
	m.Helper()
	returned := m.try(function, words...)
	if returned.Error != "" {
		m.Fatalf("%s %q: %s", function, words, returned.Error)
	}
	return returned.Value.Any
}

func (m minion) gives(want any, function string, words ...string) {
	m.Helper()
	if got := m.call(function, words...); value.Repr(got) != value.Repr(want) {
		m.Errorf("%s %q gave %s, not %s", function, words, value.Repr(got), value.Repr(want))
	}
}

// apply returns the results of an SLS, in the order in which they ran.
func (m minion) apply(sls string, words ...string) (results []*value.Dict) {
	m.Helper()
	m.files["it.sls"] = sls
	returned := m.call("state.apply", append([]string{"it"}, words...)...)
	all, ok := returned.(*value.Dict)
	if !ok || all.Len() == 0 {
		m.Fatalf("the states did not run: %s", value.Repr(returned))
	}
	for key := range all.All() {
		results = append(results, all.Dict(key))
	}
	return results
}

func (m minion) succeeds(sls string, words ...string) []*value.Dict {
	m.Helper()
	results := m.apply(sls, words...)
	for _, result := range results {
		if result.Get("result") == false {
			m.Fatalf("%s failed: %s", result.Text("__id__"), result.Text("comment"))
		}
	}
	return results
}

// converges checks that each state changes something once, and that its second run and a preview after that do not.
func (m minion) converges(sls string) []*value.Dict {
	m.Helper()
	first := m.succeeds(sls)
	for _, result := range first {
		if result.Dict("changes").Len() == 0 {
			m.Errorf("%s changed nothing: %s", result.Text("__id__"), result.Text("comment"))
		}
	}
	for _, result := range append(m.succeeds(sls), m.succeeds(sls, "test=True")...) {
		if result.Dict("changes").Len() > 0 || result.Get("result") != true {
			m.Errorf("%s did not settle: %s", result.Text("__id__"), value.Repr(result))
		}
	}
	return first
}

// refuses checks that a state of these arguments, in YAML's flow style, fails for a reason.
func (m minion) refuses(function, args, reason string) {
	m.Helper()
	result := m.apply("it: {" + function + ": [" + args + "]}")[0]
	if result.Get("result") != false || !strings.Contains(result.Text("comment"), reason) {
		m.Errorf("%s %s gave %s, and not a failure with %q", function, args, value.Repr(result), reason)
	}
}

func (m minion) put(path, content string) {
	m.Helper()
	must(m, os.MkdirAll(filepath.Dir(m.machine.Path(path)), 0o755))
	must(m, os.WriteFile(m.machine.Path(path), []byte(content), 0o644))
}

func (m minion) read(path string) string {
	m.Helper()
	content, err := os.ReadFile(m.machine.Path(path))
	must(m, err)
	return string(content)
}

func (m minion) holds(path, want string) {
	m.Helper()
	if got := m.read(path); got != want {
		m.Errorf("%s holds %q, not %q", path, got, want)
	}
}

func (m minion) exists(path string) bool {
	_, err := os.Lstat(m.machine.Path(path))
	return !errors.Is(err, fs.ErrNotExist)
}

// lists checks the names in a folder, so that a leftover shows too.
func (m minion) lists(dir string, want ...string) {
	m.Helper()
	entries, err := os.ReadDir(m.machine.Path(dir))
	must(m, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if strings.Join(names, "|") != strings.Join(want, "|") {
		m.Errorf("%s holds %q, not %q", dir, names, want)
	}
}

func (m minion) awaits(what string, done func() bool) {
	m.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatal("gave up waiting for " + what)
		}
	}
}
