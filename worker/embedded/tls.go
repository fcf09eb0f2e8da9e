package embedded

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const serverName = "temporal.howdah.invalid"

// newMutualTLS makes a certificate that is never written down, and a configuration for both ends of a
// connection that presents it and trusts nothing else.
func newMutualTLS() (*tls.Config, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, fmt.Errorf("generate a TLS key: %w", err)
	}
	template := &x509.Certificate{
		DNSNames: []string{serverName},
		// It dies with the process, so no setting of the clock should make it invalid.
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, fmt.Errorf("create a TLS certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("read back the TLS certificate: %w", err)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}},
		ServerName:   serverName,
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}

// tlsProvider gives every one of Temporal's listeners and clients the same configuration.
type tlsProvider struct{ config *tls.Config }

func (p tlsProvider) GetInternodeServerConfig() (*tls.Config, error) { return p.config, nil }
func (p tlsProvider) GetInternodeClientConfig() (*tls.Config, error) { return p.config, nil }
func (p tlsProvider) GetFrontendServerConfig() (*tls.Config, error)  { return p.config, nil }
func (p tlsProvider) GetFrontendClientConfig() (*tls.Config, error)  { return p.config, nil }

func (p tlsProvider) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return p.config, nil }

func (tlsProvider) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
