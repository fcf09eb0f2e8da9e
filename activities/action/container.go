package action

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"howdah/internal/hadoop/conf"
	"howdah/internal/job"
	"howdah/internal/launch"
)

const launcherPrefix = "oozie.launcher."

// fallbacks are the MapReduce properties that stand in for each of the launcher's own, strongest first.
var fallbacks = map[string][]string{
	"memory.mb":  {"yarn.app.mapreduce.am.resource.mb", "mapreduce.map.memory.mb"},
	"vcores":     {"yarn.app.mapreduce.am.resource.cpu-vcores", "mapreduce.map.cpu.vcores"},
	"log.level":  {"mapreduce.map.log.level"},
	"javaopts":   {"yarn.app.mapreduce.am.command-opts", "mapreduce.map.java.opts", "mapred.child.java.opts"},
	"env":        {"yarn.app.mapreduce.am.env", "mapreduce.map.env", "mapred.child.env"},
	"priority":   {"mapreduce.job.priority"},
	"queue":      {"mapreduce.job.queuename"},
	"view.acl":   {"mapreduce.job.acl-view-job"},
	"modify.acl": {keyModifyACL},
}

// jobPriorities are MapReduce's names for YARN's priorities, from 0 up.
var jobPriorities = []string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}

// launcherValue returns oozie.launcher.NAME, or else a fall-back: with that prefix, as Oozie 4 spelled it, and then without.
// What the action says beats the server's properties, however each is spelled.
func (l *launching) launcherValue(name string, otherwise ...string) string {
	server := newHadoopConf()
	server.putAll(l.serverProperties())
	otherwise = append(otherwise, fallbacks[name]...)
	for _, layer := range []*hadoopConf{l.own, server} {
		prefixed := newHadoopConf()
		for key, value := range layer.All() {
			if rest, ok := strings.CutPrefix(key, launcherPrefix); ok {
				prefixed.put(rest, value.Value)
			}
		}
		found := prefixed.Get(name)
		for _, source := range []*hadoopConf{prefixed, layer} {
			for _, key := range otherwise {
				found = cmp.Or(found, source.Get(key))
			}
		}
		if found != "" {
			return strings.TrimSpace(found)
		}
	}
	return ""
}

// container sets the launcher's place on YARN, and its environment.
func (l *launching) container() error {
	for name := range l.own.All() {
		rest, ok := strings.CutPrefix(name, launcherPrefix)
		if ok && (slices.Contains(forbiddenKeys, rest) || conf.CurrentName(rest) == keyDefaultFS) {
			return job.Fail(job.ClassFailed, codeBadSetting, "the action's configuration sets %s, which an action may not; remove it", name)
		}
	}
	box := l.Launching.Container
	box.Queue = cmp.Or(l.launcherValue("queue"), box.Queue)
	box.ViewACL = l.launcherValue("view.acl")
	box.ModifyACL = cmp.Or(l.launcherValue("modify.acl"), l.App.Group())
	var err error
	number := func(name string, least int, target *int) {
		text := l.launcherValue(name)
		// MapReduce's -1 leaves the size to be worked out.
		if text == "" || text == "-1" {
			return
		}
		value, bad := strconv.Atoi(text)
		if named := slices.Index(jobPriorities, text); named >= 0 && name == "priority" {
			value, bad = named, nil
		}
		if bad != nil || value < least || value > 1<<30 {
			err = job.Fail(job.ClassError, codeBadSetting, "the launcher's %s is %q; it must be a whole number of at least %d", name, text, least)
		}
		*target = value
	}
	number("memory.mb", 1, &box.MemoryMB)
	number("vcores", 1, &box.VCores)
	number("priority", 0, &box.Priority)
	l.spec.Container, l.spec.Env = box, map[string]launch.Text{}
	return cmp.Or(err, l.environment(l.launcherValue("admin.env", "yarn.app.mapreduce.am.admin.user.env")), l.environment(l.launcherValue("env")))
}

// assignment starts a variable in a list. Oozie 5 parts them with colons and MapReduce with commas; a value may hold either.
var assignment = regexp.MustCompile(`(?:^|[:,])\s*([A-Za-z_]\w*)=`)

func (l *launching) environment(list string) error {
	starts := assignment.FindAllStringSubmatchIndex(list, -1)
	if list != "" && (starts == nil || starts[0][0] != 0) {
		return job.Fail(job.ClassError, codeBadSetting, "the launcher's env does not start with a variable; write it as A=one:B=two")
	}
	end := len(list)
	set := map[string]bool{}
	for _, start := range slices.Backward(starts) {
		if name := list[start[2]:start[3]]; !set[name] {
			l.spec.Env[name], set[name] = expandOnNode(list[start[1]:end]), true
		}
		end = start[0]
	}
	return nil
}

var nodeVariable = regexp.MustCompile(`\$([A-Za-z_]\w*)|\$\{(\w+)\}|\{\{(\w+)\}\}|<LOG_DIR>`)

// expandOnNode replaces the variables that YARN's script would, in the launcher's environment and Java options.
func expandOnNode(text string) launch.Text {
	var expanded launch.Text
	from := 0
	for _, at := range nodeVariable.FindAllStringIndex(text, -1) {
		name := strings.Trim(text[at[0]:at[1]], "${}")
		value := launch.Variable(name)
		if name == "PWD" || name == "<LOG_DIR>" {
			value = launch.FromNode(launch.WorkDir)
		}
		expanded, from = launch.Join(expanded, launch.Literal(text[from:at[0]]), value), at[1]
	}
	return launch.Join(expanded, launch.Literal(text[from:]))
}

// splitWords splits a command at blanks, but for those in quotes or after a backslash.
func splitWords(command string) ([]string, error) {
	var (
		words            []string
		word             strings.Builder
		quote            rune
		escaped, started bool
	)
	for _, r := range command + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped, started = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote, started = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			started = true
		case started:
			words, started = append(words, word.String()), false
			word.Reset()
		}
	}
	if started {
		return nil, errors.New("a quote is not closed, or a backslash comes last")
	}
	return words, nil
}
