package store

import (
	"context"
	"math"
	"strings"
	"time"

	"howdah/internal/job"
)

// Page is a part of a list.
type Page struct{ Skip, Limit int }

// Everything is the page that holds a whole list.
var Everything = Page{Limit: math.MaxInt32}

// Filter selects jobs. A job must match one value of every field that is set.
type Filter struct {
	IDs, Names, Users, Groups, Statuses []string
	// Text matches a part of the name, or the whole user or id.
	Text string
	// CreatedFrom and CreatedTo are inclusive.
	CreatedFrom, CreatedTo time.Time
	// ByModified lists the latest changed first, not the latest created.
	ByModified bool
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (f Filter) where() (clause string, args []any) {
	terms := []string{"1 = 1"}
	add := func(term string, values ...any) { terms, args = append(terms, term), append(args, values...) }
	in := func(column string, values []string) {
		if len(values) > 0 {
			add(column + " IN (?" + strings.Repeat(", ?", len(values)-1) + ")")
		}
		for _, value := range values {
			args = append(args, value)
		}
	}
	in("id", f.IDs)
	in("app_name", f.Names)
	in("user_name", f.Users)
	in("group_name", f.Groups)
	in("status", f.Statuses)
	if f.Text != "" {
		add(`(lower(app_name) LIKE lower(?) ESCAPE '\' OR user_name = ? OR id = ?)`, "%"+likeEscaper.Replace(f.Text)+"%", f.Text, f.Text)
	}
	if !f.CreatedFrom.IsZero() {
		add("created >= ?", toMicros(f.CreatedFrom))
	}
	if !f.CreatedTo.IsZero() {
		add("created <= ?", toMicros(f.CreatedTo))
	}
	return " WHERE " + strings.Join(terms, " AND "), args
}

// Workflows returns a page of the matching jobs, newest first, and how many match in all.
func (s *Store) Workflows(ctx context.Context, filter Filter, page Page) (jobs []job.Workflow, total int, err error) {
	where, args := filter.where()
	order := " ORDER BY created DESC"
	if filter.ByModified {
		order = " ORDER BY modified DESC"
	}
	if err := s.read(ctx).get(&total, `SELECT count(*) FROM workflow_jobs`+where, args...); err != nil {
		return nil, 0, err
	}
	var rows []workflowRow
	if err := s.read(ctx).list(&rows, `SELECT `+workflowColumns+` FROM workflow_jobs`+where+order+`, id DESC LIMIT ? OFFSET ?`,
		append(args, page.Limit, page.Skip)...); err != nil {
		return nil, 0, err
	}
	jobs, err = convert(rows, workflowRow.record)
	return jobs, total, err
}
