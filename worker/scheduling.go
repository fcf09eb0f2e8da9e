package worker

import (
	"context"
	"errors"

	"howdah/activities/scheduling"
	"howdah/internal/engine"
	"howdah/internal/filesystem"
)

// scheduling gives the engine what it needs for coordinators and bundles, and returns their activities.
func (p *Process) scheduling() (_ *scheduling.Activities, err error) {
	e, rate := p.engine, int(p.settings.Datasets.ChecksPerSecond)
	if rate < 1 {
		return nil, errors.New("the setting datasets.checks-per-second must be at least 1")
	}
	if e.Catalog, err = scheduling.NewCatalog(p.store, p.site); err != nil {
		return nil, err
	}
	e.Watcher = &engine.Watcher{Store: p.store, Catalog: e.Catalog, Nudge: e.Nudge, Rate: rate, Log: p.log}
	return scheduling.New(scheduling.Config{
		Catalog: e.Catalog, Jobs: e, Written: func(paths ...filesystem.Path) { e.Watcher.Written(paths...) }, Rehearsal: p.stubs != nil, Log: p.log,
	})
}

func (p *Process) startScheduling() {
	p.background(p.engine.Watcher.Run)
	p.background(func(ctx context.Context) { p.engine.ReconcileScheduled(ctx, true) })
}
