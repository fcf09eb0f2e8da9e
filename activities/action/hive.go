package action

import (
	"cmp"
	"context"
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
)

const (
	queryFile = "howdah/query.hql"
	// keyBundleCheck keeps DataNucleus from failing on a jar that it finds under two names.
	keyBundleCheck = "datanucleus.plugin.pluginRegistryBundleCheck"
)

// hive runs Hive's own command line, which compiles the queries in the launcher.
func (l *launching) hive(ctx context.Context, body *hpdl.Hive) error {
	arguments := values(body.Arguments)
	if err := l.refuseOptions(arguments, "-d", "--define", "-e", "-f", "-H", "--help", "--hiveconf", "--hivevar", "-s", "--silent", "-D"); err != nil {
		return err
	}
	args, err := l.hiveScript(ctx, body.Script, body.Query, body.Params, arguments)
	if err != nil {
		return err
	}
	if l.customMain() != "" {
		return l.runJava(program{})
	}
	site := l.conf.withCredentials()
	if site.Get(keyJobName) == l.applicationName("action") {
		// Hive then names each job after its query.
		site.Delete(keyJobName)
	}
	site.put(keyBundleCheck, "LOG")
	site.put("hive.exec.mode.local.auto", "false")
	site.put("hive.querylog.location", workDirVariable+"/hivetmp/querylog")
	site.put("hive.exec.local.scratchdir", workDirVariable+"/hivetmp/scratchdir")
	if err := l.generateXML(hiveSiteFile, site); err != nil {
		return err
	}
	return l.runJava(program{
		class: "org.apache.hadoop.hive.cli.CliDriver", client: true,
		args:  append([]string{"--hiveconf", "hive.log.trace.id=oozie:" + string(l.Key.ID)}, args...),
		flags: []string{"-Dhive.log.dir=hivetmp"},
	})
}

// hive2 runs Beeline. The queries run on a HiveServer2, which gets none of the action's configuration but the tags and Oozie's own.
func (l *launching) hive2(ctx context.Context, body *hpdl.Hive2) error {
	arguments := values(body.Arguments)
	if err := l.refuseOptions(arguments, "-u", "-n", "-p", "-d", "-e", "-f", "-a", "--help"); err != nil {
		return err
	}
	script, err := l.hiveScript(ctx, body.Script, body.Query, body.Params, arguments)
	if err != nil {
		return err
	}
	if l.customMain() != "" {
		l.conf.put("oozie.hive2.jdbc.url", body.JDBCURL.Value)
		l.conf.put("oozie.hive2.password", body.Password.Value)
		return l.runJava(program{})
	}
	args := append([]string{
		"-u", body.JDBCURL.Value, "-n", l.App.User(), "-p", cmp.Or(body.Password.Value, "DUMMY"),
		"-d", "org.apache.hive.jdbc.HiveDriver", "-a", "delegationToken",
	}, script...)
	for _, pair := range append(l.oozieProperties(), keyJobTags+"="+l.conf.Get(keyJobTags)) {
		args = append(args, "--hiveconf", pair)
	}
	// Beeline keeps its settings and history in the home folder, which a container may lack.
	return l.runJava(program{class: "org.apache.hive.beeline.BeeLine", args: args, client: true, flags: []string{"-Duser.home=."}})
}

// hiveScript gathers the working directory, and returns the arguments that run the script or query with its parameters.
func (l *launching) hiveScript(ctx context.Context, script, query hpdl.Text, params []hpdl.Text, arguments []string) (args []string, err error) {
	name := queryFile
	if script.Value == "" && strings.TrimSpace(query.Value) != "" {
		// Beeline drops a last line that does not end.
		l.generate(name, []byte(query.Value+"\n"))
	} else if name, err = l.addScript(ctx, script); err != nil {
		return nil, err
	}
	args = []string{"-f", name}
	for _, param := range params {
		if strings.Index(param.Value, "=") < 1 {
			return nil, job.Fail(job.ClassError, codeException, "<param> is %q; write NAME=value", param.Value)
		}
		args = append(args, "--hivevar", param.Value)
	}
	l.describeScript(name, params, arguments)
	return append(args, arguments...), l.gather(ctx, l.kind())
}

// describeScript tells a custom main class what Hive or Pig is to run.
func (l *launching) describeScript(name string, params []hpdl.Text, arguments []string) {
	if prefix := "oozie." + l.kind(); l.customMain() != "" {
		l.conf.put(prefix+".script", name)
		l.conf.putList(prefix+".params", values(params))
		l.conf.putList(prefix+".args", arguments)
	}
}
