// Package plan works out, with no server and no data, what a coordinator or bundle will do.
package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"howdah/coordinator"
	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/secret"
)

// Howdah's codes. docs/plan.md explains each.
const (
	codeShift   hpdl.Code = "HW310"
	codeDropped hpdl.Code = "HW311"
	codeRange   hpdl.Code = "HW312"
	codeWaits   hpdl.Code = "HW313"
)

const (
	// mostUnasked is the most actions of one coordinator that are all shown when no end is asked for. It is more than a
	// year of hours.
	mostUnasked = 10_000
	// sample is how many are shown of one that has more.
	sample = 100
	// maxShifts bounds the warnings of daylight saving for one coordinator.
	maxShifts = 4
	// jobID stands in for the id that submission would give.
	jobID = "0000000-000000000000000-plan-C"
)

// Request says what to plan.
type Request struct {
	Properties *props.Set
	// From and To bound the nominal times, as start and end do. Each is empty, a date, or a day, which is taken in the
	// coordinator's processing zone.
	From, To string
	// Now is when the job is taken to be submitted.
	Now time.Time
}

// Action is one action of the plan, with secrets hidden.
type Action struct {
	// Coordinator is set in a bundle, to the entry's name.
	Coordinator string              `json:"coordinator,omitempty"`
	Number      int                 `json:"number"`
	NominalTime string              `json:"nominalTime"`
	Inputs      map[string][]string `json:"inputs"`
	Outputs     map[string][]string `json:"outputs"`
	// Conf is all the properties of the workflow.
	Conf map[string]string `json:"conf"`
	// Dropped counts, by event, the instances that precede their dataset's initial instance.
	Dropped map[string]int `json:"dropped,omitempty"`
	// Skipped is set if the execution order skips the action, as its time has passed.
	Skipped bool `json:"skipped,omitempty"`

	// own names the properties of Conf that the coordinator's <configuration> gives, in order.
	own []string
	// local is the nominal time in the coordinator's zone, if that reads differently.
	local string
}

// A Printer takes the actions of a plan in order.
type Printer interface {
	Print(Action) error
	// Close ends the output.
	Close() error
}

