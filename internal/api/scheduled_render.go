package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/secret"
	"howdah/internal/store"
	"howdah/internal/wire"
)

// coordinatorJSON is a coordinator as a list shows it.
func coordinatorJSON(c store.Coordinator, zone *time.Location) wire.Coordinator {
	state := c.State
	reply := wire.Coordinator{
		ID: c.ID, AppName: c.AppName, AppPath: c.AppPath, BundleID: orNull(string(c.Bundle)), Status: c.Status,
		User: c.User, Group: orNull(c.Group), ACL: orNull(c.Group), Frequency: c.Frequency, TimeUnit: c.Unit, TimeZone: state.Times.Zone.String(),
		Concurrency: state.Controls.Concurrency, Timeout: state.Controls.Timeout, Throttle: state.Controls.Throttle, Execution: string(state.Controls.Execution),
		CreatedTime: date(c.Created, zone), StartTime: date(state.Start, zone), EndTime: date(state.End, zone), PauseTime: date(state.Pause, zone),
		ToString: fmt.Sprintf("Coordinator application id[%s] status[%s]", c.ID, c.Status), Actions: []wire.CoordinatorAction{},
	}
	if state.Last > 0 {
		// Oozie's "last action" is the time up to which actions have been made.
		reply.LastAction, reply.NextMaterializedTime = date(state.Next, zone), date(state.Next, zone)
	}
	return reply
}

func (a *API) coordinatorWithConf(ctx context.Context, c store.Coordinator, zone *time.Location) (wire.Coordinator, error) {
	reply := coordinatorJSON(c, zone)
	application, err := a.Engine.Catalog.Coordinator(ctx, c.ID, c.State.Revision)
	if err == nil {
		reply.Conf, err = confXML(application.CoordinatorSnapshot.Properties, application.Mask)
	}
	return reply, err
}

func confXML(properties *props.Set, masker secret.Masker) (*string, error) {
	shown := new(props.Set)
	for name, value := range properties.All() {
		if value.Value != "" {
			shown.Put(name, masker.Property(name, value.Value))
		}
	}
	conf, err := shown.XML()
	return &conf, err
}

func (a *API) coordinatorActionsJSON(ctx context.Context, id job.ID, actions []store.CoordinatorAction, zone *time.Location) ([]wire.CoordinatorAction, error) {
	replies := make([]wire.CoordinatorAction, len(actions))
	for i, action := range actions {
		key := job.ActionKey{Coordinator: id, Number: action.Number}
		replies[i] = wire.CoordinatorAction{
			ID: key.String(), CoordinatorID: id, Number: action.Number, Status: action.Status, ExternalID: orNull(string(action.Workflow.ID)),
			NominalTime: date(action.Nominal, zone), CreatedTime: date(action.Created, zone), LastModifiedTime: date(action.Modified, zone),
			ErrorCode: orNull(action.ErrorCode), ErrorMessage: orNull(action.ErrorMessage),
			ToString: fmt.Sprintf("CoordinatorAction name[%s] status[%s]", key, action.Status),
		}
		if action.Satisfied {
			continue
		}
		detail, application, err := a.Engine.Catalog.Action(ctx, key)
		if errors.Is(err, store.ErrNotFound) {
			// A change has just removed it.
			continue
		} else if err != nil {
			return nil, err
		}
		pull, push := detail.Resolved.MissingDependencies()
		replies[i].MissingDependencies, replies[i].PushMissingDependencies = application.Mask.Text(pull), application.Mask.Text(push)
	}
	return replies, nil
}

// bundleJSON is a bundle as a list shows it.
func (a *API) bundleJSON(ctx context.Context, b store.Bundle, zone *time.Location) (wire.Bundle, error) {
	reply := wire.Bundle{
		ID: b.ID, AppName: b.AppName, AppPath: b.AppPath, Status: b.Status, User: b.User, Group: orNull(b.Group), ACL: orNull(b.Group), TimeUnit: "MINUTE",
		CreatedTime: date(b.Created, zone), KickOffTime: date(b.State.KickOff, zone), EndTime: date(b.State.End, zone), PauseTime: date(b.State.Pause, zone),
		ToString: fmt.Sprintf("Bundle id[%s] status[%s]", b.ID, b.Status), Coordinators: []wire.Coordinator{},
	}
	application, err := a.Engine.Catalog.Bundle(ctx, b)
	if err == nil {
		reply.Conf, err = confXML(application.Properties, application.Masker())
	}
	return reply, err
}
