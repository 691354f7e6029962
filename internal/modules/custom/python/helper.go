// Package python runs a tree's Python in one helper process, on the host's own interpreter.
//
// The two sides exchange lines of JSON on the helper's standard input and output, and either may ask the other while it
// is being asked. All source travels that way too, so nothing is written to disk.
package python

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

//go:embed all:lib
var library embed.FS

// bootstrap runs the first line of input. It keeps the working folder, which may be anyone's, off the import path.
const bootstrap = `import sys; sys.path[:] = [p for p in sys.path if p]; import json; exec(json.loads(sys.stdin.buffer.readline().decode()))`

// ErrMissing is the error of Start on a machine without Python.
var ErrMissing = errors.New("this machine has no python3; install it, or write the module as a program that speaks Pinch's JSON protocol")

// Library returns a file of Pinch's own Python, such as salt/exceptions.py.
func Library(path string) ([]byte, bool) {
	text, err := library.ReadFile("lib/" + path)
	return text, err == nil
}

// Serve answers what Python asks in the course of one request.
type Serve func(op string, args []any) (any, error)

// Helper is a running interpreter. It is safe for concurrent use.
type Helper struct {
	process *host.Process
	writing sync.Mutex
	ended   chan struct{}
	stop    func() host.Result

	mutex    sync.Mutex
	lastID   int64
	requests map[int64]request
}

type request struct {
	serve  Serve
	answer chan *value.Dict
}

// Start starts a helper, which ends with ctx or Close.
func Start(ctx context.Context, runner host.Runner) (*Helper, error) {
	program := runner.Which(tool.Python(runner))
	if program == "" {
		if program = runner.Which("/usr/libexec/platform-python"); program == "" { // all that RHEL 8 has at first
			return nil, ErrMissing
		}
	}
	process, err := runner.Start(ctx, host.Command{Argv: []string{program, "-B", "-c", bootstrap}})
	if err != nil {
		return nil, err
	}
	// The helper says that it is ready by answering request 0. What is sent sooner, the bootstrap may swallow.
	ready := make(chan *value.Dict, 1)
	h := &Helper{process: process, ended: make(chan struct{}), stop: sync.OnceValue(process.Stop), requests: map[int64]request{0: {answer: ready}}}
	go h.listen()
	link, _ := Library("pinch/link.py")
	_ = h.send(string(link)) // text can always be encoded
	select {
	case <-ready:
		return h, nil
	case <-h.ended:
		return nil, cmp.Or(context.Cause(ctx), h.death())
	}
}

// Close ends the helper, and returns what its modules printed.
func (h *Helper) Close() string {
	printed := h.stop().Stderr
	<-h.ended
	return printed
}

// Ended reports whether the helper has exited.
func (h *Helper) Ended() bool {
	select {
	case <-h.ended:
		return true
	default:
		return false
	}
}

// Ask calls a function of pinch/ops.py.
func (h *Helper) Ask(ctx context.Context, serve Serve, op string, args ...any) (any, error) {
	answer := make(chan *value.Dict, 1)
	h.mutex.Lock()
	h.lastID++
	id := h.lastID
	h.requests[id] = request{serve, answer}
	h.mutex.Unlock()
	defer func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		delete(h.requests, id)
	}()
	if err := h.send(value.NewDict("id", id, "op", op, "args", value.NewList(args...))); err != nil {
		return nil, err
	}
	select {
	case reply := <-answer:
		if reply.Has("error") {
			return nil, errors.New(reply.Text("error"))
		}
		return reply.Get("value"), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-h.ended:
		return nil, cmp.Or(context.Cause(ctx), h.death())
	}
}

func (h *Helper) death() error {
	const tail = 2000
	result := h.stop()
	said := strings.TrimSpace(result.Stderr[max(0, len(result.Stderr)-tail):])
	return errors.New(strings.TrimSuffix(fmt.Sprintf("Python exited early, with status %d: %s", result.Code, said), ": "))
}

// send fails only for a value that cannot be encoded. A broken pipe shows as the end of the helper.
func (h *Helper) send(message any) error {
	line, err := encode(message)
	if err == nil {
		h.writing.Lock()
		defer h.writing.Unlock()
		_, _ = fmt.Fprintln(h.process, line)
	}
	return err
}

func (h *Helper) listen() {
	defer close(h.ended)
	lines := bufio.NewScanner(h.process)
	lines.Buffer(nil, 2*value.MaxText)
	for lines.Scan() {
		message := decode(lines.Bytes())
		if message == nil {
			continue // printed by the host's sitecustomize, before the link was set up
		}
		id, _ := message.Get("request").(int64)
		h.mutex.Lock()
		asked, waiting := h.requests[id]
		h.mutex.Unlock()
		if message.Has("op") {
			go h.answer(asked.serve, message) // the request does not end before it is answered
		} else if waiting {
			asked.answer <- message
		}
	}
}

func (h *Helper) answer(serve Serve, question *value.Dict) {
	result, err := guarded(serve, question)
	if err == nil {
		err = h.send(value.NewDict("reply", question.Get("id"), "value", result))
	}
	if err != nil {
		_ = h.send(value.NewDict("reply", question.Get("id"), "error", err.Error()))
	}
}

func guarded(serve Serve, question *value.Dict) (_ any, err error) {
	if serve == nil {
		return nil, errors.New("the call that started this thread has returned")
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, which is a bug in Pinch: %v", cause)
		}
	}()
	args, _ := value.Items(question.Get("args"))
	result, err := serve(question.Text("op"), args)
	return value.Of(result), err
}
