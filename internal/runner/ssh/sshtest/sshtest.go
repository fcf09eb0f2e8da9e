// Package sshtest runs OpenSSH's sshd on loopback for tests. It fails if that is not installed.
package sshtest

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"testing"

	"github.com/skeema/knownhosts"
	"github.com/stretchr/testify/require"
	gossh "golang.org/x/crypto/ssh"

	"howdah/internal/runner/ssh"
)

const sshd = "/usr/sbin/sshd"

// Server lets the test's own account in, with a home folder of its own.
type Server struct {
	Account ssh.Account
	Keys    ssh.Keys
	Home    string

	mu    sync.Mutex
	down  bool
	conns []*net.TCPConn
}

// Start serves until the test ends. Each connection gets an sshd of its own, as under inetd.
func Start(t testing.TB) *Server {
	require.FileExists(t, sshd, "install openssh-server")
	if os.Getuid() == 0 {
		// Debian leaves this to the service manager.
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	me, err := user.Current()
	require.NoError(t, err)
	dir := t.TempDir()
	s := &Server{
		Account: ssh.Account{User: me.Username, Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}, Home: t.TempDir(),
		Keys: ssh.Keys{KeyFile: filepath.Join(dir, "key"), KnownHosts: filepath.Join(dir, "known_hosts")},
	}
	config := filepath.Join(dir, "config")
	for file, content := range map[string]string{
		s.Keys.KnownHosts:                knownhosts.Line([]string{listener.Addr().String()}, NewKey(t, filepath.Join(dir, "host"))) + "\n",
		filepath.Join(dir, "authorized"): string(gossh.MarshalAuthorizedKey(NewKey(t, s.Keys.KeyFile))),
		config: fmt.Sprintf("HostKey %q\nAuthorizedKeysFile %q\nSetEnv %q\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\n",
			filepath.Join(dir, "host"), filepath.Join(dir, "authorized"), "HOME="+s.Home),
	} {
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() { s.serve(t, conn, config) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		s.SetDown(true)
		serving.Wait()
	})
	return s
}

func (s *Server) serve(t testing.TB, conn *net.TCPConn, config string) {
	defer func() { _ = conn.Close() }()
	s.mu.Lock()
	down := s.down
	s.conns = append(s.conns, conn)
	s.mu.Unlock()
	socket, err := conn.File()
	if err != nil {
		t.Errorf("passing a connection to sshd: %v", err)
		return
	}
	defer func() { _ = socket.Close() }()
	if !down {
		cmd := exec.Command(sshd, "-i", "-e", "-f", config)
		cmd.Stdin, cmd.Stdout = socket, socket
		_ = cmd.Run() // It fails whenever a client hangs up.
	}
}

// SetDown cuts every connection, and says whether new ones are cut too.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
	for _, conn := range s.conns {
		_, _ = conn.CloseWrite(), conn.CloseRead()
	}
	s.conns = nil
}

// NewKey writes a private key to the file, and returns its public half.
func NewKey(t testing.TB, file string) gossh.PublicKey {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	block, err := gossh.MarshalPrivateKey(private, "")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(block), 0o600))
	key, err := gossh.NewPublicKey(public)
	require.NoError(t, err)
	return key
}