// Run prints the actions of the job, taking every input to be there, and returns the problems that it met. A coordinator
// that has an error ends there, and the others of its bundle go on. The error is a fault in the request, or the printer's.
func Run(ctx context.Context, site *app.Site, request Request, out Printer) (hpdl.Diagnostics, error) {
	if app.PathProperty(request.Properties) != app.BundlePath {
		return runCoordinator(ctx, site, request, "", out)
	}
	bundle, found := site.LoadBundle(ctx, request.Properties)
	if bundle == nil {
		return found, nil
	}
	// Entries often share a definition, and with it their warnings.
	seen := map[hpdl.Diagnostic]bool{}
	for _, entry := range bundle.Entries {
		if !entry.Enabled {
			continue
		}
		request.Properties = entry.Properties()
		more, err := runCoordinator(ctx, site, request, entry.Name, out)
		for _, d := range more {
			if !seen[d] {
				seen[d], found = true, append(found, d)
			}
		}
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// A planner plans one coordinator.
type planner struct {
	*app.Coordinator
	now    time.Time
	own    []string
	masker secret.Masker
	// masked spares masking the many properties that all actions share.
	masked map[string][2]string
	found  hpdl.Diagnostics
	shifts int
	// warned holds the positions of the warnings that are given only once.
	warned map[hpdl.Pos]bool
}

func runCoordinator(ctx context.Context, site *app.Site, request Request, name string, out Printer) (hpdl.Diagnostics, error) {
	c, found := site.LoadCoordinator(ctx, app.CoordinatorSubmission{Properties: request.Properties, Name: name, Now: request.Now})
	if c == nil {
		return found, nil
	}
	p := &planner{Coordinator: c, now: request.Now, own: c.ConfigurationNames(), masker: c.Masker(), masked: map[string][2]string{}, found: found, warned: map[hpdl.Pos]bool{}}
	first, end, err := p.span(request.From, request.To)
	for i := first; i < end && err == nil; i++ {
		action, fault := p.action(i)
		if d, ok := fault.(hpdl.Diagnostic); ok {
			// What submission only warned of is now sure.
			p.found = slices.DeleteFunc(p.found, func(w hpdl.Diagnostic) bool { return w.Pos == d.Pos })
			d.Message = fmt.Sprintf("action %d of %s: %s", i+1, p.Name, p.masker.Text(d.Message))
			return append(p.found, d), nil
		}
		if err = fault; err == nil {
			err = out.Print(action)
		}
		if err == nil {
			err = ctx.Err()
		}
	}
	return p.found, err
}

// span returns the indexes of the first action to show, and of the one after the last.
func (p *planner) span(from, to string) (first, end int, err error) {
	if first, err = p.index("--from", from, 0); err != nil {
		return 0, 0, err
	}
	if end, err = p.index("--to", to, p.Count()); err != nil {
		return 0, 0, err
	}
	zone := p.Times.Processing
	switch {
	case to == "" && end-first > mostUnasked:
		p.warn(codeRange, p.Model.End.Pos, "%s has %d actions, of which %d are shown; choose others with --from and --to", p.Name, p.Count(), sample)
		end = first + sample
	case first >= end && from+to != "":
		p.warn(codeRange, p.Model.Start.Pos, "%s has no action in that range; it runs from %s to %s", p.Name, zone.Format(p.Start), zone.Format(p.End))
	}
	return first, end, nil
}

// index returns that of the first action which is not before a bound.
func (p *planner) index(flag, bound string, otherwise int) (int, error) {
	if bound == "" {
		return otherwise, nil
	}
	t, err := time.ParseInLocation(time.DateOnly, bound, p.Times.Processing.Location())
	if err != nil {
		if t, _, err = calendar.ParseDate(bound); err != nil {
			return 0, fmt.Errorf("%s: %w", flag, err)
		}
	}
	return min(p.Times.CountBefore(t), p.Count()), nil
}

func (p *planner) warn(code hpdl.Code, pos hpdl.Pos, format string, args ...any) {
	p.found = append(p.found, hpdl.Warnf(code, pos, format, args...))
}

func (p *planner) warnOnce(code hpdl.Code, pos hpdl.Pos, format string, args ...any) {
	if !p.warned[pos] {
		p.warned[pos] = true
		p.warn(code, pos, format, args...)
	}
}

func (p *planner) action(i int) (Action, error) {
	nominal, _ := p.Times.At(i)
	created := p.now
	if nominal.After(created) {
		created = nominal
	}
	m, err := p.Materialize(coordinator.Occasion{ID: fmt.Sprintf("%s@%d", jobID, i+1), Number: i + 1, Nominal: nominal, Created: created})
	if err != nil {
		return Action{}, err
	}
	if _, err := m.Check(created, coordinator.AllExist); err != nil {
		return Action{}, err
	}
	a := Action{Coordinator: p.Entry, Number: i + 1, NominalTime: p.Times.Processing.Format(nominal), Skipped: i < p.Skipped(p.now)}
	if local := nominal.In(p.Times.Zone.Location()); p.Times.Processing.FormatWall(local) != a.NominalTime {
		a.local = local.Format("Mon 2006-01-02 15:04 ") + p.Times.Zone.String()
	}
	if !m.Ready {
		p.warnOnce(codeWaits, p.Model.Pos, "action %d waits until it times out, whatever data there is, since an input asks for instances before its dataset's first", a.Number)
	}
	a.Inputs = p.events(&a, m.Inputs, func(j int) hpdl.Pos { return p.Model.Inputs[j].Pos })
	a.Outputs = p.events(&a, m.Outputs, func(j int) hpdl.Pos { return p.Model.Outputs[j].Pos })
	p.noteShift(i, nominal)
	return a, p.addProperties(&a, m)
}

// events lists the URIs of inputs or outputs, and notes those that are dropped.
func (p *planner) events(a *Action, events []coordinator.Event, pos func(int) hpdl.Pos) map[string][]string {
	byName := map[string][]string{}
	for j, e := range events {
		uris := e.URIs()
		for k, uri := range uris {
			uris[k] = p.masker.Text(uri)
		}
		byName[e.Name] = uris
		if e.Dropped == 0 {
			continue
		}
		if a.Dropped == nil {
			a.Dropped = map[string]int{}
		}
		a.Dropped[e.Name] += e.Dropped
		p.warnOnce(codeDropped, pos(j), "action %d runs without %d of the %d instances of %q, which precede the dataset's initial-instance; move that back, or start later",
			a.Number, e.Dropped, e.Dropped+len(uris), e.Name)
	}
	return byName
}

func (p *planner) addProperties(a *Action, m *coordinator.Materialization) error {
	all, err := p.Properties(m)
	if err != nil {
		return err
	}
	if all, err = all.Resolve(); err != nil {
		return err
	}
	a.own, a.Conf = p.own, map[string]string{}
	for name, value := range all.All() {
		if value.Value == "" {
			continue
		}
		if p.masked[name][0] != value.Value {
			p.masked[name] = [2]string{value.Value, p.masker.Property(name, value.Value)}
		}
		a.Conf[name] = p.masked[name][1]
	}
	return nil
}

// noteShift warns where daylight saving moves an action that comes at most once a day, on either clock.
func (p *planner) noteShift(i int, nominal time.Time) {
	previous, ok := p.Times.At(i - 1)
	zone := p.Times.Zone
	if !ok || nominal.Sub(previous) < 22*time.Hour || p.shifts > maxShifts {
		return
	}
	clock := func(t time.Time, location *time.Location) string { return t.In(location).Format("15:04") }
	local, processing := zone.Location(), p.Times.Processing.Location()
	if zone.Offset(previous) == zone.Offset(nominal) {
		return
	}
	if p.shifts++; p.shifts > maxShifts {
		p.warn(codeShift, p.Model.Timezone.Pos, "daylight saving moves later actions likewise")
		return
	}
	p.warn(codeShift, p.Model.Timezone.Pos, "daylight saving: action %d (%s) is at %s in %s and %s in %s, where the one before is at %s and %s",
		i+1, p.Times.Processing.Format(nominal), clock(nominal, local), zone, clock(nominal, processing), p.Times.Processing,
		clock(previous, local), clock(previous, processing))
}
