package action

import (
	"context"
	"strconv"

	"howdah/hpdl"
	"howdah/internal/jvm"
)

func (l *launching) pig(ctx context.Context, body *hpdl.Pig) error {
	arguments := values(body.Arguments)
	if err := l.refuseOptions(arguments, "-4", "-log4jconf", "-e", "-execute", "-f", "-file", "-l", "-logfile", "-r", "-dryrun", "-P", "-propertyFile"); err != nil {
		return err
	}
	script, err := l.addScript(ctx, body.Script)
	if err != nil {
		return err
	}
	l.describeScript(script, body.Params, arguments)
	if err := l.gather(ctx, "pig"); err != nil {
		return err
	}
	if l.customMain() != "" {
		return l.runJava(program{})
	}
	properties := l.conf.withCredentials()
	properties.put("pig.log.trace.id", "oozie:"+string(l.Key.ID))
	if !l.onYARN() {
		// Pig would otherwise insist on Hadoop's site files.
		properties.putDefault("pig.use.overriden.hadoop.configs", "true")
	}
	l.generate("pig.properties", []byte(properties.Properties()))
	// Pig's log file goes with the working directory, so it is told to print the details of an error.
	args := []string{strconv.FormatBool(l.conf.flag("oozie.action.external.stats.write")), "-file", script, "-log4jconf", loggingFile, "-logfile", "pig.log", "-verbose"}
	for _, param := range body.Params {
		args = append(args, "-param", param.Value)
	}
	return l.runJava(program{class: jvm.PigClass, args: append(args, arguments...), client: true})
}
