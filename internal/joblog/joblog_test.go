package joblog

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/secret"
)

var created = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func sample() *Log {
	log := OfWorkflow(job.Workflow{RunKey: job.RunKey{ID: "1-W"}, AppName: "app", User: "me", Created: created})
	log.add(created.Add(3*time.Hour), levelError, "b", "third")
	log.add(created, levelInfo, "", "first")
	log.add(created.Add(time.Hour), levelWarn, "a", "second")
	log.add(time.Time{}, levelInfo, "", "never")
	return log
}

func TestFilters(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "first second third",
		"null":                      "first second third",
		"loglevel=ALL;debug":        "first second third",
		"LogLevel=WARN|ERROR":       "second third",
		"text=@[ab]\\] .*d;limit=1": "second",
		"recent=90m":                "third",
		"start=1;end=2h":            "second",
		"start=2024-01-01T02:00Z":   "third",
		"end=2024-01-01 01:00:00":   "first second",
	} {
		filter, err := ParseFilter(text, created, created.Add(4*time.Hour))
		require.NoError(t, err, text)
		got := regexp.MustCompile(`(?m)\w+$`).FindAllString(string(sample().Text(filter, secret.Masker{})), -1)
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}

func TestFaultyFiltersAreRefused(t *testing.T) {
	for _, text := range []string{"colour=red", "loglevel=LOUD", "limit=0", "limit", "text=(", "recent=1d", "recent=99999999999h", "start=noon", "text=" + strings.Repeat("a", maxFilter)} {
		_, err := ParseFilter(text, created, created)
		assert.ErrorContains(t, err, "logfilter", text)
	}
}

func TestAProgramsOutputCannotPassForAnEntry(t *testing.T) {
	log := OfWorkflow(job.Workflow{RunKey: job.RunKey{ID: "1-W"}, AppName: "app", User: "me"})
	log.addAction(job.Action{Name: "a", Status: job.ActionError, Ended: created, ErrorCode: "JA018", Stderr: "one\r2024 INFO two\n"})
	assert.Equal(t, "2024-01-01 00:00:00,000 ERROR Howdah - USER[me] GROUP[-] TOKEN[] APP[app] JOB[1-W] ACTION[1-W@a] ended ERROR: JA018\n\tone\n\t2024 INFO two\n",
		string(log.Text(Filter{}, secret.Masker{})))
}

func TestAQuickNodeStartsBeforeItEnds(t *testing.T) {
	log := OfWorkflow(job.Workflow{})
	log.addAction(job.Action{Name: "a", Status: job.ActionOK, Started: created.Add(500 * time.Nanosecond), Ended: created})
	assert.Regexp(t, `(?s)started.*ended`, string(log.Text(Filter{}, secret.Masker{})))
}

func FuzzParseFilter(f *testing.F) {
	f.Add("loglevel=WARN|ERROR;text=a.*;limit=3;start=1h;end=2024-01-01T02:00Z;recent=5m")
	whole := string(sample().Text(Filter{}, secret.Masker{}))
	f.Fuzz(func(t *testing.T, text string) {
		if filter, err := ParseFilter(text, created, created); err == nil {
			for line := range strings.Lines(string(sample().Text(filter, secret.Masker{}))) {
				assert.Contains(t, whole, line)
			}
		}
	})
}
