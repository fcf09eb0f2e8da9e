package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"howdah/internal/job"
	"howdah/internal/wire"
)

// Summary returns how a coordinator or bundle stands.
func (c Client) Summary(ctx context.Context, id job.ID) (wire.Summary, error) {
	return call[wire.Summary](ctx, c, http.MethodGet, jobPath(id), url.Values{"show": {"summary"}}, nil)
}

// ScheduleProgress is Progress for a coordinator or bundle.
func (c Client) ScheduleProgress(ctx context.Context, id job.ID, since int64) (wire.Summary, error) {
	return call[wire.Summary](ctx, c, http.MethodGet, jobPath(id), url.Values{"show": {"progress"}, "since": {strconv.FormatInt(since, 10)}}, nil)
}

// ScheduleInfo returns a bundle, or a coordinator with all its actions, in Oozie's form.
func (c Client) ScheduleInfo(ctx context.Context, id job.ID) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, http.MethodGet, jobPath(id), url.Values{"len": {"2147483647"}}, nil)
}
