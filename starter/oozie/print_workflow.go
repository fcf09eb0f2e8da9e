package oozie

import "howdah/internal/client"

const noJobs = "No Jobs match your criteria!"

func (p *printer) workflow(w client.Workflow) {
	p.line("Job ID : "+dash(w.ID), ruler)
	p.fields(14, "Workflow Name", dash(w.AppName), "App Path", dash(w.AppPath), "Status", w.Status, "Run", itoa(w.Run),
		"User", dash(w.User), "Group", dash(w.Group), "Created", p.date(w.CreatedTime), "Started", p.date(w.StartTime),
		"Last Modified", p.date(w.LastModTime), "Ended", p.date(w.EndTime), "CoordAction ID", dash(w.ParentID))
	if len(w.Actions) == 0 {
		p.line(ruler, "")
		return
	}
	p.line("", "Actions", ruler)
	if p.verbose {
		t := p.table()
		t.row("ID", "Console URL", "Error Code", "Error Message", "External ID", "External Status", "Name", "Retries", "Tracker URI",
			"Type", "Started", "Status", "Ended")
		for _, a := range w.Actions {
			t.row(dash(a.ID), dash(a.ConsoleURL), dash(a.ErrorCode), dash(a.ErrorMessage), dash(a.ExternalID), dash(a.ExternalStatus),
				dash(a.Name), itoa(a.Retries), dash(a.TrackerURI), dash(a.Type), p.date(a.StartTime), a.Status, p.date(a.EndTime))
		}
	} else {
		t := p.table(78, 10, 23, 11, 10)
		t.row("ID", "Status", "Ext ID", "Ext Status", "Err Code")
		for _, a := range w.Actions {
			t.row(dash(a.ID), a.Status, dash(a.ExternalID), dash(a.ExternalStatus), dash(a.ErrorCode))
		}
	}
	p.line("")
}

func (p *printer) workflowAction(a client.WorkflowAction) {
	p.line("ID : "+dash(a.ID), ruler)
	p.fields(18, "Console URL", dash(a.ConsoleURL), "Error Code", dash(a.ErrorCode), "Error Message", dash(a.ErrorMessage),
		"External ID", dash(a.ExternalID), "External Status", dash(a.ExternalStatus), "Name", dash(a.Name), "Retries", itoa(a.UserRetryCount),
		"Tracker URI", dash(a.TrackerURI), "Type", dash(a.Type), "Started", p.date(a.StartTime), "Status", a.Status, "Ended", p.date(a.EndTime))
	if p.verbose {
		p.fields(18, "External Stats", null(a.Stats), "External ChildIDs", null(a.ExternalChildIDs))
	}
	p.line(ruler)
}

func (p *printer) workflows(jobs []client.Workflow) {
	switch {
	case len(jobs) == 0:
		p.line(noJobs)
	case p.verbose:
		t := p.table()
		t.row("Job ID", "App Name", "App Path", "Console URL", "User", "Group", "Run", "Created", "Started", "Status", "Last Modified", "Ended")
		for _, w := range jobs {
			t.row(dash(w.ID), dash(w.AppName), dash(w.AppPath), dash(w.ConsoleURL), dash(w.User), dash(w.Group), itoa(w.Run),
				p.date(w.CreatedTime), p.date(w.StartTime), w.Status, p.date(w.LastModTime), p.date(w.EndTime))
		}
	default:
		t := p.table(41, 13, 10, 10, 10, 24, 24)
		t.row("Job ID", "App Name", "Status", "User", "Group", "Started", "Ended")
		for _, w := range jobs {
			t.row(dash(w.ID), dash(w.AppName), w.Status, dash(w.User), dash(w.Group), p.date(w.StartTime), p.date(w.EndTime))
		}
	}
}

// runs lists the workflow jobs of one coordinator action.
func (p *printer) runs(jobs client.Jobs) {
	if len(jobs.Workflows) == 0 {
		return
	}
	t := p.table(41, 10, 24, 24)
	t.row("Job ID", "Status", "Started", "Ended")
	for _, w := range jobs.Workflows {
		t.row(dash(w.ID), w.Status, p.minute(w.StartTime), p.minute(w.EndTime))
	}
}

type attempts struct {
	Retries []struct{ Attempt, StartTime, EndTime, ConsoleURL, ExternalChildIDs *string }
}

func (p *printer) attempts(id string, reply attempts) {
	p.line("ID : " + id)
	if len(reply.Retries) == 0 {
		p.line("No Retries")
	}
	for _, a := range reply.Retries {
		p.line(ruler)
		p.fields(15, "Attempt", null(a.Attempt), "Start Time", null(a.StartTime), "End Time", null(a.EndTime))
		if a.ConsoleURL != nil {
			p.fields(15, "Console URL", *a.ConsoleURL)
		}
		if a.ExternalChildIDs != nil {
			p.fields(15, "Child URL", *a.ExternalChildIDs)
		}
	}
	p.line(ruler)
}
