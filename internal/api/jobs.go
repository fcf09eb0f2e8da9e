package api

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/internal/job"
	"howdah/internal/store"
	"howdah/internal/wire"
)

const (
	defaultPage = 50
	// maxFilterTerms keeps a filter within what a database takes in one query.
	maxFilterTerms = 10_000
)

func (a *API) submit(r *request) (any, error) {
	action := r.query.Get("action")
	if !slices.Contains([]string{"", "start", "dryrun"}, action) {
		return nil, refuse(codeValue, "action is %q; it must be start or dryrun, or be left out", action)
	}
	properties, err := r.properties(a.Account)
	if err != nil {
		return nil, err
	}
	reply := wire.Submitted{ID: "OK"}
	if action == "dryrun" {
		reply.Warnings, err = a.Engine.Check(r.Context(), properties)
	} else {
		reply.ID, reply.Warnings, err = a.Engine.Submit(r.Context(), properties, action == "start")
	}
	return created{reply}, err
}

func (a *API) list(r *request) (any, error) {
	if externalID := r.query.Get("external-id"); externalID != "" {
		id, err := a.Engine.Store.WorkflowByExternalID(r.Context(), externalID)
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		return wire.Submitted{ID: id}, err
	}
	filter, err := parseFilter(r.query.Get("filter"), time.Now())
	if err != nil {
		return nil, err
	}
	if kind := r.query.Get("jobtype"); kind != "" && !strings.Contains(kind, "wf") {
		return nil, refuse(codeValue, "jobtype is %q; this release of Howdah lists only wf", kind)
	}
	page, err := r.page(defaultPage)
	if err != nil {
		return nil, err
	}
	jobs, total, err := a.Engine.Store.Workflows(r.Context(), filter, page)
	reply, zone := wire.Workflows{Total: total, Offset: page.Skip + 1, Len: page.Limit, Workflows: []wire.Workflow{}}, r.zone()
	for _, w := range jobs {
		reply.Workflows = append(reply.Workflows, a.summary(w, zone))
	}
	return reply, err
}

// parseFilter reads name=value pairs with semicolons between.
func parseFilter(text string, now time.Time) (store.Filter, error) {
	var filter store.Filter
	if strings.Count(text, ";") >= maxFilterTerms {
		return filter, refuse(codeFilter, "a filter may have %d terms", maxFilterTerms)
	}
	lists := map[string]*[]string{"id": &filter.IDs, "name": &filter.Names, "user": &filter.Users, "group": &filter.Groups, "status": &filter.Statuses}
	times := map[string]*time.Time{"startcreatedtime": &filter.CreatedFrom, "endcreatedtime": &filter.CreatedTo}
	for term := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		name, value, _ := strings.Cut(term, "=")
		name = strings.ToLower(name)
		var ok bool
		switch {
		case value == "" || strings.Contains(value, "="):
			return filter, refuse(codeFilter, "the filter has %q; write name=value pairs with semicolons between", term)
		case name == "status" && !slices.Contains(job.WorkflowStatuses, job.Status(value)):
			return filter, refuse(codeFilter, "the filter has the status %q; it must be one of %v", value, job.WorkflowStatuses)
		case lists[name] != nil:
			*lists[name] = append(*lists[name], value)
		case times[name] != nil:
			if *times[name], ok = parseFilterTime(value, now); !ok {
				return filter, refuse(codeParameter, "%s is %q; write a time as 2024-01-31T23:00Z, or an age as -3d, -12h or -30m", name, value)
			}
		case name == "text":
			filter.Text = value
		case name == "sortby" && (strings.EqualFold(value, "createdtime") || strings.EqualFold(value, "lastmodifiedtime")):
			filter.ByModified = strings.EqualFold(value, "lastmodifiedtime")
		default:
			return filter, refuse(codeFilter, "the filter has %q; it takes name, user, group, status, id, text, startcreatedtime, "+
				"endcreatedtime, and sortby with createdtime or lastmodifiedtime", term)
		}
	}
	return filter, nil
}

func parseFilterTime(text string, now time.Time) (time.Time, bool) {
	minutes := map[byte]int64{'d': 24 * 60, 'h': 60, 'm': 1}[text[len(text)-1]]
	if minutes == 0 {
		at, err := time.Parse("2006-1-2T15:4Z", text)
		return at, err == nil
	}
	n, err := strconv.ParseInt(text[:len(text)-1], 10, 24)
	return time.Unix(now.Unix()+n*minutes*60, 0), err == nil && n <= 0
}
