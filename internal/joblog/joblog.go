// Package joblog tells a job's history as a log in the layout of Oozie's. No log is kept: it is made from the job's
// records whenever it is asked for.
package joblog

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"howdah/internal/job"
	"howdah/internal/secret"
	"howdah/internal/store"
)

// Submit is the operation that makes a job.
const Submit = "submit"

type level string

const (
	levelInfo  level = "INFO"
	levelWarn  level = "WARN"
	levelError level = "ERROR"
)

type entry struct {
	at    time.Time
	level level
	// node is the name or number of an action, or empty for the job.
	node    string
	message string
	// audit says that the message names the job itself.
	audit bool
}

// Log is the log of one job.
type Log struct {
	// Created is when the job was submitted.
	Created time.Time

	id               job.ID
	app, user, group string
	entries          []entry
}

// OfWorkflow returns an empty log.
func OfWorkflow(w job.Workflow) *Log {
	return &Log{Created: w.Created, id: w.ID, app: w.AppName, user: w.User, group: w.Group}
}

// OfScheduled returns an empty log.
func OfScheduled(s store.Scheduled) *Log {
	return &Log{Created: s.Created, id: s.ID, app: s.AppName, user: s.User, group: s.Group}
}

// add leaves out what has not happened.
func (l *Log) add(at time.Time, level level, node, format string, args ...any) {
	if !at.IsZero() {
		// The store keeps some times more exactly than others, which would put a quick node's end before its start.
		l.entries = append(l.entries, entry{at: at.Truncate(time.Microsecond), level: level, node: node, message: fmt.Sprintf(format, args...)})
	}
}

// AddAudit adds the submission and the commands, with the fields of Oozie's audit log.
func (l *Log) AddAudit(commands []store.Audit) {
	if len(commands) == 0 || commands[0].Operation != Submit {
		commands = slices.Insert(commands, 0, store.Audit{At: l.Created, User: l.user, Operation: Submit, HTTPStatus: 201})
	}
	for _, c := range commands {
		status := "SUCCESS"
		if c.ErrorCode != "" {
			status = "FAILED"
		}
		l.entries = append(l.entries, entry{at: c.At, level: levelInfo, audit: true, message: fmt.Sprintf(
			"IP [%s], USER [%s], GROUP [%s], APP [%s], JOBID [%s], OPERATION [%s], PARAMETER [%s], STATUS [%s], HTTPCODE [%d], ERRORCODE [%s], ERRORMESSAGE [%s]",
			null(c.Address), who(c), null(l.group), l.app, l.id, c.Operation, null(c.Parameter), status, c.HTTPStatus, null(c.ErrorCode), null(c.ErrorMessage))})
	}
}

func null(text string) string { return cmp.Or(text, "null") }

func who(c store.Audit) string {
	if c.Proxy != "" {
		return c.Proxy + " doAs " + c.User
	}
	return c.User
}

// AddCommands adds the submission and the commands, in plain words.
func (l *Log) AddCommands(commands []store.Audit) {
	l.add(l.Created, levelInfo, "", "submitted")
	for _, c := range commands {
		command := strings.TrimSpace(c.Operation+" "+c.Parameter) + " by " + who(c)
		switch {
		case c.ErrorCode != "":
			l.add(c.At, levelWarn, "", "%s was refused: %s", command, c.ErrorMessage)
		case c.Idle:
			l.add(c.At, levelInfo, "", "%s changed nothing", command)
		case c.Operation != Submit:
			l.add(c.At, levelInfo, "", "%s", command)
		}
	}
}

// Narrow keeps only what concerns that action or, with none named, only what concerns actions if that is asked for.
func (l *Log) Narrow(node string, onlyActions bool) {
	l.entries = slices.DeleteFunc(l.entries, func(e entry) bool { return node != "" && e.node != node || onlyActions && e.node == "" })
}

// Text returns the entries that pass the filter, oldest first, with times in UTC. An entry's later lines begin with a
// tab, so that no user's text can pass for an entry.
func (l *Log) Text(filter Filter, masker secret.Masker) []byte {
	slices.SortStableFunc(l.entries, func(a, b entry) int { return a.at.Compare(b.at) })
	indent := strings.NewReplacer("\r\n", "\n\t", "\n", "\n\t", "\r", "\n\t")
	var out bytes.Buffer
	written := 0
	for _, e := range l.entries {
		if !filter.admits(e) {
			continue
		}
		source := "oozieaudit - "
		if !e.audit {
			action := ""
			if e.node != "" {
				action = l.id.Action(e.node)
			}
			source = fmt.Sprintf("Howdah - USER[%s] GROUP[%s] TOKEN[] APP[%s] JOB[%s] ACTION[%s] ", l.user, cmp.Or(l.group, "-"), l.app, l.id, action)
		}
		// The search sees only masked text, or it could confirm a guess at a secret.
		line := fmt.Sprintf("%s %5s %s", e.at.UTC().Format("2006-01-02 15:04:05,000"), e.level, source+masker.Text(strings.TrimRight(e.message, "\r\n")))
		if filter.text != nil && !filter.text.MatchString(line) {
			continue
		}
		out.WriteString(indent.Replace(line) + "\n")
		if written++; written == filter.limit {
			break
		}
	}
	return out.Bytes()
}
