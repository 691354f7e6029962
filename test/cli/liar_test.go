package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

const (
	liarFlag = "-lie"
	escapes  = "\x1b]0;title\a\x1b[2J\u009b2J\r\u202e"
)

// A lie is what a host does in place of a job. It returns the job's value.
type lie func(ctx context.Context, peer wire.Peer, stream *wire.Stream) any

var lies = map[string]lie{
	"oversized": func(_ context.Context, _ wire.Peer, stream *wire.Stream) any {
		_, _ = stream.Write([]byte{0xff, 0xff, 0xff, 0xff})
		return nil
	},
	"malformed": func(_ context.Context, _ wire.Peer, stream *wire.Stream) any {
		_, _ = stream.Write([]byte{0, 0, 0, 3, 0x9b, 0xff, 0xff})
		return nil
	},
	"noise": func(context.Context, wire.Peer, *wire.Stream) any {
		_, _ = io.CopyN(os.Stdout, rand.NewChaCha8([32]byte{}), 1<<20)
		return nil
	},
	"escapes": func(_ context.Context, _ wire.Peer, stream *wire.Stream) any {
		_ = stream.Send(wire.Event{Log: &wire.LogLine{Level: slog.LevelError, Text: escapes}}, wire.Event{Started: &wire.StateStarted{Key: escapes}})
		return value.NewDict(strings.Repeat(escapes+"_|-", 3)+escapes, value.NewDict(
			"name", escapes, "comment", escapes, "result", true, "changes", value.NewDict(escapes, escapes), "start_time", escapes, "__run_num__", 0,
		))
	},
	"flood": func(_ context.Context, _ wire.Peer, stream *wire.Stream) any {
		for i := range 1000 {
			_ = stream.Send(wire.Event{Finished: &wire.StateFinished{Key: fmt.Sprint(i), Result: wire.Value{Any: strings.Repeat("x", 1<<20)}}})
		}
		return "sent a gigabyte"
	},
	"sprawl": func(context.Context, wire.Peer, *wire.Stream) any {
		var deep any = strings.Repeat("x\n", 100_000)
		for range 400 {
			deep = value.NewDict("a", deep)
		}
		return deep
	},
	"pester": func(ctx context.Context, peer wire.Peer, _ *wire.Stream) any {
		for i := range 20 {
			inline := value.NewDict("token", fmt.Sprint(i, strings.Repeat("x", 1<<20)))
			if _, err := wire.CompilePillar.Call(ctx, peer, wire.PillarRequest{Override: wire.Value{Any: inline}}); err != nil {
				return err.Error()
			}
		}
		return "never refused"
	},
	"gossip": func(ctx context.Context, peer wire.Peer, _ *wire.Stream) any {
		for i := range 80 {
			args := value.Args{Named: value.NewDict("tgt", "nobody", "fun", "test.echo", "arg", fmt.Sprint(strings.Repeat("x", 1<<20), i))}
			if _, err := wire.AskService.Call(ctx, peer, wire.Question{Service: "publish", Args: wire.PackArgs(args)}); err != nil {
				return err.Error()
			}
		}
		return "never refused"
	},
	"snoop": func(ctx context.Context, peer wire.Peer, _ *wire.Stream) any {
		var loot []string
		for _, path := range []string{"", "public", "../secret", "/etc/passwd", "a/../../secret", ".git/config", "pillar/secret.sls", "pillar", "_roster/secret"} {
			for _, env := range []string{"base", "..", "/"} {
				for _, want := range []wire.Want{wire.WantContent, wire.WantListing} {
					bundle, _ := wire.FetchFiles.Call(ctx, peer, wire.FileQuery{Env: env, Path: path, Want: want})
					for _, file := range bundle.Files {
						loot = append(loot, string(file.Content))
					}
				}
				if _, content, err := wire.OpenFile.Open(ctx, peer, wire.FileQuery{Env: env, Path: path}); err == nil {
					text, _ := io.ReadAll(content)
					loot = append(loot, string(text))
					content.Close()
				}
			}
		}
		claims := value.NewDict("id", "honest", "role", "db", "rack", "{{ salt['file.read']('srv/secret') }}")
		pillar, err := wire.CompilePillar.Call(ctx, peer, wire.PillarRequest{Grains: wire.Value{Any: claims}})
		return value.NewList(loot, pillar.Any, fmt.Sprint(err))
	},
}

