// Package ssh runs attempts as detached processes on other hosts.
//
// An attempt's folder on the host is the whole truth about it (see remote.sh), so neither a dropped connection nor the
// death of this process disturbs it.
package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"howdah/internal/launch"
	"howdah/internal/runner"
)

// pruneInterval is how often an account's old folders are looked for.
const pruneInterval = 24 * time.Hour

// Config is what the runners need.
type Config struct {
	Keys Keys
	// LostAfter is how long a host may fail to answer before the attempts on it count as lost.
	LostAfter time.Duration
	Hint      runner.Hint
	Log       *slog.Logger
}

// Runners holds a Runner for each account. Whether a job may use an account is for the caller to decide.
type Runners struct {
	config   Config
	life     context.Context
	end      context.CancelFunc
	watching sync.WaitGroup

	mu       sync.Mutex
	accounts map[Account]*Runner
}

// New connects to nothing.
func New(config Config) *Runners {
	life, end := context.WithCancel(context.Background())
	return &Runners{config: config, life: life, end: end, accounts: map[Account]*Runner{}}
}

// For returns the account's runner.
func (rs *Runners) For(account Account) *Runner {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.accounts[account] == nil {
		rs.accounts[account] = &Runner{
			all: rs, attempts: map[string]*watched{}, added: make(chan struct{}, 1),
			host: connection{keys: rs.config.Keys, account: account, life: rs.life, slots: make(chan struct{}, sessionsAtOnce)},
		}
	}
	return rs.accounts[account]
}

// At returns the runner at an Account's Address.
func (rs *Runners) At(address string) (runner.Runner, error) {
	account, err := ParseAccount(strings.TrimPrefix(address, Scheme+"://"), "", 22)
	if err != nil {
		return nil, err
	}
	return rs.For(account), nil
}

// Close hangs up. The commands run on.
func (rs *Runners) Close() {
	rs.end()
	rs.watching.Wait()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.accounts {
		r.host.drop(nil)
	}
}

// Runner is a runner.Runner for one account. Of a spec it takes the command, literal arguments and the capture of
// standard output. The command runs in the account's home folder.
type Runner struct {
	all  *Runners
	host connection
	// added tells the watcher of a new attempt.
	added chan struct{}

	mu sync.Mutex
	// attempts are those seen to run and not yet to end, by the name of their folder.
	attempts map[string]*watched
	watching bool
	// failingSince is zero while the host answers.
	failingSince time.Time
	pruned       time.Time
}

func folder(attempt runner.Attempt) string {
	return runner.JobFolder(attempt.JobID) + "." + attempt.Folder()
}

// Check logs in and sees that the wrapper can work, without starting anything.
func (r *Runner) Check(ctx context.Context) error {
	_, err := r.call(ctx, "check")
	return err
}

func (r *Runner) call(ctx context.Context, operation string, args ...string) ([][]byte, error) {
	reply, err := r.host.call(ctx, operation, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.failingSince = time.Time{}
	} else if ctx.Err() == nil && r.failingSince.IsZero() {
		r.failingSince = time.Now()
		r.all.config.Log.Warn("an ssh host does not answer", "cause", err)
	}
	return reply, err
}

func (r *Runner) givenUp() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.failingSince.IsZero() && time.Since(r.failingSince) >= r.all.config.LostAfter
}

// Submit implements runner.Runner.
func (r *Runner) Submit(ctx context.Context, attempt runner.Attempt, spec launch.Spec) (runner.Status, error) {
	var limit int64
	if spec.Capture != nil {
		limit = spec.Capture.Limit
	}
	args := []string{folder(attempt), strconv.FormatInt(limit, 10), spec.Command}
	for _, arg := range spec.Args {
		args = append(args, arg.Expand(nil, func(string) string { return "" }))
	}
	if _, err := r.call(ctx, "submit", args...); errors.Is(err, ErrSetup) {
		// As on a full disk. Once the attempt is barred, it is certain that nothing has run.
		status, killErr := r.Kill(ctx, attempt)
		if killErr == nil && status.ExternalID == noProcess {
			status.Result = new(launch.Failed(launch.CannotStart, err))
		}
		return status, killErr
	} else if err != nil {
		return runner.Status{}, err
	}
	status, err := r.ask(ctx, "poll", attempt)
	if status.State.Final() {
		r.all.config.Hint(attempt.JobID)
	}
	return status, err
}

// Poll implements runner.Runner. It costs nothing for an attempt that the watcher still sees running.
func (r *Runner) Poll(ctx context.Context, attempt runner.Attempt) (runner.Status, error) {
	if status, ok := r.stillRunning(attempt); ok {
		return status, nil
	}
	return r.ask(ctx, "poll", attempt)
}

// Kill implements runner.Runner. The command's process group gets SIGTERM, and SIGKILL five seconds later.
func (r *Runner) Kill(ctx context.Context, attempt runner.Attempt) (runner.Status, error) {
	return r.ask(ctx, "kill", attempt)
}

// Clean implements runner.Runner. The host never holds the spec, so this only lets the folder be removed in a week.
func (r *Runner) Clean(ctx context.Context, attempt runner.Attempt) error {
	r.mu.Lock()
	prune := time.Since(r.pruned) > pruneInterval
	if prune {
		r.pruned = time.Now()
	}
	r.mu.Unlock()
	reply, err := r.call(ctx, "clean", folder(attempt), strconv.FormatBool(prune))
	if err == nil && len(reply[0]) > 0 {
		return runner.ErrActive
	}
	return err
}

func (r *Runner) ask(ctx context.Context, operation string, attempt runner.Attempt) (status runner.Status, err error) {
	reply, err := r.call(ctx, operation, folder(attempt))
	switch {
	case err == nil:
		status, err = parseStatus(reply)
	case ctx.Err() == nil && r.givenUp():
		status, err = runner.Status{State: runner.Lost, Reason: fmt.Sprintf(
			"the host has not answered for %s, and the command may still be running there (%v)", r.all.config.LostAfter, err)}, nil
	}
	if err != nil {
		return runner.Status{}, err
	}
	return r.note(attempt, status), nil
}

// noProcess is the external id of an attempt that never had a wrapper.
const noProcess = "-"

// parseStatus reads the reply of op_poll.
func parseStatus(reply [][]byte) (runner.Status, error) {
	header, stderr, _ := bytes.Cut(reply[0], []byte("\n"))
	var state string
	var limit int
	status := runner.Status{State: runner.Ended}
	_, err := fmt.Sscan(string(header), &state, &status.ExternalID, &limit)
	code, notNumber := strconv.Atoi(state)
	switch {
	case err != nil:
	case state == "new":
		return runner.Status{State: runner.NotSubmitted}, nil
	case state == "running":
		status.State = runner.Running
		return status, nil
	case state == "lost":
		status.State, status.Reason = runner.Lost, "its wrapper was killed, or the host restarted, before an exit status was recorded"
		return status, nil
	case state == "killed":
		status.Result = &launch.Result{Killed: true, StderrTail: string(stderr)}
		return status, nil
	case notNumber == nil && len(reply) == 2:
		status.Result = &launch.Result{ExitCode: code, StderrTail: string(stderr), OverLimit: len(reply[1]) > limit}
		if !status.Result.OverLimit {
			status.Result.Captured = reply[1]
		}
		return status, nil
	}
	return runner.Status{}, fmt.Errorf("%w: its reply %.100q cannot be read", ErrSetup, header)
}
