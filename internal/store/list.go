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
	// Frequencies and Units apply only to coordinators.
	Frequencies, Units []string
	// Text matches a part of the name, or the whole user or id.
	Text string
	// CreatedFrom and CreatedTo are inclusive.
	CreatedFrom, CreatedTo time.Time
	// ByModified lists the latest changed first, not the latest created.
	ByModified bool
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// conditions builds a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, values ...any) {
	c.terms, c.args = append(c.terms, term), append(c.args, values...)
}

func in[Value any](c *conditions, column string, values []Value) {
	if len(values) > 0 {
		c.add(column + " IN (?" + strings.Repeat(", ?", len(values)-1) + ")")
	}
	for _, value := range values {
		c.args = append(c.args, value)
	}
}

func (c *conditions) where() (clause string, args []any) {
	return " WHERE " + strings.Join(append(c.terms, "1 = 1"), " AND "), c.args
}

func (f Filter) order() string {
	if f.ByModified {
		return " ORDER BY modified DESC, id DESC"
	}
	return " ORDER BY created DESC, id DESC"
}

func (f Filter) where() (clause string, args []any) {
	var c conditions
	in(&c, "id", f.IDs)
	in(&c, "app_name", f.Names)
	in(&c, "user_name", f.Users)
	in(&c, "group_name", f.Groups)
	in(&c, "status", f.Statuses)
	in(&c, "frequency", f.Frequencies)
	in(&c, "unit", f.Units)
	if f.Text != "" {
		c.add(`(lower(app_name) LIKE lower(?) ESCAPE '\' OR user_name = ? OR id = ?)`, "%"+likeEscaper.Replace(f.Text)+"%", f.Text, f.Text)
	}
	if !f.CreatedFrom.IsZero() {
		c.add("created >= ?", toMicros(f.CreatedFrom))
	}
	if !f.CreatedTo.IsZero() {
		c.add("created <= ?", toMicros(f.CreatedTo))
	}
	return c.where()
}

// Workflows returns a page of the matching jobs, newest first, and how many match in all.
func (s *Store) Workflows(ctx context.Context, filter Filter, page Page) (jobs []job.Workflow, total int, err error) {
	where, args := filter.where()
	if err := s.read(ctx).get(&total, `SELECT count(*) FROM workflow_jobs`+where, args...); err != nil {
		return nil, 0, err
	}
	var rows []workflowRow
	if err := s.read(ctx).list(&rows, `SELECT `+workflowColumns+` FROM workflow_jobs`+where+filter.order()+` LIMIT ? OFFSET ?`,
		append(args, page.Limit, page.Skip)...); err != nil {
		return nil, 0, err
	}
	jobs, err = convert(rows, workflowRow.record)
	return jobs, total, err
}
