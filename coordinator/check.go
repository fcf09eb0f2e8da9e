package coordinator

import (
	"slices"
	"strings"
	"time"
)

// Exists reports whether there is something at a URI: a file or folder, or, if IsPartition, a partition.
type Exists func(uri string) (bool, error)

// AllExist is the world in which every input is there.
func AllExist(string) (bool, error) { return true, nil }

// maxWatched bounds the URIs that one search, or one input of which a part will do, asks to have watched.
const maxWatched = 8

// Readiness is the outcome of looking for an action's inputs.
type Readiness struct {
	Ready bool `json:"ready,omitempty"`
	// Watch holds the missing URIs whose appearance is worth a new check. Without searches and input logic, that is only
	// the first missing one.
	Watch []string `json:"watch,omitempty"`
	// Poll is set if URIs beside those in Watch may help, so that the action needs a new check from time to time.
	Poll bool `json:"poll,omitempty"`
	// Recheck, unless it is zero, is when a wait in the input logic runs out.
	Recheck time.Time `json:"recheck,omitzero"`
}

// Search is a call of coord:latest or coord:future: a run of instances, counted among those that exist.
type Search struct {
	// Text is the call, as Oozie lists it among missing dependencies.
	Text string `json:"text"`
	// Future looks forward from the nominal time, over Limit more instances. Otherwise it looks back from the creation time.
	Future bool `json:"future,omitempty"`
	Limit  int  `json:"limit,omitempty"`
	// Skip instances are passed over, and then Count are taken.
	Skip  int `json:"skip,omitempty"`
	Count int `json:"count"`
	// Found holds their URIs, in the order of the search. It is final once there are Count.
	Found []string `json:"found,omitempty"`
}

func (s *Search) done() bool { return len(s.Found) == s.Count }

// unresolved returns the text of each search that has not found enough.
func (e *Event) unresolved() []string {
	var texts []string
	for _, s := range e.Searches {
		if !s.done() {
			texts = append(texts, s.Text)
		}
	}
	return texts
}

// A checker looks for one action's inputs, and asks about no URI twice.
type checker struct {
	*Materialization
	now time.Time
	// exists is nil to go by what has been seen, with every wait over.
	exists Exists
	asked  map[string]bool
	result Readiness
	// err is the first failure. After it, nothing more is asked, and nothing counts as there.
	err error
}

// Check looks for the inputs that have not been seen, and notes in m what it finds, also if it then fails. The error is
// that of exists. Whether the nominal time has come is for the caller to say.
func (m *Materialization) Check(now time.Time, exists Exists) (Readiness, error) {
	c := &checker{Materialization: m, now: now, exists: exists, asked: map[string]bool{}}
	if m.Ready = m.Ready || c.met() && c.err == nil; m.Ready {
		return Readiness{Ready: true}, nil
	}
	return c.result, c.err
}

func (c *checker) has(uri string) bool {
	found, asked := c.asked[uri]
	if !asked && c.exists != nil && c.err == nil {
		found, c.err = c.exists(uri)
		found = found && c.err == nil
		c.asked[uri] = found
	}
	return found
}

// watch asks to be told of a missing URI, or, if too many have been passed over before it, to be run again anyway.
func (c *checker) watch(uri string, passed int) {
	switch {
	case passed >= maxWatched:
		c.result.Poll = true
	case !slices.Contains(c.result.Watch, uri):
		c.result.Watch = append(c.result.Watch, uri)
	}
}

// see reports whether one of an event's instances is ready.
func (c *checker) see(e *Event, i int) bool {
	instance := &e.Instances[i]
	instance.Seen = instance.Seen || c.has(e.Flag(instance.URI))
	return instance.Seen
}

// met applies the input logic or, without any, needs every fixed instance and only then every search.
func (c *checker) met() bool {
	if c.Logic != nil {
		_, met := c.logic(c.Logic)
		return met
	}
	for i := range c.Inputs {
		if !c.fixed(&c.Inputs[i], false) {
			return false
		}
	}
	for i := range c.Inputs {
		if !c.searches(&c.Inputs[i]) {
			return false
		}
	}
	return true
}

// fixed reports whether all the event's fixed instances are ready. It stops at the first that is not, unless thorough.
func (c *checker) fixed(e *Event, thorough bool) bool {
	missing := 0
	for i, instance := range e.Instances {
		if c.see(e, i) {
			continue
		}
		c.watch(e.Flag(instance.URI), missing)
		if missing++; !thorough {
			break
		}
	}
	return missing == 0
}

func (c *checker) searches(e *Event) bool {
	for _, s := range e.Searches {
		if !s.done() && c.exists != nil && c.err == nil {
			c.search(e, s)
		}
		if !s.done() {
			return false
		}
	}
	return true
}

func (c *checker) search(e *Event, s *Search) {
	times := e.Dataset.Times
	from, step, steps := times.Floor(c.Created), -1, maxInstances
	if s.Future {
		from, step, steps = times.Floor(c.Nominal), 1, min(s.Limit+1, maxInstances)
	}
	locate, err := e.Dataset.locator()
	if c.err = err; err != nil {
		return
	}
	s.Found = nil
	for n, existing := 0, 0; n < steps && !s.done() && c.err == nil; n++ {
		t, ok := times.At(from + n*step)
		if !ok {
			return
		}
		var uri string
		if uri, c.err = locate(t); !c.has(e.Flag(uri)) {
			c.watch(e.Flag(uri), n-existing)
		} else if existing++; existing > s.Skip {
			s.Found = append(s.Found, uri)
		}
	}
}

// Missing is what one input still lacks.
type Missing struct {
	Event string
	// Flags are the URIs that have not been seen, with their done flags.
	Flags []string
	// Searches are the calls that have not found enough, and Template is the URI of their dataset.
	Searches []string
	Template string
}

// Missing lists the inputs that lack something, in the definition's order. It is empty once the action is ready.
func (m *Materialization) Missing() []Missing {
	if m.Ready {
		return nil
	}
	var all []Missing
	for _, e := range m.Inputs {
		missing := Missing{Event: e.Name}
		for _, instance := range e.Instances {
			if !instance.Seen {
				missing.Flags = append(missing.Flags, e.Flag(instance.URI))
			}
		}
		if missing.Searches = e.unresolved(); missing.Searches != nil {
			missing.Template = e.Dataset.Template
		}
		if missing.Flags != nil || missing.Searches != nil {
			all = append(all, missing)
		}
	}
	return all
}

// MissingDependencies returns Oozie's missingDependencies and pushMissingDependencies; partitions are in the second.
func (m *Materialization) MissingDependencies() (pull, push string) {
	var files, partitions []string
	var searches string
	for _, missing := range m.Missing() {
		for _, flag := range missing.Flags {
			if IsPartition(flag) {
				partitions = append(partitions, flag)
			} else {
				files = append(files, flag)
			}
		}
		if missing.Searches != nil {
			searches += "!!" + strings.Join(missing.Searches, instanceSeparator)
		}
	}
	return strings.Join(files, instanceSeparator) + searches, strings.Join(partitions, instanceSeparator)
}
