// Package authkeys has pinch manage authorized keys, and asks a real sshd what came of it.
package authkeys

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/tools/txtar"

	"github.com/pinch/pinch/internal/testbed"
)

// site is one test's user on the shared host, with a Salt folder of its own.
// In the text given to its methods, $USER is the user, $FILE the user's
// authorized_keys, and $A to $D are the base64 of the keys of those names.
type site struct {
	t    *testing.T
	bed  *testbed.Bed
	dir  string
	user string
	keys map[string]ssh.Signer
}

func newSite(t *testing.T, bed *testbed.Bed, user string) site {
	t.Helper()
	s := site{t, bed, t.TempDir(), user, map[string]ssh.Signer{}}
	for _, name := range []string{"A", "B", "C", "D"} {
		private := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
		s.keys[name] = must(ssh.NewSignerFromKey(private))(t)
		s.write("keys/"+name, string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, ""))(t))))
	}
	s.write("etc/master", fmt.Sprintf("root_dir: %[1]s\nfile_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n", s.dir))
	s.write("etc/roster", string(must(os.ReadFile(bed.Roster))(t)))
	s.sh("useradd -m -p '*' $USER; install -d -m 700 -o $USER /home/$USER/.ssh")
	return s
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func text(key ssh.PublicKey) string { return strings.Fields(string(ssh.MarshalAuthorizedKey(key)))[1] }

func (s site) expand(template string) string {
	pairs := []string{"$USER", s.user, "$FILE", "/home/" + s.user + "/.ssh/authorized_keys"}
	for name, key := range s.keys {
		pairs = append(pairs, "$"+name, text(key.PublicKey()))
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func (s site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))(s.t)
	must(0, os.WriteFile(path, []byte(content), 0o600))(s.t)
}

// tree adds the files of a txtar archive to the state tree.
func (s site) tree(archive string) {
	s.t.Helper()
	for _, file := range txtar.Parse([]byte(s.expand(archive))).Files {
		s.write("salt/"+file.Name, string(file.Data))
	}
}

// state makes keys.sls one state for the user.
func (s site) state(function string, arguments ...string) {
	s.t.Helper()
	s.tree("-- keys.sls --\nkeys:\n  ssh_auth." + function + ":\n    - user: $USER\n    - " + strings.Join(arguments, "\n    - ") + "\n")
}

func (s site) sh(script string) string {
	s.t.Helper()
	return s.bed.Sh(s.t, "h1", s.expand(script))
}

// seed replaces the user's file.
func (s site) seed(content string) {
	s.t.Helper()
	command := s.bed.In("h1", "sh", "-ec", s.expand("cat >$FILE; chown $USER: $FILE; chmod 600 $FILE"))
	command.Stdin = strings.NewReader(s.expand(content))
	must(command.Output())(s.t)
}

func (s site) holds(want string) {
	s.t.Helper()
	if got := s.sh("cat $FILE"); got != s.expand(want) {
		s.t.Fatalf("the file holds:\n%q\nwant:\n%q", got, s.expand(want))
	}
}

// logInAs has pinch log in as the user with one key, and hold others.
func (s site) logInAs(key string, held ...string) {
	s.t.Helper()
	roster := fmt.Sprintf("h1:\n  host: %s\n  user: %s\n  priv: %s/keys/%s\n  ssh_options:\n", s.bed.Address("h1"), s.user, s.dir, key)
	for _, name := range held {
		roster += fmt.Sprintf("    - IdentityFile=%s/keys/%s\n", s.dir, name)
	}
	s.write("etc/roster", roster)
}

type result struct {
	Result  *bool
	Comment string
	Changes map[string]any
}

// run runs a state function, and returns the states' results by ID.
func (s site) run(args ...string) map[string]result {
	s.t.Helper()
	command := s.bed.Command(append([]string{
		testbed.Pinch(s.t), "-c", s.dir + "/etc", "--out=json", "--static", "--ssh-option", "UserKnownHostsFile=" + s.bed.KnownHosts, "h1",
	}, args...)...)
	command.Args = append(command.Args, "concurrent=True") // the tests share the host, and so its lock on state runs
	var stderr strings.Builder
	command.Env, command.Stderr = []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}, &stderr
	output, _ := command.Output() // the results tell
	var hosts map[string]map[string]result
	if err := json.Unmarshal(output, &hosts); err != nil || len(hosts["h1"]) == 0 {
		s.t.Fatalf("%v: %v\n%s%s", args, err, output, &stderr)
	}
	results := map[string]result{}
	for key, r := range hosts["h1"] {
		results[strings.Split(key, "_|-")[1]] = r
	}
	return results
}

// succeeds runs a state function, in which no state may fail.
func (s site) succeeds(args ...string) map[string]result {
	s.t.Helper()
	results := s.run(args...)
	for id, r := range results {
		if r.Result != nil && !*r.Result {
			s.t.Fatalf("%s failed: %s", id, r.Comment)
		}
	}
	return results
}

// converges applies keys.sls, and then checks that a second run changes nothing.
func (s site) converges() map[string]result {
	s.t.Helper()
	results := s.succeeds("state.apply", "keys")
	for id, r := range s.succeeds("state.apply", "keys") {
		if len(r.Changes) > 0 {
			s.t.Fatalf("%s changed again: %v", id, r.Changes)
		}
	}
	return results
}

// fails applies keys.sls, whose state `keys` must fail with some words.
func (s site) fails(words string, args ...string) {
	s.t.Helper()
	r := s.run(append([]string{"state.apply", "keys"}, args...)...)["keys"]
	if r.Result == nil || *r.Result || !strings.Contains(r.Comment, words) {
		s.t.Fatalf("want a failure with %q, got %+v", words, r)
	}
}

func (s site) accepts(key ssh.Signer) bool {
	s.t.Helper()
	address := s.bed.Address("h1") + ":22"
	conn := must(s.bed.DialContext(s.t.Context(), "tcp", address))(s.t)
	defer conn.Close()
	_, _, _, err := ssh.NewClientConn(conn, address, &ssh.ClientConfig{
		User: s.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyCallback: must(knownhosts.New(s.bed.KnownHosts))(s.t), HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
	})
	if err != nil && !strings.Contains(err.Error(), "unable to authenticate") {
		s.t.Fatal(err)
	}
	return err == nil
}

// admits checks that sshd accepts the keys with these letters, and refuses the others.
func (s site) admits(letters string) {
	s.t.Helper()
	for name, key := range s.keys {
		if got := s.accepts(key); got != strings.Contains(letters, name) {
			s.t.Fatalf("sshd accepts %s: %v, but should accept just %q; the file holds:\n%s", name, got, letters, s.sh("cat $FILE || true"))
		}
	}
}
