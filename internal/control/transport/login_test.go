package transport

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/testbed"
)

// answering has a dialer give one answer to every question, and returns the questions so far.
func answering(d *Dialer, answer string) *[]string {
	var questions []string
	d.Ask = func(question string, _ bool) (string, error) {
		if questions = append(questions, question); answer == "" {
			return "", errors.New("no answer")
		}
		return answer, nil
	}
	return &questions
}

func TestCredentials(t *testing.T) {
	l := newLab(t, 1)
	locked, rsa, ca := newKey(t, "-a", "1", "-N", "open sesame"), newKey(t, "-t", "rsa", "-b", "2048", "-m", "PEM"), newKey(t)
	authorized := l.Root("h1") + "/root/.ssh/authorized_keys"
	write(t, authorized, read(t, authorized)+read(t, locked+".pub")+read(t, rsa+".pub")+"cert-authority "+read(t, ca+".pub"))
	certified := func(t *testing.T, validity string) string {
		key := newKey(t)
		keygen(t, "-s", ca, "-I", "test", "-n", "root", "-V", validity, key+".pub")
		return key
	}
	server := func(t *testing.T, config ...string) func(fields ...any) roster.Host {
		port, _ := l.sshd(t, "h1", config...)
		return func(fields ...any) roster.Host {
			return l.host("h1", append(fields, "port", port, "host_key", l.hostKey(t))...)
		}
	}
	keyUsed := func(t *testing.T, d *Dialer, host roster.Host) string { return connect(t, d, host).Login().Key }

	subtests(t, map[string]func(*testing.T){
		"the folder's key": func(t *testing.T) {
			d := l.dialer(t)
			d.Dir, d.DefaultKey = filepath.Dir(rsa), filepath.Base(rsa)
			equal(t, keyUsed(t, d, l.host("h1", "priv", nil)), bare(t, rsa))
		},
		"a key's contents, saved on Windows": func(t *testing.T) {
			contents := "\uFEFF" + strings.ReplaceAll(read(t, l.Key), "\n", "\r\n")
			equal(t, keyUsed(t, l.dialer(t), l.host("h1", "priv", nil, "private_key", contents)), bare(t, l.Key))
		},
		"a wrong or missing key": func(t *testing.T) {
			wrong := newKey(t)
			refused(t, l.dialer(t), l.host("h1", "priv", wrong), "permission denied for root@10.77.0.11:22", "tried "+wrong, "--askpass")
			refused(t, l.dialer(t), l.host("h1", "priv", wrong+"-gone"), wrong+"-gone: no such file")
			refused(t, l.dialer(t), l.host("h1", "priv", wrong+".pub"), "is not a private key")
		},
		"a passphrase": func(t *testing.T) {
			equal(t, keyUsed(t, l.dialer(t), l.host("h1", "priv", locked, "priv_passwd", "open sesame")), bare(t, locked))
			refused(t, l.dialer(t), l.host("h1", "priv", locked, "priv_passwd", "wrong"), "the passphrase does not unlock")
			refused(t, l.dialer(t), l.host("h1", "priv", locked), "needs a passphrase")
			d := l.dialer(t)
			questions := answering(d, "open sesame")
			connect(t, d, l.host("h1", "priv", locked))
			connect(t, d, l.host("h1", "priv", locked))
			equal(t, len(*questions), 1)
		},
		"ssh-agent": func(t *testing.T) {
			other := newKey(t)
			options := l.options("IdentityAgent=" + sshAgent(t, other, rsa))
			login := connect(t, l.dialer(t), l.host("h1", "priv", "agent-forwarding", "ssh_options", options)).Login()
			if want := []string{bare(t, other), bare(t, rsa)}; login.User != "root" || login.Key != want[1] || !slices.Equal(login.Held, want) {
				t.Errorf("got %+v", login)
			}
			refused(t, l.dialer(t), l.host("h1", "priv", other, "identities_only", true, "ssh_options", options), "no key was accepted")
			equal(t, keyUsed(t, l.dialer(t), l.host("h1", "priv", rsa+".pub", "identities_only", true, "ssh_options", options)), bare(t, rsa))
		},
		"forwarding ssh-agent": func(t *testing.T) {
			agent := "IdentityAgent=" + sshAgent(t, l.Key)
			const list = "ssh-add -L 2>/dev/null | cut -d' ' -f1,2"
			equal(t, sh(t, connect(t, l.dialer(t), l.host("h1", "priv", "agent-forwarding", "ssh_options", l.options(agent))), list), "")
			for _, user := range []string{"root", "deploy"} {
				conn := connect(t, l.dialer(t), l.host("h1", "user", user, "sudo", true, "ssh_options", l.options(agent, "ForwardAgent=yes")))
				equal(t, viaAgent(t, conn, list), bare(t, l.Key))
			}
		},
		"certificates": func(t *testing.T) {
			key := certified(t, "-5m:+1h")
			connect(t, l.dialer(t), l.host("h1", "priv", key))
			connect(t, l.dialer(t), l.host("h1", "priv", nil, "private_key", read(t, key), "certificate", read(t, key+"-cert.pub")))
			refused(t, l.dialer(t), l.host("h1", "priv", certified(t, "20200101000000Z:20200102000000Z")), "expired at 2020-01-02T00:00:00Z")
		},
		"a password, before a crowd of keys": func(t *testing.T) {
			crowd := make([]string, 7)
			for i := range crowd {
				crowd[i] = newKey(t)
			}
			options := l.options("IdentityAgent=" + sshAgent(t, crowd...))
			equal(t, keyUsed(t, l.dialer(t), l.host("h1", "username", "ops", "priv", nil, "password", testbed.Password, "ssh_options", options)), "")
			refused(t, l.dialer(t), l.host("h1", "user", "ops", "priv", nil, "ssh_options", options), "Too many authentication failures", "identities_only")
		},
		"a wrong password, tried only once": func(t *testing.T) {
			_, err := l.dialer(t).Connect(t.Context(), l.host("h1", "user", "ops", "priv", nil, "passwd", "hunter2", "timeout", "1h"))
			equal(t, fmt.Sprint(err), "permission denied for ops@10.77.0.11:22: the password was rejected")
		},
		"keyboard-interactive": func(t *testing.T) {
			host := server(t, "PasswordAuthentication no", "KbdInteractiveAuthentication yes")
			connect(t, l.dialer(t), host("user", "ops", "priv", nil, "passwd", testbed.Password))
		},
		"a key, then a question": func(t *testing.T) {
			host := server(t, "AuthenticationMethods publickey,keyboard-interactive")
			d := l.dialer(t)
			questions := answering(d, testbed.Password)
			equal(t, keyUsed(t, d, host("user", "ops")), bare(t, l.Key))
			equal(t, len(*questions), 1)
		},
		"deploying a key": func(t *testing.T) {
			l.addUser(t, "h1", "fresh", "/bin/tcsh")
			l.Sh(t, "h1", "echo fresh:pw | flock /run/users chpasswd; printf '# no line break' >/home/fresh/.ssh/authorized_keys")
			key := filepath.Join(t.TempDir(), "pki/salt-ssh.rsa")
			for _, password := range []any{"pw", "pw", nil} {
				d := l.dialer(t)
				d.DefaultKey, d.KeyDeploy = key, password != nil
				connect(t, d, l.host("h1", "user", "fresh", "priv", nil, "passwd", password, "sudo", true))
			}
			equal(t, read(t, l.Root("h1")+"/home/fresh/.ssh/authorized_keys"), "# no line break\n"+bare(t, key)+" pinch\n")
		},
		"old algorithms only on request": func(t *testing.T) {
			host := server(t, "KexAlgorithms diffie-hellman-group14-sha1")
			refused(t, l.dialer(t), host(), "no key exchange", "diffie-hellman-group14-sha1")
			connect(t, l.dialer(t), host("ssh_options", "KexAlgorithms=+diffie-hellman-group14-sha1"))
		},
	})
}

