package job

import "fmt"

// Class is one of Oozie's four kinds of failure. It decides what the job does next.
type Class string

// The failure classes.
const (
	ClassError        Class = "ERROR"         // takes the error edge
	ClassFailed       Class = "FAILED"        // fails the job
	ClassTransient    Class = "TRANSIENT"     // is tried a few more times, then counts as non-transient
	ClassNonTransient Class = "NON_TRANSIENT" // suspends the job
)

// Codes that the interpreter itself gives to actions. Those that begin with HW are Howdah's own.
const (
	CodeExpression  = "EL_ERROR"
	CodeKillNode    = "E0729"
	CodeKillMessage = "E0756"
	CodeTimeout     = "HW001"
)

// Failure is why an attempt did not succeed.
type Failure struct {
	Class   Class  `json:"class"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// Fail returns a failure with a formatted message.
func Fail(class Class, code, format string, args ...any) *Failure {
	return &Failure{Class: class, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Error gives the code and message as Oozie joins them.
func (f *Failure) Error() string {
	if f.Code == "" {
		return f.Message
	}
	return f.Code + ": " + f.Message
}

// External is how an action's work is known outside Howdah.
type External struct {
	ID         string `json:"id,omitempty"`
	Status     string `json:"status,omitempty"`
	TrackerURI string `json:"trackerUri,omitempty"`
	ConsoleURL string `json:"consoleUrl,omitempty"`
	// ChildIDs are the Hadoop jobs that the work has started, joined by commas.
	ChildIDs string `json:"childIds,omitempty"`
	// Stdout and Stderr tell where the logs are: file names on the worker's machine, or URLs.
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	// Waiting says what holds the work up, such as a full queue.
	Waiting string `json:"waiting,omitempty"`
}

// With lays news over what was known. News that lacks the id, as while a cluster is down, only says what the work waits for.
func (e External) With(news External) External {
	if news.ID != "" {
		return news
	}
	e.Waiting = news.Waiting
	return e
}

// NoExternal is what Oozie shows as the id, tracker and console of work that it does itself.
const NoExternal = "-"

// Outcome is how an attempt ended.
type Outcome struct {
	// Failure is nil for a success.
	Failure  *Failure `json:"failure,omitempty"`
	External External `json:"external,omitzero"`
	// Data is the captured output.
	Data map[string]string `json:"data,omitempty"`
	// Stats holds the counters of a MapReduce job as JSON: {"group":{"counter":1}}.
	Stats string `json:"stats,omitempty"`
	// Stderr is the tail of what a failed program wrote.
	Stderr string `json:"stderr,omitempty"`
	// Killed says that the failure is only that the attempt was stopped.
	Killed bool `json:"killed,omitempty"`
}

// CutMessage cuts an error message at Oozie's 500 characters. The record keeps it whole.
func CutMessage(message string) string {
	const limit = 500
	characters := 0
	for i := range message {
		if characters++; characters > limit {
			return message[:i]
		}
	}
	return message
}
