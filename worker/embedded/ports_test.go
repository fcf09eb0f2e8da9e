package embedded

import (
	"context"
	"crypto/tls"
	"net/netip"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// ownListeners returns the addresses of this process's IP sockets that are bound but have no peer.
func ownListeners(t *testing.T) []string {
	entries, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	var addresses []string
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		require.NoError(t, err)
		if _, err := syscall.Getpeername(fd); err == nil {
			continue
		}
		name, _ := syscall.Getsockname(fd) // Nil unless it is a socket.
		switch name := name.(type) {
		case *syscall.SockaddrInet4:
			addresses = append(addresses, netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port)).String())
		case *syscall.SockaddrInet6:
			addresses = append(addresses, netip.AddrPortFrom(netip.AddrFrom16(name.Addr), uint16(name.Port)).String())
		}
	}
	return addresses
}

func checkHealth(t *testing.T, address string, transport credentials.TransportCredentials, options ...grpc.CallOption) codes.Code {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport))
	require.NoError(t, err)
	defer func() { assert.NoError(t, conn.Close()) }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err = healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{}, options...)
	return status.Code(err)
}

// Not parallel: it counts the sockets of the whole process.
func TestEveryListenerDemandsOurCertificate(t *testing.T) {
	s := start(t, Config{Dir: t.TempDir()})
	var addresses []string
	for service := range s.ports {
		address := s.ports.address(service)
		require.Equal(t, codes.OK, checkHealth(t, address, credentials.NewTLS(s.tls), grpc.WaitForReady(true)), service)
		addresses = append(addresses, address)
	}
	// Retried, since a socket that is still connecting has no peer either.
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.ElementsMatch(c, addresses, ownListeners(t))
	}, time.Minute, 10*time.Millisecond)

	other, err := newMutualTLS()
	require.NoError(t, err)
	other.RootCAs = s.tls.RootCAs
	for _, address := range addresses {
		assert.True(t, netip.MustParseAddrPort(address).Addr().IsLoopback())
		for name, transport := range map[string]credentials.TransportCredentials{
			"no TLS":              insecure.NewCredentials(),
			"no certificate":      credentials.NewTLS(&tls.Config{RootCAs: s.tls.RootCAs, ServerName: serverName}),
			"another certificate": credentials.NewTLS(other),
		} {
			assert.Equal(t, codes.Unavailable, checkHealth(t, address, transport), "%s at %s", name, address)
		}
	}
}
