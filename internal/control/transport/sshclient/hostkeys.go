package sshclient

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"github.com/pinch/pinch/internal/control/transport/posix"
	"github.com/pinch/pinch/internal/control/transport/remote"
)

// hostKeyCheck returns the check for the server's key, and the key algorithms that are likely to pass it.
func (a *attempt) hostKeyCheck() (verify func(ssh.PublicKey) error, algorithms []string, err error) {
	switch {
	case a.server.HostKey != "":
		return a.pinnedCheck()
	case a.pool.HostKeys == Unchecked:
		return func(ssh.PublicKey) error { return nil }, nil, nil
	}
	db, err := a.pool.known.load(slices.Concat(a.server.UserFiles, a.server.GlobalFiles))
	if err != nil {
		return nil, nil, err
	}
	name := net.JoinHostPort(strings.ToLower(a.server.Host), strconv.Itoa(a.server.Port))
	if a.server.Alias != "" {
		name = net.JoinHostPort(a.server.Alias, "22")
	}
	known := db.HostKeys(name)
	for _, key := range known {
		if key.Cert {
			algorithms = append(certificateTypes(), algorithms...)
		} else {
			algorithms = append(algorithms, algorithmsFor(key)...)
		}
	}
	return func(key ssh.PublicKey) error { return a.verifyKnown(db, name, known, key) }, algorithms, nil
}

func certificateTypes() []string {
	return slices.DeleteFunc(slices.Clone(ssh.SupportedAlgorithms().HostKeys), func(name string) bool { return !isCertificateType(name) })
}

func algorithmsFor(key ssh.PublicKey) []string {
	if key.Type() == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	return []string{key.Type()}
}

func (a *attempt) verifyKnown(db *knownhosts.HostKeyDB, name string, known []knownhosts.PublicKey, shown ssh.PublicKey) error {
	check := func(key ssh.PublicKey) error { return db.HostKeyCallback()(name, &net.TCPAddr{}, key) }
	key := plainKey(shown)
	err := check(key)
	if revoked, ok := errors.AsType[*xknownhosts.RevokedError](err); ok {
		return fmt.Errorf("the host key of %s is revoked at %s:%d", a.server.Address(), revoked.Revoked.Filename, revoked.Revoked.Line)
	}
	if cert, ok := shown.(*ssh.Certificate); ok && err != nil &&
		slices.ContainsFunc(known, func(k knownhosts.PublicKey) bool { return k.Cert && sameKey(k, cert.SignatureKey) }) {
		return a.certificateVerdict(check(cert))
	}
	mismatch, ok := errors.AsType[*xknownhosts.KeyError](err)
	if !ok {
		return err
	}
	for _, want := range mismatch.Want {
		if slices.ContainsFunc(known, func(k knownhosts.PublicKey) bool { return !k.Cert && sameKey(k, want.Key) }) {
			return fmt.Errorf("the host key of %s has changed: it is now %s, not the one at %s:%d. Someone may be "+
				"intercepting the connection; if the host was reinstalled, run: ssh-keygen -f %s -R %s",
				a.server.Address(), fingerprint(key), want.Filename, want.Line,
				posix.Quote(want.Filename), posix.Quote(knownhosts.Normalize(name)))
		}
	}
	return a.verifyNew(name, key)
}

func (a *attempt) certificateVerdict(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the host certificate of %s is not valid: %s", a.server.Address(), remote.Excerpt(strings.TrimPrefix(err.Error(), "ssh: ")))
}

// verifyNew decides on a key that the files did not have when they were read.
func (a *attempt) verifyNew(name string, key ssh.PublicKey) (err error) {
	trust, known := a.server.Trust, &a.pool.known
	switch {
	case a.pool.HostKeys == AcceptNew || trust.AcceptNew || known.wasAccepted(trust, name):
	case !a.canAsk() || trust.NeverAsk:
		return fmt.Errorf("the host key of %s is unknown: %s. If that is the right one, run again with -i to record it",
			a.server.Address(), fingerprint(key))
	default:
		a.offClock(func() {
			// Another host at this address may have been asked about meanwhile.
			if !known.wasAccepted(trust, name) {
				err = a.confirm(key)
			}
			if err == nil {
				err = known.accept(trust, name, key, a.pool.Log)
			}
		})
		return err
	}
	return known.accept(trust, name, key, a.pool.Log)
}

func (a *attempt) confirm(key ssh.PublicKey) error {
	question := fmt.Sprintf("The host key of %s is unknown: %s.\nTrust it from now on? [y/N] ", a.server.Address(), fingerprint(key))
	answer, err := a.pool.Ask(question, false)
	if answer = strings.TrimSpace(answer); err == nil &&
		(strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") || answer == ssh.FingerprintSHA256(key)) {
		return nil
	}
	return fmt.Errorf("the host key of %s is unknown, and was not accepted: %s", a.server.Address(), fingerprint(key))
}

// pinnedCheck accepts the keys in the field host_key, and certificates that they have signed.
func (a *attempt) pinnedCheck() (func(ssh.PublicKey) error, []string, error) {
	var pinned []ssh.PublicKey
	var algorithms []string
	for line := range strings.Lines(strings.TrimSpace(a.server.HostKey)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			return nil, nil, fmt.Errorf("the host_key for %s must be a public key itself, such as 'ssh-ed25519 AAAA...'", a.server.Address())
		}
		pinned, algorithms = append(pinned, plainKey(key)), append(algorithms, algorithmsFor(plainKey(key))...)
	}
	// The key may be the host's or its CA's. A certificate for a key of the same type settles both, so it comes first.
	var sameType []string
	for _, name := range algorithms {
		sameType = append(sameType, name+"-cert-v01@openssh.com")
	}
	algorithms = slices.Concat(sameType, certificateTypes(), algorithms)
	isPinned := func(key ssh.PublicKey) bool {
		return slices.ContainsFunc(pinned, func(p ssh.PublicKey) bool { return sameKey(p, key) })
	}
	return func(shown ssh.PublicKey) error {
		cert, certified := shown.(*ssh.Certificate)
		switch {
		case isPinned(plainKey(shown)):
			return nil
		case certified && isPinned(cert.SignatureKey):
			checker := ssh.CertChecker{IsHostAuthority: func(ssh.PublicKey, string) bool { return true }}
			return a.certificateVerdict(checker.CheckHostKey(net.JoinHostPort(cmp.Or(a.server.Alias, a.server.Host), "22"), nil, cert))
		}
		return fmt.Errorf("the host key of %s is %s, which neither is its host_key nor is signed by it",
			a.server.Address(), fingerprint(plainKey(shown)))
	}, algorithms, nil
}

// plainKey returns the key within a certificate, or any other key as it is.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func sameKey(a, b ssh.PublicKey) bool {
	return bytes.Equal(a.Marshal(), b.Marshal())
}

func fingerprint(key ssh.PublicKey) string {
	return key.Type() + " " + ssh.FingerprintSHA256(key)
}

func authorizedKey(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(plainKey(key))))
}
