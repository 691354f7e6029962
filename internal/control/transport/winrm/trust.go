package winrm

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pinch/pinch/internal/control/transport/remote"
	"github.com/pinch/pinch/internal/control/transport/settings"
	"github.com/pinch/pinch/internal/lang/source"
)

// certificateError says why a server's certificate is refused.
type certificateError struct{ text string }

func (e *certificateError) Error() string { return e.text }

// trust is how to recognise a server.
type trust struct {
	server *settings.WinRMServer
	// given are the certificates in cacert: authorities, or the server's own.
	given []*x509.Certificate
}

func tlsConfig(server *settings.WinRMServer) (*tls.Config, error) {
	given, err := givenCertificates(server)
	if err != nil {
		return nil, err
	}
	// The library's check is replaced, not dropped: it knows nothing of pins.
	return &tls.Config{ServerName: server.Host, InsecureSkipVerify: true, VerifyConnection: trust{server, given}.verify}, nil
}

// givenCertificates reads cacert: PEM, or a file of that or of DER, which is what Windows exports by default.
func givenCertificates(server *settings.WinRMServer) ([]*x509.Certificate, error) {
	data, name := []byte(server.CACert), "cacert"
	if server.CAFile != "" {
		var err error
		if data, err = os.ReadFile(server.CAFile); err != nil {
			return nil, fmt.Errorf("reading cacert: %w", err)
		}
		name = server.CAFile
	} else if len(data) == 0 {
		return nil, nil
	}
	var der []byte
	for block, rest := pem.Decode([]byte(source.Text(data))); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = append(der, block.Bytes...)
		}
	}
	if der == nil {
		der = data
	}
	certificates, err := x509.ParseCertificates(der)
	if err != nil || len(certificates) == 0 {
		return nil, fmt.Errorf("%s does not hold certificates in PEM or DER", name)
	}
	return certificates, nil
}

func (t trust) verify(state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0]
	short, long := sha1.Sum(leaf.Raw), sha256.Sum256(leaf.Raw)
	refuse := func(reason, hint string) error {
		return &certificateError{fmt.Sprintf("the certificate of %s %s; its SHA-256 is %X, and Windows shows its thumbprint as %X; %s",
			t.server.Address(), reason, long, short, hint)}
	}
	switch pin := t.server.Thumbprint; {
	case bytes.Equal(pin, short[:]), bytes.Equal(pin, long[:]):
		return nil
	case pin != nil:
		return refuse("is not the one in cert_thumbprint", "if the host has a new one, change the field")
	case t.server.Insecure, slices.ContainsFunc(t.given, leaf.Equal):
		return nil
	}
	options := x509.VerifyOptions{DNSName: t.server.Host, Intermediates: poolOf(state.PeerCertificates[1:])}
	if t.given != nil {
		options.Roots = poolOf(t.given)
	}
	_, err := leaf.Verify(options)
	if err == nil {
		return nil
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return refuse("is not signed by a known authority", "give its CA as cacert, or check it and give it as cert_thumbprint")
	}
	return refuse("is not valid ("+remote.Excerpt(err.Error())+")", "to trust it anyway, check it and give it as cert_thumbprint")
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// channelBinding returns RFC 5929's tls-server-end-point, which ties an NTLM login to the server that showed the certificate.
func channelBinding(leaf *x509.Certificate) []byte {
	hash := sha256.New()
	switch leaf.SignatureAlgorithm {
	case x509.SHA384WithRSA, x509.SHA384WithRSAPSS, x509.ECDSAWithSHA384:
		hash = sha512.New384()
	case x509.SHA512WithRSA, x509.SHA512WithRSAPSS, x509.ECDSAWithSHA512:
		hash = sha512.New()
	}
	hash.Write(leaf.Raw)
	return hash.Sum([]byte("tls-server-end-point:"))
}
