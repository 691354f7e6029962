package sshclient

import (
	"io"

	"golang.org/x/crypto/ssh"
)

// signer signs for an identity. It unlocks the key only when a server has agreed to take it.
type signer struct {
	identity
	auth *authenticator
}

func (s signer) PublicKey() ssh.PublicKey { return s.public }

func (s signer) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, "")
}

func (s signer) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (signature *ssh.Signature, err error) {
	if s.key.ready() == nil && s.auth.canAsk() {
		s.auth.offClock(s.askPassphrase)
	}
	switch unlocked := s.key.ready().(type) {
	case nil:
		err = s.key.lockedError()
	case ssh.AlgorithmSigner:
		signature, err = unlocked.SignWithAlgorithm(random, data, algorithm)
	default:
		signature, err = unlocked.Sign(random, data)
	}
	if err != nil {
		s.auth.notes = append(s.auth.notes, err.Error())
	}
	return signature, err
}

func (s signer) askPassphrase() {
	const tries = 3
	// Only one goroutine asks at a time, and only it touches declined.
	for try := 0; try < tries && !s.key.declined && s.key.ready() == nil; try++ {
		passphrase, err := s.auth.pool.Ask("Passphrase for "+s.key.name+": ", true)
		if err != nil || passphrase == "" {
			break
		}
		_ = s.key.unlock(passphrase) // A wrong one leaves the key locked.
	}
	s.key.declined = true
}
