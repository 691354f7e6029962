package winrm

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/pinch/pinch/internal/control/transport/remote"
)

const (
	// grace is how long a command that has been let go of has to end by itself. An agent may have itself to remove.
	grace = 10 * time.Second
	// sealRoom is left in an envelope for the frame that encryption puts around it.
	sealRoom = 512
)

var errStopped = errors.New("the command was stopped")

// command is a program that runs in the shell.
type command struct {
	client    *Client
	shell, id string
	*input

	// ctx ends when the command does, or is given up on.
	ctx  context.Context
	stop context.CancelCauseFunc

	done   chan struct{}
	status int
	err    error
}

// Start implements remote.Runner. The command line is cmd.exe's. It waits for the command before it to end.
func (c *Client) Start(ctx context.Context, line string, stdout, stderr io.Writer) (remote.Process, error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	id, err := c.runInLiveShell(ctx, line)
	if err != nil {
		c.endTurn()
		return nil, err
	}
	p := &command{client: c, shell: c.shell, id: id, input: newInput(), done: make(chan struct{})}
	p.ctx, p.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	go p.attend(stdout, stderr)
	return p, nil
}

func (c *Client) runInLiveShell(ctx context.Context, line string) (id string, err error) {
	if c.closing.Err() != nil {
		return "", fmt.Errorf("the connection to %s is closed", c.server.Address())
	}
	if id, err = c.run(ctx, line); errors.Is(err, errGone) { // The shell was idle for too long.
		if err := c.openShell(ctx); err != nil {
			return "", err
		}
		id, err = c.run(ctx, line)
	}
	return id, c.explain("start a command", err)
}

func (c *Client) run(ctx context.Context, line string) (id string, err error) {
	r, err := c.call(ctx, request{
		action: shellURI + "/Command", shell: c.shell,
		// In console mode, input would be taken for typing.
		options: [][2]string{{"WINRS_CONSOLEMODE_STDIN", "FALSE"}, {"WINRS_SKIP_CMD_SHELL", "FALSE"}},
		body:    `<rsp:CommandLine><rsp:Command>` + escape(line) + `</rsp:Command></rsp:CommandLine>`,
	})
	if err != nil {
		return "", err
	}
	if r.CommandID == "" || len(r.CommandID)+len(c.shell) > 256 {
		return "", fmt.Errorf("%s did not name the command that it started", c.server.Address())
	}
	return r.CommandID, nil
}

// attend carries the command's streams until it ends, and then frees it on the host.
func (p *command) attend(stdout, stderr io.Writer) {
	defer p.client.endTurn()
	defer context.AfterFunc(p.client.closing, p.Hangup)()
	var streams sync.WaitGroup
	streams.Go(p.send)
	// This is not waited for once the command is stopped, since a writer may block for good.
	go func() {
		p.status, p.err = p.receive(stdout, stderr)
		close(p.done)
		p.stop(io.ErrClosedPipe)
	}()
	<-p.ctx.Done()
	p.input.fail(context.Cause(p.ctx))
	streams.Wait()
	err := p.client.cleanUp(request{
		action: shellURI + "/Signal", shell: p.shell,
		body: `<rsp:Signal CommandId="` + escape(p.id) + `"><rsp:Code>` + shellURI + `/signal/terminate</rsp:Code></rsp:Signal>`,
	})
	if err != nil {
		p.client.pool.Log.Debug("could not end a command", "server", p.client.server.Address(), "error", err)
	}
}

// receive asks for output until the command ends. A quiet command's requests time out, which shows that the link is alive.
// A request that fails is not repeated, since its reply may have held output.
func (p *command) receive(stdout, stderr io.Writer) (int, error) {
	poll := request{
		action: shellURI + "/Receive", shell: p.shell, timeout: p.client.silence() / 2,
		options: [][2]string{{"WSMAN_CMDSHELL_OPTION_KEEPALIVE", "TRUE"}},
		body:    `<rsp:Receive><rsp:DesiredStream CommandId="` + escape(p.id) + `">stdout stderr</rsp:DesiredStream></rsp:Receive>`,
	}
	for {
		r, err := p.client.call(p.ctx, poll)
		switch {
		case err != nil && p.ctx.Err() != nil:
			return 0, context.Cause(p.ctx)
		case errors.Is(err, errTimedOut):
			continue
		case err != nil:
			return 0, p.client.explain("give a command's output", err)
		}
		for _, stream := range r.Streams {
			data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(stream.Data))
			switch {
			case err != nil:
				return 0, fmt.Errorf("%s sent output that is not base64", p.client.server.Address())
			case len(data) == 0:
			case stream.Name == "stderr":
				_, _ = stderr.Write(data)
			default:
				_, _ = stdout.Write(data) // If nobody reads any more, the command is still seen out.
			}
		}
		if strings.HasSuffix(r.Command.State, "/Done") {
			if r.Command.ExitCode == nil {
				return 0, fmt.Errorf("%s gave no exit status for a command", p.client.server.Address())
			}
			return int(*r.Command.ExitCode), nil
		}
	}
}

// send passes input on until it ends. Only a message that was refused for its size is sent again: any other may have been taken.
func (p *command) send() {
	for p.input.wait() {
		size := int(p.client.envelope.Load())
		room := size - sealRoom - len(p.sending(nil, true).envelope(p.client.server.URL(), size))
		data, last := p.input.peek(max(base64.StdEncoding.DecodedLen(room), 1))
		_, err := p.client.try(p.ctx, p.sending(data, last), size)
		_, refused := errors.AsType[*fault](err)
		switch {
		case err == nil && last:
			return
		case err == nil:
			p.input.drop(len(data))
		case errors.Is(err, errTooLarge) && p.client.shrink(p.ctx, size):
		case refused && !errors.Is(err, errTimedOut) && !errors.Is(err, errTooLarge):
			// Most likely the command has ended, and its output says why.
			err = p.client.explain("take a command's input", err)
			p.input.fail(err)
			if !last {
				time.AfterFunc(grace, func() { p.stop(err) })
			}
		default:
			p.stop(p.client.explain("take a command's input", err))
			return
		}
	}
}

func (p *command) sending(data []byte, last bool) request {
	end := ""
	if last {
		end = ` End="true"`
	}
	return request{
		action: shellURI + "/Send", shell: p.shell,
		body: `<rsp:Send><rsp:Stream Name="stdin" CommandId="` + escape(p.id) + `"` + end + `>` +
			base64.StdEncoding.EncodeToString(data) + `</rsp:Stream></rsp:Send>`,
	}
}

func (p *command) Wait() (int, error) {
	<-p.done
	return p.status, p.err
}

// Hangup cannot leave the command running, since it would end with its shell.
func (p *command) Hangup() {
	_ = p.Close()
	timer := time.AfterFunc(grace, p.Terminate)
	context.AfterFunc(p.ctx, func() { timer.Stop() })
}

func (p *command) Terminate() { p.stop(errStopped) }
