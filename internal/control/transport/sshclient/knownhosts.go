package sshclient

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"github.com/pinch/pinch/internal/control/transport/settings"
)

// knownHosts reads each set of known_hosts files once, and remembers the keys accepted since.
type knownHosts struct {
	databases memo[func() (*knownhosts.HostKeyDB, error)]

	mutex    sync.Mutex
	accepted map[acceptance]ssh.PublicKey
}

// acceptance names a host within a file. Hosts whose keys go to no file are never taken for each other.
type acceptance struct{ file, name string }

func (k *knownHosts) load(files []string) (*knownhosts.HostKeyDB, error) {
	return k.databases.get(strings.Join(files, "\x00"), func() func() (*knownhosts.HostKeyDB, error) {
		db, err := knownhosts.NewDB(slices.DeleteFunc(files, func(file string) bool {
			_, err := os.Stat(file)
			return err != nil
		})...)
		if err != nil {
			err = fmt.Errorf("reading the known hosts: %w", err)
		}
		return func() (*knownhosts.HostKeyDB, error) { return db, err }
	})()
}

// recordFile returns the file that new keys go to, or "".
func recordFile(trust settings.Trust) string {
	if len(trust.UserFiles) == 0 || trust.UserFiles[0] == os.DevNull {
		return ""
	}
	return trust.UserFiles[0]
}

func (k *knownHosts) wasAccepted(trust settings.Trust, name string) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.accepted[acceptance{recordFile(trust), name}] != nil
}

// accept records a host's key, unless another has been accepted for it.
func (k *knownHosts) accept(trust settings.Trust, name string, key ssh.PublicKey, log *slog.Logger) error {
	file, host := recordFile(trust), knownhosts.Normalize(name)
	if file == "" {
		return nil
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if earlier := k.accepted[acceptance{file, name}]; earlier != nil {
		if !sameKey(earlier, key) {
			return fmt.Errorf("the host key of %s has changed during this run, to %s", host, fingerprint(key))
		}
		return nil
	}
	if k.accepted == nil {
		k.accepted = map[acceptance]ssh.PublicKey{}
	}
	k.accepted[acceptance{file, name}] = key
	log.Info("recording a new host key", "server", host, "key", fingerprint(key), "file", file)
	if trust.HashNames {
		host = xknownhosts.HashHostname(host)
	}
	if err := appendLine(file, host+" "+authorizedKey(key)); err != nil {
		log.Warn("could not record a host key", "error", err)
	}
	return nil
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' {
		line = "\n" + line
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}
