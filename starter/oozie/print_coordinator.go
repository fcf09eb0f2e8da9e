package oozie

import (
	"strings"

	"howdah/internal/client"
)

func (p *printer) coordinator(c client.Coordinator) {
	p.line("Job ID : "+c.ID, ruler)
	p.fields(12, "Job Name", dash(c.AppName), "App Path", dash(c.AppPath), "Status", c.Status, "Start Time", p.minute(c.StartTime),
		"End Time", p.minute(c.EndTime), "Pause Time", p.minute(c.PauseTime), "Concurrency", itoa(c.Concurrency))
	p.line(ruler)
	if p.verbose {
		t := p.table()
		t.row("ID", "Action Number", "Console URL", "Error Code", "Error Message", "External ID", "External Status", "Job ID", "Tracker URI",
			"Created", "Nominal Time", "Status", "Last Modified", "Missing Dependencies")
		for _, a := range c.Actions {
			t.row(dash(a.ID), itoa(a.ActionNumber), dash(a.ConsoleURL), dash(a.ErrorCode), dash(a.ErrorMessage), dash(a.ExternalID),
				dash(a.ExternalStatus), dash(a.CoordJobID), dash(a.TrackerURI), p.date(a.CreatedTime), p.date(a.NominalTime), a.Status,
				p.date(a.LastModifiedTime), firstMissing(a))
		}
		return
	}
	t := p.table(43, 10, 37, 10, 21, 21)
	p.line(t.join("ID", "Status", "Ext ID", "Err Code", "Created", "Nominal Time"))
	for _, a := range c.Actions {
		t.row(dash(a.ID), a.Status, dash(a.ExternalID), dash(a.ErrorCode), p.date(a.CreatedTime), p.date(a.NominalTime))
	}
}

func (p *printer) coordinatorAction(a client.CoordinatorAction) {
	p.line("ID : "+dash(a.ID), ruler)
	p.fields(21, "Action Number", itoa(a.ActionNumber), "Console URL", dash(a.ConsoleURL), "Error Code", dash(a.ErrorCode),
		"Error Message", dash(a.ErrorMessage), "External ID", dash(a.ExternalID), "External Status", dash(a.ExternalStatus),
		"Job ID", dash(a.CoordJobID), "Tracker URI", dash(a.TrackerURI), "Created", p.minute(a.CreatedTime),
		"Nominal Time", p.minute(a.NominalTime), "Status", a.Status, "Last Modified", p.minute(a.LastModifiedTime))
	p.line("First Missing Dependency : "+firstMissing(a), ruler)
}

// firstMissing is the first path that an action waits for, and the first partition.
func firstMissing(a client.CoordinatorAction) string {
	var firsts []string
	for _, list := range []string{a.MissingDependencies, a.PushMissingDependencies} {
		if first, _, _ := strings.Cut(list, "#"); list != "" {
			firsts = append(firsts, first)
		}
	}
	return dash(strings.Join(firsts, "#"))
}

func (p *printer) coordinators(jobs []client.Coordinator) {
	switch {
	case len(jobs) == 0:
		p.line(noJobs)
	case p.verbose:
		t := p.table()
		t.row("Job ID", "App Name", "App Path", "Console URL", "User", "Group", "Concurrency", "Frequency", "Time Unit", "Time Zone",
			"Time Out", "Started", "Next Materialize", "Status", "Last Action", "Ended")
		for _, c := range jobs {
			t.row(dash(c.ID), dash(c.AppName), dash(c.AppPath), dash(c.ConsoleURL), dash(c.User), dash(c.Group), itoa(c.Concurrency),
				c.Frequency, c.TimeUnit, dash(c.TimeZone), itoa(c.TimeOut), p.date(c.StartTime), p.date(c.NextMaterializedTime), c.Status,
				p.date(c.LastAction), p.date(c.EndTime))
		}
	default:
		t := p.table(41, 15, 10, 5, 13, 24, 24)
		t.row("Job ID", "App Name", "Status", "Freq", "Unit", "Started", "Next Materialized")
		for _, c := range jobs {
			t.row(dash(c.ID), dash(c.AppName), c.Status, c.Frequency, c.TimeUnit, p.date(c.StartTime), p.date(c.NextMaterializedTime))
		}
	}
}

// affected lists the actions that a command has reached. Oozie prints these times in the machine's zone, whatever is asked for.
func (p *printer) affected(actions []client.CoordinatorAction) {
	if len(actions) == 0 {
		p.line("No Actions match your criteria!")
		return
	}
	p.table().row("Action ID", "Nominal Time")
	for _, a := range actions {
		p.line(dash(a.ID) + "\t" + p.local.format(a.NominalTime, false))
	}
}

func (p *printer) ignored(actions []client.CoordinatorAction) {
	if len(actions) > 0 {
		p.table().row("Action ID", "Nominal Time", "Status")
	}
	for _, a := range actions {
		p.line(dash(a.ID) + "\t" + p.local.format(a.NominalTime, false) + "\t" + a.Status)
	}
}

type missingInputs struct {
	MissingDependencies []struct {
		ID        javaText
		BlockedOn *string
		DataSets  []struct {
			DataSet             *string
			MissingDependencies []string
		}
	}
}

func (p *printer) missingInputs(reply *missingInputs) {
	if reply == nil {
		p.line(" No missing input dependencies found")
		return
	}
	for _, action := range reply.MissingDependencies {
		p.line("", "CoordAction : "+string(action.ID))
		if action.BlockedOn != nil {
			p.fields(12, "Blocked on", *action.BlockedOn)
		}
		for _, dataset := range action.DataSets {
			p.fields(12, "Dataset", null(dataset.DataSet))
			p.line("Pending Dependencies : ")
			for _, uri := range dataset.MissingDependencies {
				p.line("\t  " + uri)
			}
			p.line("")
		}
	}
}

// dryRun prints what the server sends in place of an id.
func (p *printer) dryRun(text string) {
	switch parts := strings.Split(text, "action for new instance"); {
	case text == "OK":
		p.line(text)
	case strings.Contains(text, "<bundle-app"):
		p.line("***Bundle job after parsing: ***", text)
	default:
		p.line("***coordJob after parsing: ***", parts[0], "***total coord actions is "+itoa(len(parts)-1)+" ***")
		for i, action := range parts[1:] {
			p.line(ruler, "coordAction instance: "+itoa(i+1)+":", action)
		}
	}
}
