package oozie

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"howdah/internal/client"
	"howdah/internal/javazones"
)

// zone is a time zone with Java's names for it, if Java has any.
type zone struct {
	standard, daylight string
	location           *time.Location
}

var gmt = zone{standard: "GMT", location: time.UTC}

// findZone knows what java.util.TimeZone does, and zones that are newer than Java's list.
func findZone(id string) (z zone, found bool) {
	if id == "GMT" {
		return gmt, true
	}
	if m := regexp.MustCompile(`^GMT([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?$`).FindStringSubmatch(id); m != nil {
		hours, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + m[3])
		name := fmt.Sprintf("GMT%s%02s:%02s", m[1], m[2], m[3])
		return zone{location: time.FixedZone(name, hours*3600+minutes*60)}, true
	}
	known := javazones.Find(id)
	z = zone{standard: known.Standard, daylight: known.Daylight}
	var err error
	if z.location, err = time.LoadLocation(cmp.Or(known.Rules, id)); err != nil || id == "" {
		return gmt, false
	}
	return z, true
}

// localZone is the machine's, unless id names another.
func localZone(id string) zone {
	link, _ := os.Readlink("/etc/localtime") // Without the link, tzdata's names serve.
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	if z, found := findZone(cmp.Or(id, os.Getenv("TZ"), linked)); found {
		return z
	}
	return zone{location: time.Local}
}

func (c *call) chosenZone() zone {
	if c.has("localtime") {
		return c.out.local
	}
	id := cmp.Or(c.get("timezone"), os.Getenv("OOZIE_TIMEZONE"), "GMT")
	z, found := findZone(id)
	if !found {
		c.Say("warning: there is no time zone %q, so times are in GMT; 'info -timezones' lists the zones", id)
	}
	return z
}

func (z zone) name(t time.Time) string {
	name, _ := t.Zone()
	switch {
	// Where the two agree on a name it decides, as tzdata calls Ireland's winter its daylight-saving time.
	case z.standard == "" || name == z.standard || name == z.daylight:
		return name
	case t.IsDST():
		return z.daylight
	}
	return z.standard
}

func (z zone) format(d client.Date, seconds bool) string {
	if d.IsZero() {
		return "-"
	}
	t, layout := d.In(z.location), "2006-01-02 15:04 "
	if seconds {
		layout = "2006-01-02 15:04:05 "
	}
	name := z.name(t)
	return t.Format(layout) + cmp.Or(strings.TrimPrefix(name, "GMT"), name)
}

// javaString is Java's Date.toString.
func (z zone) javaString(d client.Date) string {
	if d.IsZero() {
		return "null"
	}
	t := d.In(z.location)
	return t.Format("Mon Jan 02 15:04:05 ") + z.name(t) + t.Format(" 2006")
}
