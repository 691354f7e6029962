package hub

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// browser is one tab of a headless Chromium, driven over its DevTools pipe.
type browser struct {
	t       *testing.T
	in, out *os.File
	replies *bufio.Reader
	session string
	sent    int
}

func newBrowser(t *testing.T) *browser {
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs chromium in PATH")
	}
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(), "--window-size=1360,840",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // without which it does not start as root
	}
	commands, in, err := os.Pipe()
	must(t, err)
	out, replies, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{commands, replies}
	p := background(t, cmd)
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		in.Close() // at which it closes in good order
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGKILL) }).Stop()
		p.wait()
		out.Close()
	})
	b := &browser{t: t, in: in, out: out, replies: bufio.NewReader(out)}
	var tab struct{ TargetID, SessionID string }
	b.send("Target.createTarget", map[string]any{"url": "about:blank"}, &tab)
	b.send("Target.attachToTarget", map[string]any{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	return b
}

func (b *browser) send(method string, params map[string]any, result any) {
	b.t.Helper()
	b.sent++
	message := map[string]any{"id": b.sent, "method": method, "params": params}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	text, err := json.Marshal(message)
	must(b.t, err)
	_, err = b.in.Write(append(text, 0))
	must(b.t, err)
	must(b.t, b.out.SetReadDeadline(time.Now().Add(3*time.Minute)))
	for {
		text, err := b.replies.ReadBytes(0)
		must(b.t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		if must(b.t, json.Unmarshal(text[:len(text)-1], &reply)); reply.ID != b.sent {
			continue
		} else if reply.Error != nil {
			b.t.Fatalf("%s: %s", method, reply.Error)
		}
		must(b.t, json.Unmarshal(reply.Result, result))
		return
	}
}

// evaluate returns an expression's value as text, or what it threw.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	var reply struct {
		Result struct{ Value, Description string }
	}
	b.send("Runtime.evaluate", map[string]any{"expression": "String(" + expression + ")"}, &reply)
	return reply.Result.Value + reply.Result.Description
}
