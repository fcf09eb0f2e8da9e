package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"howdah/internal/hadoop/yarn"
	"howdah/internal/launch"
	"howdah/internal/launcher/appmaster"
)

// containerGrace is KillGrace in a container that YARN has signalled. By default its SIGKILL
// follows in 250 ms, and the result must be written before that.
const containerGrace = 120 * time.Millisecond

// container is a YARN container's own folder. There the command stays in the launcher's process
// group, which YARN kills even if the launcher is dead.
type container struct {
	Folder
	signals chan os.Signal
}

func runInContainer(args []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	c := container{Folder(dir), make(chan os.Signal, 1)}
	signal.Notify(c.signals, stopSignals...)
	told, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()
	return appmaster.Run(told, args, c)
}

// Execute implements appmaster.Stage.
func (c container) Execute(stop context.Context, spec launch.Spec) (launch.Result, error) {
	dismiss, err := postSentry()
	if err != nil {
		return launch.Failed(launch.CannotStart, fmt.Errorf("start /bin/sh to watch the launcher: %w", err)), nil
	}
	result, err := c.execute(stop, spec, c)
	if err == nil {
		dismiss()
	}
	return result, err
}

// postSentry leaves a shell that kills the container's process group if the launcher dies before calling dismiss.
// The NodeManager means to do that, but may delete its note of the group's id first, and the command would then run on.
func postSentry() (dismiss func(), err error) {
	if os.Getenv("JVM_PID") != strconv.Itoa(syscall.Getpgrp()) {
		return func() {}, nil // The group is the NodeManager's own, as on a node without setsid.
	}
	orders, post, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// It is orphaned at once, so that it is not taken for something that the command left running.
	sentry := exec.Command("/bin/sh", "-c", "(read -r line <&3 || kill -KILL 0) &")
	sentry.ExtraFiles = []*os.File{orders}
	if err := errors.Join(sentry.Run(), orders.Close()); err != nil {
		return nil, err
	}
	return func() {
		// Both fail only if it has been killed along with the command.
		_, _ = post.WriteString("\n")
		_ = post.Close()
	}, nil
}

func (container) ownGroup() bool { return false }

// interrupted reports whether YARN has signalled the group. The command may have ended by that
// signal, even with 0, before Go has delivered it here. Signals are delivered in order, so it has
// come by the time that a later one has.
func (c container) interrupted() bool {
	later := make(chan os.Signal, 1)
	signal.Notify(later, syscall.SIGWINCH)
	if syscall.Kill(os.Getpid(), syscall.SIGWINCH) == nil {
		<-later
	}
	signal.Stop(later)
	return len(c.signals) > 0
}

func (c container) kill(cause error) error {
	if errors.Is(cause, yarn.ErrDisowned) {
		return c.killDescendants(syscall.SIGTERM, KillGrace)
	}
	// The command has had YARN's SIGTERM, and another would cut its handler short.
	return c.killDescendants(0, containerGrace)
}
