package action

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/hadoop/conf"
	"howdah/internal/job"
	"howdah/internal/jvm"
)

// Hadoop's properties that more than one type of action sets.
const (
	keyDefaultFS = "fs.defaultFS"
	keyFramework = "mapreduce.framework.name"
	keyJobName   = "mapreduce.job.name"
	keyJobTags   = "mapreduce.job.tags"
	keyModifyACL = "mapreduce.job.acl-modify-job"
	keyJobID     = "oozie.job.id"
	keyActionID  = "oozie.action.id"
)

// Hadoop replaces these by system properties, which only the node knows.
const (
	workDirVariable   = "${user.dir}"
	tokenFileVariable = "${" + jvm.TokenProperty + "}"
)

// hadoopConf is a configuration in which a deprecated name and its successor are one property, as they are in Hadoop.
// The Set has only current names.
type hadoopConf struct {
	*props.Set
	// deprecated are the old names that were used, which a script may look for in the file.
	deprecated map[string]bool
}

func newHadoopConf() *hadoopConf {
	return &hadoopConf{Set: new(props.Set), deprecated: map[string]bool{}}
}

// put ignores an empty value, as Oozie does.
func (c *hadoopConf) put(name, value string) {
	if value == "" {
		return
	}
	current := conf.CurrentName(name)
	if current != name {
		c.deprecated[name] = true
	}
	c.Put(current, value)
}

func (c *hadoopConf) putAll(set *props.Set) {
	for name, value := range set.All() {
		c.put(name, value.Value)
	}
}

func (c *hadoopConf) putDefault(name, value string) {
	if !c.Has(conf.CurrentName(name)) {
		c.put(name, value)
	}
}

// extend adds to a list with commas.
func (c *hadoopConf) extend(name string, values ...string) {
	c.put(name, strings.Join(append(props.SplitList(c.Get(name)), values...), ","))
}

// putList writes a list as Oozie's main classes read one.
func (c *hadoopConf) putList(name string, values []string) {
	c.put(name+".size", strconv.Itoa(len(values)))
	for i, value := range values {
		c.put(name+"."+strconv.Itoa(i), value)
	}
}

func (c *hadoopConf) flag(name string) bool { return app.Flag(c.Set, name, false) }

func (c *hadoopConf) clone() *hadoopConf {
	return &hadoopConf{Set: c.Clone(), deprecated: maps.Clone(c.deprecated)}
}

// withCredentials returns a copy that lets the jobs of a JVM use its tokens.
func (c *hadoopConf) withCredentials() *hadoopConf {
	c = c.clone()
	c.put("mapreduce.job.credentials.binary", tokenFileVariable)
	c.put("tez.credentials.path", tokenFileVariable)
	return c
}

func (c *hadoopConf) xml() ([]byte, error) {
	all := c.Clone()
	for _, name := range slices.Sorted(maps.Keys(c.deprecated)) {
		if value := c.Get(conf.CurrentName(name)); value != "" {
			all.Put(name, value)
		}
	}
	xml, err := all.XML()
	if err != nil {
		return nil, job.Fail(job.ClassFailed, codeBadSetting, "%v", err)
	}
	return []byte(xml), nil
}

// configure stacks the cluster's configuration, where the action runs, the server's defaults, what the action says, and
// what identifies it.
func (l *launching) configure(written *props.Set) {
	l.own, l.conf = newHadoopConf(), newHadoopConf()
	l.own.putAll(written)
	for name, value := range l.Launching.Hadoop.For(cmp.Or(l.resourceManager, l.place.Root.Authority())).All() {
		l.conf.put(name, value)
	}
	l.conf.put(app.UserName, l.App.User())
	l.conf.put(keyDefaultFS, l.place.Root.Scheme()+"://"+cmp.Or(l.place.Root.Authority(), "/"))
	l.conf.put("mapreduce.fileoutputcommitter.marksuccessfuljobs", "true")
	if l.onYARN() {
		l.conf.put("yarn.resourcemanager.address", l.resourceManager)
		// Hadoop's default is local, which a server without the cluster's files would leave in force.
		l.conf.putDefault(keyFramework, "yarn")
	} else {
		l.conf.put(keyFramework, "local")
		l.conf.put("mapreduce.cluster.local.dir", workDirVariable+"/howdah/mapred")
		l.conf.put("mapreduce.jobtracker.staging.root.dir", workDirVariable+"/howdah/staging")
	}
	l.conf.putAll(l.serverProperties())
	l.conf.putAll(written)

	l.conf.put("mapreduce.job.complete.cancel.delegation.tokens", "false")
	l.conf.putDefault(keyJobName, l.applicationName("action"))
	l.conf.putDefault(keyModifyACL, l.App.Group())
	l.conf.put(keyJobID, string(l.Key.ID))
	l.conf.put(keyActionID, l.Key.ID.Action(l.Key.Node))
	l.conf.put("oozie.child."+keyJobTags, l.spec.Children.Tag)
	l.conf.extend(keyJobTags, l.spec.Children.Tag)
	l.conf.extend("tez.application.tags", l.conf.Get(keyJobTags))
}

// oozieProperties returns, as NAME=value, those of Oozie's properties that it passes on to a Hive server or to Spark.
func (l *launching) oozieProperties() []string {
	var pairs []string
	for name, value := range l.conf.All() {
		if rest, ok := strings.CutPrefix(name, "oozie."); ok && !strings.HasPrefix(rest, "launcher") && !strings.HasPrefix(rest, l.kind()) {
			pairs = append(pairs, name+"="+value.Value)
		}
	}
	return pairs
}

func values(texts []hpdl.Text) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		plain[i] = text.Value
	}
	return plain
}
