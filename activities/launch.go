package activities

import (
	"context"
	"encoding/json"
	"time"

	"howdah/activities/action"
	"howdah/internal/job"
	"howdah/internal/runner"
)

const (
	// watchTime is how long Attempt watches launched work before it leaves it to Await.
	watchTime = 2 * time.Second
	// pollInterval is how often work is polled if no hint comes.
	pollInterval = time.Second
)

// launch claims the attempt, with its spec, before a runner hears of it.
func (a *Activities) launch(ctx context.Context, r *run, at *attempt, prepare func() (action.Launch, error)) (Report, error) {
	if at.Runner == "" {
		launch, err := prepare()
		if err != nil {
			return Report{}, err
		}
		at.Runner = launch.Runner
		if err := at.Save(ctx, launch); err != nil {
			return Report{}, err
		}
	}
	ends := a.config.Ends.Watch(at.ID)
	defer ends.Stop()
	for deadline := time.Now().Add(watchTime); ; {
		report, err := a.poll(ctx, r.User(), at.Attempt)
		if err != nil || report.State == Ended || time.Now().After(deadline) {
			return report, err
		}
		if err := ends.Wait(ctx, min(pollInterval, time.Until(deadline))); err != nil {
			return Report{}, err
		}
	}
}

// Await polls the attempts that the job's record marks as awaited, and returns those that have ended, once any has.
func (a *Activities) Await(ctx context.Context, key job.RunKey) ([]Report, error) {
	r, err := a.run(ctx, key)
	if err != nil {
		return nil, err
	}
	ends := a.config.Ends.Watch(key.ID)
	defer ends.Stop()
	for {
		attempts, err := a.config.Store.AwaitedAttempts(ctx, key)
		if err != nil || len(attempts) == 0 {
			return nil, err
		}
		var ended []Report
		for _, open := range attempts {
			// One runner's fault must not hide the ends on another.
			if report, err := a.poll(ctx, r.User(), open); err != nil && ctx.Err() == nil {
				a.config.Log.Warn("cannot poll an action; will try again", "job", key.ID, "node", open.Node, "cause", err)
			} else if err == nil && report.State == Ended {
				ended = append(ended, report)
			}
		}
		if len(ended) > 0 {
			return ended, nil
		}
		if err := ends.Wait(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}

func runnerAttempt(user string, key job.AttemptKey) runner.Attempt {
	return runner.Attempt{JobID: string(key.ID), Run: key.Run, Node: key.Node, Number: key.Number, User: user}
}

// poll asks the runner about an attempt, of which only the key and the runner are needed. It submits work that the runner
// does not know, which is safe: the runner's marker lets it start only once.
func (a *Activities) poll(ctx context.Context, user string, open job.Attempt) (Report, error) {
	on, err := a.config.Launching.Runner(open.Runner)
	if err != nil {
		return Report{}, err
	}
	id := runnerAttempt(user, open.AttemptKey)
	status, err := on.Poll(ctx, id)
	if err != nil {
		return Report{}, err
	}
	at := &attempt{Attempt: open}
	if status.State != runner.NotSubmitted && !status.State.Final() {
		return at.underWay(Awaited, action.External(open.Runner, status)), nil
	}
	if at, err = a.attempt(ctx, open.AttemptKey); err != nil || at.Outcome != nil {
		return at.ended(), err
	}
	var launch action.Launch
	if err := json.Unmarshal(at.State, &launch); err != nil {
		return Report{}, err
	}
	if status.State == runner.NotSubmitted {
		if status, err = on.Submit(ctx, id, launch.Spec); err != nil {
			return Report{}, err
		}
	}
	if !status.State.Final() {
		return at.underWay(Awaited, action.External(open.Runner, status)), nil
	}
	if !launch.Keep {
		if err := on.Clean(ctx, id); err != nil {
			a.config.Log.Warn("cannot remove an action's working directory", "job", at.ID, "node", at.Node, "cause", err)
		}
	}
	// The spec is of no more use, and may be large.
	at.State = nil
	return at.end(ctx, launch.Outcome(status))
}
