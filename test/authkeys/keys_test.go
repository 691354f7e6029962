package authkeys

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/testbed"
)

func TestAuthorizedKeys(t *testing.T) {
	bed := testbed.Up(t, testbed.Options{})
	for name, test := range map[string]func(site){
		"present": presentThenAbsent, "manage": manageList, "source": manageSource, "malformed": malformedKeys,
		"preview": previewNamesKeys, "syntax": awkwardLines, "disguise": disguisedKey, "certificate": certificates,
		"config": configTokens, "links": usersLinks, "rootlink": rootsLink,
		"exclusive": exclusiveRun, "partial": exclusivePartialRun, "doubt": exclusiveInDoubt, "aggregate": aggregateAdds,
		"lockout": lockoutGuard, "rotation": keyRotation, "gradual": gradualLockout, "sudo": lockoutUnderSudo,
		"topless": exclusiveWithoutTop, "token": securityKeys,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, bed, name+"-user"))
		})
	}
}

func presentThenAbsent(s site) {
	s.sh("rmdir /home/$USER/.ssh")
	s.state("present", "name: $A") // without enc, whose default in Salt makes a line that sshd refuses
	s.converges()
	s.admits("A")
	s.state("absent", "name: $A")
	s.converges()
	s.admits("")
}

func manageList(s site) {
	s.seed("# team\n\nssh-ed25519 $A stays\nssh-ed25519 $B leaver\n  # note\nno-pty ssh-ed25519 $A second copy")
	s.state("manage", `ssh_keys: [ssh-ed25519 $A stays, {name: $C, comment: new, options: [no-pty]}, 'from="192.0.2.1" ssh-ed25519 $D far']`)
	s.converges()
	s.holds("# team\n\nssh-ed25519 $A stays\n  # note\nno-pty ssh-ed25519 $C new\nfrom=\"192.0.2.1\" ssh-ed25519 $D far\n")
	s.admits("AC")
}

func manageSource(s site) {
	s.seed("ssh-ed25519 $A stays\nssh-ed25519 $B leaver\n")
	s.tree("-- team.pub --\n\ufeffssh-ed25519 $A stays\r\n\r\n# robots\r\nrestrict ssh-ed25519 $C a robot\r\n")
	s.state("manage", "source: salt://team.pub")
	if changes := s.converges()["keys"].Changes; len(changes) != 2 || changes[s.expand("$B")] == nil {
		s.t.Errorf("the changes are %v", changes)
	}
	s.holds("ssh-ed25519 $A stays\nrestrict ssh-ed25519 $C a robot\n")
	s.admits("AC")
}

func malformedKeys(s site) {
	const before = "ssh-ed25519 $A stays\n"
	s.seed(before)
	s.tree("-- bad.pub --\nssh-ed25519 $B\nssh-ed25519 not*base64\n-- empty.pub --\n# nobody\n")
	for argument, words := range map[string]string{
		"ssh_keys: [$B, " + s.expand("$C")[:60] + "]": "item 2",
		"ssh_keys: null":           "ssh_keys: []",
		"source: salt://bad.pub":   "line 2",
		"source: salt://empty.pub": "no keys",
	} {
		s.state("manage", argument)
		s.fails(words)
	}
	s.holds(before)
	s.admits("A")
}

func previewNamesKeys(s site) {
	s.seed("ssh-ed25519 $A stays\nssh-ed25519 $B the leaver\n")
	fingerprint := ssh.FingerprintSHA256(s.keys["B"].PublicKey())
	for _, state := range [][]string{{"manage", "ssh_keys: [$A stays]"}, {"present", "name: $A stays", "exclusive: True"}, {"absent", "name: $B"}} {
		s.state(state[0], state[1:]...)
		r := s.succeeds("state.apply", "keys", "test=True")["keys"]
		said := fmt.Sprint(r.Changes[s.expand("$B")])
		if state[0] == "absent" {
			said = r.Comment
		}
		if r.Result != nil || len(r.Changes) > 1 || !strings.Contains(said, "the leaver") || !strings.Contains(said, fingerprint) {
			s.t.Errorf("%s previews as %+v", state[0], r)
		}
	}
	s.admits("AB")
}

