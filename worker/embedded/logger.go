package embedded

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
	"google.golang.org/grpc"
)

// serverLogger passes the server's errors to slog. Its warnings concern clusters and become debug messages,
// and the rest is dropped.
type serverLogger struct {
	out *slog.Logger
	// unsettled is set while the services come up and once Stop begins, when they complain of each other's absence.
	unsettled atomic.Bool
}

func newServerLogger(out *slog.Logger) *serverLogger {
	return &serverLogger{out: out.With("source", "temporal")}
}

func (*serverLogger) Debug(string, ...tag.Tag) {}
func (*serverLogger) Info(string, ...tag.Tag)  {}

func (l *serverLogger) Warn(msg string, tags ...tag.Tag)   { l.log(slog.LevelDebug, msg, tags) }
func (l *serverLogger) DPanic(msg string, tags ...tag.Tag) { l.Error(msg, tags...) }

func (l *serverLogger) Error(msg string, tags ...tag.Tag) {
	level := slog.LevelError
	if l.unsettled.Load() {
		level = slog.LevelDebug
	}
	l.log(level, msg, tags)
}

// Fatal spares the process when Stop overtakes the goroutine that was about to serve a port.
func (l *serverLogger) Fatal(msg string, tags ...tag.Tag) {
	if !slices.ContainsFunc(tags, func(t tag.Tag) bool { return t.Value() == grpc.ErrServerStopped.Error() }) {
		l.Panic(msg, tags...)
	}
}

// Panic must not return: the server's code goes on as though the process had ended.
func (l *serverLogger) Panic(msg string, tags ...tag.Tag) {
	l.log(slog.LevelError, msg, tags)
	panic("temporal: " + msg)
}

func (l *serverLogger) log(level slog.Level, msg string, tags []tag.Tag) {
	ctx := context.Background()
	if !l.out.Enabled(ctx, level) {
		return
	}
	attrs := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
	}
	l.out.LogAttrs(ctx, level, msg, attrs...)
}

// clientLogger is for the SDK, which announces each worker's start and stop at info level.
func (l *serverLogger) clientLogger() *slog.Logger {
	return slog.New(warningsOnly{l.out.Handler()})
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// Handle drops the SDK's complaint that a worker which is stopping could not report an activity. The activity is done again.
func (h warningsOnly) Handle(ctx context.Context, record slog.Record) error {
	if strings.HasSuffix(record.Message, context.Canceled.Error()) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h warningsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attrs)}
}

func (h warningsOnly) WithGroup(name string) slog.Handler {
	return warningsOnly{h.Handler.WithGroup(name)}
}
