package windows

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/testbed/wine"
	"github.com/pinch/pinch/internal/wire"
)

// systemHost holds a tunnel with the Windows agent, so that each call costs no new process. Its tree is empty.
// Arguments and what is expected are written as the inside of a YAML flow mapping.
type systemHost struct {
	t       *testing.T
	machine *wine.Machine
	tunnel  *wire.Tunnel
}

func startSystemHost(t *testing.T, m *wine.Machine) systemHost {
	t.Helper()
	agent := m.Command(testbed.Agent(t, "windows-amd64"), "--start-agent")
	in, _ := agent.StdinPipe()
	out, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(out, make([]byte, len("\n"))); err != nil { // the empty marker
		t.Fatal(err)
	}
	tunnel := wire.Control(struct {
		io.Reader
		io.WriteCloser
	}{out, in})
	t.Cleanup(func() {
		tunnel.Close()
		_ = agent.Wait()
	})
	return systemHost{t, m, tunnel}
}

func (h systemHost) parse(text string) any {
	h.t.Helper()
	parsed, err := yaml.Load(text)
	if err != nil {
		h.t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

func (h systemHost) run(function, args string) *wire.Return {
	h.t.Helper()
	handlers := wire.Handlers{}
	wire.FetchFiles.Handle(handlers, func(_ context.Context, q wire.FileQuery) (wire.Bundle, error) {
		return wire.Bundle{Envs: []string{"base"}, Listings: []wire.Listing{{Env: q.Env, Dir: q.Path}}}, nil
	})
	wire.CompilePillar.Handle(handlers, func(context.Context, wire.PillarRequest) (wire.Value, error) {
		return wire.Value{Any: value.NewDict()}, nil
	})
	peer := h.tunnel.NewJob()
	defer peer.Serve(handlers)()
	_, stream, err := wire.RunJob.Open(h.t.Context(), peer, wire.Job{
		Protocol: wire.Protocol, Function: function, Opts: wire.Value{Any: value.NewDict("id", "win")},
		Args: wire.PackArgs(value.Args{Named: h.parse("{" + args + "}").(*value.Dict)}),
	})
	for err == nil {
		var event wire.Event
		if err = stream.Receive(&event); event.Return != nil {
			stream.Close()
			return event.Return
		}
	}
	h.t.Fatalf("%s: %v", function, err)
	return nil
}

// holds reports whether a value is the wanted one. A mapping may have more keys, unless the wanted one is empty.
func holds(got, want any) bool {
	wanted, _ := want.(*value.Dict)
	if items, ok := value.Items(got); ok {
		got = value.ListOf(items)
	}
	given, ok := got.(*value.Dict)
	if !ok || wanted.Len() == 0 {
		return value.Equal(got, want)
	}
	for key, v := range wanted.All() {
		if !given.Has(key) || !holds(given.Get(key), v) {
			return false
		}
	}
	return true
}

func (h systemHost) gives(function, args, want string) {
	h.t.Helper()
	if got := h.run(function, args); got.Error != "" || !holds(got.Value.Any, h.parse(want)) {
		h.t.Errorf("%s {%s} gave %s %s, want %s", function, args, value.Repr(got.Value.Any), got.Error, want)
	}
}

func (h systemHost) state(function, args string) *value.Dict {
	h.t.Helper()
	got := h.run("state.single", "concurrent: true, fun: "+function+", "+args)
	if got.Value.Dict().Len() != 1 {
		h.t.Fatalf("%s {%s} gave %s %s", function, args, value.Repr(got.Value.Any), got.Error)
	}
	return got.Value.Dict().Dict(got.Value.Dict().Keys()[0])
}

func (h systemHost) reports(function, args, want string) {
	h.t.Helper()
	if got := h.state(function, args); !holds(got, h.parse("{"+want+"}")) {
		h.t.Errorf("%s {%s} gave %s, want {%s}", function, args, value.Repr(got), want)
	}
}

// converges checks that a state previews as pending, then makes some changes, and then makes none.
func (h systemHost) converges(function, args, changes string) {
	h.t.Helper()
	h.reports(function, args+", test: true", "result: null")
	h.reports(function, args, "result: true, changes: {"+changes+"}")
	h.reports(function, args+", test: true", "result: true, changes: {}")
	h.reports(function, args, "result: true, changes: {}")
}

func (h systemHost) refuses(function, args, reason string) {
	h.t.Helper()
	if got := h.state(function, args); got.Get("result") != false || !strings.Contains(got.Text("comment"), reason) {
		h.t.Errorf("%s {%s} gave %s, want a failure with %q", function, args, value.Repr(got), reason)
	}
}

// registryShows asks reg.exe, which shares no code with the agent.
func (h systemHost) registryShows(query, want string) {
	h.t.Helper()
	if got := strings.Join(strings.Fields(h.machine.Cmd(h.t, "reg query "+query)), " "); !strings.Contains(got, want) {
		h.t.Errorf("reg query %s gave %q, want %q", query, got, want)
	}
}
