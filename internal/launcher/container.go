package launcher

import (
	"context"
	"errors"
	"os"
	"os/signal"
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
	return c.execute(stop, spec, c)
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
