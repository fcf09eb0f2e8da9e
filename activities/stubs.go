package activities

import (
	"context"

	"howdah/internal/job"
)

// stubbed returns the outcome that stands in for an action, if one does.
func (a *Activities) stubbed(ctx context.Context, r *run, node string) (outcome job.Outcome, ok bool, err error) {
	if a.config.Stubs == nil {
		return outcome, false, nil
	}
	name := node
	for key := r.RunKey; ; {
		setup, err := a.config.Store.Setup(ctx, key)
		if err != nil {
			return outcome, false, err
		}
		if key = setup.Caller.RunKey; key.ID == "" {
			break
		}
		name = setup.Caller.Node + "/" + name
	}
	outcome, ok = a.config.Stubs.Outcome(name, r.Model.Node(node).Action.Type)
	return outcome, ok, nil
}
