package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"howdah/activities"
	"howdah/internal/job"
)

// This file holds Oozie's rules for moving through a graph. They only change state; dispatch.go acts on it.

// follow does what the node that the path has just entered asks for.
func (j *interpreter) follow(p *Path, step activities.Step) {
	switch {
	case step.Held:
		p.Released = true
		j.enter(p, arriving)
		j.suspend(job.Cause{Node: p.Node, Text: "oozie.suspend.on.nodes names it"})
	case step.Deferred:
		j.enter(p, arriving)
	case step.Taken:
		j.Taken = p.Node
		delete(j.Paths, p.ID)
	case step.End != nil:
		j.end(step.End.Status, step.End.Cause)
	case step.Next != nil:
		j.move(p.Branch, *step.Next)
	case step.Fork != nil:
		delete(j.Paths, p.ID)
		j.Forks[p.Node] = &Fork{Outer: p.Branch, Open: len(step.Fork)}
		for i, edge := range step.Fork {
			j.move(Branch{ID: fmt.Sprintf("%s/%05d", p.Node, i), Fork: p.Node}, edge)
		}
	case step.Failure != nil:
		p.Task = step.Task
		j.settle(p, job.Outcome{Failure: step.Failure})
	case j.ending == nil:
		p.Task = step.Task
		p.Attempt++
		j.enter(p, starting)
	}
}

// move takes an edge. A join lets only the last of its fork's paths through.
func (j *interpreter) move(branch Branch, edge activities.Edge) {
	delete(j.Paths, branch.ID)
	if edge.Join {
		fork := j.Forks[branch.Fork]
		if fork == nil {
			j.end(job.Failed, job.Cause{Node: edge.To, Text: "E0720: the join was reached outside any fork"})
			return
		}
		if fork.Open--; fork.Open > 0 {
			return
		}
		delete(j.Forks, branch.Fork)
		branch = fork.Outer
	}
	p := &Path{Branch: branch, Node: edge.To}
	j.Paths[p.ID] = p
	j.enter(p, arriving)
}

// take applies a report, unless its attempt has been settled by other means.
func (j *interpreter) take(report activities.Report) {
	p := j.atWork[report.Node]
	if p == nil || p.Attempt != report.Attempt {
		return
	}
	switch {
	case report.State == activities.Ended:
		outcome := report.Outcome
		if outcome.Killed && p.Phase == overdue {
			outcome.Failure = job.Fail(job.ClassError, job.CodeTimeout,
				"the action was killed at its time limit of %s; raise howdah.action.timeout if it needs longer", p.Task.Timeout)
		}
		j.settle(p, outcome)
	case p.Phase != starting:
	case report.State == activities.Called:
		j.enter(p, calling)
		j.record(p, activities.Change{Status: job.ActionRunning, Outcome: report.Outcome})
	default:
		j.enter(p, awaited)
		j.record(p, activities.Change{Status: job.ActionRunning, Outcome: report.Outcome, Awaited: p.Attempt})
		if j.awaited == 1 {
			j.awaitAfter = j.revision
		}
	}
}

// hear takes news of a sub-workflow. As in Oozie, a suspended child suspends its parent.
func (j *interpreter) hear(news childNews) {
	p := j.atWork[news.Caller.Node]
	switch {
	case p == nil || j.attemptOf(p) != news.Caller:
	case news.Status == job.Suspended:
		j.suspend(job.Cause{Node: p.Node, Text: "its sub-workflow was suspended"})
	case p.Phase != overdue:
		j.settle(p, activities.ChildOutcome(news.Child, news.Status))
	}
}

// settle decides what follows from an attempt's outcome.
func (j *interpreter) settle(p *Path, outcome job.Outcome) {
	j.enter(p, done)
	p.Due, p.Outcome = time.Time{}, nil
	failure, change := outcome.Failure, activities.Change{Outcome: outcome}
	switch {
	case j.ending != nil && failure != nil:
		// End marks the action as killed. A success is recorded all the same, so that a rerun does not repeat it.
		return
	case j.ending == nil && j.Status == job.Suspended:
		p.Outcome, change.Status = &outcome, job.ActionDone
	case failure == nil:
		p.Retries, change.Status, change.Transition = 0, job.ActionOK, p.Task.OK.To
		j.move(p.Branch, p.Task.OK)
	case failure.Class == job.ClassTransient && p.Retries < p.Task.Transient.Max:
		change.Status = job.StartRetry
		j.rest(p, p.Task.Transient.Delay(p.Retries))
		p.Retries++
	case failure.Class == job.ClassTransient || failure.Class == job.ClassNonTransient:
		p.Retries, change.Status = 0, job.StartManual
		j.enter(p, arriving)
		j.suspend(job.Cause{Node: p.Node, Text: "it could not start"})
	case p.UserRetries < p.Task.UserRetry.Max && p.Task.UserRetry.Admits(failure.Code):
		p.Retries, change.Status = 0, job.UserRetry
		j.rest(p, p.Task.UserRetry.Delay(p.UserRetries))
		p.UserRetries++
	case failure.Class == job.ClassFailed:
		change.Status = job.ActionFailed
		j.end(job.Failed, job.Cause{Node: p.Node, Text: "it failed"})
	default:
		p.Retries, change.Status, change.Transition = 0, job.ActionError, p.Task.Error.To
		j.LastError = p.Node
		j.move(p.Branch, p.Task.Error)
	}
	j.record(p, change)
}

func (j *interpreter) rest(p *Path, delay time.Duration) {
	if delay <= 0 {
		j.enter(p, arriving)
		return
	}
	j.enter(p, resting)
	p.Due = workflow.Now(j.ctx).Add(delay)
	j.setAlarm(p.Due)
}

// ring moves on every path whose time has come.
func (j *interpreter) ring() {
	now := workflow.Now(j.ctx)
	var next time.Time
	for _, p := range j.sortedPaths() {
		switch {
		case p.Due.IsZero():
		case p.Due.After(now):
			if next.IsZero() || p.Due.Before(next) {
				next = p.Due
			}
		case p.Phase == resting:
			p.Due = time.Time{}
			j.enter(p, arriving)
		default:
			p.Due = time.Time{}
			j.enter(p, overdue)
		}
	}
	j.setAlarm(next)
}

func (j *interpreter) suspend(cause job.Cause) {
	if j.Status == job.Running {
		j.Status, j.Cause = job.Suspended, cause
		j.touch()
	}
}

func (j *interpreter) resume() {
	j.Status, j.Cause = job.Running, job.Cause{}
	j.touch()
	for _, p := range j.sortedPaths() {
		if p.Outcome != nil && j.ending == nil {
			j.settle(p, *p.Outcome)
		}
	}
}

// end decides the job's status. The first decision stands.
func (j *interpreter) end(status job.Status, cause job.Cause) {
	if j.ending == nil {
		j.ending = &activities.Ending{Status: status, Cause: cause}
	}
	j.stirred = true
}
