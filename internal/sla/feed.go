package sla

import (
	"cmp"
	"time"
)

// Step is a point in the life of work, in the words of the feed that Oozie 3 gave to outside monitors.
type Step string

// The steps. Work is created, may start, and ends in one of the last three.
const (
	Created   Step = "CREATED"
	Started   Step = "STARTED"
	Succeeded Step = "SUCCEEDED"
	Killed    Step = "KILLED"
	Failed    Step = "FAILED"
)

// Entry is one event of the feed, with the record as it then was.
type Entry struct {
	Sequence int64     `json:"sequence"`
	Step     Step      `json:"step"`
	At       time.Time `json:"at"`
	Record   Record    `json:"record"`
}

// Feed returns an entry, as yet without its number, for each step that the work has taken since the last call.
func (r *Record) Feed() []Entry {
	entries := []Entry{{Step: Created, At: r.Created}}
	if !r.Started.IsZero() {
		entries = append(entries, Entry{Step: Started, At: r.Started})
	}
	switch {
	case r.Ended.IsZero():
	case r.Succeeded:
		entries = append(entries, Entry{Step: Succeeded, At: r.Ended})
	case r.JobStatus == string(Killed):
		entries = append(entries, Entry{Step: Killed, At: r.Ended})
	default:
		entries = append(entries, Entry{Step: Failed, At: r.Ended})
	}
	entries, r.Fed = entries[r.Fed:], len(entries)
	for i := range entries {
		entries[i].Record = *r
	}
	return entries
}

// FeedName is the application's name in the feed, which a block of version 0.1 gives itself.
func (r *Record) FeedName() string { return cmp.Or(r.Older["app-name"], r.AppName) }
