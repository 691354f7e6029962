package settings

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

const (
	winRMUser      = "Administrator"
	winRMHTTPPort  = 5985
	winRMHTTPSPort = 5986
)

// WinRMAuth is a way of logging in to WinRM.
type WinRMAuth int

// The ways. Those that may send the password itself are only for HTTPS.
const (
	NTLM WinRMAuth = iota
	Basic
	// NTLMOrBasic uses basic authentication with a server that does not offer NTLM.
	NTLMOrBasic
)

// WinRMServer is a WinRM listener, and all that it takes to log in there.
type WinRMServer struct {
	// Endpoint has the address, the user, the password, the timeouts and the way there.
	Endpoint
	Path  string
	HTTPS bool
	Auth  WinRMAuth

	// Thumbprint, if set, is the SHA-1 or SHA-256 of the only certificate to accept, whatever the rest say.
	Thumbprint []byte
	Insecure   bool
	// CACert is PEM, and CAFile a path. With neither, the system's authorities are trusted.
	CACert, CAFile string
}

// Authority returns the host and port as HTTP names them, which is without an IPv6 zone.
func (w *WinRMServer) Authority() string {
	host, _, _ := strings.Cut(w.Host, "%")
	return net.JoinHostPort(host, strconv.Itoa(w.Port))
}

// URL returns the listener's address.
func (w *WinRMServer) URL() string {
	if w.HTTPS {
		return "https://" + w.Authority() + w.Path
	}
	return "http://" + w.Authority() + w.Path
}

// Account returns the user as the server knows it. Only a Windows client reads .\ as naming the machine.
func (w *WinRMServer) Account() string { return strings.TrimPrefix(w.User, `.\`) }

func (r *Resolver) winRM(ctx context.Context, f *Fields) (*WinRMServer, error) {
	if len(f.RemoteForwards) > 0 {
		return nil, errors.New("WinRM cannot forward ports; leave out remote_port_forwards")
	}
	w := &WinRMServer{HTTPS: f.wantsHTTPS(), Insecure: bool(f.Insecure)}
	w.Path = (&url.URL{Path: "/" + strings.TrimPrefix(cmp.Or(f.WinRMPath, "wsman"), "/")}).EscapedPath()
	if err := w.takeAddress(f); err != nil {
		return nil, err
	}
	if w.CACert = f.CACert; !strings.Contains(f.CACert, "-----BEGIN") {
		w.CACert, w.CAFile = "", r.Path(f.CACert)
	}
	opts, err := parseOptions(f.SSHOptions)
	if err := cmp.Or(err, w.takeThumbprint(f.CertThumbprint), w.takeAuth(f.UseNTLM), w.takeLink(f, opts)); err != nil {
		return nil, err
	}
	// A bastion speaks SSH, so the port and the Windows account are not its defaults.
	way := *f
	way.Port, way.User, way.Password = 0, "", ""
	return w, r.route(ctx, &w.Endpoint, &way, opts, r.tokens(&w.Endpoint, w.Host), 0)
}

func (f *Fields) wantsHTTPS() bool {
	if f.HTTPS != nil {
		return bool(*f.HTTPS)
	}
	return f.Port == winRMHTTPSPort || f.Port != winRMHTTPPort && (f.CACert != "" || f.CertThumbprint != "" || bool(f.Insecure))
}

func (w *WinRMServer) takeAddress(f *Fields) error {
	at := strings.LastIndex(f.Host, "@")
	w.Host, w.Port = strings.TrimSuffix(strings.TrimPrefix(f.Host[at+1:], "["), "]"), cmp.Or(f.Port, winRMHTTPPort)
	if w.HTTPS {
		w.Port = cmp.Or(f.Port, winRMHTTPSPort)
	}
	if strings.Contains(f.Host, "/") {
		return fmt.Errorf("the host %q is not a name or an address; give the rest of a URL as https, port and winrm_path", w.Host)
	}
	if err := w.validate(); err != nil {
		return err
	}
	if strings.Contains(f.Host[:max(at, 0)], ":") {
		return fmt.Errorf("the host %s has a password before it; give that in the field 'passwd'", w.Host)
	}
	w.User, w.Password = cmp.Or(f.Host[:max(at, 0)], f.User, winRMUser), f.Password
	// The name reaches a shell only as a ProxyCommand's %r, which an apostrophe cannot do more than break.
	if !validUser(strings.ReplaceAll(w.User, "'", "")) || strings.Contains(w.User, ":") || strings.Count(w.User, `\`) > 1 {
		return fmt.Errorf(`%q is not a Windows user; write NAME, NAME@DOMAIN or, in single quotes, 'DOMAIN\NAME'`, w.User)
	}
	return nil
}

// takeThumbprint reads hex digits as tools print them. Windows's certificate dialog adds an invisible mark.
func (w *WinRMServer) takeThumbprint(text string) error {
	if text == "" {
		return nil
	}
	digits := strings.Map(func(r rune) rune {
		if r == ':' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "sha256:"), "sha1:"))
	sum, err := hex.DecodeString(digits)
	if err != nil || len(sum) != sha1.Size && len(sum) != sha256.Size {
		return fmt.Errorf("the cert_thumbprint %q is not a certificate's SHA-256 or SHA-1, which have 64 and 40 hex digits", text)
	}
	w.Thumbprint = sum
	return nil
}

func (w *WinRMServer) takeAuth(useNTLM *Switch) error {
	switch verified := w.HTTPS && (!w.Insecure || w.Thumbprint != nil); {
	case useNTLM == nil && verified:
		w.Auth = NTLMOrBasic
	case useNTLM == nil, bool(*useNTLM):
		w.Auth = NTLM
	case w.HTTPS:
		w.Auth = Basic
	default:
		return errors.New("basic authentication over HTTP would send the password unencrypted; set 'https: True', or use NTLM")
	}
	return nil
}
