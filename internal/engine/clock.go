package engine

import (
	"context"
	"errors"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"howdah/coordinator/machine"
	"howdah/internal/job"
	"howdah/workflows"
)

const (
	// tickWindow is how late a Schedule may still fire, and the least that Temporal allows. The reconciler makes up for the rest.
	tickWindow = 10 * time.Second
	// lastScheduleYear is the last that a Schedule's calendar can name.
	lastScheduleYear = 2100
)

// SetClock implements scheduling.Jobs. The Schedule has the coordinator's id.
func (e *Engine) SetClock(ctx context.Context, id job.ID, clock machine.Clock) error {
	handle := e.Temporal.ScheduleClient().GetHandle(ctx, string(id))
	if clock.IsZero() {
		err := handle.Delete(ctx)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			return nil
		}
		return err
	}
	record, err := e.Store.Scheduled(ctx, id)
	if err != nil {
		return err
	}
	spec, note := scheduleSpec(clock), "The clock of the coordinator "+record.AppName+". Howdah keeps it; command the coordinator instead."
	_, err = e.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: string(id), Spec: spec, Paused: clock.Paused, Note: note, CatchupWindow: tickWindow, Overlap: enumspb.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL,
		Action: &client.ScheduleWorkflowAction{
			ID: string(id) + "-tick", Workflow: workflows.TickType, Args: []any{id}, TaskQueue: e.TaskQueue, WorkflowTaskTimeout: taskTimeout,
		},
	})
	if !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return err
	}
	return handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := in.Description.Schedule
		schedule.Spec, schedule.State.Paused, schedule.State.Note = &spec, clock.Paused, note
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}})
}

// scheduleSpec never hands Temporal a cron expression or a zone, which it reads differently from Oozie.
func scheduleSpec(clock machine.Clock) client.ScheduleSpec {
	if clock.Every > 0 {
		first, every := clock.Times[0], int64(clock.Every/time.Second)
		return client.ScheduleSpec{
			Intervals: []client.ScheduleIntervalSpec{{Every: clock.Every, Offset: time.Duration(first.Unix()%every) * time.Second}},
			StartAt:   first, EndAt: clock.Until.Add(-time.Second),
		}
	}
	var spec client.ScheduleSpec
	only := func(value int) []client.ScheduleRange { return []client.ScheduleRange{{Start: value}} }
	for _, at := range clock.Times {
		if at = at.UTC(); at.Year() <= lastScheduleYear {
			spec.Calendars = append(spec.Calendars, client.ScheduleCalendarSpec{
				Year: only(at.Year()), Month: only(int(at.Month())), DayOfMonth: only(at.Day()), Hour: only(at.Hour()), Minute: only(at.Minute()),
			})
		}
	}
	return spec
}