func TestHostKeys(t *testing.T) {
	l := newLab(t, 1)
	knowing := func(file string, fields ...any) roster.Host {
		return l.host("h1", append(fields, "ssh_options", "UserKnownHostsFile="+file)...)
	}
	file := func(t *testing.T, content string) string {
		return write(t, filepath.Join(t.TempDir(), "known"), content)
	}
	with := func(t *testing.T, policy HostKeyPolicy) *Dialer {
		d := l.dialer(t)
		d.HostKeys = policy
		return d
	}
	fingerprint := strings.Fields(l.Sh(t, "h1", "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key"))[1]

	subtests(t, map[string]func(*testing.T){
		"unknown, then recorded": func(t *testing.T) {
			known := file(t, "# no line break")
			refused(t, with(t, Strict), knowing(known), "is unknown", fingerprint, "-i")
			connect(t, with(t, Unchecked), knowing(known))
			d := with(t, AcceptNew)
			connect(t, d, knowing(known))
			connect(t, d, knowing(known))
			equal(t, read(t, known), "# no line break\n"+read(t, l.KnownHosts))
			connect(t, with(t, Strict), knowing(known))
		},
		"asking": func(t *testing.T) {
			known, d := file(t, ""), with(t, Strict)
			answering(d, "no")
			refused(t, d, knowing(known), "was not accepted")
			d = with(t, Strict)
			questions := answering(d, "yes")
			connect(t, d, knowing(known))
			connect(t, d, knowing(known))
			if len(*questions) != 1 || !strings.Contains((*questions)[0], fingerprint) {
				t.Errorf("asked %q", *questions)
			}
			equal(t, read(t, known), read(t, l.KnownHosts))
		},
		"changed": func(t *testing.T) {
			known := file(t, "\n10.77.0.11 "+bare(t, newKey(t))+"\n")
			refused(t, with(t, AcceptNew), knowing(known), "has changed", fingerprint, known+":2", "ssh-keygen")
		},
		"revoked": func(t *testing.T) {
			refused(t, with(t, AcceptNew), knowing(file(t, "@revoked * "+l.hostKey(t))), "is revoked")
		},
		"only one type on record, hashed": func(t *testing.T) {
			for _, kind := range []string{"rsa", "ecdsa"} {
				known := file(t, "10.77.0.11 "+read(t, l.Root("h1")+"/etc/ssh/ssh_host_"+kind+"_key.pub"))
				keygen(t, "-H", "-f", known)
				connect(t, with(t, Strict), knowing(known))
			}
		},
		"host_key outranks every flag": func(t *testing.T) {
			refused(t, with(t, Unchecked), l.host("h1", "host_key", read(t, newKey(t)+".pub")), "neither is its host_key", fingerprint)
		},
		"certificates": func(t *testing.T) {
			ca := newKey(t, "-t", "ecdsa")
			serve := func(name, validity string) int64 {
				public := write(t, l.Root("h1")+"/etc/ssh/"+name+".pub", l.hostKey(t))
				keygen(t, "-s", ca, "-h", "-I", name, "-n", "10.77.0.11", "-V", validity, public)
				port, _ := l.sshd(t, "h1", "HostCertificate /etc/ssh/"+name+"-cert.pub")
				return port
			}
			good, stale := serve("good", "-5m:+1h"), serve("stale", "20200101:20200102")
			known := file(t, "@cert-authority * "+read(t, ca+".pub"))
			connect(t, with(t, Strict), knowing(known, "port", good))
			connect(t, with(t, Strict), l.host("h1", "port", good, "host_key", read(t, ca+".pub")))
			connect(t, with(t, Strict), l.host("h1", "port", stale, "host_key", l.hostKey(t)))
			refused(t, with(t, AcceptNew), knowing(known, "port", stale), "host certificate", "expired")
			refused(t, with(t, Strict), l.host("h1", "port", stale, "host_key", read(t, ca+".pub")), "host certificate", "expired")
			refused(t, with(t, Strict), knowing(known), "is unknown")
		},
	})
}
