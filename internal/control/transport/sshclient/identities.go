package sshclient

import (
	"errors"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

// identitySet gathers identities in the order to offer them, each once, and each key after its certificates.
type identitySet struct {
	agent        []ssh.Signer
	certificates []*ssh.Certificate
	identities   []identity
}

func (s *identitySet) addCertificates(c settings.Credentials) error {
	if c.Certificate != "" {
		key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(c.Certificate))
		cert, ok := key.(*ssh.Certificate)
		if !ok {
			return errors.New("the field certificate must hold an SSH certificate itself: the contents of a -cert.pub file")
		}
		s.certificates = append(s.certificates, cert)
	}
	for _, path := range c.CertificateFiles {
		s.addCertificateFile(path)
	}
	return nil
}

func (s *identitySet) addCertificateFile(path string) {
	key, _ := readPublicKey(path)
	if cert, ok := key.(*ssh.Certificate); ok {
		s.certificates = append(s.certificates, cert)
	}
}

// addKey adds a key that came from a file, or from the roster if path is empty.
func (s *identitySet) addKey(key *privateKey, path string) error {
	inAgent := slices.IndexFunc(s.agent, func(signer ssh.Signer) bool {
		return key.public != nil && sameKey(signer.PublicKey(), key.public)
	})
	if inAgent >= 0 && key.ready() == nil {
		key = &privateKey{name: key.name, public: key.public, signer: s.agent[inAgent]}
	}
	if key.err != nil {
		return key.err
	}
	if path != "" {
		s.addCertificateFile(path + "-cert.pub")
	}
	s.add(key)
	return nil
}

func (s *identitySet) add(key *privateKey) {
	var candidates []identity
	for _, cert := range s.certificates {
		if sameKey(cert.Key, key.public) {
			candidates = append(candidates, identity{"the certificate for " + key.name, cert, key})
		}
	}
	for _, id := range append(candidates, identity{key.name, key.public, key}) {
		if !slices.ContainsFunc(s.identities, func(other identity) bool { return sameKey(other.public, id.public) }) {
			s.identities = append(s.identities, id)
		}
	}
}