func awkwardLines(s site) {
	const (
		decoy = `command="echo ssh-ed25519 $B \"x, y\"",from="*,!192.0.2.1" ssh-ed25519 $A decoy` + "\n"
		tabs  = " \tNo-Pty\tssh-ed25519\t\t$B\tssh-rsa $A\r\n"
		// This key is C's, though its options hold a blank followed by D.
		hidden = `environment="X=y $D " ssh-ed25519 $C` + "\n"
	)
	securityKey := ssh.KeyAlgoSKED25519 + " " + text(newToken(s.t).PublicKey())
	s.seed(decoy + tabs + hidden + securityKey + " token\n")
	s.admits("ABC")
	s.state("absent", "names: [$B, $D]")
	s.converges()
	s.holds(decoy + hidden + securityKey + " token\n")
	s.admits("AC")
	s.state("manage", "ssh_keys: ['"+strings.TrimSpace(decoy)+"', $D, "+securityKey+" renamed]")
	s.converges()
	s.holds(decoy + securityKey + " renamed\nssh-ed25519 $D \n")
	s.admits("AD")
}

// disguisedKey removes a key that is spelt in another of the ways that sshd accepts.
func disguisedKey(s site) {
	private := must(rsa.GenerateKey(rand.Reader, 2048))(s.t)
	key := must(ssh.NewSignerFromKey(private))(s.t)
	padded := base64.StdEncoding.EncodeToString(ssh.Marshal(struct {
		Type, E string
		N       *big.Int
	}{"ssh-rsa", "\x00\x00\x01\x00\x01", private.N}))
	s.seed("rsa-sha2-512 " + padded[:20] + "\v" + padded[20:] + "\x00 hidden\n")
	if !s.accepts(key) {
		s.t.Fatal("sshd refuses the disguised key")
	}
	s.state("absent", "name: "+text(key.PublicKey()))
	if s.converges(); s.accepts(key) {
		s.t.Error("the key still logs in")
	}
}

func certificates(s site) {
	certificate := &ssh.Certificate{Key: s.keys["B"].PublicKey(), CertType: ssh.UserCert, ValidPrincipals: []string{s.user}, ValidBefore: ssh.CertTimeInfinity}
	must(0, certificate.SignCert(rand.Reader, s.keys["A"]))(s.t)
	holder := must(ssh.NewCertSigner(certificate, s.keys["B"]))(s.t)
	line := certificate.Type() + " " + text(certificate) + " issued"
	s.state("manage", "ssh_keys: [cert-authority ssh-ed25519 $A authority, "+line+"]")
	s.converges()
	s.holds("cert-authority ssh-ed25519 $A authority\n" + line + "\n")
	if s.admits(""); !s.accepts(holder) {
		s.t.Fatal("sshd refuses the certificate")
	}
	s.state("manage", "ssh_keys: []")
	s.converges()
	if s.holds(""); s.accepts(holder) {
		s.t.Error("the certificate still logs in")
	}
}

// configTokens uses authorized_keys2, which is sshd's other default.
func configTokens(s site) {
	s.state("present", "name: $A", "config: '%h/.ssh/authorized_keys2'")
	s.converges()
	s.admits("A")
	s.state("manage", "ssh_keys: [$B]", "config: /home/%u/.ssh/authorized_keys2")
	s.converges()
	s.admits("B")
	s.sh("test ! -e $FILE")
}

func usersLinks(s site) {
	const untouched = `test "$(cat /srv/$USER/authorized_keys)" = "ssh-ed25519 $A root's"; test "$(stat -c %U /srv/$USER /srv/$USER/*)" = "root
root"`
	s.sh(`mkdir /srv/$USER; echo "ssh-ed25519 $A root's" >/srv/$USER/authorized_keys`)
	s.state("manage", "ssh_keys: [$B]")
	for _, trap := range [][2]string{
		{"ln -s /srv/$USER/authorized_keys $FILE", "symlink"},
		{"rm $FILE; ln -s /srv/$USER/new $FILE", "symlink"},
		{"rm $FILE; ln /srv/$USER/authorized_keys $FILE", "hard link"},
		{"rm $FILE; mkfifo $FILE", "wrong kind"},
		{"rm -r /home/$USER/.ssh; ln -s /srv/$USER /home/$USER/.ssh", "symlink"},
	} {
		s.sh(trap[0])
		s.fails(trap[1])
		s.sh(untouched)
	}
	s.admits("A")
}

func rootsLink(s site) {
	s.sh("mv /home/$USER /srv/$USER; ln -s ../srv/$USER /home/$USER")
	s.state("present", "name: $A")
	s.converges()
	s.admits("A")
}
