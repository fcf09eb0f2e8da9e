package yarn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/internal/hadoop/rpc"
	"howdah/internal/hadoop/yarn"
	"howdah/internal/launch"
	"howdah/internal/runner"
)

// Launchers that await children are counted from their tags, so that every worker sees them all.
const (
	awaitingTag    = "howdah-awaits-children"
	needsTagPrefix = "howdah-needs-mb:"
)

const (
	// maxMasterShare keeps part of a queue for the children's tasks, even if masters may fill it all.
	maxMasterShare = 0.75
	// gatePause is how often a full queue is looked at, besides whenever one of our attempts ends.
	gatePause = 2 * time.Second
)

// gate holds back launchers that await children, so that one queue cannot fill with them and leave
// the children no room. Each is counted together with one child's ApplicationMaster. One is always let in.
type gate struct {
	runner *Runner
	queue  string
	// turn is held from counting the launchers until the next one is among them. It guards placed.
	turn lock
	// placed is the queue that YARN's placement rules last chose for each user.
	placed map[string]string
	wake   chan struct{}

	// Under Runner.mu.
	waiting []*task
	serving bool
	reason  string
}

func (r *Runner) gateFor(spec launch.Spec) *gate {
	queue := withDefaults(spec.Container).Queue
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.gates[queue] == nil {
		r.gates[queue] = &gate{runner: r, queue: queue, turn: make(lock, 1), placed: map[string]string{}, wake: make(chan struct{}, 1)}
	}
	return r.gates[queue]
}

// enter submits the attempt, or puts it in line. The line is only in memory: after a restart the
// attempts in it are NotSubmitted.
func (g *gate) enter(ctx context.Context, t *task, spec launch.Spec) (runner.Status, error) {
	r := g.runner
	r.mu.Lock()
	first := len(g.waiting) == 0
	r.mu.Unlock()
	if first {
		if status, admitted, err := g.admit(ctx, t, spec); admitted || err != nil {
			return status, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	t.gate, t.spec = g, spec
	g.waiting = append(g.waiting, t)
	if !g.serving {
		g.serving = true
		r.clusters.spawn(g.serve)
	}
	return t.status(), nil
}

// leaveGate needs t.busy.
func (t *task) leaveGate() {
	t.user.runner.mu.Lock()
	defer t.user.runner.mu.Unlock()
	if g := t.gate; g != nil {
		g.waiting = slices.DeleteFunc(g.waiting, func(waiting *task) bool { return waiting == t })
		t.gate, t.spec = nil, launch.Spec{}
	}
}

// serve submits the attempts in line, in order, as room appears.
func (g *gate) serve() {
	r := g.runner
	ctx := r.clusters.ctx
	for ctx.Err() == nil {
		r.mu.Lock()
		if g.serving = len(g.waiting) > 0; !g.serving {
			r.mu.Unlock()
			return
		}
		next := g.waiting[0].attempt
		r.mu.Unlock()
		moved := false
		_, _ = r.with(ctx, next, func(t *task) (runner.Status, error) { // It fails only once ctx is done.
			moved = g.advance(ctx, t)
			return runner.Status{}, nil
		})
		if !moved {
			pause(ctx, gatePause, g.wake)
		}
	}
}

// advance reports whether the attempt has left the line.
func (g *gate) advance(ctx context.Context, t *task) bool {
	g.runner.mu.Lock()
	held, spec := t.gate == g, t.spec
	g.runner.mu.Unlock()
	if !held {
		return true
	}
	// Another worker may have submitted or killed it meanwhile.
	_, err := t.refresh(ctx)
	if _, seen := t.recall(); err == nil && seen.State == runner.NotSubmitted {
		var admitted bool
		if _, admitted, err = g.admit(ctx, t, spec); !admitted && err == nil {
			return false
		}
	}
	t.leaveGate()
	if _, seen := t.recall(); !seen.active() {
		t.heldFailure = err
		g.runner.config.Hint(t.attempt.JobID)
	}
	return true
}

// admit submits the attempt if the queue has room for it.
func (g *gate) admit(ctx context.Context, t *task, spec launch.Spec) (status runner.Status, admitted bool, err error) {
	if err := g.turn.acquire(ctx); err != nil {
		return status, false, err
	}
	defer g.turn.release()
	reason, err := g.obstacle(ctx, t.user, withDefaults(spec.Container))
	if err != nil {
		return status, false, err
	}
	if reason != "" {
		g.runner.mu.Lock()
		defer g.runner.mu.Unlock()
		g.reason = reason
		return status, false, nil
	}
	if status, err = t.submit(ctx, spec); err != nil {
		return status, false, err
	}
	if id, err := yarn.ParseApplicationID(status.ExternalID); err == nil {
		if report, err := t.user.client.Report(ctx, id); err == nil {
			g.placed[t.user.name] = report.Queue
		}
	}
	return status, true, nil
}

// obstacle says why another launcher must wait, or returns "".
func (g *gate) obstacle(ctx context.Context, u *user, container launch.Container) (string, error) {
	queue := cmp.Or(g.placed[u.name], g.queue)
	present, err := u.client.Live(ctx, awaitingTag)
	present = slices.DeleteFunc(present, func(report yarn.Report) bool { return !sameQueue(report.Queue, queue) })
	if err != nil || len(present) == 0 {
		return "", err
	}
	full := fmt.Sprintf("Held back so that child jobs have room: the queue %s has %d launcher(s) waiting for children", queue, len(present))
	if limit := g.runner.config.MaxAwaiting; limit > 0 {
		if len(present) < limit {
			return "", nil
		}
		return full + ", which is the configured limit.", nil
	}
	limits, err := u.client.QueueLimits(ctx, present[0].Queue)
	if err != nil && rpc.Exception(err) == "" {
		return "", err
	}
	// A queue that YARN will not describe has no room that can be counted on.
	room, taken := int(float64(limits.MemoryMB)*min(limits.MasterShare, maxMasterShare)), 0
	for _, report := range present {
		taken += needsOf(report)
	}
	if needs := g.runner.needs(container); taken+needs > room {
		return fmt.Sprintf("%s. With their children's masters they need %d MB of the %d MB that it has for that, and this one needs %d MB.", full, taken, room, needs), nil
	}
	return "", nil
}

// sameQueue allows for a queue's two names, such as "etl" and "root.batch.etl".
func sameQueue(a, b string) bool {
	return strings.HasSuffix("."+a, "."+b) || strings.HasSuffix("."+b, "."+a)
}

// needs is the memory that YARN gives a launcher and one child's master.
func (r *Runner) needs(container launch.Container) int {
	setting := func(name string, standard int) int {
		if value, err := strconv.Atoi(r.hadoop.Get(name)); err == nil && value > 0 {
			return value
		}
		return standard
	}
	step := setting("yarn.scheduler.minimum-allocation-mb", 1024)
	roundUp := func(mb int) int { return (mb + step - 1) / step * step }
	return roundUp(container.MemoryMB) + roundUp(setting("yarn.app.mapreduce.am.resource.mb", 1536))
}

func needsOf(launcher yarn.Report) int {
	for _, tag := range launcher.Tags {
		if digits, ok := strings.CutPrefix(tag, needsTagPrefix); ok {
			mb, _ := strconv.ParseUint(digits, 10, 31)
			return int(mb)
		}
	}
	return 0
}
