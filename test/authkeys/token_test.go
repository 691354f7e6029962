package authkeys

import (
	"crypto/ed25519"
	"crypto/sha256"
	"io"
	"slices"
	"testing"

	"golang.org/x/crypto/ssh"
)

const application = "ssh:"

// token is a security key in software, as OpenSSH's PROTOCOL.u2f describes one.
type token struct {
	public  ssh.PublicKey
	private ed25519.PrivateKey
}

func newToken(t *testing.T) token {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(0, err)(t)
	blob := ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(public), application})
	return token{must(ssh.ParsePublicKey(blob))(t), private}
}

func (k token) PublicKey() ssh.PublicKey { return k.public }

func (k token) Sign(_ io.Reader, data []byte) (*ssh.Signature, error) {
	touchedAndCounter := []byte{1, 0, 0, 0, 1}
	origin, message := sha256.Sum256([]byte(application)), sha256.Sum256(data)
	signature := ed25519.Sign(k.private, slices.Concat(origin[:], touchedAndCounter, message[:]))
	return &ssh.Signature{Format: ssh.KeyAlgoSKED25519, Blob: signature, Rest: touchedAndCounter}, nil
}

func securityKeys(s site) {
	key := newToken(s.t)
	s.state("present", "name: "+text(key.PublicKey()))
	if s.converges(); !s.accepts(key) {
		s.t.Fatal("sshd refuses the security key")
	}
	s.state("manage", "ssh_keys: [$A]")
	if s.converges(); s.accepts(key) {
		s.t.Error("the security key still logs in")
	}
}
