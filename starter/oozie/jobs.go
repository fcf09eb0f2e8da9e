package oozie

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"howdah/internal/client"
)

// pageLength is how many jobs a server takes when it is not told.
const pageLength = 50

// bulkCommands are in the order in which Oozie prefers them.
var bulkCommands = []string{"kill", "suspend", "resume"}

func jobsVerb() verb {
	return verb{
		name: "jobs", short: "List a server's jobs, or kill, suspend or resume many",
		long: `A filter is name=value pairs with semicolons between. It takes name, user, group, status, id, text, startcreatedtime,
endcreatedtime and sortby, and for coordinators also frequency and unit. A name that is repeated means any of its values.`,
		example: `  howdah jobs -filter 'status=KILLED;status=FAILED;startcreatedtime=-1d'
  howdah jobs -jobtype coordinator --watch
  howdah jobs --json | jq -r '.workflows[].id'
  howdah jobs -suspend -jobtype coordinator -filter user=etl`,
		options: slices.Concat([]option{
			{name: "jobtype", value: "KIND", help: "wf, coordinator or bundle (default wf)", choices: []string{"wf", "coordinator", "bundle"}},
			{name: "filter", value: "PAIRS", help: "which jobs"},
			{name: "offset", value: aNumber, help: "the first job, from 1"},
			{name: "len", value: aNumber, help: "how many jobs (default 50)"},
			{name: "bulk", value: "PAIRS", help: "list bundles' actions by bundle, coordinators, actionstatus, and start- or end- createdtime or scheduledtime"},
			{name: "kill", help: "kill the jobs"},
			{name: "suspend", help: "suspend the jobs"},
			{name: "resume", help: "resume the jobs"},
			{name: "watch", help: "print the list again whenever it changes, until interrupted"},
			doAsOption,
		}, displayOptions, serverOptions),
		run: (*call).jobs,
	}
}

func (a arguments) bulkCommand() string {
	if i := slices.IndexFunc(bulkCommands, a.has); i >= 0 {
		return bulkCommands[i]
	}
	return ""
}

func (c *call) page(query ...string) []string {
	return append(query, "offset", c.getOr("offset", "0"), "len", c.getOr("len", "0"))
}

func (c *call) jobs() error {
	switch command := c.bulkCommand(); {
	case command != "":
		return c.commandJobs(command)
	case !c.has("watch"):
		return c.listJobs()
	}
	var err error
	draw := c.redrawing(c.listJobs)
	for range looks(firstPause, watchPause) {
		if err = errors.Join(draw(), c.out.err); err != nil {
			break
		}
	}
	return err
}

func (c *call) listJobs() error {
	if c.has("bulk") {
		return show(c, get("v2/jobs", c.page("bulk", c.get("bulk"))...), c.out.bulk)
	}
	kind := strings.ToLower(c.getOr("jobtype", "wf"))
	switch {
	case strings.Contains(kind, "wf") || kind == "workflow":
		kind = "wf"
	case strings.HasPrefix(kind, "coord"):
		kind = "coord"
	case strings.HasPrefix(kind, "bundle"):
		kind = "bundle"
	default:
		return fmt.Errorf("-jobtype is %q; it must be wf, coordinator or bundle", kind)
	}
	return show(c, get("v2/jobs", c.page("filter", c.get("filter"), "jobtype", kind)...), c.out.jobs)
}

func (p *printer) jobs(page client.Jobs) {
	switch {
	case len(page.Coordinators) > 0:
		p.coordinators(page.Coordinators)
	case len(page.Bundles) > 0:
		p.bundles(page.Bundles)
	default:
		p.workflows(page.Workflows)
	}
}

func (c *call) commandJobs(command string) error {
	if c.has("watch") || c.has("bulk") {
		return fmt.Errorf("-%s goes with neither -watch nor -bulk; choose the jobs with -filter", command)
	}
	if c.has("filter") && c.get("filter") == "" {
		return errors.New("-filter is empty")
	}
	r := put("v2/jobs", c.page("action", command, "filter", c.get("filter"), "jobtype", c.getOr("jobtype", "wf"))...)
	return show(c, r, func(reply struct {
		client.Jobs
		// Howdah lists only the jobs that changed, and names the rest here.
		Unchanged []struct{ ID, Status string }
	}) {
		page := reply.Jobs
		for _, other := range reply.Unchanged {
			c.Say("warning: -%s changed nothing: %s is %s", command, other.ID, other.Status)
		}
		count := len(page.Workflows) + len(page.Coordinators) + len(page.Bundles)
		if limit := max(c.number("len", 0), 0); count+len(reply.Unchanged) >= cmp.Or(limit, pageLength) {
			c.Say("warning: -%s stops at %d jobs, and more may match; raise -len to reach them", command, count+len(reply.Unchanged))
		}
		if count == 0 {
			c.out.line("bulk modify command did not modify any jobs")
			return
		}
		c.out.verbose = false
		c.out.line("the following jobs have been " + strings.TrimSuffix(command, "e") + "ed")
		c.out.jobs(page)
	})
}
