package launch

import "time"

// StderrTailSize is how many bytes from the end of standard error a Result keeps.
const StderrTailSize = 8 << 10

// Result is how an attempt ended.
type Result struct {
	// Failure is set if the command could not start, its output could not be collected, or the
	// job that it submitted did not succeed.
	Failure *Failure `json:"failure,omitempty"`
	// Killed means that the attempt was told to stop before its command ended, or began.
	Killed bool `json:"killed,omitempty"`
	// ExitCode is the command's own, or 128 plus the number of the signal that ended it.
	// It is 0 for a command that never started, so ask Succeeded.
	ExitCode int `json:"exitCode"`
	// Signal is the name of that signal, such as "SIGKILL".
	Signal string `json:"signal,omitempty"`

	// Captured is the output that Spec.Capture asked for. Past the limit it is empty, and OverLimit is set.
	Captured   []byte `json:"captured,omitempty"`
	OverLimit  bool   `json:"overLimit,omitempty"`
	StderrTail string `json:"stderrTail,omitempty"`

	// Diagnostics is YARN's or MapReduce's own account of a kill or a failure.
	Diagnostics string `json:"diagnostics,omitempty"`
	// Counters are those of a followed job, or of counted children, in the JSON that Oozie gives to hadoop:counters. They
	// are empty if the job history server could not give them, and Diagnostics then says why.
	Counters string `json:"counters,omitempty"`

	// Started is zero if the command never started.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended"`
}

// Succeeded reports whether the command ran to its end and exited with 0. It ignores OverLimit.
func (r Result) Succeeded() bool { return r.Failure == nil && !r.Killed && r.ExitCode == 0 }

// Failure is a fault outside the command itself.
type Failure struct {
	Cause   Cause  `json:"cause"`
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Message }

// Cause is the kind of a Failure.
type Cause string

const (
	// SourceMissing is a Resource that does not exist.
	SourceMissing Cause = "source-missing"
	// CannotLocalize is a Resource that could not be read, copied or unpacked.
	CannotLocalize Cause = "cannot-localize"
	// CommandNotFound is a command that is neither in the working directory nor on the PATH.
	CommandNotFound Cause = "command-not-found"
	// CannotStart is any other reason for which the command did not run.
	CannotStart Cause = "cannot-start"
	// CannotCapture is a command that succeeded, but whose output could not be read.
	CannotCapture Cause = "cannot-capture"
	// Withdrawn is an attempt that was barred because its cluster would not take it.
	Withdrawn Cause = "withdrawn"
	// JobFailed is a followed job that failed, was killed, or was never submitted.
	JobFailed Cause = "job-failed"
)

// Failed returns the result of an attempt that ends now, without its command having run.
func Failed(cause Cause, err error) Result {
	return Result{Failure: &Failure{Cause: cause, Message: err.Error()}, Ended: time.Now()}
}
