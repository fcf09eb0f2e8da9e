// Package job holds the ids, statuses and records that every layer shares.
package job

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ID names a job in Oozie's form, such as 0000012-240101120000123-howdah-k3f-W. Clients dispatch on its last letter.
type ID string

// Action returns the id of one of the job's actions.
func (id ID) Action(node string) string { return string(id) + "@" + node }

// Kind is the last letter of an id.
type Kind string

// The kinds of job.
const (
	KindWorkflow    Kind = "W"
	KindCoordinator Kind = "C"
	KindBundle      Kind = "B"
)

// Kind takes any id that names no coordinator or bundle for a workflow job's.
func (id ID) Kind() Kind {
	for _, kind := range []Kind{KindCoordinator, KindBundle} {
		if strings.HasSuffix(string(id), "-"+string(kind)) {
			return kind
		}
	}
	return KindWorkflow
}

// ActionKey names an action of a coordinator. Actions count from 1.
type ActionKey struct {
	Coordinator ID  `json:"coordinator"`
	Number      int `json:"number"`
}

// String is the action's id.
func (k ActionKey) String() string { return k.Coordinator.Action(strconv.Itoa(k.Number)) }

// ParseActionKey returns the zero key unless the text is the id of a coordinator's action.
func ParseActionKey(text string) ActionKey {
	id, node := SplitID(text)
	if number, err := strconv.ParseInt(node, 10, 32); err == nil && id.Kind() == KindCoordinator {
		return ActionKey{id, int(number)}
	}
	return ActionKey{}
}

// SplitID separates an action's id into its job and node. The node is empty for the id of a job.
func SplitID(text string) (id ID, node string) {
	head, node, _ := strings.Cut(text, "@")
	return ID(head), node
}

// maxCounter is the first count that would not fit the id's seven digits.
const maxCounter = 10_000_000

// IDs hands out ids made of a counter and the time at which it began. The zero value is ready.
type IDs struct {
	mu      sync.Mutex
	began   string
	counter int
}

// New returns the id for a new job.
func (s *IDs) New(kind Kind) ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began == "" || s.counter == maxCounter {
		// The random part tells apart processes that begin in the same millisecond.
		at := strings.Replace(time.Now().UTC().Format("060102150405.000"), ".", "", 1)
		s.began, s.counter = at+"-howdah-"+strings.ToLower(rand.Text()[:3]), 0
	}
	s.counter++
	return ID(fmt.Sprintf("%07d-%s-%s", s.counter-1, s.began, kind))
}

// RunKey names one run of a job. The first run is 0, and each rerun adds one.
type RunKey struct {
	ID  ID  `json:"job"`
	Run int `json:"run"`
}

// AttemptKey names one attempt at an action. Attempts count from 1 within a run.
type AttemptKey struct {
	RunKey
	Node   string `json:"node"`
	Number int    `json:"attempt"`
}
