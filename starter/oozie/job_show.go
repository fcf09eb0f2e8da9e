package oozie

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"howdah/internal/client"
)

func (c *call) info() error {
	if c.has("watch") {
		return c.watchInfo(c.id())
	}
	return c.showInfo(c.id())
}

// showInfo tells kinds of job apart as Oozie does, and takes what is left for a workflow.
func (c *call) showInfo(id string) error {
	path := jobPath(id)
	switch {
	case strings.HasSuffix(id, "-C") && !strings.Contains(id, "@"):
		return show(c, get(path, "show", "info", "filter", c.get("filter"), "offset", c.getOr("offset", "-1"), "len", c.getOr("len", "-1"),
			"order", c.get("order")), c.out.coordinator)
	case strings.Contains(id, "-C@") && c.has("allruns"):
		return show(c, get(path, "show", "allruns"), c.out.runs)
	case c.has("filter"):
		return errors.New("-filter is only for the actions of a coordinator job")
	case strings.Contains(id, "-W@"):
		return show(c, get(path, "show", "info"), c.out.workflowAction)
	case strings.Contains(id, "-C@"):
		return show(c, get(path, "show", "info"), c.out.coordinatorAction)
	case strings.HasSuffix(id, "-B"):
		return show(c, get(path, "show", "info"), c.out.bundle)
	}
	return show(c, get(path, "show", "info", "offset", c.getOr("offset", "0"), "len", c.getOr("len", "0")), c.out.workflow)
}

func (c *call) log() error {
	query := []string{"show", c.operation.name}
	if c.operation.name == "log" {
		if c.has("action") || c.has("date") {
			if !strings.Contains(c.id(), "-C") {
				return errors.New("-action and -date are only for the log of a coordinator job")
			}
			kind := "action"
			if c.has("date") {
				kind = "date"
			}
			query = append(query, "type", kind, "scope", c.get(kind))
		}
		query = append(query, "logfilter", c.get("logfilter"))
	}
	r := get(jobPath(c.id()), query...)
	if c.has("watch") {
		return c.watchLog(r)
	}
	return c.document(r, c.operation.name, "")
}

func (c *call) definition() error {
	return c.document(get(jobPath(c.id()), "show", "definition"), "definition", "\n")
}

// document prints a reply that is text, as it arrives. In JSON it is the value of key.
func (c *call) document(r client.Request, key, ending string) error {
	if c.has("json") {
		text, err := c.read(r)
		if err == nil {
			c.out.json(map[string]string{key: string(text)})
		}
		return err
	}
	body, err := c.open(r)
	if err != nil {
		return err
	}
	// Whole lines keep characters whole for a terminal's filter.
	for lines := bufio.NewReader(body); err == nil; err = cmp.Or(err, c.out.err) {
		var line string
		line, err = lines.ReadString('\n')
		c.out.text(line)
	}
	if errors.Is(err, io.EOF) {
		c.out.text(ending)
		err = nil
	}
	return errors.Join(err, body.Close())
}

func (c *call) configContent() error {
	if id := c.id(); !strings.HasSuffix(id, "-W") && !strings.HasSuffix(id, "-C") && !strings.HasSuffix(id, "-B") {
		return fmt.Errorf("job id [%s] doesn't end with either C or W or B", id)
	}
	reply, _, err := fetch[struct {
		Conf *string `json:"conf"`
	}](c, get(jobPath(c.id()), "show", "info", "len", "1"))
	if err == nil {
		c.present(reply, func() { c.out.line(null(reply.Conf)) })
	}
	return err
}

func (c *call) retries() error {
	return show(c, get(jobPath(c.id()), "show", "retries"), func(reply attempts) { c.out.attempts(c.id(), reply) })
}

func (c *call) missingDeps() error {
	return show(c, get(jobPath(c.id()), "show", "missing-dependencies", "action-list", c.get("action"), "date", c.get("date")), c.out.missingInputs)
}
