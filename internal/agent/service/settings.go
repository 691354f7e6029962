package service

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/wire/dial"
)

const formatVersion = 1

// settings are what the service keeps between starts, besides its key.
type settings struct {
	Version int `json:"version"`
	dial.Enrolment
	// Proxy is what HTTPS_PROXY was for the installer, whose environment a service does not get.
	Proxy map[string]string `json:"proxy_by_hub,omitempty"`
}

func (l layout) settingsFile() string { return filepath.Join(l.dir, "agent.json") }
func (l layout) keyFile() string      { return filepath.Join(l.dir, "agent.key") }

func loadSettings(l layout) (s settings, err error) {
	data, err := os.ReadFile(l.settingsFile())
	if err != nil {
		return s, err
	}
	if err = json.Unmarshal(data, &s); err == nil && s.Version != formatVersion {
		err = fmt.Errorf("its format is version %d, and this agent reads version %d", s.Version, formatVersion)
	}
	if err != nil {
		return s, fmt.Errorf("reading %s: %w", l.settingsFile(), err)
	}
	return s, nil
}

func (s settings) save(l layout) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return host.WriteBytes(l.settingsFile(), append(data, '\n'), host.WriteOptions{NewMode: 0o600})
}

// clients returns a client for each hub.
func (s settings) clients(identity tls.Certificate) ([]*dial.Client, error) {
	if len(s.Hubs) == 0 {
		return nil, errors.New("the enrolment names no hub")
	}
	clients := make([]*dial.Client, len(s.Hubs))
	for i, hub := range s.Hubs {
		proxy := http.ProxyFromEnvironment
		if s.Proxy[hub] != "" {
			proxy = func(*http.Request) (*url.URL, error) { return url.Parse(s.Proxy[hub]) }
		}
		var err error
		if clients[i], err = dial.NewClient(hub, s.CA, identity, proxy); err != nil {
			return nil, err
		}
	}
	return clients, dial.CheckID(s.ID)
}

// noteProxies records the proxy that the environment names for each hub.
func (s *settings) noteProxies() error {
	s.Proxy = map[string]string{}
	for _, hub := range s.Hubs {
		address, err := dial.ParseURL(hub)
		if err != nil {
			return err
		}
		proxy, err := http.ProxyFromEnvironment(&http.Request{URL: address})
		if err != nil {
			return errors.New("HTTPS_PROXY is not a URL") // which may hold a password
		}
		if proxy != nil {
			s.Proxy[hub] = proxy.String()
		}
	}
	return nil
}

// ensureKey makes the host's key, unless it has one.
func ensureKey(l layout) error {
	if _, err := os.Stat(l.keyFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return host.WriteBytes(l.keyFile(), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), host.WriteOptions{NewMode: 0o600})
}

func loadIdentity(l layout) (tls.Certificate, error) {
	data, err := os.ReadFile(l.keyFile())
	if err != nil {
		return tls.Certificate{}, err
	}
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return dial.Identity(key)
		}
	}
	return tls.Certificate{}, fmt.Errorf("%s is not an Ed25519 key: delete it, and enrol this host again", l.keyFile())
}

func showFingerprint(l layout) error {
	identity, err := loadIdentity(l)
	if err == nil {
		_, err = fmt.Println(dial.Fingerprint(identity.Leaf))
	}
	return err
}
