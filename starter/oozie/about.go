package oozie

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"howdah/internal/javazones"
)

// oozieVersion is the release whose command line this is.
const oozieVersion = "5.2.1"

func versionVerb() verb {
	return verb{
		name: "version", short: "Print this program's version", long: "'admin -version' prints the server's.",
		example: "  howdah version --json", options: []option{{name: "json", help: "print JSON"}}, run: (*call).version,
	}
}

func (c *call) version() error {
	build := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		build["version"] = info.Main.Version
		for _, setting := range info.Settings {
			build[setting.Key] = setting.Value
		}
	}
	known := func(key string) string { return cmp.Or(build[key], "unknown") }
	c.present(map[string]string{
		"oozie": oozieVersion, "howdah": known("version"), "go": runtime.Version(), "time": known("vcs.time"), "revision": known("vcs.revision"),
	}, func() {
		c.out.line("Oozie client build version: "+oozieVersion, "Source code repository: howdah "+known("version"),
			"Compiled by "+runtime.Version()+" on "+known("vcs.time"), "From source with checksum: "+known("vcs.revision"))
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
