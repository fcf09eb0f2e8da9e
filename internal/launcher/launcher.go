// Package launcher runs one launch spec, at most once, and leaves a durable result.
//
// A runner fills an attempt's Folder and starts the launcher in a session of its own. The launcher
// creates the marker or exits, runs the command, kills whatever that leaves behind, and renames
// the result into place. So a result means that nothing of the attempt is alive.
package launcher

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"howdah/internal/launch"
)

const (
	// ProgramName is the launcher's own executable.
	ProgramName = "howdah-launcher"
	// HiddenArg, as the first argument of any other program, asks it to be the launcher.
	HiddenArg = "__launcher"

	// KillGrace is how long a killed command has between SIGTERM and SIGKILL.
	KillGrace = 2 * time.Second
	// leftoverGrace is the same for processes that outlive the command. It is YARN's default.
	leftoverGrace = 250 * time.Millisecond

	// lockFD is the first inherited file. A runner may pass a lock there, to be held until exit.
	lockFD = 3
)

// RunIfAsked becomes the launcher, and exits, if the program's first argument is HiddenArg.
// A program that uses the local runner calls it first in main; its tests call it in TestMain.
func RunIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == HiddenArg {
		os.Exit(Main(os.Args[2:]))
	}
}

// Main runs the attempt whose folder is the only argument, and returns the launcher's exit code.
// That is 0 whatever became of the command, unless no result could be left.
func Main(args []string) int {
	if len(args) != 1 || !filepath.IsAbs(args[0]) {
		fmt.Fprintf(os.Stderr, "usage: %s /ATTEMPT/FOLDER\nhowdah starts this program itself, to run one action.\n", ProgramName)
		return 2
	}
	if err := Folder(args[0]).run(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", ProgramName, err)
		return 1
	}
	return 0
}

func (f Folder) run() error {
	syscall.CloseOnExec(lockFD)
	// Signals are caught before the claim, so that whoever sees the marker may send one.
	told, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()

	if won, err := f.claim(strconv.Itoa(os.Getpid())); err != nil || !won {
		return err
	}
	result, err := f.execute(told)
	if err != nil {
		return err
	}
	result.StderrTail = f.StderrTail()
	return writeResult(f.resultFile(), result)
}

// execute returns an error only if processes may still be alive.
func (f Folder) execute(told context.Context) (launch.Result, error) {
	spec, err := f.readSpec()
	if err != nil {
		return launch.Failed(launch.CannotStart, err), nil
	}
	if told.Err() != nil {
		return launch.Result{Killed: true, Ended: time.Now()}, nil
	}
	adoptOrphans()
	result := launch.Result{Started: time.Now()}
	pid, err := f.start(spec, true)
	if err != nil {
		return launch.Failed(startCause(err), err), nil
	}

	exited, childless := reap(pid)
	var status syscall.WaitStatus
	select {
	case status = <-exited:
		result.Ended = time.Now()
		if !adoptsOrphans || !<-childless {
			err = f.killDescendants(leftoverGrace)
		}
	case <-told.Done():
		result.Killed = len(exited) == 0
		if err = f.killDescendants(KillGrace); err == nil {
			status = <-exited
		}
		result.Ended = time.Now()
	}
	if err != nil {
		return launch.Result{}, err
	}
	recordExit(&result, status)
	if spec.Capture != nil && result.Succeeded() {
		f.capture(*spec.Capture, &result)
	}
	return result, nil
}

func (f Folder) readSpec() (launch.Spec, error) {
	data, err := os.ReadFile(f.SpecFile())
	if err != nil {
		return launch.Spec{}, err
	}
	return launch.Decode[launch.Spec](data)
}

// reap collects every child, adopted ones too. When the command ends it sends its status, and then
// whether no other child was left at that moment.
func reap(command int) (exited chan syscall.WaitStatus, childless chan bool) {
	exited, childless = make(chan syscall.WaitStatus, 1), make(chan bool, 1)
	go func() {
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if err != nil && err != syscall.EINTR {
				return
			}
			if pid == command {
				command = 0
				exited <- status
				_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
				childless <- err == syscall.ECHILD
			}
		}
	}()
	return exited, childless
}
