package oozie

import "howdah/internal/client"

func (p *printer) bundle(b client.Bundle) {
	p.line("Job ID : "+b.ID, ruler)
	p.fields(9, "Job Name", dash(b.AppName), "App Path", dash(b.AppPath), "Status", b.Status)
	p.line("Kickoff time   : "+p.local.javaString(b.KickoffTime), ruler)
	t := p.table(41, 15, 5, 13, 24, 24)
	t.row("Job ID", "Status", "Freq", "Unit", "Started", "Next Materialized")
	for _, c := range b.Coordinators {
		t.row(dash(c.ID), c.Status, c.Frequency, c.TimeUnit, p.date(c.StartTime), p.date(c.NextMaterializedTime))
	}
}

func (p *printer) bundles(jobs []client.Bundle) {
	switch {
	case len(jobs) == 0:
		p.line(noJobs)
	case p.verbose:
		t := p.table()
		t.row("Job ID", "Bundle Name", "Bundle Path", "User", "Group", "Status", "Kickoff", "Pause", "Created", "Console URL")
		for _, b := range jobs {
			t.row(dash(b.ID), dash(b.AppName), dash(b.AppPath), dash(b.User), dash(b.Group), b.Status, p.date(b.KickoffTime),
				p.date(b.PauseTime), p.date(b.CreatedTime), dash(b.ConsoleURL))
		}
	default:
		t := p.table(41, 15, 10, 20, 20, 13, 13)
		t.row("Job ID", "Bundle Name", "Status", "Kickoff", "Created", "User", "Group")
		for _, b := range jobs {
			t.row(dash(b.ID), dash(b.AppName), b.Status, p.date(b.KickoffTime), p.date(b.CreatedTime), dash(b.User), dash(b.Group))
		}
	}
}

type bulkRows struct{ BulkResponses []client.BulkRow }

func (p *printer) bulk(reply bulkRows) {
	if len(reply.BulkResponses) == 0 {
		p.line("Bulk request criteria did not match any coordinator actions")
	}
	for _, row := range reply.BulkResponses {
		b, c, a := row.Bundle, row.Coordinator, row.Action
		if p.verbose {
			p.line("", "Bundle Name : "+dash(b.AppName), ruler)
			p.fields(17, "Bundle ID", dash(b.ID), "Coordinator Name", dash(c.AppName), "Coord Action ID", dash(a.ID), "Action Status", a.Status,
				"External ID", dash(a.ExternalID), "Created Time", p.minute(a.CreatedTime), "User", dash(b.User), "Error Message", dash(a.ErrorMessage))
			p.line(ruler)
			continue
		}
		// Oozie repeats the heading for every row.
		t := p.table(13, 38, 13, 41, 10, 38, 21, 38)
		t.row("Bundle Name", "Bundle ID", "Coord Name", "Coord Action ID", "Status", "External ID", "Created Time", "Error Message")
		t.row(dash(b.AppName), dash(b.ID), dash(c.AppName), dash(a.ID), a.Status, dash(a.ExternalID), p.minute(a.CreatedTime), dash(a.ErrorMessage))
	}
}
