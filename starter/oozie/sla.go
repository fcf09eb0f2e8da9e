package oozie

import (
	"slices"
	"strings"
)

func slaVerb() verb {
	return verb{
		name: "sla", short: "Print SLA events, in the XML of Oozie 3",
		example: "  howdah sla -filter appname=daily-load -len 20",
		options: slices.Concat([]option{
			{name: "offset", value: aNumber, help: "the sequence number after which to begin (default 0)"},
			{name: "len", value: aNumber, help: "how many events (default 100)"},
			{name: "filter", value: "PAIRS", help: "jobid or appname, as name=value;name=value"},
		}, serverOptions),
		run: (*call).sla,
	}
}

func (c *call) sla() error {
	events, err := c.read(get("v1/sla", "gt-sequence-id", c.getOr("offset", "0"), "max-events", c.getOr("len", "100"), "filter", c.get("filter")))
	if err == nil {
		c.present(map[string]string{"sla": string(events)}, func() { c.out.text(unixLines(events)) })
	}
	return err
}

// unixLines ends every line with a line feed alone, as reading it by lines does in Java.
func unixLines(content []byte) string {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}
