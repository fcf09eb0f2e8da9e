package action

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/launch"
)

const (
	sparkDriverPath      = "spark.driver.extraClassPath"
	sparkExecutorPath    = "spark.executor.extraClassPath"
	sparkDriverOptions   = "spark.driver.extraJavaOptions"
	sparkExecutorOptions = "spark.executor.extraJavaOptions"
	sparkDefaultsFile    = "spark-defaults.conf"
)

var (
	sparkYARNJar = regexp.MustCompile(`^spark-(yarn|assembly)[-_.\d].*jar$`)
	pySparkZips  = []*regexp.Regexp{regexp.MustCompile(`^py4j.*src\.zip$`), regexp.MustCompile(`^pyspark\.zip$`)}
)

// sparkOpens are the packages of java.base into which Spark reaches, and that Java 17 closes unless it is told otherwise.
var sparkOpens = []string{
	"java.lang", "java.lang.invoke", "java.lang.reflect", "java.io", "java.net", "java.nio", "java.util", "java.util.concurrent",
	"java.util.concurrent.atomic", "jdk.internal.ref", "sun.nio.ch", "sun.nio.cs", "sun.security.action", "sun.util.calendar",
}

// spark runs SparkSubmit, in whose JVM the driver lives unless the mode is cluster.
func (l *launching) spark(ctx context.Context, body *hpdl.Spark) error {
	options, err := parseSparkOpts(body.SparkOpts.Value)
	if err != nil {
		return job.Fail(job.ClassError, codeException, "<spark-opts>: %v", err)
	}
	options.master, options.mode = cmp.Or(options.master, body.Master.Value), cmp.Or(options.mode, body.Mode.Value)
	if mode, old := strings.CutPrefix(options.master, "yarn-"); old {
		// Spark 3 knows only the new spelling, which every release takes.
		options.master, options.mode = "yarn", cmp.Or(options.mode, mode)
	}
	if err := l.gather(ctx, "spark"); err != nil {
		return err
	}
	l.spec.Env["SPARK_HOME"] = launch.Literal(".")
	if _, set := l.spec.Env["HADOOP_CONF_DIR"]; !set && l.onYARN() {
		// Spark insists on the variable. A NodeManager's own folder may hold files that a job cannot read.
		l.spec.Env["HADOOP_CONF_DIR"] = launch.Variable("HADOOP_CLIENT_CONF_DIR")
	}
	p := program{class: "org.apache.spark.deploy.SparkSubmit", client: options.mode == "cluster", flags: []string{"-XX:+IgnoreUnrecognizedVMOptions"}}
	for _, name := range sparkOpens {
		p.flags = append(p.flags, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	if l.customMain() != "" {
		for _, property := range [][2]string{
			{"master", options.master}, {"mode", options.mode}, {"name", body.Name.Value},
			{"class", body.Class.Value}, {"jar", body.Jar.Value}, {"spark-opts", body.SparkOpts.Value},
		} {
			l.conf.put("oozie.spark."+property[0], property[1])
		}
	} else if err := l.sparkFiles(body); err != nil {
		return err
	} else if p.args, err = l.sparkArguments(ctx, body, options); err != nil {
		return err
	}
	p.args = append(p.args, values(body.Args)...)
	if err := l.runJava(p); err != nil {
		return err
	}
	if options.master != "yarn" {
		l.spec.Children.Role = ""
	}
	return nil
}

// sparkFiles lays out what Spark looks for in its home, which is the working directory.
func (l *launching) sparkFiles(body *hpdl.Spark) error {
	if strings.HasSuffix(body.Jar.Value, ".py") {
		for _, pattern := range pySparkZips {
			at := slices.IndexFunc(l.cached, func(c cached) bool { return pattern.MatchString(c.Name) })
			if at < 0 {
				return job.Fail(job.ClassError, codeException,
					"PySpark needs pyspark.zip and py4j-VERSION-src.zip; put them in the application's lib folder or in the spark sharelib, and set %s=true", keyUseSharelib)
			}
			l.spec.Resources = append(l.spec.Resources, launch.Resource{Source: l.cached[at].Source, Name: "python/lib/" + l.cached[at].Name})
		}
	}
	if l.conf.flag("oozie.action.spark.setup.hadoop.conf.dir") {
		if err := l.generateSiteFiles(""); err != nil {
			return err
		}
	}
	site := l.conf.clone()
	site.put(keyBundleCheck, "LOG")
	site.Delete("hive.querylog.location")
	site.Delete("hive.exec.local.scratchdir")
	return l.generateXML(hiveSiteFile, site)
}

func (l *launching) sparkArguments(ctx context.Context, body *hpdl.Spark, options sparkOptions) ([]string, error) {
	args := []string{"--master", options.master, "--name", body.Name.Value}
	add := func(option string, values ...string) {
		if value := strings.Join(values, ","); value != "" {
			args = append(args, option, value)
		}
	}
	add("--deploy-mode", options.mode)
	add("--class", body.Class.Value)
	conf, err := l.sparkConf(ctx, &options)
	if err != nil {
		return nil, err
	}
	add("--properties-file", options.propertiesFile)
	application := body.Jar.Value
	shipped := slices.IndexFunc(l.cached, func(c cached) bool {
		return !c.Archive && (c.Name == application || c.Source.Base() == path.Base(application))
	})
	if shipped >= 0 && options.mode == "cluster" && l.cached[shipped].Name == l.cached[shipped].Source.Base() {
		application = l.cached[shipped].sparkURI()
	} else if shipped >= 0 {
		application = l.cached[shipped].Name
	}
	if options.master == "yarn" {
		l.shipToSpark(&options, conf, shipped)
	}
	add("--files", options.files...)
	add("--archives", options.archives...)
	for name, value := range conf.All() {
		args = append(args, "--conf", name+"="+value.Value)
	}
	return append(append(args, options.others...), application), nil
}

// sparkConf stacks spark-defaults.conf, the --properties-file and each --conf. A properties file that is not in the working
// directory is left in the options, for Spark to read on the node.
func (l *launching) sparkConf(ctx context.Context, options *sparkOptions) (*props.Set, error) {
	conf := new(props.Set)
	// The launcher has the tokens, and no Kerberos ticket with which Spark could fetch more.
	for _, service := range []string{"hadoopfs", "hive", "hbase"} {
		conf.Put("spark.yarn.security.credentials."+service+".enabled", "false")
	}
	names := []string{sparkDefaultsFile}
	if _, shipped := l.resource(path.Clean(options.propertiesFile)); shipped {
		names, options.propertiesFile = append(names, path.Clean(options.propertiesFile)), ""
	} else if options.propertiesFile != "" {
		names = nil
	}
	for _, name := range names {
		if file, shipped := l.resource(name); shipped {
			settings, err := l.readSettings(ctx, file.Source, props.ParseProperties)
			if err != nil {
				return nil, err
			}
			conf = settings.Trim().Over(conf)
		}
	}
	for name, value := range l.Launching.SparkDefaults.All() {
		conf.Put(name, value.Value)
	}
	for _, pair := range l.oozieProperties() {
		name, value, _ := strings.Cut(pair, "=")
		conf.Put("spark."+name, value)
	}
	for name, value := range options.conf.All() {
		switch name {
		case sparkDriverPath, sparkExecutorPath:
			appendTo(conf, name, ":", value.Value)
		case sparkDriverOptions, sparkExecutorOptions:
			appendTo(conf, name, " ", value.Value)
		default:
			conf.Put(name, value.Value)
		}
	}
	appendTo(conf, "spark.yarn.tags", ",", l.conf.Get(keyJobTags))
	return conf, nil
}

// shipToSpark gives Spark's containers the working directory, but for the application, which Spark ships itself.
func (l *launching) shipToSpark(options *sparkOptions, conf *props.Set, application int) {
	// Spark refuses two files of one name, and the user's own choice is the one to keep.
	named := map[string]bool{}
	for _, entry := range slices.Concat(options.files, options.archives) {
		source, link, _ := strings.Cut(entry, "#")
		named[cmp.Or(link, path.Base(source))] = true
	}
	var userJars []string
	for i, c := range l.cached {
		if !c.shared && isJar(c.Resource) && i != application {
			userJars = append(userJars, "$PWD/"+c.Name)
		}
		switch {
		case i == application || named[c.Name]:
		case c.Archive:
			options.archives = append(options.archives, c.sparkURI())
		case sparkYARNJar.MatchString(c.Name):
			// Naming one jar keeps Spark from looking for all of them in its home.
			conf.Put("spark.yarn.jars", c.sparkURI())
			if strings.HasPrefix(c.Name, "spark-assembly") {
				conf.Put("spark.yarn.jar", c.sparkURI())
			}
		default:
			options.files = append(options.files, c.sparkURI())
		}
		named[c.Name] = true
	}
	if !named[hiveSiteFile] {
		options.files = append(options.files, hiveSiteFile)
	}
	for _, name := range []string{sparkDriverPath, sparkExecutorPath} {
		appendTo(conf, name, ":", strings.Join(append(userJars, "$PWD/*"), ":"))
	}
}

// sparkURI names the copy in the working directory if the source is on the server's disk, where no node could find it, or
// in a folder whose name needs escaping, which Spark does twice.
func (c cached) sparkURI() string {
	folder := url.URL{Path: c.Source.Parent().Name()}
	if !c.Archive && (c.Source.Scheme() == filesystem.LocalScheme || folder.EscapedPath() != folder.Path) {
		return listedURI(url.URL{Path: c.Name})
	}
	return c.uri()
}
