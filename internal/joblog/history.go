package joblog

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/internal/job"
	"howdah/internal/store"
)

// labelled joins labels and values, given in turn, and leaves out those that have no value.
func labelled(pairs ...string) string {
	var text strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" && pair[1] != job.NoExternal {
			text.WriteString(pair[0] + pair[1])
		}
	}
	return text.String()
}

func (l *Log) addEnd(at time.Time, node string, status job.Status, detail string) {
	level := levelError
	if status == job.Succeeded || status == job.Skipped || status == job.Ignored {
		level = levelInfo
	}
	if status.Ended() {
		l.add(at, level, node, "ended %s%s", status, detail)
	}
}

// AddWorkflow adds the latest run, and the failed attempts of all runs.
func (l *Log) AddWorkflow(ctx context.Context, from *store.Store, w job.Workflow) error {
	actions, err := from.Actions(ctx, w.ID, store.Everything)
	if err != nil {
		return err
	}
	attempts, err := from.EndedAttempts(ctx, w.ID, "")
	if err != nil {
		return err
	}
	l.add(w.Started, levelInfo, "", "run %d started", w.Run)
	// told holds the standard error that has been added for each node.
	told := map[string]string{}
	for _, attempt := range attempts {
		if outcome := attempt.Outcome; outcome.Failure != nil && !outcome.Killed {
			told[attempt.Node] = outcome.Stderr
			l.add(attempt.Ended, levelWarn, attempt.Node, "attempt %d of run %d failed: %v%s", attempt.Number, attempt.Run, outcome.Failure,
				labelled("\nstandard error is at ", outcome.External.Stderr, "\n", outcome.Stderr))
		}
	}
	for _, action := range actions {
		if action.Stderr == told[action.Name] {
			action.Stderr = ""
		}
		l.addAction(action)
	}
	cause := labelled(" at ", w.Cause.Node, ": ", w.Cause.Text)
	if w.Status == job.Suspended && w.Cause.Node != "" {
		l.add(w.Modified, levelWarn, "", "is suspended%s", cause)
	}
	l.addEnd(w.Ended, "", w.Status, cause)
	return nil
}

func (l *Log) addAction(a job.Action) {
	l.add(a.Started, levelInfo, a.Name, "started %s", a.Type)
	level := levelInfo
	if a.Status != job.ActionOK || a.ErrorCode != "" {
		level = levelError
	}
	if a.Status.Ended() {
		l.add(a.Ended, level, a.Name, "ended %s%s", a.Status, labelled(", going to ", a.Transition, ", external id ", a.External.ID,
			", Hadoop jobs ", a.External.ChildIDs, ": ", a.ErrorCode, ": ", a.ErrorMessage, "\nstandard output is at ", a.External.Stdout, "\n", a.Stderr))
	}
}

// AddCoordinator adds the making of the given actions, the latest end of each, and the coordinator's own.
func (l *Log) AddCoordinator(c store.Coordinator, actions []store.CoordinatorAction) {
	for _, a := range actions {
		node := strconv.Itoa(a.Number)
		l.add(a.Created, levelInfo, node, "materialized for %s", c.State.Times.Processing.Format(a.Nominal))
		l.addEnd(a.Modified, node, a.Status, labelled(", workflow ", string(a.Workflow.ID), ": ", a.ErrorCode, ": ", a.ErrorMessage))
	}
	l.addEnd(c.Modified, "", c.Status, labelled(": ", c.State.Cause))
}

// AddBundle adds the submission and end of each coordinator, and the bundle's own end.
func (l *Log) AddBundle(ctx context.Context, from *store.Store, b store.Bundle) error {
	coordinators, err := from.BundleCoordinators(ctx, b.ID)
	for _, c := range coordinators {
		l.add(c.Created, levelInfo, c.AppName, "submitted as %s", c.ID)
		l.addEnd(c.Modified, c.AppName, c.Status, labelled(": ", c.State.Cause))
	}
	l.addEnd(b.Modified, "", b.Status, labelled(": ", b.State.Cause))
	return err
}
