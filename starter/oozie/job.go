package oozie

import (
	"errors"
	"fmt"
	"slices"
)

const jobExample = `  howdah job -run -config job.properties -D day=2024-01-31
  howdah job -run -config job.properties --upload ./app --watch
  howdah job -info 0000001-240131020000000-howdah-k3f-W
  howdah job -rerun 0000001-240131020000000-howdah-k3f-W -D oozie.wf.rerun.failnodes=true
  howdah job -rerun 0000002-240131020000000-howdah-k3f-C -date 2024-01-01T00:00Z::2024-01-07T00:00Z -dryrun
  howdah job -change 0000002-240131020000000-howdah-k3f-C -value 'concurrency=4;endtime=2025-01-01T00:00Z'`

var jobOperations = []option{
	{name: "run", help: "submit a job and start it", run: (*call).submit},
	{name: "submit", help: "submit a job, to be started later", run: (*call).submit},
	{name: "start", value: "ID", help: "start a job that was submitted", run: (*call).command},
	{name: "suspend", value: "ID", help: "suspend a job", run: (*call).command},
	{name: "resume", value: "ID", help: "resume a job", run: (*call).command},
	{name: "kill", value: "ID", help: "kill a job, or with -action or -date some of a coordinator's actions", run: (*call).kill},
	{name: "rerun", value: "ID", help: "run a job again; a coordinator needs -action or -date", run: (*call).rerun},
	{name: "change", value: "ID", help: "change a coordinator or bundle, as -value says", run: (*call).change},
	{name: "update", value: "ID", help: "give a coordinator its new definition and properties", run: (*call).update},
	{name: "ignore", value: "ID", help: "mark a coordinator, or with -action its actions, as IGNORED", run: (*call).ignore},
	{name: "info", alias: "coordinfo", value: "ID", help: "show a job or an action", run: (*call).info},
	{name: "log", value: "ID", help: "print a job's log", run: (*call).log},
	{name: "errorlog", value: "ID", help: "print the warnings and errors in a job's log", run: (*call).log},
	{name: "auditlog", value: "ID", help: "print the commands that a job was given", run: (*call).log},
	{name: "definition", value: "ID", help: "print a job's XML", run: (*call).definition},
	{name: "configcontent", value: "ID", help: "print a job's properties", run: (*call).configContent},
	{name: "poll", value: "ID", help: "wait for a job or a coordinator's action to end", run: (*call).poll},
	{name: "retries", value: "ID", help: "list the attempts at a workflow's action", run: (*call).retries},
	{name: "missingdeps", value: "ID", help: "list the inputs that a coordinator's actions wait for", run: (*call).missingDeps},
	{name: "slaenable", value: "ID", help: "turn on SLA alerts for a job and its children", run: (*call).changeSLA},
	{name: "sladisable", value: "ID", help: "turn off SLA alerts for a job and its children", run: (*call).changeSLA},
	{name: "slachange", value: "ID", help: "change a job's SLA, as -value says", run: (*call).changeSLA},
	{name: "validatejar", value: "FILE", help: "not supported", run: (*call).refuseJar},
	{name: "submitjar", value: "FILE", help: "not supported", run: (*call).refuseJar},
	{name: "runjar", value: "FILE", help: "not supported", run: (*call).refuseJar},
}

var jobModifiers = []option{
	{name: "dryrun", help: "check a job without submitting it, or say what -update or the -rerun of a coordinator or bundle would do"},
	{name: "upload", value: "DIR", help: "first copy this folder to the job's application path"},
	watchOption,
	{name: "value", value: "PAIRS", help: "for -change: endtime, concurrency, pausetime or status, as name=value;name=value"},
	{name: "action", value: "NUMBERS", help: "a coordinator's actions, such as 1,3-5"},
	{name: "date", value: "TIMES", help: "a coordinator's actions by nominal time, such as 2024-01-01T00:00Z::2024-01-07T00:00Z"},
	{name: "coordinator", value: "NAMES", help: "a bundle's coordinators"},
	{name: "refresh", help: "for -rerun: resolve the actions' inputs again"},
	{name: "nocleanup", help: "for -rerun: keep the actions' output"},
	{name: "failed", help: "for -rerun: run only the workflow nodes that failed"},
	{name: "diff", value: "BOOL", help: "for -update: print what changes (default true)", choices: []string{"true", "false"}},
	{name: "allruns", help: "for -info of a coordinator's action: list all its workflow jobs"},
	{name: "offset", value: aNumber, help: "for -info: the first action to show, from 1"},
	{name: "len", value: aNumber, help: "for -info: how many actions to show"},
	{name: "filter", value: "TERMS", help: "for -info of a coordinator: terms such as status=KILLED;nominaltime>=2024-01-01T00:00Z"},
	{name: "order", value: "ORDER", help: "for -info of a coordinator: asc or desc", choices: []string{"asc", "desc"}},
	{name: "logfilter", value: "PAIRS", help: "for -log: recent, start, end, loglevel, text or limit, as name=value;name=value"},
	{name: "interval", value: aNumber, help: "for -poll: the longest time between looks, in minutes (default 5)"},
	{name: "timeout", value: aNumber, help: "for -poll: minutes until it gives up, or 0 for never (default 30)"},
	{name: "debug", help: "print each request"},
	doAsOption,
}

func jobVerb() verb {
	return verb{
		name: "job", short: "Submit, show or control a job on a server", example: jobExample,
		long:    "Give one operation, from --run to --slachange. An error exits with 255; a job that failed is not an error.",
		options: slices.Concat(jobOperations, configOptions, jobModifiers, displayOptions, serverOptions),
		run:     (*call).job,
	}
}

// id is the job or action that the operation names.
func (c *call) id() string { return c.get(c.operation.name) }

func (c *call) job() error {
	if c.operation.run == nil {
		if !c.has("dryrun") {
			return missingOperation(jobOperations)
		}
		c.operation = option{name: "dryrun", run: (*call).submit}
	}
	// A script's unset variable must not widen a command from some actions to the whole job.
	for _, name := range []string{"action", "date", "coordinator", "upload", "doas"} {
		if c.has(name) && c.get(name) == "" {
			return fmt.Errorf("-%s is empty", name)
		}
	}
	if c.operation.value != "" && c.id() == "" {
		return fmt.Errorf("-%s is empty", c.operation.name)
	}
	for modifier, operations := range map[string][]string{
		"dryrun": {"dryrun", "run", "submit", "update", "rerun"},
		"upload": {"run", "submit", "update", "rerun"},
		"watch":  {"run", "start", "resume", "rerun", "info", "log", "errorlog", "auditlog"},
	} {
		if c.has(modifier) && !slices.Contains(operations, c.operation.name) {
			return fmt.Errorf("-%s does not go with -%s", modifier, c.operation.name)
		}
	}
	if c.has("dryrun") && (c.has("upload") || c.has("watch")) {
		return errors.New("-dryrun changes nothing, so it goes with neither -upload nor -watch")
	}
	return c.operation.run(c)
}

func (c *call) refuseJar() error {
	return fmt.Errorf("-%s is not supported, as it runs Java's Fluent Job API; have the jar write its workflow.xml, and submit that", c.operation.name)
}
