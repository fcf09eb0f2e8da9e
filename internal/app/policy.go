package app

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"howdah/hpdl"
)

// Oozie's defaults for retries.
const (
	userRetryMinutes   = 10
	transientRetries   = 3
	transientInterval  = 10
	exponentialBackoff = "exponential"
)

// Retry says how often an action is attempted again.
type Retry struct {
	Max         int
	Interval    time.Duration
	Exponential bool
}

// UserRetry evaluates an action's retry-max, retry-interval and retry-policy.
func (w *Workflow) UserRetry(action *hpdl.Action) (Retry, error) {
	attribute := func(name string, text hpdl.Text, otherwise int) (int, error) {
		value, err := w.constant(text, hpdl.E0703)
		if err != nil {
			return 0, err
		}
		return count(hpdl.Text{Value: value, Pos: text.Pos}, name, otherwise, hpdl.E0703)
	}
	retries, maxErr := attribute("retry-max", action.RetryMax, 0)
	minutes, intervalErr := attribute("retry-interval", action.RetryInterval, userRetryMinutes)
	policy, policyErr := w.constant(action.RetryPolicy, hpdl.E0703)
	return Retry{
		Max:         retries,
		Interval:    time.Duration(min(minutes, maxMinutes)) * time.Minute,
		Exponential: strings.EqualFold(strings.TrimSpace(policy), exponentialBackoff),
	}, errors.Join(maxErr, intervalErr, policyErr)
}

// maxMinutes is a century, which keeps a duration from overflowing.
const maxMinutes = 100 * 365 * 24 * 60

// TransientRetry is the job's policy for faults that may pass.
func (w *Workflow) TransientRetry() (Retry, error) {
	property := func(name string, otherwise int) (int, error) {
		value, _ := w.Properties.Lookup(name)
		return count(value, name, otherwise, hpdl.E0803)
	}
	retries, maxErr := property(transientMax, transientRetries)
	seconds, intervalErr := property(transientSeconds, transientInterval)
	return Retry{Max: retries, Interval: time.Duration(seconds) * time.Second}, errors.Join(maxErr, intervalErr)
}

func count(text hpdl.Text, name string, otherwise int, code hpdl.Code) (int, error) {
	value := strings.TrimSpace(text.Value)
	if value == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		return 0, hpdl.Errorf(code, text.Pos, "%s is %q; it must be a whole number", name, value)
	}
	return max(0, int(n)), nil
}

// Timeout returns the time limit of an action whose configuration holds the given value, which may be empty. Zero is no limit.
func (w *Workflow) Timeout(own hpdl.Text) (time.Duration, error) {
	// config-default.xml is in both stacks, and must not beat the job's value by way of the action's.
	if own.Value == "" || own.Value == w.ConfigDefault.Get(ActionTimeout).Value {
		own, _ = w.Properties.Lookup(ActionTimeout)
	}
	if own.Value == "" {
		return 0, nil
	}
	limit, err := time.ParseDuration(strings.TrimSpace(own.Value))
	if err != nil || limit < 0 {
		return 0, hpdl.Errorf(codeBadTimeout, own.Pos, "%s is %q; give a time with its unit, such as 45s, 90m or 2h30m, or 0 for no limit", ActionTimeout, own.Value)
	}
	return limit, nil
}

// CheckAddress refuses a resource manager that is neither a name nor a host with a port.
func CheckAddress(address hpdl.Text) error {
	rest := address.Value
	if _, after, found := strings.Cut(rest, "://"); found {
		rest = after
	}
	if !strings.Contains(rest, ":") {
		return nil
	}
	_, port, err := net.SplitHostPort(strings.TrimSuffix(rest, "/"))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return hpdl.Errorf(codeBadAddress, address.Pos, "the resource manager is %q; write host:port, the cluster's logical name, or local", address.Value)
	}
	return nil
}
