package dial

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
)

// Enrolment is what an installer tells a host.
type Enrolment struct {
	ID   string   `json:"id"`
	Hubs []string `json:"hubs"`
	// CA is the PEM certificate that every hub's own must lead to.
	CA string `json:"ca"`
	// Token may be empty, and the host then waits as pending.
	Token string `json:"token,omitempty"`
}

// Hello is what a host says of itself when it dials.
type Hello struct {
	ID, Token string
	// Platform is as linux/amd64, and Agent is the SHA-256 of the program.
	Platform, Agent string
}

func (h Hello) header() http.Header {
	return http.Header{"Pinch-Id": {h.ID}, "Authorization": {"Bearer " + h.Token}, "Pinch-Platform": {h.Platform}, "Pinch-Agent": {h.Agent}}
}

// ReadHello returns what a host claims, and the fingerprint of the key that it has proved.
func ReadHello(r *http.Request) (_ Hello, fingerprint string, _ error) {
	if r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
		return Hello{}, "", errors.New("no key was shown; a proxy in between must pass TLS through")
	}
	hello := Hello{
		ID: r.Header.Get("Pinch-Id"), Token: strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer")),
		Platform: fmt.Sprintf("%.32s", r.Header.Get("Pinch-Platform")), Agent: fmt.Sprintf("%.64s", r.Header.Get("Pinch-Agent")),
	}
	return hello, Fingerprint(r.TLS.PeerCertificates[0]), CheckID(hello.ID)
}

var validID = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// CheckID refuses an ID that could pass for a pattern, a path or a flag.
func CheckID(id string) error {
	if len(id) > 253 || !validID().MatchString(id) {
		return fmt.Errorf("%.80q is not a host's ID: use up to 253 letters, digits, dots, hyphens and underscores, and start with no dot or hyphen", id)
	}
	return nil
}

// Identity wraps a host's key in the certificate that TLS needs. A hub looks only at the key.
func Identity(key ed25519.PrivateKey) (tls.Certificate, error) {
	template := &x509.Certificate{}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}, err
}

// Fingerprint returns the SHA-256 of a certificate's key, in Salt's notation.
func Fingerprint(certificate *x509.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(certificate.RawSubjectPublicKeyInfo)), " ", ":")
}
