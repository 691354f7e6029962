package sshclient

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

// identity is a key, or a certificate for one, that can be offered to a server.
type identity struct {
	name   string
	public ssh.PublicKey
	key    *privateKey
}

// privateKey is a key that may be locked by a passphrase. It is shared by all hosts, so that it is unlocked once.
type privateKey struct {
	name string
	// public is nil for a locked key in the old PEM format with no .pub file beside it.
	public ssh.PublicKey
	pem    []byte
	err    error

	mutex  sync.Mutex
	signer ssh.Signer
	// declined is set when the user has been asked for the passphrase in vain.
	declined bool
}

// keyring reads each key, and asks each ssh-agent for its keys, once.
type keyring struct {
	keys   memo[*privateKey]
	agents memo[agentKeys]
}

type agentKeys struct {
	conn    io.ReadWriteCloser
	signers []ssh.Signer
	err     error
}

func (k *keyring) close() {
	for _, held := range k.agents.drain() {
		if held.conn != nil {
			_ = held.conn.Close()
		}
	}
}

// identities returns the keys that were chosen for a server, the others that are to hand, and notes on unusable ones.
// It fails if a key that the roster names is unusable.
func (k *keyring) identities(c settings.Credentials) (chosen, others []identity, notes []string, err error) {
	held := k.fromAgent(c.AgentSocket)
	if held.err != nil {
		notes = append(notes, "ssh-agent did not answer: "+held.err.Error())
	}
	set := identitySet{agent: held.signers}
	if err := set.addCertificates(c); err != nil {
		return nil, nil, nil, err
	}
	if c.PrivateKey != "" {
		if err := set.addKey(k.parse("private_key", []byte(c.PrivateKey), c.Passphrase), ""); err != nil {
			return nil, nil, nil, err
		}
	}
	if c.KeyFile != "" {
		if err := set.addKey(k.read(c.KeyFile, c.Passphrase), c.KeyFile); err != nil {
			return nil, nil, nil, err
		}
	}
	addOptional := func(paths []string) {
		for _, path := range paths {
			if err := set.addKey(k.read(path, c.Passphrase), path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				notes = append(notes, err.Error())
			}
		}
	}
	addOptional(c.IdentityFiles)
	count := len(set.identities)
	if !c.IdentitiesOnly {
		for _, signer := range held.signers {
			set.add(&privateKey{name: "a key in ssh-agent", public: signer.PublicKey(), signer: signer})
		}
	}
	addOptional(c.UsualFiles)
	return set.identities[:count:count], set.identities[count:], notes, nil
}

func (k *keyring) fromAgent(socket string) agentKeys {
	if socket == "" {
		return agentKeys{}
	}
	return k.agents.get(socket, func() (held agentKeys) {
		if held.conn, held.err = dialAgent(socket); held.err == nil {
			held.signers, held.err = agent.NewClient(held.conn).Signers()
		}
		return held
	})
}

func (k *keyring) read(path string, passphrase settings.Secret) *privateKey {
	content, err := os.ReadFile(path)
	if err != nil {
		return &privateKey{err: fmt.Errorf("reading a key: %w", err)}
	}
	return k.parse(path, content, passphrase)
}

func (k *keyring) parse(name string, content []byte, passphrase settings.Secret) *privateKey {
	return k.keys.get(name+"\x00"+string(passphrase)+"\x00"+string(content), func() *privateKey {
		key := &privateKey{name: name, pem: bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF")))}
		signer, err := ssh.ParsePrivateKey(key.pem)
		locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
		switch {
		case err == nil:
			key.signer, key.public = signer, signer.PublicKey()
		case isLocked && passphrase != "":
			if key.err = key.unlock(string(passphrase)); key.err == nil {
				key.public = key.signer.PublicKey()
			}
		case isLocked && locked.PublicKey != nil:
			key.public = locked.PublicKey
		case isLocked:
			if key.public, _ = readPublicKey(name + ".pub"); key.public == nil {
				key.err = key.lockedError()
			}
		default:
			// A public key, or the handle of a hardware one, picks a key in ssh-agent.
			key.err = fmt.Errorf("%s is not a private key that Pinch can read, nor one in ssh-agent: %w", name, err)
			key.public, _ = readPublicKey(strings.TrimSuffix(name, ".pub") + ".pub")
		}
		return key
	})
}

func (key *privateKey) unlock(passphrase string) error {
	signer, err := ssh.ParsePrivateKeyWithPassphrase(key.pem, []byte(passphrase))
	if err != nil {
		return fmt.Errorf("the passphrase does not unlock %s", key.name)
	}
	key.mutex.Lock()
	defer key.mutex.Unlock()
	key.signer = signer
	return nil
}

func (key *privateKey) lockedError() error {
	return fmt.Errorf("%s needs a passphrase: set priv_passwd, or add the key to ssh-agent", key.name)
}

func readPublicKey(path string) (ssh.PublicKey, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(content)
	return key, err
}

// ready returns the key's signer, or nil while it is locked.
func (key *privateKey) ready() ssh.Signer {
	key.mutex.Lock()
	defer key.mutex.Unlock()
	return key.signer
}
