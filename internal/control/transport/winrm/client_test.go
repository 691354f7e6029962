//go:build unix

package winrm_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/sshclient"
	"github.com/pinch/pinch/internal/control/transport/winrm"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed/wsman"
)

// serve starts a service whose commands are sh's, since these tests are about the protocol.
func serve(t *testing.T, config wsman.Config) *wsman.Server {
	config.Command = func(line string) *exec.Cmd {
		_, script, _ := strings.Cut(line, " /C ")
		return exec.Command("sh", "-c", script)
	}
	return wsman.Start(t, config)
}

func dial(t *testing.T, port int, fields ...any) (*winrm.Client, error) {
	return dialBy(t, new(net.Dialer).DialContext, port, fields...)
}

func dialBy(t *testing.T, connect func(context.Context, string, string) (net.Conn, error), port int, fields ...any) (*winrm.Client, error) {
	given := value.NewDict("type", "winrm", "host", "127.0.0.1", "port", int64(port), "passwd", wsman.Password)
	given.Update(value.NewDict(fields...))
	resolved, err := (&settings.Resolver{SSHConfigFile: "none"}).Resolve(t.Context(), roster.Host{ID: "win1", Fields: given})
	if err != nil {
		return nil, err
	}
	client, err := winrm.Dial(t.Context(), &sshclient.Pool{DialContext: connect, Log: slog.New(slog.DiscardHandler)}, resolved.Listener)
	if err == nil {
		t.Cleanup(func() { _ = client.Close() })
	}
	return client, err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type outcome struct {
	stdout, stderr bytes.Buffer
	status         int
	err            error
}

// run gives a command its input in writes of random sizes.
func run(t *testing.T, client *winrm.Client, line string, input []byte) *outcome {
	var o outcome
	process, err := client.Start(t.Context(), line, &o.stdout, &o.stderr)
	if err != nil {
		return &outcome{err: err}
	}
	go func() {
		defer process.Close()
		for sizes := rand.New(rand.NewPCG(1, 2)); len(input) > 0; {
			n := min(len(input), 1+sizes.IntN(1<<sizes.IntN(19)))
			if _, err := process.Write(input[:n]); err != nil {
				return
			}
			input = input[n:]
		}
	}()
	o.status, o.err = process.Wait()
	return &o
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func echoes(t *testing.T, client *winrm.Client, size int) {
	t.Helper()
	input := noise(size)
	o := run(t, client, `cat && echo '<é&>' >&2; exit 3`, input)
	if o.err != nil || o.status != 3 || o.stderr.String() != "<é&>\n" || !bytes.Equal(o.stdout.Bytes(), input) {
		t.Fatalf("got %d bytes of %d, status %d, %q and %v", o.stdout.Len(), size, o.status, &o.stderr, o.err)
	}
}

func leavesNothing(t *testing.T, client *winrm.Client, server *wsman.Server) {
	t.Helper()
	_ = client.Close()
	if shells, _ := server.Shells(); shells != 0 || server.Count("Signal") != server.Count("Command") {
		t.Errorf("%d shells are left, and %d of %d commands were signalled", shells, server.Count("Signal"), server.Count("Command"))
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), wsman.Password) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestLogins(t *testing.T) {
	authority, own := wsman.Authority(t), wsman.SelfSigned(t)
	signed := wsman.Signed(t, authority, "127.0.0.1", time.Hour)
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "ca")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	ca := wsman.PEM(authority)
	for name, c := range map[string]struct {
		config wsman.Config
		fields []any
		by     string
	}{
		"NTLM on HTTP":   {by: "sealed"},
		"domain first":   {fields: []any{"user", wsman.Domain + `\administrator`}, by: "sealed"},
		"domain last":    {fields: []any{"user", wsman.User + "@" + wsman.DNSDomain}, by: "sealed"},
		"local account":  {fields: []any{"user", `.\` + wsman.User}, by: "sealed"},
		"CA":             {wsman.Config{Certificate: signed, Basic: true}, []any{"cacert", ca}, "NTLM"},
		"CA in a file":   {wsman.Config{Certificate: signed}, []any{"cacert", file("\uFEFF" + strings.ReplaceAll(ca, "\n", "\r\n"))}, "NTLM"},
		"CA in DER":      {wsman.Config{Certificate: signed}, []any{"cacert", file(string(authority.Leaf.Raw))}, "NTLM"},
		"own in cacert":  {wsman.Config{Certificate: own}, []any{"cacert", wsman.PEM(own)}, "NTLM"},
		"SHA-256 pin":    {wsman.Config{Certificate: own}, []any{"cert_thumbprint", fmt.Sprintf("%X", sha256.Sum256(own.Leaf.Raw))}, "NTLM"},
		"SHA-1 pin":      {wsman.Config{Certificate: own}, []any{"cert_thumbprint", fmt.Sprintf("\u200e% x", sha1.Sum(own.Leaf.Raw))}, "NTLM"},
		"insecure":       {wsman.Config{Certificate: own}, []any{"insecure", true}, "NTLM"},
		"basic":          {wsman.Config{Certificate: signed, Basic: true}, []any{"cacert", ca, "use_ntlm", false}, "Basic"},
		"basic, unasked": {wsman.Config{Certificate: signed, Basic: true, NoNegotiate: true}, []any{"cacert", ca}, "Basic"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, c.config)
			client := must(dial(t, server.Port, c.fields...))
			echoes(t, client, 200<<10)
			leavesNothing(t, client, server)
			if server.Count(c.by) == 0 || c.by != "Basic" && server.Count("Basic") > 0 {
				t.Errorf("%d requests were %s, and %d basic", server.Count(c.by), c.by, server.Count("Basic"))
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	authority, own := wsman.Authority(t), wsman.SelfSigned(t)
	ca, pin := wsman.PEM(authority), fmt.Sprintf("%X", sha256.Sum256(own.Leaf.Raw))
	basic := func(certificate *tls.Certificate) wsman.Config {
		return wsman.Config{Certificate: certificate, Basic: true}
	}
	for name, c := range map[string]struct {
		config wsman.Config
		fields []any
		want   string
		// logins counts the times that the password, or proof of it, may reach the server.
		logins int
	}{
		"wrong password":    {fields: []any{"passwd", "x" + wsman.Password}, want: "rejected the password for Administrator", logins: 1},
		"wrong domain":      {fields: []any{"user", `OTHER\Administrator`}, want: `rejected the password for OTHER\Administrator`, logins: 1},
		"no password":       {fields: []any{"passwd", ""}, want: "set passwd, or run with --askpass"},
		"no right":          {config: wsman.Config{NoShell: true}, want: "Access is denied (0x00000005); Administrator must be an administrator", logins: 1},
		"shells are off":    {config: wsman.Config{ShellsOff: true}, want: "AllowRemoteShellAccess", logins: 1},
		"basic on HTTP":     {basic(nil), []any{"use_ntlm", false}, "would send the password unencrypted", 0},
		"only basic, HTTP":  {config: wsman.Config{Basic: true, NoNegotiate: true}, want: "does not take NTLM (it offers basic)"},
		"only basic, blind": {wsman.Config{Certificate: own, Basic: true, NoNegotiate: true}, []any{"insecure", true}, "does not take NTLM", 0},
		"basic is off":      {wsman.Config{Certificate: own}, []any{"cert_thumbprint", pin, "use_ntlm", false}, "does not take basic authentication (it offers negotiate)", 1},
		"wrong basic":       {basic(own), []any{"cert_thumbprint", pin, "use_ntlm", false, "passwd", "x"}, "rejected the password", 1},
		"basic, domain":     {basic(own), []any{"cert_thumbprint", pin, "use_ntlm", false, "user", `CORP\ann`}, "is for local accounts", 1},
		"unknown":           {basic(own), []any{"https", true, "use_ntlm", false}, "its SHA-256 is " + pin, 0},
		"another CA":        {basic(wsman.Signed(t, wsman.Authority(t), "127.0.0.1", time.Hour)), []any{"cacert", ca}, "not signed by a known authority", 0},
		"another name":      {basic(wsman.Signed(t, authority, "192.0.2.1", time.Hour)), []any{"cacert", ca}, "valid for 192.0.2.1, not 127.0.0.1", 0},
		"expired":           {basic(wsman.Signed(t, authority, "127.0.0.1", -time.Hour)), []any{"cacert", ca}, "has expired", 0},
		"another pin":       {basic(wsman.SelfSigned(t)), []any{"cert_thumbprint", pin, "insecure", true}, "is not the one in cert_thumbprint", 0},
		"no CA file":        {basic(own), []any{"cacert", "/nonexistent/ca.pem"}, "reading cacert", 0},
		"bad CA":            {basic(own), []any{"cacert", "-----BEGIN CERTIFICATE-----"}, "cacert does not hold certificates", 0},
		"HTTPS to HTTP":     {fields: []any{"https", true}, want: "does not speak HTTPS"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, c.config)
			_, err := dial(t, server.Port, c.fields...)
			wantError(t, err, c.want)
			_, retried := errors.AsType[sshclient.Transient](err)
			if logins := server.Count("Basic") + server.Count("NTLM"); logins != c.logins || retried {
				t.Errorf("%d logins were tried, not %d; would be tried again: %v", logins, c.logins, retried)
			}
		})
	}
}

func TestWrongListener(t *testing.T) {
	_, err := dial(t, serve(t, wsman.Config{Certificate: wsman.SelfSigned(t)}).Port)
	wantError(t, err, "set 'https: True'")
	_, err = dial(t, serve(t, wsman.Config{}).Port, "winrm_path", "other")
	wantError(t, err, "404 Not Found; is WinRM running at http://127.0.0.1:")

	for want, handler := range map[string]http.HandlerFunc{
		"200 OK, and not as WinRM would": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"a reply of more than 1024 KiB":  func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(noise(2 << 20)) },
		"did not answer within 1s":       func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		web, timeout := httptest.NewServer(handler), int64(60)
		if strings.HasSuffix(want, "1s") {
			timeout = 1
		}
		_, err = dial(t, web.Listener.Addr().(*net.TCPAddr).Port, "timeout", timeout)
		wantError(t, err, want)
		web.Close()
	}
}

func TestShellQuota(t *testing.T) {
	server := serve(t, wsman.Config{MaxShells: 1})
	first := must(dial(t, server.Port))
	_, err := dial(t, server.Port)
	wantError(t, err, "a maximum of 1 concurrent shells (0x803381A5); wait for other sessions")
	_ = first.Close()
	must(dial(t, server.Port))
}

func TestEnvelopeLimits(t *testing.T) {
	own := wsman.SelfSigned(t)
	for name, config := range map[string]wsman.Config{
		"default":             {},
		"exactly ours":        {MaxEnvelopeKB: 150},
		"413":                 {MaxEnvelopeKB: 32},
		"413 over HTTPS":      {MaxEnvelopeKB: 33, Certificate: own},
		"413, unread setting": {MaxEnvelopeKB: 32, NoConfig: true},
		"fault":               {MaxEnvelopeKB: 32, EncodingLimit: true},
		"the least":           {MaxEnvelopeKB: 8, EncodingLimit: true, NoConfig: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, config)
			client := must(dial(t, server.Port, "https", config.Certificate != nil, "insecure", true))
			echoes(t, client, 400<<10)
			leavesNothing(t, client, server)
			refusals, small := server.Count("413")+server.Count("EncodingLimit"), cmp.Or(config.MaxEnvelopeKB, 500) < 150
			if small != (refusals > 0) || refusals > 1 && !config.NoConfig {
				t.Errorf("%d messages were refused", refusals)
			}
		})
	}
}

func TestQuietCommandOutlastsTimeouts(t *testing.T) {
	server := serve(t, wsman.Config{MaxReceive: 20 * time.Millisecond})
	var stdout bytes.Buffer
	process := must(must(dial(t, server.Port)).Start(t.Context(), "cat", &stdout, io.Discard))
	for deadline := time.Now().Add(time.Minute); server.Count("TimedOut") < 2 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Fprint(process, "late")
	_ = process.Close()
	if _, err := process.Wait(); err != nil || stdout.String() != "late" || server.Count("TimedOut") < 2 {
		t.Errorf("got %q and %v after %d timeouts", &stdout, err, server.Count("TimedOut"))
	}
}

func TestInputIsNeverRepeated(t *testing.T) {
	t.Run("a lost reply", func(t *testing.T) {
		server := serve(t, wsman.Config{Intercept: func(action string) bool { return action != "Send" }})
		client := must(dial(t, server.Port))
		wantError(t, run(t, client, "exec cat >/dev/null", noise(1<<20)).err, "closed the connection")
		leavesNothing(t, client, server)
		if sends := server.Count("Send"); sends != 1 {
			t.Errorf("%d messages were sent", sends)
		}
	})
	t.Run("a 413 that nothing signed bears out", func(t *testing.T) {
		server := serve(t, wsman.Config{MaxEnvelopeKB: 32, Intercept: func(action string) bool { return action != "Get" }})
		wantError(t, run(t, must(dial(t, server.Port)), "exec cat >/dev/null", noise(1<<20)).err, "refused a message as too large")
	})
	t.Run("a timeout", func(t *testing.T) {
		server := serve(t, wsman.Config{MaxTimeout: 500 * time.Millisecond})
		client := must(dial(t, server.Port))
		wantError(t, run(t, client, "exec sleep 600", noise(1<<20)).err, "would not take a command's input: The operation was not completed")
		leavesNothing(t, client, server)
	})
}

func TestCommandThatIgnoresItsInput(t *testing.T) {
	o := run(t, must(dial(t, serve(t, wsman.Config{}).Port)), "echo full >&2; exit 7", noise(1<<20))
	if o.err != nil || o.status != 7 || o.stderr.String() != "full\n" {
		t.Errorf("got status %d, %q and %v", o.status, &o.stderr, o.err)
	}
}

func TestEnding(t *testing.T) {
	server := serve(t, wsman.Config{})
	client := must(dial(t, server.Port))
	stopped := must(client.Start(t.Context(), "exec sleep 600", io.Discard, io.Discard))
	stopped.Terminate()
	_, err := stopped.Wait()
	wantError(t, err, "the command was stopped")

	mark := filepath.Join(t.TempDir(), "tidied")
	must(client.Start(t.Context(), "cat; sleep 0.2; touch "+mark, io.Discard, io.Discard))
	leavesNothing(t, client, server)
	if _, err := os.Stat(mark); err != nil {
		t.Errorf("a command had no time to end by itself: %v", err)
	}
}

func TestCommandsTakeTurns(t *testing.T) {
	server := serve(t, wsman.Config{})
	client := must(dial(t, server.Port))
	must(client.Start(t.Context(), "cat; sleep 0.2", io.Discard, io.Discard)).Hangup()
	echoes(t, client, 10)

	must(client.Start(t.Context(), "cat", io.Discard, io.Discard))
	impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := client.Start(impatient, "true", io.Discard, io.Discard); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a command that had to wait gave %v", err)
	}
	leavesNothing(t, client, server)
}

func TestExpiredShellIsReplaced(t *testing.T) {
	server := serve(t, wsman.Config{})
	client := must(dial(t, server.Port))
	server.Expire()
	echoes(t, client, 10)
	leavesNothing(t, client, server)
}

// altered is a connection whose incoming bytes are changed on the way.
type altered struct {
	net.Conn
	change func([]byte) []byte
}

func (a altered) Read(p []byte) (int, error) {
	for {
		n, err := a.Conn.Read(p)
		if n = copy(p, a.change(p[:n])); n > 0 || err != nil {
			return n, err
		}
	}
}

func through(change func([]byte) []byte) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return altered{conn, change}, err
	}
}

func TestDamagedReplyIsRefused(t *testing.T) {
	_, err := dialBy(t, through(func(data []byte) []byte {
		if end := bytes.LastIndex(data, []byte("--Encrypted Boundary--")); end > 0 {
			data[end-1] ^= 1
		}
		return data
	}), serve(t, wsman.Config{}).Port)
	wantError(t, err, "its NTLM signature is wrong")
}

func TestSilentLink(t *testing.T) {
	cut, cancel := context.WithCancel(t.Context())
	client := must(dialBy(t, through(func(data []byte) []byte {
		if cut.Err() != nil {
			return nil
		}
		return data
	}), serve(t, wsman.Config{}).Port, "ssh_options", value.NewList("ServerAliveInterval=1", "ServerAliveCountMax=1")))
	process := must(client.Start(t.Context(), "cat", io.Discard, io.Discard))
	cancel()
	_, err := process.Wait()
	wantError(t, err, "stopped answering: nothing came from it for 1s")
}
