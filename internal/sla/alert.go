package sla

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Alert returns the subject and plain-text body of the mail for a miss. They keep Oozie's layout, on which mail filters rely.
func (r *Record) Alert(event Event, link func(id string) string) (subject, body string) {
	var b strings.Builder
	section := func(heading string, fields ...string) {
		b.WriteString(heading + ":\n")
		for i := 0; i < len(fields); i += 2 {
			// The indent keeps a user's second line from passing for a field.
			if lines := strings.FieldsFunc(fields[i+1], func(c rune) bool { return c == '\n' || c == '\r' }); len(lines) > 0 {
				b.WriteString("  " + fields[i] + " - " + strings.Join(lines, "\n    ") + "\n")
			}
		}
	}
	parentLink, expected, actual := "N/A", "-1", "-1"
	if r.ParentID != "" {
		parentLink = link(r.ParentID)
	}
	if r.MaxDuration != nil {
		expected = wholeMinutes(*r.MaxDuration)
	}
	if d, known := r.Duration(); known {
		actual = wholeMinutes(d)
	}
	section("Status", "SLA Status", string(event), "Job Status", r.JobStatus, "Notification Message", r.Message)
	section("Job Details", "App Name", r.AppName, "App Type", string(r.AppType), "User", r.User, "Job ID", r.ID, "Job URL", link(r.ID),
		"Parent Job ID", cmp.Or(r.ParentID, "N/A"), "Parent Job URL", parentLink, "Upstream Apps", r.Upstream)
	section("SLA Details", "Nominal Time", javaDate(r.Nominal),
		"Expected Start Time", javaDate(r.ExpectedStart()), "Actual Start Time", javaDate(r.Started),
		"Expected End Time", javaDate(r.ExpectedEnd()), "Actual End Time", javaDate(r.Ended),
		"Expected Duration (in mins)", expected, "Actual Duration (in mins)", actual)
	return fmt.Sprintf("OOZIE - SLA %s (AppName=%s, JobID=%s)", event, r.AppName, r.ID), b.String()
}

func wholeMinutes(d time.Duration) string { return strconv.FormatInt(int64(d/time.Minute), 10) }

func javaDate(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("Mon Jan 02 15:04:05 MST 2006")
}
