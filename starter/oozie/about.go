package oozie

import (
	"runtime"

	"howdah/internal/build"
	"howdah/internal/javazones"
)

func versionVerb() verb {
	return verb{
		name: "version", short: "Print this program's version", long: "'admin -version' prints the server's.",
		example: "  howdah version --json", options: []option{{name: "json", help: "print JSON"}}, run: (*call).version,
	}
}

func (c *call) version() error {
	built := build.Read()
	c.present(map[string]string{
		"oozie": build.OozieVersion, "howdah": built.Version, "go": runtime.Version(), "time": built.Time, "revision": built.Revision,
	}, func() {
		c.out.line("Oozie client build version: "+build.OozieVersion, "Source code repository: howdah "+built.Version,
			"Compiled by "+runtime.Version()+" on "+built.Time, "From source with checksum: "+built.Revision)
	})
	return nil
}

func infoVerb() verb {
	operations := []option{{name: "timezones", help: "list the zones that -timezone takes", run: (*call).timeZones}}
	return verb{
		name: "info", short: "List time zones", example: "  howdah info -timezones",
		options: append(operations, option{name: "json", help: "print JSON"}), run: oneOf(operations),
	}
}

func (c *call) timeZones() error {
	type entry struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	var zones []entry
	for z := range javazones.All() {
		if z.Offered() {
			zones = append(zones, entry{z.ID, z.Standard})
		}
	}
	c.present(zones, func() {
		c.out.line(`The format is "SHORT_NAME (ID)"`, "Give the ID (GMT, UTC or Region/City)to the -timezone argument",
			"GMT offsets can also be used (e.g. GMT-07:00, GMT-0700, GMT+05:30, GMT+0530)", "Available Time Zones:")
		for _, z := range zones {
			c.out.line("      " + z.Name + " (" + z.ID + ")")
		}
	})
	return nil
}
