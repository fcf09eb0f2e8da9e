package oozie

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"howdah/hpdl/props"
)

// The verbs here run one action, for which the server writes the workflow.

const needsAddresses = "The properties must have yarn.resourcemanager.address, fs.defaultFS and oozie.libpath."

func actionOptions(own ...option) []option {
	return slices.Concat(own, configOptions, []option{watchOption, doAsOption}, serverOptions)
}

func scriptVerb(kind, title string) verb {
	return verb{
		name: kind, operands: "[flags] [-X WORD...]", short: "Run a " + title + " script without a workflow",
		long:    needsAddresses + " Words after -X go to " + title + ".",
		example: "  howdah " + kind + " -config job.properties -file load." + kind + " -P day=2024-01-31 -X -Dmapreduce.job.queuename=etl",
		options: actionOptions(
			option{name: "file", value: "FILE", help: "the script"},
			option{name: "param", alias: "P", value: aPair, help: "set a parameter of the script; may be repeated"},
		),
		run: func(c *call) error { return c.submitAction(kind, c.addScript) },
	}
}

func (c *call) addScript(kind string, properties *props.Set) error {
	if !c.has("file") {
		return errors.New("need to specify -file <scriptfile>")
	}
	script, err := c.ReadFile(c.get("file"))
	if err != nil {
		return err
	}
	// The last value of a parameter wins.
	given := new(props.Set)
	for _, pair := range c.values["param"] {
		given.Put(splitPair(pair))
	}
	var params []string
	for name, value := range given.All() {
		params = append(params, name+"="+value.Value)
	}
	properties.Put("oozie."+kind+".script", unixLines(script))
	putList(properties, "oozie."+kind+".script.params", params)
	putList(properties, "oozie."+kind+".options", c.passed)
	return nil
}

func putList(properties *props.Set, name string, values []string) {
	properties.Put(name+".size", itoa(len(values)))
	for i, value := range values {
		properties.Put(name+"."+itoa(i), value)
	}
}

func sqoopVerb() verb {
	return verb{
		name: "sqoop", operands: "[flags] [-X WORD...]", short: "Run a Sqoop command without a workflow",
		long:    needsAddresses + " Words after -X go to Sqoop.",
		example: "  howdah sqoop -config job.properties -command import --connect jdbc:mysql://db/shop --table orders",
		options: actionOptions(option{name: "command", value: manyWords, help: "Sqoop's command, up to the next of these options"}),
		run:     func(c *call) error { return c.submitAction("sqoop", c.addSqoopCommand) },
	}
}

func (c *call) addSqoopCommand(_ string, properties *props.Set) error {
	if !c.has("command") {
		return errors.New("need to specify -command")
	}
	properties.Put("oozie.sqoop.command", strings.Join(c.values["command"], "\n"))
	putList(properties, "oozie.sqoop.options", c.passed)
	return nil
}

func mapReduceVerb() verb {
	return verb{
		name: "mapreduce", short: "Run a MapReduce job without a workflow",
		long:    needsAddresses + "\nThey also name the mapper, the reducer, and the input and output folders.",
		example: "  howdah mapreduce -config job.properties -D mapred.output.dir=/user/me/out",
		options: actionOptions(),
		run: func(c *call) error {
			return c.submitAction("mapreduce", func(_ string, properties *props.Set) error {
				return cmp.Or(
					need(properties, "mapper", "mapred.mapper.class", "mapreduce.map.class"),
					need(properties, "reducer", "mapred.reducer.class", "mapreduce.reduce.class"),
					need(properties, "input dir", "mapred.input.dir"), need(properties, "output dir", "mapred.output.dir"))
			})
		},
	}
}

// need refuses properties that have none of the names.
func need(properties *props.Set, what string, names ...string) error {
	if slices.ContainsFunc(names, properties.Has) {
		return nil
	}
	return fmt.Errorf("%s (%s) must be specified in conf", what, strings.Join(names, " or "))
}

// submitAction submits the properties, once complete has added or checked what is the action's own.
func (c *call) submitAction(kind string, complete func(kind string, properties *props.Set) error) error {
	const libPath = "oozie.libpath"
	properties, err := c.properties()
	if err != nil {
		return err
	}
	if err := cmp.Or(complete(kind, properties), need(properties, "resource manager", "yarn.resourcemanager.address"),
		need(properties, "namenode", "fs.default.name", "fs.defaultFS"), need(properties, "libpath", libPath)); err != nil {
		return err
	}
	if lib, _ := properties.Lookup(libPath); !strings.Contains(lib.Value, ":/") {
		if !strings.HasPrefix(lib.Value, "/") {
			return fmt.Errorf("%s is %q; it must be absolute", libPath, lib.Value)
		}
		lib.Value = strings.TrimSuffix(cmp.Or(properties.Get("fs.default.name"), properties.Get("fs.defaultFS")), "/") + lib.Value
		properties.PutText(libPath, lib)
	}
	properties.Put("oozie.proxysubmission", "true")
	return c.send(post("v2/jobs", "jobtype", kind), properties.Trim(), c.out.submitted)
}