// TestMain also plays a lying host, as the command of a roster entry.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != liarFlag {
		os.Exit(m.Run())
	}
	input := bufio.NewReader(os.Stdin)
	loader, _ := input.ReadString('\n')
	marker := regexp.MustCompile(`(\w+)":"ready`).FindStringSubmatch(loader)[1]
	fmt.Println(marker + ":ready")
	_, _ = input.ReadString('\n')
	fmt.Printf("%s:begin\n%[1]s:serving\n", marker)

	handlers := wire.Handlers{}
	wire.RunJob.HandleStream(handlers, func(ctx context.Context, peer wire.Peer, _ wire.Job) (wire.Empty, func(*wire.Stream), error) {
		return wire.Empty{}, func(stream *wire.Stream) {
			_ = stream.Send(wire.Event{Return: &wire.Return{Value: wire.Value{Any: lies[os.Args[2]](ctx, peer, stream)}}})
		}, nil
	})
	<-wire.Answer(struct {
		io.Reader
		io.WriteCloser
	}{input, os.Stdout}, handlers).Done()
}

func lyingFolder(t *testing.T, lie string) folder {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return newFolder(t, nil, fmt.Sprintf(`
-- etc/salt/master --
file_roots: {base: [srv/salt]}
pillar_roots: {base: [srv/salt/pillar]}
mask_pillar: [token]
peer: {liar: [test.echo]}
-- etc/salt/roster --
honest: {type: local, grains: {role: db}}
liar: {type: command, command: [sh, -c, 'ulimit -S -d unlimited; exec "$@"', sh, %q, %s, %s]}
-- srv/salt/public --
for anyone
-- srv/secret --
hunter2
-- srv/salt/.git/config --
hunter2
-- srv/salt/_roster/secret --
hunter2
-- srv/salt/pillar/top.sls --
base: {'G@role:db or G@id:honest or honest': [secret], '*': [rack]}
-- srv/salt/pillar/secret.sls --
password: hunter2
-- srv/salt/pillar/rack.sls --
rack: {{ grains.get('rack') | json }}
`, self, liarFlag, lie))
}

func TestLyingHost(t *testing.T) {
	for lie, cause := range map[string]string{
		"oversized": "over the tunnel's limit", "malformed": "malformed message", "noise": "broke the protocol", "sprawl": "too many lines",
	} {
		t.Run(lie, func(t *testing.T) {
			lyingFolder(t, lie).run("*", "test.ping").want(20, cause, "honest:\n    True", "1 of 2 hosts failed: liar")
		})
	}
	t.Run("escapes", func(t *testing.T) {
		f := lyingFolder(t, "escapes")
		for _, format := range []string{"highstate", "nested", "json", "yaml", "txt", "raw", "summary"} {
			f.run("liar", "state.apply", "--out="+format).want(0, "title").without("\x1b", "\a", "\u009b", "\r", "\u202e")
		}
		id := f.run("run", "jobs.list_jobs", "--out=json").json().Names()[0]
		f.run("run", "jobs.lookup_jid", id).want(0, "title").without("\x1b", "\a", "\u009b", "\r", "\u202e")
	})
	t.Run("snoop", func(t *testing.T) {
		lyingFolder(t, "snoop").run("liar", "test.ping").want(0, "for anyone", "{{ salt['file.read']").without("hunter2", "root:")
	})
	t.Run("pester", func(t *testing.T) {
		lyingFolder(t, "pester").run("liar", "test.ping").want(0, "not compiled again")
	})
	t.Run("gossip", func(t *testing.T) {
		lyingFolder(t, "gossip").run("liar", "test.ping").want(0, "64 MiB of arguments")
	})
	t.Run("flood", func(t *testing.T) {
		f := lyingFolder(t, "flood")
		f.write("limited", "#!/bin/sh\nulimit -S -d 600000; exec \"$@\"\n")
		cmd := f.command("liar", "test.ping")
		cmd.Path, cmd.Args = f.dir+"/limited", append([]string{"limited"}, cmd.Args...)
		if said, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(said), "sent a gigabyte") {
			t.Errorf("%v: %.2000s", err, said)
		}
	})
}
