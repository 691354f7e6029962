package posix

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/agents"
	"github.com/pinch/pinch/internal/control/transport/remote"
)

var (
	//go:embed stub.sh
	stubSource string
	//go:embed receive.sh
	receiveSource string

	stub = sync.OnceValue(func() string {
		commentsAndIndents := regexp.MustCompile(`(?m)^\s*(#.*\n\s*)*`)
		return commentsAndIndents.ReplaceAllString(receiveSource+stubSource, "")
	})
)

// maxTries bounds the runs of the stub for one start. Each retry has ruled out a cached copy or a full folder.
const maxTries = 9

// StartAgent starts the agent, uploading it if need be, and returns its stream. The context bounds only the start.
func (h *Host) StartAgent(ctx context.Context, agent remote.Agent, bootstrap remote.Bootstrap) (io.ReadWriteCloser, error) {
	launch := h.setUmask() + "launch --wipe=" + strconv.FormatBool(agent.Wipe)
	calls := "provide\n" + launch
	switch {
	case bootstrap.Empty(), bootstrap.Deferred && agent.Wipe:
	case bootstrap.Deferred:
		calls = "if due; then provide; true >$pending; else provide; fi\n" + launch
	default:
		if !bootstrap.Forced {
			s, err := h.runStub(ctx, agent, "due && { say due; exit; }\n"+calls)
			if !errors.Is(err, errBootstrapDue) {
				return h.serve(s, err)
			}
		}
		if err := bootstrap.DoWithAgent(ctx, h, cache{h, agent}); err != nil {
			return nil, err
		}
	}
	return h.serve(h.runStub(ctx, agent, calls))
}

func (h *Host) serve(s *remote.Session, err error) (io.ReadWriteCloser, error) {
	if err != nil {
		return nil, err
	}
	if !h.Near && !h.Indirect {
		s.Linger = time.Millisecond // News of its exit would cost a round trip, and it exits all the same.
	}
	return s.Stream(), nil
}

var errBootstrapDue = errors.New("the host is due its bootstrap")

// stubRun is what the controller knows while it talks to the stub.
type stubRun struct {
	*Host
	agent remote.Agent
	// distrust has the stub ignore a cached agent, and skip has it pass over that many places for the upload.
	distrust bool
	skip     int
	// unwritten tells why those places were passed over.
	unwritten []string
}

// runStub runs the stub with some calls of its functions, until it says "serving" or "done".
func (h *Host) runStub(ctx context.Context, agent remote.Agent, calls string) (*remote.Session, error) {
	run := stubRun{Host: h, agent: agent}
	for try := 1; ; try++ {
		s, err := h.start(ctx, script{text: run.header() + stub() + calls, public: true})
		if err != nil {
			return nil, err
		}
		retry, err := run.converse(s)
		if err == nil {
			return s, nil
		}
		s.Abandon()
		if !retry || try == maxTries {
			return nil, err
		}
		h.Log.Debug("trying the agent again", "after", err)
	}
}

func (r *stubRun) header() string {
	var text strings.Builder
	fmt.Fprintf(&text, "thin_dir=%s suffix=%s skip=%d distrust=\n", quotePath(r.agent.Dir), Quote(r.agent.Suffix), r.skip)
	if r.distrust {
		text.WriteString("distrust=yes\n")
	}
	text.WriteString("identify() { case $1 in\n")
	for _, b := range r.agent.Binaries {
		if pattern := unamePattern(b.Platform); pattern != "" {
			fmt.Fprintf(&text, "%s) name=%s sha256=%s crc=%d size=%d ;;\n", pattern, remote.CacheName(b), Quote(b.SHA256), b.CRC, b.Size)
		}
	}
	return text.String() + "*) false ;; esac; }\n"
}

// converse answers the stub. On failure, it reports whether another run could do better.
func (r *stubRun) converse(s *remote.Session) (retry bool, err error) {
	extend, lift := s.Limit(max(r.Timeout, remote.Patience), "the agent")
	defer lift()
	var cached bool
	var sending *upload
	for {
		word, rest, err := s.Hear()
		if exit, exited := errors.AsType[*remote.ExitError](err); exited {
			const notFound = 127 // Another run has just wiped the upload.
			r.distrust = true
			return cached || r.agent.Wipe && exit.Status == notFound, fmt.Errorf("could not start the agent: it %w", err)
		}
		if err != nil {
			return false, err
		}
		switch {
		case word == "serving", word == "done":
			return false, nil
		case word == "cached":
			cached = true
		case word == "send" && sending == nil:
			if sending, err = r.startUpload(s, rest, extend); err != nil {
				return false, err
			}
		case word == "more" && sending != nil && len(sending.unsent) > 0:
			sending.sendPiece()
		default:
			return word == "unwritten", r.failure(s, word, remote.Excerpt(rest))
		}
	}
}

// failure explains something that the stub said before it gave up.
func (r *stubRun) failure(s *remote.Session, word, rest string) error {
	switch word {
	case "due":
		return errBootstrapDue
	case "unsupported":
		if strings.Contains(rest, "_NT-") { // Cygwin or Git Bash, from where PowerShell can be started
			return remote.StartError{Cause: agents.Missing(rest, r.agent.Binaries), OtherFamily: true}
		}
		return agents.Missing(rest, r.agent.Binaries)
	case "unwritten":
		count, dir, _ := strings.Cut(rest, " ")
		r.skip, _ = strconv.Atoi(count)
		s.AwaitExit(time.Second) // Standard error may trail behind.
		r.unwritten = append(r.unwritten, fmt.Sprintf("could not write the agent to %s%s", dir, remote.AfterColon(s.Diagnostics())))
		return errors.New(strings.Join(r.unwritten, "\n"))
	case "homeless":
		if len(r.unwritten) > 0 {
			return fmt.Errorf("%s\nFree some space on the host, or set thin_dir to a folder that has some", strings.Join(r.unwritten, "\n"))
		}
		if r.agent.Dir != "" {
			return fmt.Errorf("thin_dir %s is full, read-only or mounted noexec, or Pinch's folder in it is someone else's", r.agent.Dir)
		}
		return errors.New("the host has no folder where the agent can be written and run: all are full, read-only or noexec; set thin_dir")
	case "damaged":
		return errors.New("the agent arrived damaged, so it was not run; if the connection goes through a terminal, set 'tty: True'")
	}
	return fmt.Errorf("the host's shell gave an unexpected answer, %q", remote.Excerpt(word))
}
