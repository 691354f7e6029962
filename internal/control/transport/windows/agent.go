package windows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/lang/shell"
)

// wipeTime is how long the stub gets to delete the agent. That cannot be done while it runs, nor after a hangup,
// at which Windows ends every process of the session.
const wipeTime = 10 * time.Second

var errBootstrapDue = errors.New("the host is due its bootstrap")

// StartAgent starts the agent, uploading it if need be, and returns its stream. The context bounds only the start.
func (h *Host) StartAgent(ctx context.Context, agent remote.Agent, bootstrap remote.Bootstrap) (io.ReadWriteCloser, error) {
	stub := stub{h, agent}
	calls := "Start-Agent (Get-Agent)"
	switch {
	case bootstrap.Empty(), bootstrap.Deferred && agent.Wipe:
	case bootstrap.Deferred:
		calls = "$due = Test-Due; $file = Get-Agent; if ($due) { Add-Note }; Start-Agent $file"
	default:
		if !bootstrap.Forced {
			stream, err := stub.serve(ctx, "if (Test-Due) { Send-Line due; exit }; "+calls)
			if !errors.Is(err, errBootstrapDue) {
				return stream, err
			}
		}
		if err := bootstrap.DoWithAgent(ctx, h, stub); err != nil {
			return nil, err
		}
	}
	return stub.serve(ctx, calls)
}

// stub calls the functions of agent.ps1. It implements remote.Cache.
type stub struct {
	host  *Host
	agent remote.Agent
}

func (s stub) AddNote(ctx context.Context) error { return s.call(ctx, "Add-Note") }
func (s stub) Provide(ctx context.Context) error {
	return s.call(ctx, "(Get-Agent).Dispose(); Add-Note")
}
func (s stub) DropNote(ctx context.Context) error { return s.call(ctx, "Remove-Note") }

func (s stub) call(ctx context.Context, calls string) error {
	session, err := s.run(ctx, calls+"; Send-Line done")
	if err == nil {
		session.Close()
	}
	return err
}

func (s stub) serve(ctx context.Context, calls string) (io.ReadWriteCloser, error) {
	session, err := s.run(ctx, calls)
	if err != nil {
		return nil, err
	}
	if s.agent.Wipe {
		session.Linger = wipeTime
	}
	return session.Stream(), nil
}

// run makes some calls, and answers the script until it says "serving" or "done".
func (s stub) run(ctx context.Context, calls string) (*remote.Session, error) {
	session := new(remote.Session)
	if err := s.host.start(ctx, session, script{source: "agent.ps1", call: s.variables() + calls}); err != nil {
		return nil, err
	}
	if err := s.converse(session); err != nil {
		session.Abandon()
		return nil, err
	}
	return session, nil
}

func (s stub) variables() string {
	thinDir := "''"
	if dir := forWindows(s.agent.Dir); dir != "" {
		thinDir = quotePath(dir)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "$thinDir = %s; $suffix = %s; $wipe = $%t; $agents = @{}\n", thinDir, shell.QuotePowerShell(s.agent.Suffix), s.agent.Wipe)
	// The later line wins, so Windows on Arm emulates x64 only for want of an agent of its own.
	for _, pair := range [][2]string{{"AMD64", "amd64"}, {"x86", "386"}, {"ARM64", "amd64"}, {"ARM64", "arm64"}} {
		for _, b := range s.agent.Binaries {
			if b.Platform == "windows/"+pair[1] {
				fmt.Fprintf(&text, "$agents.%s = @{ name = %s; sha256 = %s }\n", pair[0], shell.QuotePowerShell(remote.CacheName(b)), shell.QuotePowerShell(b.SHA256))
			}
		}
	}
	return text.String()
}

func (s stub) converse(session *remote.Session) error {
	extend, lift := session.Limit(max(s.host.Timeout, remote.Patience), "the agent")
	defer lift()
	for uploaded := false; ; uploaded = true {
		word, rest, err := session.Hear()
		if _, exited := errors.AsType[*remote.ExitError](err); exited {
			return fmt.Errorf("could not start the agent: it %w", err)
		}
		switch {
		case err != nil, word == "serving", word == "done":
			return err
		case word == "due":
			return errBootstrapDue
		case word == "unsupported":
			return agents.Missing("Windows "+remote.Excerpt(rest), s.agent.Binaries)
		case word != "send" || uploaded:
			return failure(word, rest)
		}
		if err := s.upload(session, rest, extend); err != nil {
			return err
		}
	}
}

// failure explains the last thing that a script said.
func failure(word, rest string) error {
	if word == "failed" {
		return errors.New(remote.Excerpt(rest))
	}
	return fmt.Errorf("the host's PowerShell gave an unexpected answer, %q", remote.Excerpt(word))
}

// upload starts sending the agent that the script asked for.
func (s stub) upload(session *remote.Session, name string, progress func()) error {
	i := slices.IndexFunc(s.agent.Binaries, func(b agents.Binary) bool { return remote.CacheName(b) == name })
	if i < 0 {
		return fmt.Errorf("the host asked for an unknown agent, %q", remote.Excerpt(name))
	}
	s.host.Log.Debug("uploading the agent", "platform", s.agent.Binaries[i].Platform)
	data, err := s.agent.Binaries[i].Gzip()
	if err == nil {
		go session.Feed(sized(data), progress)
	}
	return err
}
