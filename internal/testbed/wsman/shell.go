package wsman

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// maxCommandLine is cmd.exe's.
const maxCommandLine = 8191

// shell holds its commands until they are signalled. The server's mutex guards it.
type shell struct{ commands map[string]*command }

// command is a process. Its output waits in a short queue, so that it blocks if nobody receives.
type command struct {
	process *exec.Cmd
	stdin   io.WriteCloser
	// sending and receiving are held by the one such operation that a command may have.
	sending, receiving sync.Mutex
	// output is closed once the process has ended.
	output chan piece
	// carried is output that did not fit in the last reply.
	carried *piece
	freed   chan struct{}
}

type piece struct {
	stream string
	data   []byte
}

// Shells returns how many shells are open, and how many commands in them have not been signalled.
func (s *Server) Shells() (shells, commands int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, open := range s.shells {
		commands += len(open.commands)
	}
	return len(s.shells), commands
}

// Expire drops every shell, as their idle timeout would.
func (s *Server) Expire() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id := range s.shells {
		s.remove(id)
	}
}

func (s *Server) remove(id string) {
	for _, running := range s.shells[id].commands {
		running.free()
	}
	delete(s.shells, id)
}

func noSuch(what string) *fault {
	return &fault{"w:InvalidSelectors", 0x8033805B, "The " + what + " does not exist."}
}

func (s *Server) operateShell(ctx context.Context, request *envelope) (string, *fault) {
	action, body := request.Header.Action, &request.Body
	if action != nsShell+"/Send" && action != nsShell+"/Receive" {
		return s.manage(request)
	}
	s.mutex.Lock()
	var running *command
	if open := s.shellOf(request); open != nil {
		running = open.commands[body.Send.CommandID+body.Receive.CommandID]
	}
	s.mutex.Unlock()
	switch {
	case running == nil:
		return "", noSuch("command")
	case action == nsShell+"/Send":
		return `<rsp:SendResponse/>`, running.send(ctx, body.Send)
	}
	return running.receive(ctx, body.Receive, request.Header.MaxEnvelopeSize)
}

func (s *Server) shellOf(request *envelope) *shell {
	if selector := request.Header.Selector; selector.Name == "ShellId" {
		return s.shells[selector.Text]
	}
	return nil
}

// manage does the operations that do not wait.
func (s *Server) manage(request *envelope) (string, *fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	open, signal := s.shellOf(request), request.Body.Signal
	switch action := request.Header.Action; {
	case action == nsTransfer+"/Create":
		return s.create(request)
	case open == nil:
		return "", noSuch("shell")
	case action == nsTransfer+"/Delete":
		s.remove(request.Header.Selector.Text)
		return "", nil
	case action == nsShell+"/Command":
		return s.run(open, request)
	case action != nsShell+"/Signal":
		return "", &fault{"a:ActionNotSupported", 0x80338031, "The action is not supported."}
	case open.commands[signal.CommandID] == nil:
		return "", noSuch("command")
	case !strings.EqualFold(signal.Code, nsShell+"/signal/terminate"):
		return "", invalid("The signal is unknown.")
	}
	open.commands[signal.CommandID].free()
	delete(open.commands, signal.CommandID)
	return `<rsp:SignalResponse/>`, nil
}

func (s *Server) create(request *envelope) (string, *fault) {
	switch {
	case request.Body.OutputStreams != "stdout stderr":
		return "", invalid("The shell's streams are invalid.")
	case s.config.ShellsOff:
		return "", &fault{"w:InternalError", 0x803381AC, "Remote shells are not allowed."}
	case len(s.shells) >= s.config.MaxShells:
		return "", &fault{"w:InternalError", 0x803381A5, fmt.Sprintf("This user is allowed a maximum of %d concurrent shells.", s.config.MaxShells)}
	}
	id := newID()
	s.shells[id] = &shell{commands: map[string]*command{}}
	return `<x:ResourceCreated><a:Address>` + request.Header.To + `</a:Address><a:ReferenceParameters><w:ResourceURI>` + nsShell +
		`/cmd</w:ResourceURI><w:SelectorSet><w:Selector Name="ShellId">` + id + `</w:Selector></w:SelectorSet></a:ReferenceParameters>` +
		`</x:ResourceCreated><rsp:Shell><rsp:ShellId>` + id + `</rsp:ShellId></rsp:Shell>`, nil
}

