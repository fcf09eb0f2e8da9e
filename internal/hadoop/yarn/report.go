package yarn

import (
	"strings"

	"howdah/internal/hadoop/rpc"
)

// State is where an application is in its life.
type State int

// The values of YarnApplicationStateProto.
const (
	New State = iota + 1
	NewSaving
	Submitted
	Accepted
	Running
	// Finished says only that the ApplicationMaster unregistered; its Outcome says how the work went.
	Finished
	Failed
	Killed
)

// Final reports whether the application has ended. Its processes may outlive that by a moment.
func (s State) Final() bool { return s >= Finished }

// Outcome is an application's final status.
type Outcome int

// The values of FinalApplicationStatusProto, where 0 is not yet known.
const (
	OutcomeSucceeded Outcome = iota + 1
	OutcomeFailed
	OutcomeKilled
)

// Report is what the ResourceManager knows of an application.
type Report struct {
	ID                      ApplicationID
	Name, Type, User, Queue string
	Tags                    []string
	State                   State
	Outcome                 Outcome
	Diagnostics             string
	// TrackingURL leads to the application's own page, or else to the ResourceManager's page for it.
	TrackingURL string
	// attempt is below 1 until the scheduler has accepted the application.
	attempt int32
}

// Rejected reports whether the application failed without the scheduler ever accepting it.
func (r Report) Rejected() bool { return r.State == Failed && r.attempt < 1 }

// DisplayID is the id that the application's users know: a job id for MapReduce.
func (r Report) DisplayID() string {
	if r.Type == "MAPREDUCE" {
		return r.ID.JobID()
	}
	return r.ID.String()
}

func decodeReport(f rpc.Fields) Report {
	report := Report{
		ID:          decodeApplicationID(f.Message(1)),
		User:        f.Text(2),
		Queue:       f.Text(3),
		Name:        f.Text(4),
		State:       State(f.Int(8)),
		TrackingURL: f.Text(9),
		Diagnostics: strings.TrimSpace(f.Text(10)),
		Outcome:     Outcome(f.Int(13)),
		attempt:     int32(f.Message(16).Int(2)),
		Type:        f.Text(18),
		Tags:        f.Texts(20),
	}
	if report.TrackingURL == "N/A" {
		report.TrackingURL = ""
	}
	return report
}
