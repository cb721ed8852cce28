// Package testcert makes certificates for tests.
package testcert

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

	"github.com/stretchr/testify/require"
)

// Cert is a certificate and its key.
type Cert struct {
	CertPEM, KeyPEM string
	TLS             tls.Certificate
}

// NewCA makes a private authority.
func NewCA(tb testing.TB) Cert {
	tb.Helper()
	template := leaf("test CA", time.Now().Add(time.Hour))
	template.IsCA, template.BasicConstraintsValid, template.KeyUsage = true, true, x509.KeyUsageCertSign
	return sign(tb, template, nil)
}

// Issue makes a certificate for a server or a client. name is a host name or an address.
func (c Cert) Issue(tb testing.TB, name string) Cert {
	tb.Helper()
	return sign(tb, leaf(name, time.Now().Add(time.Hour)), &c)
}

// SelfSigned makes a certificate that no authority vouches for.
func SelfSigned(tb testing.TB, name string, notAfter time.Time) Cert {
	tb.Helper()
	return sign(tb, leaf(name, notAfter), nil)
}

// Pool gives a pool that trusts only c.
func (c Cert) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(c.TLS.Leaf)
	return pool
}

func leaf(name string, notAfter time.Time) *x509.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: notAfter.Add(-24 * time.Hour), NotAfter: notAfter,
	}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{name}
	}
	return template
}

func sign(tb testing.TB, template *x509.Certificate, by *Cert) Cert {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	issuer := tls.Certificate{Leaf: template, PrivateKey: key}
	if by != nil {
		issuer = by.TLS
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	require.NoError(tb, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(tb, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(tb, err)
	return Cert{string(certPEM), string(keyPEM), pair}
}
