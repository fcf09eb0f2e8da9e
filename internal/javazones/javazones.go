// Package javazones lists the time zones of Java 8, with the names that Oozie prints for them. tzdata has dropped many
// of those names, and writes +08 where Oozie prints SGT.
package javazones

import (
	_ "embed"
	"iter"
	"strings"
)

// table has a Zone on each line. testdata/Zones.java makes it.
//
//go:embed zones.txt
var table string

// Zone is one of Java's zones.
type Zone struct {
	ID string
	// Rules is the zone's name in tzdata.
	Rules string
	// Standard and Daylight are its short names in winter and summer.
	Standard, Daylight string
}

// All yields every zone.
func All() iter.Seq[Zone] {
	return func(yield func(Zone) bool) {
		for line := range strings.Lines(table) {
			if f := strings.Fields(line); !yield(Zone{f[0], f[1], f[2], f[3]}) {
				return
			}
		}
	}
}

// Find returns the zero Zone for an id that Java does not know.
func Find(id string) Zone {
	for z := range All() {
		if z.ID == id {
			return z
		}
	}
	return Zone{}
}

// Offered reports whether Oozie lists the zone. It leaves out those whose signs are the opposite of what people expect.
func (z Zone) Offered() bool { return !strings.HasPrefix(z.ID, "Etc/GMT") }
