package wsman

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// SelfSigned returns a certificate like those that Windows makes for itself: it names the machine, and no address.
func SelfSigned(t testing.TB) *tls.Certificate {
	return issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "WIN1"}, NotAfter: time.Now().Add(time.Hour)}, nil)
}

// Authority returns a CA. What it signs is hashed with SHA-384, which changes a channel's binding.
func Authority(t testing.TB) *tls.Certificate {
	return issue(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test CA"}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
}

// Signed returns an authority's certificate for an IP address.
func Signed(t testing.TB, authority *tls.Certificate, address string, lifetime time.Duration) *tls.Certificate {
	return issue(t, &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(lifetime), SignatureAlgorithm: x509.ECDSAWithSHA384,
	}, authority)
}

// PEM returns a certificate without its key.
func PEM(certificate *tls.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Leaf.Raw}))
}

func issue(t testing.TB, template *x509.Certificate, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}
