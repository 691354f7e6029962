// Package pki makes the certificates that a hub shows.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/pinch/pinch/internal/wire/dial"
)

// Authority is the CA that hosts pin, as PEM. It has no key if it is the operator's.
type Authority struct{ Certificate, Key string }

// template is valid whatever the clock of a new machine says. Hosts that nobody can log in to cannot be given another CA.
func template(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(50, 0, 0)}
}

// NewAuthority makes a CA.
func NewAuthority() (Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Authority{}, err
	}
	ca := template("Pinch hub CA " + rand.Text()[:8])
	ca.IsCA, ca.BasicConstraintsValid, ca.MaxPathLenZero, ca.KeyUsage = true, true, true, x509.KeyUsageCertSign
	signed, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	if err != nil {
		return Authority{}, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	return Authority{Certificate: encode("CERTIFICATE", signed), Key: encode("PRIVATE KEY", secret)}, err
}

func encode(kind string, data []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
}

// Issue makes a hub's certificate, for this machine's name and addresses, and for some more.
func (a Authority) Issue(names []string) (tls.Certificate, error) {
	ca, err := tls.X509KeyPair([]byte(a.Certificate), []byte(a.Key))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("reading the stored CA: %w", err)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf := template(dial.HubName)
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, name := range append(ownNames(), names...) {
		if ip := net.ParseIP(name); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, name)
		}
	}
	signed, err := x509.CreateCertificate(rand.Reader, leaf, ca.Leaf, key.Public(), ca.PrivateKey)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

// ownNames are for clients such as curl. Agents need only the first.
func ownNames() []string {
	names := []string{dial.HubName, "localhost"}
	if name, err := os.Hostname(); err == nil && dial.CheckID(name) == nil {
		names = append(names, name)
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return names
}

// Load reads the operator's certificate. Its CA is in caFile, or else is the last certificate of its own file.
func Load(certificateFile, keyFile, caFile string) (tls.Certificate, Authority, error) {
	certificate, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	if err != nil {
		return certificate, Authority{}, fmt.Errorf("reading the hub's certificate and key: %w", err)
	}
	ca := encode("CERTIFICATE", certificate.Certificate[len(certificate.Certificate)-1])
	if caFile != "" {
		text, err := os.ReadFile(caFile)
		if err != nil {
			return certificate, Authority{}, err
		}
		// Only certificates go on: hosts are given this, and the file may hold a key too.
		ca = ""
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				ca += encode(block.Type, block.Bytes)
			}
		}
	}
	authority := Authority{Certificate: ca}
	if err := authority.Verify(certificate); err != nil {
		return certificate, authority, fmt.Errorf("hosts would refuse the certificate %s: %w", certificateFile, err)
	}
	return certificate, authority, nil
}

// Verify checks that a host that pins this CA would accept a certificate that Load read, names aside.
func (a Authority) Verify(certificate tls.Certificate) error {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	if !options.Roots.AppendCertsFromPEM([]byte(a.Certificate)) {
		return errors.New("its CA is not a PEM certificate")
	}
	for _, signed := range certificate.Certificate[1:] {
		options.Intermediates.AppendCertsFromPEM([]byte(encode("CERTIFICATE", signed)))
	}
	_, err := certificate.Leaf.Verify(options)
	return err
}
