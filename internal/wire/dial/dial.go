// Package dial is how a host reaches a hub: a WebSocket over TLS, in which the host proves its key and the hub its CA.
package dial

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// The paths of a hub's port for hosts.
const (
	TunnelPath = "/tunnel"
	// AgentsPath is followed by OS-ARCH.
	AgentsPath = "/agents/"
)

// DigestHeader has the SHA-256 of an agent that is downloaded.
const DigestHeader = "Pinch-Sha256"

// HubName is in every certificate that a hub's own CA issues, so that hosts may reach it by any address.
// No public CA can issue it.
const HubName = "hub.pinch.invalid"

// Timeout bounds a handshake.
const Timeout = 30 * time.Second

// ErrPending is a hub's answer to a host whose key awaits the operator.
var ErrPending = errors.New("the key is waiting to be accepted")

// Client reaches one hub.
type Client struct {
	URL string
	// HTTP trusts only the pinned CA.
	HTTP *http.Client
}

// NewClient returns a client that shows an identity, and trusts only the CA, which is PEM.
func NewClient(hub, ca string, identity tls.Certificate, proxy func(*http.Request) (*url.URL, error)) (*Client, error) {
	address, err := ParseURL(hub)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(ca)) {
		return nil, errors.New("the hub's CA is not a PEM certificate")
	}
	return &Client{URL: address.String(), HTTP: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{Proxy: proxy, DisableKeepAlives: true, TLSHandshakeTimeout: Timeout, TLSClientConfig: &tls.Config{
			MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{identity},
			InsecureSkipVerify: true, // the usual check knows of one name only
			VerifyConnection: func(state tls.ConnectionState) error {
				return verify(state.PeerCertificates, roots, address.Hostname())
			},
		}},
	}}, nil
}

func verify(chain []*x509.Certificate, roots *x509.CertPool, name string) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), DNSName: name}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if chain[0].VerifyHostname(HubName) == nil {
		options.DNSName = HubName
	}
	if _, err := chain[0].Verify(options); err != nil {
		return fmt.Errorf("the hub's certificate does not pass with the pinned CA: %w", err)
	}
	return nil
}

// ParseURL reads a hub's address. The scheme may be left out, and then so may the port 4506.
func ParseURL(text string) (*url.URL, error) {
	bare := !strings.Contains(text, "://")
	full := text
	if bare {
		full = "https://" + text
	}
	address, err := url.Parse(strings.TrimSuffix(full, "/"))
	if err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil || address.Path != "" || address.RawQuery != "" {
		return nil, fmt.Errorf("a hub's address is like https://hub.example.com:4506, not '%s'", text)
	}
	if bare && address.Port() == "" {
		address.Host += ":4506"
	}
	return address, nil
}

// Dial opens a tunnel's stream. The context bounds only the handshake.
func (c *Client) Dial(ctx context.Context, hello Hello) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	socket, response, err := websocket.Dial(ctx, c.URL+TunnelPath, &websocket.DialOptions{HTTPClient: c.HTTP, HTTPHeader: hello.header()}) //nolint:bodyclose // the library does
	switch {
	case err == nil:
		return newConn(socket), nil
	case response == nil || response.Body == nil:
		return nil, err
	case response.StatusCode == http.StatusAccepted:
		return nil, ErrPending
	}
	return nil, Refusal(response)
}

// Refusal returns the reason in a hub's response.
func Refusal(response *http.Response) error {
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 512)) // the status says enough without it
	return fmt.Errorf("refused with status %d: %q", response.StatusCode, strings.TrimSpace(string(reason)))
}
