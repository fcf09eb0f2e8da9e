package oozie

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/client"
)

// outcome answers a command. Oozie sends at most Actions or Update, and the rest are Howdah's.
type outcome struct {
	Actions  []client.CoordinatorAction
	Update   struct{ Diff string }
	Status   string
	Changed  *bool
	Warnings hpdl.Diagnostics
	// Cleanup is what a rerun does about each output. Of one that is Kept, only the done flag is Trashed.
	Cleanup []struct{ Action, Trashed, Kept, Why string }
}

// control sends a command, and says so if it did nothing. Render may be nil.
func (c *call) control(r client.Request, render func(outcome)) error {
	reply, raw, err := fetch[outcome](c, r)
	if err != nil {
		return err
	}
	c.Diagnose(reply.Warnings)
	for _, output := range reply.Cleanup {
		if output.Kept != "" {
			c.Say("%s: keeps %s: %s", output.Action, output.Kept, output.Why)
		}
		if output.Trashed != "" {
			c.Say("%s: moves %s to the trash", output.Action, output.Trashed)
		}
	}
	if c.has("dryrun") {
		c.Say("this was a dry run, and changed nothing")
	} else if reply.Changed != nil && !*reply.Changed {
		c.Say("warning: -%s changed nothing: %s is %s", c.operation.name, c.id(), reply.Status)
	}
	c.present(raw, func() {
		if render != nil {
			render(reply)
		}
	})
	return c.thenWatch(c.id())
}

func (c *call) action(name string, query ...string) client.Request {
	return put(jobPath(c.id()), append([]string{"action", name}, query...)...)
}

func (c *call) command() error { return c.control(c.action(c.operation.name), nil) }

// scope is the choice of a coordinator's actions, as a query.
func (c *call) scope() ([]string, error) {
	if c.has("action") == c.has("date") {
		return nil, fmt.Errorf("-%s needs either -action or -date to choose a coordinator's actions, and not both", c.operation.name)
	}
	if c.has("date") {
		return []string{"type", "date", "scope", c.get("date")}, nil
	}
	return []string{"type", "action", "scope", c.get("action")}, nil
}

func (c *call) kill() error {
	if !c.has("action") && !c.has("date") {
		return c.command()
	}
	if !strings.Contains(c.id(), "-C") {
		return errors.New("-action and -date choose among a coordinator's actions; leave them out to kill the whole job")
	}
	scope, err := c.scope()
	if err != nil {
		return err
	}
	return c.control(c.action("kill", scope...), func(o outcome) { c.out.affected(o.Actions) })
}

func (c *call) ignore() error {
	if c.has("date") {
		return errors.New("-ignore chooses actions with -action, not -date")
	}
	return c.control(c.action("ignore", "type", "action", "scope", c.get("action")), func(o outcome) { c.out.ignored(o.Actions) })
}

func (c *call) change() error {
	if !c.has("value") {
		return errors.New("-value option needs to be specified for -change option")
	}
	return c.control(c.action("change", "value", c.get("value")), nil)
}

func (c *call) changeSLA() error {
	action := "sla-" + strings.TrimPrefix(c.operation.name, "sla")
	r := c.action(action, "action-list", c.get("action"), "date", c.get("date"), "coordinators", c.get("coordinator"), "value", c.get("value"))
	return c.control(r, func(outcome) { c.out.line("Done") })
}

// withProperties sends a command whose properties may be left out.
func (c *call) withProperties(r client.Request, given bool, render func(outcome)) (err error) {
	properties := new(props.Set)
	if given {
		if properties, err = c.properties(); err != nil {
			return err
		}
	}
	if r, err = c.carrying(r, properties); err != nil {
		return err
	}
	return c.control(r, render)
}

func (c *call) update() error {
	if c.has("define") && !c.has("config") {
		c.Say("warning: -update ignores -D unless there is a -config, as Oozie does")
	}
	r := c.action("update", "dryrun", c.switched("dryrun"), "diff", c.get("diff"))
	return c.withProperties(r, c.has("config"), func(o outcome) { c.out.line(o.Update.Diff) })
}

func (c *call) switched(name string) string { return strconv.FormatBool(c.has(name)) }

func (c *call) rerun() error {
	isWorkflow, isBundle := strings.Contains(c.id(), "-W"), strings.Contains(c.id(), "-B")
	switch {
	case c.has("dryrun") && isWorkflow:
		return errors.New("a workflow's -rerun has no dry run")
	case isWorkflow:
		if err := c.connect(); err != nil {
			return err
		}
		return c.withProperties(c.action("rerun", "user", c.jobUser()), c.configured(), nil)
	case c.has("upload"):
		return errors.New("-upload goes with the -rerun of a workflow; for a coordinator, use it with -update")
	case c.configured():
		c.Say("warning: only a workflow's -rerun takes properties, as in Oozie; use -update to change a coordinator's")
	}
	if isBundle {
		return c.rerunBundle()
	}
	return c.rerunCoordinator()
}

// orDryRun makes a dry run an action of its own, which Apache Oozie refuses. It would ignore a parameter, and delete the output.
func (c *call) orDryRun(action string) string {
	if c.has("dryrun") {
		return action + "-dryrun"
	}
	return action
}

func (c *call) rerunCoordinator() error {
	query, err := c.scope()
	if err != nil {
		return err
	}
	query = append(query, "refresh", c.switched("refresh"), "nocleanup", c.switched("nocleanup"), "failed", c.switched("failed"))
	return c.control(c.action(c.orDryRun("coord-rerun"), query...), func(o outcome) { c.out.affected(o.Actions) })
}

func (c *call) rerunBundle() error {
	if c.has("action") {
		return errors.New("a bundle's -rerun takes -coordinator and -date, not -action")
	}
	r := c.action(c.orDryRun("bundle-rerun"), "coord-scope", c.get("coordinator"), "date-scope", c.get("date"),
		"refresh", c.switched("refresh"), "nocleanup", c.switched("nocleanup"))
	return c.control(r, func(o outcome) {
		if c.has("dryrun") {
			c.out.affected(o.Actions)
			return
		}
		dates := "date ranges [" + c.getOr("date", "null") + "]."
		if c.has("coordinator") {
			c.out.line("Coordinators [" + c.get("coordinator") + "] of bundle " + c.id() + " are scheduled to rerun on " + dates)
		} else {
			c.out.line("All coordinators of bundle " + c.id() + " are scheduled to rerun on the " + dates)
		}
	})
}
