package sshclient

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

// KeyToDeploy returns the public key, as in authorized_keys, that later logins to a server will offer first.
// If no key is chosen for the server, it makes one at defaultKey.
func (p *Pool) KeyToDeploy(server *settings.Endpoint, defaultKey string) (string, error) {
	p.generating.Lock()
	defer p.generating.Unlock()
	chosen, others, _, err := p.keys.identities(server.Credentials)
	switch {
	case err != nil:
		return "", err
	case len(chosen) > 0:
		return authorizedKey(chosen[0].public), nil
	case slices.Contains(server.IdentityFiles, defaultKey):
		return generateKey(defaultKey)
	case len(others) > 0:
		return authorizedKey(others[0].public), nil
	}
	return "", errors.New("there is no key to deploy; name one with --priv")
}

// generateKey makes an RSA key, which is what salt-ssh expects to find under that name.
func generateKey(path string) (string, error) {
	key, err := rsa.GenerateKey(rand.Reader, 3072)
	if err != nil {
		return "", err
	}
	block, err := ssh.MarshalPrivateKey(key, "pinch")
	if err != nil {
		return "", err
	}
	public, err := ssh.NewPublicKey(&key.PublicKey)
	if err != nil {
		return "", err
	}
	if err := createPrivate(path, pem.EncodeToMemory(block)); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s is not a usable key; move it away, or name another with --priv", path)
	} else if err != nil {
		return "", fmt.Errorf("making a key to deploy: %w; name another with --priv", err)
	}
	return authorizedKey(public), os.WriteFile(path+".pub", ssh.MarshalAuthorizedKey(public), 0o644)
}

func createPrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
