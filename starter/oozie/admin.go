package oozie

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const admin = "v2/admin/"

var systemModes = []string{"NORMAL", "NOWEBSERVICE", "SAFEMODE"}

var adminOperations = []option{
	{name: "status", help: "show the system mode", run: (*call).systemMode},
	{name: "systemmode", value: "MODE", help: "set it to NORMAL, NOWEBSERVICE or SAFEMODE", choices: systemModes, run: (*call).setSystemMode},
	{name: "version", help: "show the server's version", run: (*call).serverVersion},
	{name: "servers", help: "list the servers", run: listing("available-oozie-servers")},
	{name: "configuration", help: "list the server's settings", run: listing("configuration")},
	{name: "osenv", help: "list the server's environment", run: listing("os-env")},
	{name: "javasysprops", help: "list the server's system properties", run: listing("java-sys-properties")},
	{name: "queuedump", help: "list the server's queued work", run: (*call).queueDump},
	{name: "metrics", help: "show the server's metrics", run: (*call).metrics},
	{name: "instrumentation", help: "show them in Oozie's older form", run: (*call).instrumentation},
	{name: "shareliblist", help: "list the sharelibs, or the files of the one whose name follows", run: (*call).listShareLib},
	{name: "sharelibupdate", help: "make the servers use the newest sharelib", run: (*call).updateShareLib},
	{name: "purge", value: "PAIRS", help: "remove ended jobs by age in days, as wf=30;coord=7;bundle=7;limit=100;oldcoordaction=false", run: (*call).purge},
}

func adminVerb() verb {
	return verb{
		name: "admin", short: "Show or change a server's state", long: "Give one operation, from --status to --purge.",
		example: `  howdah admin -status
  howdah admin -systemmode SAFEMODE
  howdah admin -shareliblist spark
  howdah admin -purge 'wf=30;coord=7;bundle=7'`,
		options: slices.Concat(adminOperations, []option{doAsOption}, serverOptions),
		run:     oneOf(adminOperations),
	}
}

type mode struct {
	SystemMode string `json:"systemMode"`
}

func (p *printer) mode(m mode) { p.line("System mode: " + m.SystemMode) }

func (c *call) systemMode() error { return show(c, get(admin+"status"), c.out.mode) }

func (c *call) setSystemMode() error {
	m := mode{strings.ToUpper(c.get("systemmode"))}
	if !slices.Contains(systemModes, m.SystemMode) {
		return fmt.Errorf("-systemmode is %q; it must be NORMAL, NOWEBSERVICE or SAFEMODE", m.SystemMode)
	}
	reply, _, err := fetch[outcome](c, put(admin+"status", "systemmode", m.SystemMode))
	if err == nil {
		c.Diagnose(reply.Warnings)
		c.present(m, func() { c.out.mode(m) })
	}
	return err
}

func (c *call) serverVersion() error {
	return show(c, get(admin+"build-version"), func(reply struct{ BuildInfo hashMap }) {
		c.out.line("Oozie server build version: " + reply.BuildInfo.String())
	})
}

func listing(resource string) func(*call) error {
	return func(c *call) error { return show(c, get(admin+resource), c.out.sorted) }
}

func (p *printer) sorted(values map[string]javaText) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p.line(name + " : " + string(values[name]))
	}
}

func (c *call) queueDump() error {
	stars := strings.Repeat("*", 42)
	section := func(heading, name, key string, entries []map[string]*string) {
		c.out.line(stars, "[Server "+heading+" Dump]:")
		for _, entry := range entries {
			if entry[key] != nil {
				c.out.line(*entry[key])
			}
		}
		if len(entries) == 0 {
			c.out.line("The " + name + " dump is empty, nothing to display.")
		}
	}
	return show(c, get(admin+"queue-dump"), func(reply struct{ QueueDump, UniqueMapDump []map[string]*string }) {
		section("Queue", "queue", "callableDump", reply.QueueDump)
		section("Uniqueness Map", "uniqueness map", "uniqueEntryDump", reply.UniqueMapDump)
		c.out.line(stars)
	})
}

func (c *call) listShareLib() error {
	type library struct {
		Name  string
		Files []string
	}
	var name string
	if len(c.operands) > 0 {
		name = c.operands[0]
	}
	return show(c, get(admin+"list_sharelib", "lib", name), func(reply struct{ ShareLib []library }) {
		c.out.line("[Available ShareLib]")
		for _, lib := range reply.ShareLib {
			c.out.line(lib.Name)
			for _, file := range lib.Files {
				c.out.line("\t" + file)
			}
		}
		c.out.line("")
	})
}

func (c *call) updateShareLib() error {
	return show(c, get(admin+"update_sharelib", "allservers", "true"), func(servers oneOrMany[struct{ ShareLibUpdate hashMap }]) {
		c.out.line("[ShareLib update status]")
		for _, server := range servers {
			for _, member := range server.ShareLibUpdate {
				c.out.line("\t" + member.name + " = " + string(member.text))
			}
			c.out.line("")
		}
		c.out.line("")
	})
}

// oneOrMany is a JSON array, or a lone element of one.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(list))
}

func (c *call) purge() error {
	names := []string{"wf", "coord", "bundle", "limit", "oldcoordaction"}
	given := map[string]string{}
	for pair := range strings.SplitSeq(strings.TrimRight(c.get("purge"), ";"), ";") {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToLower(name)
		_, err := strconv.ParseUint(value, 10, 31)
		switch {
		case value == "":
			return fmt.Errorf("INVALID_INPUT : Invalid purge option pair [%s] specified; write pairs such as wf=30;coord=7;bundle=7", pair)
		case !slices.Contains(names, name):
			return fmt.Errorf("INVALID_INPUT : Invalid purge option [%s] specified; it must be one of %v", name, names)
		case err != nil && name != "oldcoordaction":
			return fmt.Errorf("INVALID_INPUT : %s is %q; it must be a whole number, 0 or more", name, value)
		}
		given[name] = value
	}
	var query []string
	for _, name := range names {
		query = append(query, name, given[name])
	}
	return show(c, put(admin+"purge", query...), func(reply struct {
		Purge javaText
		// Oozie does not count.
		Workflows             *int
		Coordinators, Bundles int
	}) {
		c.out.line(string(reply.Purge))
		if reply.Workflows != nil {
			c.Say("removed: workflows %d, coordinators %d, bundles %d", *reply.Workflows, reply.Coordinators, reply.Bundles)
		}
	})
}
