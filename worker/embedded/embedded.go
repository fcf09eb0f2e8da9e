// Package embedded runs a Temporal server inside this process, on one SQLite file.
//
// It is the only package that imports Temporal's server, which takes minutes to compile: keep it out of unit tests.
package embedded

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
)

// Namespace is the one namespace that the server holds.
const Namespace = "howdah"

const (
	defaultRetention = 7 * 24 * time.Hour

	// workerServiceDelay keeps Temporal's own worker, which runs Schedules and housekeeping, out of the way of
	// the first job. A short run ends without paying for it.
	workerServiceDelay = time.Second
)

// Config says where and how the server runs.
type Config struct {
	// Dir holds the database. It is created if missing, and serves one process at a time.
	Dir string
	// Logger receives the server's errors, and its warnings at debug level. Nil means slog.Default.
	Logger *slog.Logger
	// Retention is how long Temporal keeps the history of a closed workflow. Zero means seven days.
	Retention time.Duration
}

// A Server is a running Temporal. Its ports are on loopback, and answer only to the holder of ClientOptions.
type Server struct {
	lock       *flock.Flock
	logger     *serverLogger
	database   *config.SQL
	ports      ports
	tls        *tls.Config
	core       temporal.Server
	stopping   chan struct{}
	background sync.WaitGroup
	stop       func() error
}

// Start returns once the server takes requests. ctx bounds only the start.
// Everything acknowledged is on disk, so the process may exit without calling Stop.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	if cfg.Dir == "" || cfg.Retention < 0 {
		return nil, errors.New("start Temporal: it needs a folder, and a retention that is not negative")
	}
	// The first worker in a process, Temporal's own included, would otherwise spend a quarter of a second
	// hashing the executable to name its build.
	worker.SetBinaryChecksum("howdah")

	lock, err := lockDir(cfg.Dir)
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	s := &Server{lock: lock, logger: newServerLogger(cmp.Or(cfg.Logger, slog.Default())), stopping: make(chan struct{})}
	if err := s.start(ctx, cfg); err != nil {
		return nil, errors.Join(fmt.Errorf("start Temporal in %s: %w", cfg.Dir, err), lock.Unlock())
	}
	s.stop = sync.OnceValue(s.shutDown)
	s.background.Go(s.runWorkerService)
	return s, nil
}

// ClientOptions returns the address, namespace and certificate that a client needs, and a logger for it.
func (s *Server) ClientOptions() client.Options {
	return client.Options{
		HostPort:  s.ports.address(primitives.FrontendService),
		Namespace: Namespace,
		Logger:    sdklog.NewStructuredLogger(s.logger.clientLogger()),
		ConnectionOptions: client.ConnectionOptions{
			TLS:             s.tls.Clone(),
			GrpcCompression: &client.GrpcCompressionNone{}, // Gzip gains nothing on loopback.
		},
	}
}

// Stop shuts the server down and frees its folder. It gives open polls a second to end.
func (s *Server) Stop() error {
	return s.stop()
}

// lockDir keeps out a second process, which would start and then fight with the first over the shard.
func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "temporal.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("another Howdah is using %s; stop it, or choose another state folder", dir)
	}
	return lock, nil
}

func (s *Server) start(ctx context.Context, cfg Config) (err error) {
	if s.database, err = prepareDatabase(ctx, cfg.Dir, cmp.Or(cfg.Retention, defaultRetention)); err != nil {
		return err
	}
	if s.tls, err = newMutualTLS(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s.ports = reservePorts()
	s.core, err = s.startServices(primitives.FrontendService, primitives.HistoryService, primitives.MatchingService)
	if err != nil {
		return err
	}
	if err := s.awaitFrontend(ctx); err != nil {
		return errors.Join(err, s.core.Stop())
	}
	return nil
}

// awaitFrontend waits out the moment in which the frontend listens, but turns callers away as not healthy yet.
func (s *Server) awaitFrontend(ctx context.Context) error {
	s.logger.unsettled.Store(true)
	defer s.logger.unsettled.Store(false)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ; time.Sleep(2 * time.Millisecond) {
		c, err := client.DialContext(ctx, s.ClientOptions())
		if err == nil {
			c.Close()
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
	}
}

func (s *Server) startServices(services ...primitives.ServiceName) (temporal.Server, error) {
	var names []string
	for _, service := range services {
		names = append(names, string(service))
	}
	server, err := temporal.NewServer(
		temporal.ForServices(names),
		temporal.WithConfig(staticConfig(s.database, s.ports)),
		temporal.WithDynamicConfigClient(dynamicConfig()),
		// Static hosts replace ringpop: no gossip port, and no stale members to wait for after a crash.
		temporal.WithStaticHosts(s.ports.hosts()),
		temporal.WithTLSConfigFactory(tlsProvider{s.tls}),
		temporal.WithLogger(s.logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
	)
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

func (s *Server) runWorkerService() {
	select {
	case <-s.stopping:
		return
	case <-time.After(workerServiceDelay):
	}
	service, err := s.startServices(primitives.WorkerService)
	if err != nil {
		s.logger.out.Error("Temporal's worker service did not start, so Schedules will not fire; restart Howdah", "error", err)
		return
	}
	<-s.stopping
	if err := service.Stop(); err != nil {
		s.logger.out.Error("Temporal's worker service did not stop", "error", err)
	}
}

func (s *Server) shutDown() error {
	s.logger.unsettled.Store(true)
	close(s.stopping)
	s.background.Wait()
	return errors.Join(s.core.Stop(), s.lock.Unlock())
}
