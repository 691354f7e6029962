package winrm

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/control/transport/winrm/ntlm"
)

var errOnlyBasic = errors.New("offers only basic authentication")

// login makes a new connection, and logs in on it.
func (c *Client) login(ctx context.Context, timeout time.Duration) (*link, error) {
	open, err := c.pool.Opener(ctx, &c.server.Endpoint)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		transient("%s did not answer within %s", c.server.Address(), timeout.Round(time.Millisecond)))
	defer cancel()
	conn, err := open(ctx)
	if err != nil {
		return nil, err
	}
	l, binding, err := c.secure(ctx, &watched{Conn: conn})
	if err == nil {
		err = l.authenticate(ctx, binding)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return l, nil
}

// secure starts TLS if the server has it, and then also returns the channel's binding.
func (c *Client) secure(ctx context.Context, socket *watched) (*link, []byte, error) {
	if !c.server.HTTPS {
		return newLink(c.server, socket, socket), nil, nil
	}
	secured := tls.Client(socket, c.tls)
	err := secured.HandshakeContext(ctx)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	_, untrusted := errors.AsType[*certificateError](err)
	switch address := c.server.Address(); {
	case err == nil:
		return newLink(c.server, socket, secured), channelBinding(secured.ConnectionState().PeerCertificates[0]), nil
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case untrusted:
		return nil, nil, err
	case plain:
		return nil, nil, fmt.Errorf("%s does not speak HTTPS; set 'https: False', or give the port of an HTTPS listener", address)
	default:
		return nil, nil, transient("could not start TLS with %s: %s", address, remote.Excerpt(err.Error()))
	}
}

func (l *link) authenticate(ctx context.Context, binding []byte) error {
	server := l.server
	if server.Auth == settings.Basic {
		l.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(server.Account()+":"+string(server.Password)))
		return nil
	}
	// A login carries no envelope, which on HTTP could not be encrypted yet.
	r, err := l.exchange(ctx, "Negotiate "+base64.StdEncoding.EncodeToString(ntlm.Negotiate()), soapType, nil, 0)
	if errors.Is(err, errHungUp) && !server.HTTPS {
		return transient("%w before any login; if that is an HTTPS listener, set 'https: True'", err)
	} else if err != nil {
		return err
	}
	offers := offersIn(r.header)
	challenge, _ := base64.StdEncoding.DecodeString(offers["negotiate"])
	_, negotiates := offers["negotiate"]
	_, hasBasic := offers["basic"]
	switch {
	case r.status != http.StatusUnauthorized:
		return statusError(server, r)
	case !negotiates && hasBasic && server.Auth == settings.NTLMOrBasic:
		return fmt.Errorf("%s %w", server.Address(), errOnlyBasic)
	case len(challenge) == 0:
		return fmt.Errorf("%s does not take NTLM%s; enable Negotiate in its WinRM service, or use basic authentication "+
			"with 'https: True' and 'use_ntlm: False'", server.Address(), listOffers(r.header))
	}
	login := ntlm.Login{
		User: server.Account(), Password: string(server.Password), Service: "HTTP/" + server.Host, Binding: binding, Seal: !server.HTTPS,
	}
	return l.answer(ctx, login, challenge)
}

func (l *link) answer(ctx context.Context, login ntlm.Login, challenge []byte) error {
	answer, session, err := login.Answer(challenge)
	if err != nil {
		return fmt.Errorf("cannot log in to %s: %w", l.server.Address(), err)
	}
	if l.spent {
		return fmt.Errorf("%s closed the connection in the middle of an NTLM login; is a proxy in the way?", l.server.Address())
	}
	r, err := l.exchange(ctx, "Negotiate "+base64.StdEncoding.EncodeToString(answer), soapType, nil, 0)
	switch {
	case err != nil:
		return err
	case r.status != http.StatusOK:
		return statusError(l.server, r)
	case l.spent:
		return transient("%s %w", l.server.Address(), errHungUp)
	}
	l.session = session
	return nil
}

// offersIn returns what follows each scheme that a server offers, by its name in lower case.
func offersIn(header http.Header) map[string]string {
	offers := map[string]string{}
	for offer := range strings.SplitSeq(strings.Join(header.Values("WWW-Authenticate"), ","), ",") {
		if scheme, rest, _ := strings.Cut(strings.TrimSpace(offer), " "); scheme != "" && !strings.Contains(scheme, "=") {
			offers[strings.ToLower(scheme)] = rest
		}
	}
	return offers
}

func listOffers(header http.Header) string {
	names := slices.Sorted(maps.Keys(offersIn(header)))
	if len(names) == 0 {
		return ""
	}
	return " (it offers " + remote.Excerpt(strings.Join(names, ", ")) + ")"
}

// statusError explains a reply that has no envelope.
func statusError(server *settings.WinRMServer, r *reply) error {
	address := server.Address()
	_, hasBasic := offersIn(r.header)["basic"]
	switch {
	case r.status == http.StatusUnauthorized && server.Auth == settings.Basic && !hasBasic:
		return fmt.Errorf("%s does not take basic authentication%s; leave out 'use_ntlm: False'", address, listOffers(r.header))
	case r.status == http.StatusUnauthorized && server.Auth == settings.Basic && strings.ContainsAny(server.Account(), `\@`):
		return fmt.Errorf("%s rejected the login of %s: basic authentication is for local accounts; leave out 'use_ntlm: False'", address, server.User)
	case r.status == http.StatusUnauthorized:
		return fmt.Errorf("%s rejected the password for %s, or that account is locked or may not use WinRM", address, server.User)
	case r.status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%s %w", address, errTooLarge)
	case r.status == http.StatusBadRequest && !server.HTTPS:
		return fmt.Errorf("%s answered 400 Bad Request; if that is an HTTPS listener, set 'https: True'", address)
	case r.status == http.StatusNotFound, r.status >= http.StatusBadGateway && r.status <= http.StatusGatewayTimeout:
		// Windows answers so while the port is open and the service is not yet behind it.
		return transient("%s answered %d %s; is WinRM running at %s?", address, r.status, http.StatusText(r.status), server.URL())
	}
	return fmt.Errorf("%s answered %d %s, and not as WinRM would", address, r.status, http.StatusText(r.status))
}
