package calendar

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files
)

// Zone is a time zone under the name that Java gives it. The zero Zone is UTC. In JSON it is its name.
type Zone struct {
	name     string
	location *time.Location
}

// shortZones are the three-letter names that Java has beside those of the tz database.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh",
}

// notInJava are names that Go would load.
var notInJava = []string{"Local", "Factory", "ROC", "GMT+0", "GMT-0"}

var (
	offsetPattern = regexp.MustCompile(`^GMT([+-])([01]\d|2[0-3]):?([0-5]\d)$`)
	// zonePattern leaves out the other files of a zone folder, such as localtime and right/UTC.
	zonePattern = regexp.MustCompile(`^[A-Z][\w+-]{0,40}(/[A-Z][\w+-]{0,40}){0,2}$`)
	// locations spares reading a zone's file for each action. It holds valid names only, so it stays small.
	locations sync.Map
)

// LoadZone finds a zone as Oozie does: by its name in the tz database, by one of Java's three-letter names, or by an
// offset such as GMT+05:30 or GMT+0530.
func LoadZone(name string) (Zone, error) {
	if location, ok := locations.Load(name); ok {
		return Zone{name, location.(*time.Location)}, nil
	}
	location, found := fixedZone(name)
	if !found && zonePattern.MatchString(name) && !slices.Contains(notInJava, name) {
		var err error
		location, err = time.LoadLocation(cmp.Or(shortZones[name], name))
		found = err == nil
	}
	if !found {
		return Zone{}, fmt.Errorf("%.60q is not a time zone; write a name such as UTC or America/Los_Angeles, or an offset such as GMT+05:30", name)
	}
	locations.Store(name, location)
	return Zone{name, location}, nil
}

func fixedZone(name string) (*time.Location, bool) {
	match := offsetPattern.FindStringSubmatch(name)
	if match == nil {
		return nil, false
	}
	hours, _ := strconv.Atoi(match[1] + match[2]) // the pattern admits only digits
	minutes, _ := strconv.Atoi(match[1] + match[3])
	return time.FixedZone("GMT"+match[1]+match[2]+":"+match[3], hours*3600+minutes*60), true
}

// String returns the name as it was given.
func (z Zone) String() string { return cmp.Or(z.name, "UTC") }

// Location returns the zone's rules.
func (z Zone) Location() *time.Location { return cmp.Or(z.location, time.UTC) }

// MarshalText gives the name.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// UnmarshalText is LoadZone.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	*z, err = LoadZone(string(name))
	return err
}

// Offset returns how far the zone is ahead of UTC at t.
func (z Zone) Offset(t time.Time) time.Duration {
	_, seconds := t.In(z.Location()).Zone()
	return time.Duration(seconds) * time.Second
}

// fixedSince reports whether the offset never changes after t.
func (z Zone) fixedSince(t time.Time) bool {
	// Some zone files end with a transition that changes nothing.
	for offset, n := z.Offset(t), 0; n < 3 && z.Offset(t) == offset; n++ {
		if _, t = t.In(z.Location()).ZoneBounds(); t.IsZero() {
			return true
		}
	}
	return false
}
