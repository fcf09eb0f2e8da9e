package scheduling

import (
	"howdah/internal/app"
	"howdah/internal/sla"
)

// register notes the SLA of an action that is made or rerun. A block that cannot be read must not stop the action.
func (t *turn) register(application *Application, detail Detail) {
	occasion := detail.Resolved.Occasion
	block, err := application.SLA(detail.Resolved)
	if block == nil && err == nil {
		return
	}
	r := sla.Record{ID: occasion.ID, ParentID: string(t.id), AppType: sla.CoordinatorAction, AppName: t.record.AppName, User: t.record.User}
	if err == nil {
		terms, diagnostics := app.ReadSLA(block, sla.CodeBadValue, application.Mask)
		r.Terms, err = terms, diagnostics.Err()
	}
	if err != nil {
		t.config.Log.Warn("the action runs without its SLA", "action", r.ID, "cause", application.Mask.Text(err.Error()))
		return
	}
	r.Muted = sla.Muted(application.CoordinatorSnapshot.Properties, r, occasion)
	t.slas[occasion.Number] = r
}
