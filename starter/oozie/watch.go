package oozie

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"howdah/internal/client"
)

// watchPause is the longest time between two looks of -watch.
const watchPause = 2 * time.Second

// endings are the statuses in which a job or an action of any kind stays. OK and ERROR are those of a workflow's action.
var endings = []string{"SUCCEEDED", "KILLED", "FAILED", "DONEWITHERROR", "IGNORED", "SKIPPED", "TIMEDOUT", "OK", "ERROR"}

// looks yields at once, and then after pauses that grow from first to longest, so that a short job is seen to end
// promptly and a long one costs the server little.
func looks(first, longest time.Duration) iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		for pause := first; yield(struct{}{}); pause = min(pause+pause/4, longest) {
			time.Sleep(pause)
		}
	}
}

const firstPause = 100 * time.Millisecond

type status struct {
	Status string `json:"status"`
}

func (s status) ended() bool { return slices.Contains(endings, s.Status) }

func (c *call) status(id string) (status, error) {
	reply, _, err := fetch[status](c, get(jobPath(id), "show", "status"))
	return reply, err
}

// poll exits with 0 even if time runs out, as Oozie does.
func (c *call) poll() error {
	interval, timeout := time.Duration(min(c.number("interval", 5), 24*60))*time.Minute, c.number("timeout", 30)
	if interval <= 0 {
		return errors.New("-interval must be a positive number of minutes")
	}
	first, began := firstPause, time.Now()
	if c.out.verbose {
		// Each look prints a line, so they keep Oozie's pace.
		first = interval
	}
	for range looks(first, interval) {
		now, err := c.status(c.id())
		if err != nil {
			return err
		}
		expired := timeout > 0 && time.Since(began).Minutes() > float64(timeout)
		if c.out.verbose || c.has("json") && (now.ended() || expired) {
			c.present(now, func() { c.out.line(now.Status) })
		}
		if now.ended() {
			break
		}
		if expired {
			c.Say("warning: %s is still %s after %d minutes", c.id(), now.Status, timeout)
			break
		}
	}
	return nil
}

// thenWatch follows a job that a command has set going, if that was asked for.
func (c *call) thenWatch(id string) error {
	if !c.has("watch") {
		return nil
	}
	return c.watchInfo(id)
}

func (c *call) watchInfo(id string) error {
	return c.untilEnd(id, c.redrawing(func() error { return c.showInfo(id) }))
}

// watchLog prints what has been added to a log.
func (c *call) watchLog(r client.Request) error {
	// A line may turn up between older ones, so what is new is not always a suffix.
	seen := map[string]int{}
	return c.untilEnd(c.id(), func() error {
		content, err := c.read(r)
		var fresh strings.Builder
		counts := map[string]int{}
		for line := range strings.Lines(string(content)) {
			if counts[line]++; counts[line] > seen[line] {
				seen[line]++
				fresh.WriteString(line)
			}
		}
		if added := fresh.String(); added != "" {
			c.present(map[string]string{c.operation.name: added}, func() { c.out.text(added) })
		}
		return err
	})
}

// untilEnd draws until a job has ended, and once more after that.
func (c *call) untilEnd(id string, draw func() error) (err error) {
	var now status
	for range looks(firstPause, watchPause) {
		if now, err = c.status(id); err == nil {
			err = errors.Join(draw(), c.out.err)
		}
		if err != nil || now.ended() {
			break
		}
	}
	if err == nil && now.Status != "SUCCEEDED" && now.Status != "OK" {
		return exitUnsuccessful
	}
	return err
}

// redrawing returns a function that prints what draw does, if that has changed. On a terminal it replaces the last picture.
func (c *call) redrawing(draw func() error) func() error {
	var shown string
	return func() error {
		var picture strings.Builder
		c.out.w = &picture
		err := draw()
		c.out.w = c.Stdout
		if err == nil && picture.String() != shown {
			shown = picture.String()
			c.Clear()
			c.out.text(shown)
		}
		return err
	}
}
