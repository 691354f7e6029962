package vsphere

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// keepAliveEvery keeps the session through long first states, for the cleaning up after them.
const keepAliveEvery = 5 * time.Minute

// logIn reads govc's variables.
func logIn(ctx context.Context) (_ *client, logOut func(context.Context) error, _ error) {
	given := strings.TrimSuffix(os.Getenv("GOVC_URL"), "/")
	if !strings.Contains(given, "://") {
		given = "https://" + given
	}
	address, err := url.Parse(given)
	if err != nil || address.Host == "" { // the error would show a password
		return nil, nil, errors.New("GOVC_URL must be set, as to https://vcenter.example.com")
	}
	password, _ := address.User.Password()
	login := []node{
		leaf("userName", cmp.Or(os.Getenv("GOVC_USERNAME"), address.User.Username())),
		leaf("password", cmp.Or(os.Getenv("GOVC_PASSWORD"), password)), leaf("locale", "en_US"),
	}
	address.User, address.Path = nil, cmp.Or(address.Path, "/sdk")
	c := &client{address: address}
	if c.trust, err = loadTrust(); err != nil {
		return nil, nil, err
	}
	c.http = c.trust.clientFor(address, "")
	c.http.Jar, _ = cookiejar.New(nil) // which never fails
	instance := reference{"ServiceInstance", "ServiceInstance"}
	if c.services, err = c.call(ctx, instance, "RetrieveServiceContent"); err != nil {
		return nil, nil, err
	}
	if _, err := c.call(ctx, c.service("sessionManager"), "Login", login...); err != nil {
		return nil, nil, err
	}
	session, end := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			select {
			case <-session.Done():
				return
			case <-time.After(keepAliveEvery):
				_, _ = c.call(session, instance, "CurrentTime") // if the session is lost, the next call says so
			}
		}
	}()
	return c, func(ctx context.Context) error {
		end()
		_, err := c.call(ctx, c.service("sessionManager"), "Logout")
		return err
	}, nil
}

// trust says which certificates pass.
type trust struct {
	insecure bool
	roots    *x509.CertPool // nil for the system's
	// thumbprints are by HOST:PORT.
	thumbprints map[string]string
}

func loadTrust() (trust, error) {
	t := trust{thumbprints: map[string]string{}}
	t.insecure, _ = strconv.ParseBool(os.Getenv("GOVC_INSECURE"))
	for _, file := range filepath.SplitList(os.Getenv("GOVC_TLS_CA_CERTS")) {
		t.roots = cmp.Or(t.roots, x509.NewCertPool())
		if data, err := os.ReadFile(file); err != nil {
			return t, fmt.Errorf("GOVC_TLS_CA_CERTS: %w", err)
		} else if !t.roots.AppendCertsFromPEM(data) {
			return t, fmt.Errorf("GOVC_TLS_CA_CERTS: %s has no PEM certificate", file)
		}
	}
	for _, file := range filepath.SplitList(os.Getenv("GOVC_TLS_KNOWN_HOSTS")) {
		data, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return t, fmt.Errorf("GOVC_TLS_KNOWN_HOSTS: %w", err)
		}
		for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
			if fields := strings.Fields(line); len(fields) == 2 {
				t.thumbprints[hostAndPort(&url.URL{Host: fields[0]})] = fields[1]
			}
		}
	}
	return t, nil
}

func hostAndPort(address *url.URL) string {
	return net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), "443"))
}

// clientFor returns a client for one server, whose certificate must lead to a root or have a known thumbprint.
func (t trust) clientFor(server *url.URL, thumbprint string) *http.Client {
	thumbprint = cmp.Or(thumbprint, t.thumbprints[hostAndPort(server)])
	config := &tls.Config{InsecureSkipVerify: true} // the usual check knows of no thumbprints
	if !t.insecure {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return t.verify(state.PeerCertificates, server.Hostname(), thumbprint)
		}
	}
	return &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, TLSHandshakeTimeout: 30 * time.Second, IdleConnTimeout: 90 * time.Second,
	}}
}

func (t trust) verify(chain []*x509.Certificate, name, thumbprint string) error {
	options := x509.VerifyOptions{Roots: t.roots, Intermediates: x509.NewCertPool(), DNSName: name}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	if err == nil {
		return nil
	} else if thumbprint == "" {
		return fmt.Errorf("%w; name its CA's file in GOVC_TLS_CA_CERTS", err)
	}
	digits := strings.ToLower(strings.ReplaceAll(thumbprint, ":", ""))
	if digits != fmt.Sprintf("%x", sha256.Sum256(chain[0].Raw)) && digits != fmt.Sprintf("%x", sha1.Sum(chain[0].Raw)) {
		return fmt.Errorf("the certificate of %s does not have the thumbprint %s", name, thumbprint)
	}
	return nil
}