func (s *Server) run(open *shell, request *envelope) (string, *fault) {
	// Windows is more lenient than MS-WSMV 2.2.4.38. This also keeps a shell to the one Send that 3.1.4.13 allows.
	if len(open.commands) > 0 {
		return "", &fault{"w:Concurrency", 0x80338032, "The last command has not been signalled."}
	}
	line := strings.Join(append([]string{request.Body.Command}, request.Body.Arguments...), " ")
	if !request.option("WINRS_SKIP_CMD_SHELL", "true") {
		if line = `C:\Windows\system32\cmd.exe /C ` + line; len(line) > maxCommandLine {
			return "", &fault{"w:InternalError", 0x800700CE, "The filename or extension is too long."}
		}
	}
	running, err := startCommand(s.config.Command(line))
	if err != nil {
		return "", &fault{"w:InternalError", 0x80070002, err.Error()}
	}
	id := newID()
	open.commands[id] = running
	return `<rsp:CommandResponse><rsp:CommandId>` + id + `</rsp:CommandId></rsp:CommandResponse>`, nil
}

func startCommand(process *exec.Cmd) (_ *command, err error) {
	c := &command{process: process, output: make(chan piece, 64), freed: make(chan struct{})}
	process.Stdout, process.Stderr = streamWriter{c, "stdout"}, streamWriter{c, "stderr"}
	if c.stdin, err = process.StdinPipe(); err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = process.Wait()
		close(c.output)
	}()
	return c, nil
}

type streamWriter struct {
	command *command
	stream  string
}

func (w streamWriter) Write(p []byte) (int, error) {
	for data := range slices.Chunk(slices.Clone(p), 4096) {
		select {
		case w.command.output <- piece{w.stream, data}:
		case <-w.command.freed:
			return 0, os.ErrClosed
		}
	}
	return len(p), nil
}

func (c *command) free() {
	close(c.freed)
	_ = c.stdin.Close()
	_ = c.process.Process.Kill()
}

func busy() *fault { return &fault{"w:InternalError", 170, "The requested resource is in use."} }

// send writes to the process. As on Windows, the write goes on after the operation has timed out.
func (c *command) send(ctx context.Context, stream named) *fault {
	data, err := base64.StdEncoding.DecodeString(stream.Text)
	if err != nil || stream.Name != "stdin" {
		return invalid("The stream is invalid.")
	}
	if !c.sending.TryLock() {
		return busy()
	}
	written := make(chan error, 1)
	go func() {
		_, err := c.stdin.Write(data)
		if stream.End {
			_ = c.stdin.Close()
		}
		c.sending.Unlock()
		written <- err
	}()
	select {
	case <-ctx.Done():
		return timedOut()
	case err := <-written:
		if err != nil {
			return &fault{"w:InternalError", 232, "The pipe is being closed."}
		}
		return nil
	}
}

// receive waits for output, and returns as much of it as fits in an envelope.
func (c *command) receive(ctx context.Context, desired named, envelopeSize int) (string, *fault) {
	const overhead = 1500
	if desired.Text != "stdout stderr" {
		return "", invalid("The desired streams are invalid.")
	}
	if !c.receiving.TryLock() {
		return "", busy()
	}
	defer c.receiving.Unlock()
	var streams strings.Builder
	element := func(name, more string, data []byte) string {
		return fmt.Sprintf(`<rsp:Stream Name="%s" CommandId="%s"%s>%s</rsp:Stream>`, name, desired.CommandID, more, base64.StdEncoding.EncodeToString(data))
	}
	reply := func(state, inner string) string {
		return fmt.Sprintf(`<rsp:ReceiveResponse>%s<rsp:CommandState CommandId="%s" State="`+nsShell+`/CommandState/%s">%s</rsp:CommandState></rsp:ReceiveResponse>`,
			streams.String(), desired.CommandID, state, inner)
	}
	for streams.Len() == 0 || len(c.output) > 0 {
		if c.carried == nil {
			select {
			case <-ctx.Done():
				if streams.Len() == 0 {
					return "", timedOut()
				}
				return reply("Running", ""), nil
			case next, open := <-c.output:
				if !open {
					streams.WriteString(element("stdout", ` End="true"`, nil) + element("stderr", ` End="true"`, nil))
					return reply("Done", fmt.Sprintf("<rsp:ExitCode>%d</rsp:ExitCode>", c.process.ProcessState.ExitCode())), nil
				}
				c.carried = &next
			}
		}
		text := element(c.carried.stream, "", c.carried.data)
		if overhead+streams.Len()+len(text) > envelopeSize {
			break
		}
		streams.WriteString(text)
		c.carried = nil
	}
	return reply("Running", ""), nil
}
