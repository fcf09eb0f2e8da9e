//go:build hadoop

package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl/props"
	"howdah/test/harness"
)

var application = map[string]string{
	"workflow.xml": `<workflow-app xmlns="uri:oozie:workflow:1.0" name="naïve-𝄞"><start to="move"/>
<action name="move" retry-max="${retries}" retry-interval="0"><fs><mkdir path="${root}/made"/>
<move source="${root}/${source}" target="${root}/moved"/></fs><ok to="end"/><error to="fail"/></action>
<kill name="fail"><message>could not move</message></kill><end name="end"/></workflow-app>`,
	"empty.xml": `<workflow-app xmlns="uri:oozie:workflow:1.0" name="a-name-longer-than-its-column"><start to="end"/><end name="end"/></workflow-app>`,
	"coordinator.xml": `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="daily" frequency="${coord:days(1)}"
 start="2018-02-16T12:00Z" end="2018-02-20T12:00Z" timezone="UTC">
<controls><timeout>-1</timeout><concurrency>4</concurrency></controls>
<datasets><dataset name="in" frequency="${coord:days(1)}" initial-instance="2018-01-01T12:00Z" timezone="UTC">
<uri-template>${root}/app/data/${DAY}</uri-template></dataset></datasets>
<input-events><data-in name="in" dataset="in"><start-instance>${coord:current(-1)}</start-instance>
<end-instance>${coord:current(0)}</end-instance></data-in></input-events>
<action><workflow><app-path>${root}/app/empty.xml</app-path></workflow>
<sla:info xmlns:sla="uri:oozie:sla:0.2"><sla:nominal-time>${coord:nominalTime()}</sla:nominal-time><sla:should-end>10</sla:should-end></sla:info>
</action></coordinator-app>`,
	"bundle.xml": `<bundle-app xmlns="uri:oozie:bundle:0.2" name="both"><controls><kick-off-time>2018-01-01T00:00Z</kick-off-time></controls>
<coordinator name="first"><app-path>${root}/app/coordinator.xml</app-path></coordinator></bundle-app>`,
	"data/15/_SUCCESS": "", "data/16/_SUCCESS": "", "data/17/_SUCCESS": "",
	"broken.xml": `<workflow-app xmlns="uri:oozie:workflow:1.0" name="broken"><end name="end"/></workflow-app>`,
	"script.txt": "a = load '$in';\r\ndump a;",
}

// comparison is a rig with the application uploaded.
type comparison struct {
	*rig
	dir, config string
}

func TestOutputIsApaches(t *testing.T) {
	c := comparison{rig: newRig(t), dir: harness.Files(t, application)}
	c.config = filepath.Join(harness.Files(t, map[string]string{"job.properties": "root=" + c.root + "\nretries=0\nsource=absent  \n"}), "job.properties")
	c.same(t, "jobs", "jobs -jobtype coord", "jobs -jobtype bundle", "jobs -kill -filter name=none", "admin -queuedump")
	c.submit(t, append(c.job("-submit", "wf"), "--upload", c.dir)...)
	t.Run("workflows", c.workflows)
	t.Run("coordinators", c.coordinators)
	t.Run("bundles", c.bundles)
	t.Run("admin", c.admin)
	t.Run("errors", c.errors)
	t.Run("single actions", c.singleActions)
	t.Run("upload", c.upload)
}

func (c comparison) job(operation, kind string, more ...string) []string {
	return append([]string{"job", operation, "-config", c.config, "-Doozie." + kind + ".application.path=${root}/app"}, more...)
}

// twins submits a job with each command line, and requires that both got the same properties.
func (c comparison) twins(t *testing.T, args ...string) [2]string {
	t.Helper()
	theirs := c.apache(t, args...)
	require.Zero(t, theirs.status, theirs.stderr)
	twins := [2]string{idIn(t, theirs.stdout), c.submit(t, args...)}
	var properties [2]map[string]string
	for i, id := range twins {
		set, err := props.ParseXML(id, []byte(strings.ReplaceAll(c.must(t, "job", "-configcontent", id), id, "JOB")))
		require.NoError(t, err)
		properties[i] = set.Map()
	}
	assert.Equal(t, properties[0], properties[1], "%v", args)
	return twins
}

func (c comparison) workflows(t *testing.T) {
	twins := c.twins(t, c.job("-submit", "wf", "-D", "a=b=c", "-D", "two", "words", "-Dflag", "-Doozie.job.acl=ops")...)
	id := twins[1]
	c.same(t, "job -info "+id, "job -info "+id+" -verbose", strings.Join(c.job("-dryrun", "wf"), " "))
	for _, command := range []string{"job -suspend JOB", "job -resume JOB", "job -start JOB"} {
		c.alike(t, twins, command)
	}
	c.await(t, twins[0], "KILLED")
	c.must(t, "job", "-poll", id)
	for _, options := range []string{
		"", "-verbose", "-offset 2 -len 1", "-debug", "-localtime", "-timezone Asia/Singapore", "-timezone PST -verbose", "-timezone Europe/Dublin",
		"-timezone GMT+0530", "-timezone GMT-7", "-timezone UTC", "-timezone EST", "-timezone Etc/GMT+3", "-timezone Nowhere", "-doas " + c.User,
	} {
		c.same(t, "job -info "+id+" "+options)
	}
	for _, operation := range []string{"-definition", "-configcontent", "-log", "-verbose -poll", "-poll"} {
		c.same(t, "job "+operation+" "+id)
	}
	c.same(t, "job -info "+id+"@move", "job -verbose -info "+id+"@move", "job -retries "+id+"@move", "job -errorlog "+id, "job -auditlog "+id,
		"job -log "+id+" -logfilter loglevel=WARN;limit=1",
		"jobs", "jobs -verbose", "jobs -len 1 -offset 2 -localtime", "jobs -filter status=KILLED;status=PREP", "jobs --len=2 -len 1")
	watched := c.howdah(t, "job", "-log", id, "--watch")
	assert.Equal(t, result{stdout: c.apache(t, "job", "-log", id).stdout, status: 1}, watched)
	assert.Contains(t, watched.stdout, "FS006")
	c.alike(t, twins, "job -rerun JOB -Doozie.wf.rerun.failnodes=true -Dsource=made")
	harness.Eventually(t, "the rerun has begun", func() bool { return strings.Contains(c.must(t, "job", "-info", id), "Run           : 1") })

	retried := c.submit(t, c.job("-run", "wf", "-Dretries=1", "-Dsource=app/script.txt/x", "-doas", "joe")...)
	c.must(t, "job", "-poll", retried)
	c.same(t, "job -retries "+retried+"@move", "job -info "+retried+"@move")
	assert.Contains(t, c.must(t, "job", "-info", retried), "User          : joe\n")

	waiting := c.twins(t, c.job("-submit", "wf")...)
	c.alike(t, waiting, "jobs -kill -filter id=JOB")
	c.await(t, waiting[1], "KILLED")
}

func (c comparison) coordinators(t *testing.T) {
	twins := c.twins(t, c.job("-run", "coord")...)
	settle := func() {
		for _, id := range twins {
			c.await(t, id+"@1", "SUCCEEDED")
			c.await(t, id+"@2", "SUCCEEDED")
		}
	}
	settle()
	id := twins[1]
	for _, options := range []string{"", "-verbose", "-localtime", "-len 2 -offset 2 -order desc", "-filter status=WAITING", "-debug"} {
		c.same(t, "job -info "+id+" "+options)
	}
	c.same(t, "job -info "+id+"@1", "job -info "+id+"@4 -verbose", "job -info "+id+"@1 -allruns", "job -info "+id+"@4 -allruns",
		"job -definition "+id, "job -configcontent "+id, "job -log "+id+" -action 1", "job -poll "+id+"@1 -verbose",
		"job -missingdeps "+id+"@4", "job -missingdeps "+id+" -action 3,4", "job -missingdeps "+id+" -date 2018-02-18T12:00Z",
		"jobs -jobtype coordinator", "jobs -jobtype coord -verbose")
	assert.Equal(t, c.must(t, "job", "-info", id), c.must(t, "job", "-coordinfo", id))

	// Each dry run has an id and a time of its own.
	varying := regexp.MustCompile(`\d{7}-\d+-oozie-\S+?-C|action-actual-time="[^"]*"`)
	dryRun := c.job("-dryrun", "coord")
	want := varying.ReplaceAllString(c.apache(t, dryRun...).stdout, "")
	assert.Contains(t, want, "coordAction instance: 1:")
	assert.Equal(t, want, varying.ReplaceAllString(c.must(t, dryRun...), ""))

	c.alike(t, twins, "job -rerun JOB -action 1-2 -nocleanup -refresh")
	settle()
	update := "job -update JOB -config " + c.config + " -Doozie.coord.application.path=${root}/app"
	for _, command := range []string{
		"job -rerun JOB -date 2018-02-16T12:00Z -failed", "job -kill JOB -action 3", "job -kill JOB -date 2018-02-18T12:00Z", "job -ignore JOB -action 3",
		"job -change JOB -value concurrency=2;pausetime=2999-01-01T00:00Z", update + " -Dretries=5 -dryrun", update + " -Dretries=7 -diff false",
		"job -sladisable JOB -action 4", "job -slaenable JOB -action 4", "job -slachange JOB -action 4 -value sla-should-end=20",
		"jobs -suspend -jobtype coord -filter id=JOB", "job -resume JOB", "job -kill JOB",
	} {
		c.alike(t, twins, command)
	}
	c.await(t, id, "KILLED")
	c.alike(t, twins, "job -ignore JOB")
	c.same(t, "job -info "+id)
	assert.Contains(t, c.must(t, "job", "-info", id), "Status      : IGNORED\n")
	assert.Regexp(t, `retries</name>\s*<value>7<`, c.must(t, "job", "-configcontent", id))

	// Apache Oozie would take the dry run for a real one.
	assert.Equal(t, 255, c.howdah(t, "job", "-rerun", id, "-action", "1", "-dryrun").status)
}

func (c comparison) bundles(t *testing.T) {
	twins := c.twins(t, c.job("-run", "bundle")...)
	for _, id := range twins {
		var bundle struct{ BundleCoordJobs []struct{ CoordJobID string } }
		harness.Eventually(t, "the bundle has its coordinator", func() bool {
			return json.Unmarshal([]byte(c.must(t, "job", "-info", id, "--json")), &bundle) == nil && len(bundle.BundleCoordJobs) > 0
		})
		c.await(t, bundle.BundleCoordJobs[0].CoordJobID+"@1", "SUCCEEDED")
		c.await(t, bundle.BundleCoordJobs[0].CoordJobID+"@2", "SUCCEEDED")
	}
	id := twins[1]
	bulk := "jobs -bulk bundle=" + id + ";actionstatus=SUCCEEDED,WAITING"
	c.same(t, "job -info "+id, "job -info "+id+" -verbose -timezone JST", "job -definition "+id, "job -configcontent "+id,
		"jobs -jobtype bundle", "jobs -jobtype bundle -verbose", bulk, bulk+" -verbose", "jobs -bulk bundle="+id,
		strings.Join(c.job("-dryrun", "bundle"), " "))
	for _, command := range []string{
		"job -rerun JOB -date 2018-02-16T12:00Z -nocleanup", "job -rerun JOB -coordinator first -date 2018-02-17T12:00Z",
		"job -change JOB -value pausetime=2999-01-01T00:00Z", "job -kill JOB",
	} {
		c.alike(t, twins, command)
	}
}

func (c comparison) admin(t *testing.T) {
	c.same(t, "admin -status", "admin -version", "admin -servers", "admin -configuration", "admin -osenv", "admin -javasysprops",
		"admin -shareliblist", "admin -shareliblist oozie", "admin -sharelibupdate", "admin -instrumentation",
		"admin -purge wf=30;coord=7;bundle=7;limit=10;oldcoordaction=true", "admin -purge wf=30",
		"admin -systemmode safemode", "admin -status", "admin -systemmode NORMAL", "info -timezones", "sla", "sla -len 5 -filter appname=daily",
		"validate "+c.dir+"/workflow.xml", "validate file://"+c.dir+"/bundle.xml", "validate "+c.root+"/app/coordinator.xml")

	// The figures move between two calls, and the second may have more of them.
	numbers := regexp.MustCompile(`-?\d+(E-?\d+)?`)
	shape := func(output string) []string { return strings.Split(numbers.ReplaceAllString(output, "0"), "\n") }
	theirs := shape(c.apache(t, "admin", "-metrics").stdout)
	assert.Contains(t, theirs, "\t0 minute rate : 0.0")
	assert.Subset(t, shape(c.must(t, "admin", "-metrics")), theirs)

	assert.Equal(t, strings.Split(c.apache(t, "version").stdout, "\n")[0], strings.Split(c.must(t, "version"), "\n")[0])
}

func (c comparison) errors(t *testing.T) {
	const absent = "0009999-240101000000000-oozie-none-W"
	for _, command := range []string{
		"job -info " + absent, "job -kill " + absent, "jobs -filter colour=red", "job -run -Doozie.coord.application.path=" + c.root + "/absent", "job -change " + absent,
		"validate " + c.dir + "/broken.xml", "validate " + c.dir + "/absent.xml", "job -info", "job -kill a -suspend b", "jobs -zzzzzz",
	} {
		want := c.apache(t, strings.Fields(command)...)
		assert.Equal(t, 255, want.status, command)
		assert.Equal(t, want, c.howdah(t, strings.Fields(command)...), command)
	}
}

// singleActions compares the requests, since Oozie 5.2.1 refuses every such job for having a user.name (E0808).
func (c comparison) singleActions(t *testing.T) {
	submissions := make(chan map[string]string, 1)
	server, err := url.Parse(strings.TrimSuffix(c.url, "/oozie"))
	require.NoError(t, err)
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			body, readErr := io.ReadAll(r.Body)
			properties, err := props.ParseUntrimmedXML("the request", body)
			assert.NoError(t, errors.Join(readErr, err))
			sent := properties.Map()
			sent["?"] = r.URL.Query().Get("jobtype") + " " + r.URL.Query().Get("doAs")
			submissions <- sent
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
	}))
	defer recorder.Close()
	common := []string{"-config", c.config, "-Dyarn.resourcemanager.address=" + c.ResourceManager, "-Dfs.default.name=" + c.NameNode,
		"-Doozie.libpath=" + strings.TrimPrefix(c.root, c.NameNode) + "/app", "-oozie", recorder.URL + "/oozie"}
	for verb, own := range map[string]string{
		"pig":       "-file " + c.dir + "/script.txt -P in=/a -X -Dq=1 -param_file p",
		"hive":      "-file " + c.dir + "/script.txt -Pin=/a",
		"sqoop":     "-command import --table orders -m 1 -doas " + c.User + " -X -Dq=1",
		"mapreduce": "-Dmapred.mapper.class=M -Dmapred.reducer.class=R -Dmapred.input.dir=/in -Dmapred.output.dir=/out",
	} {
		args := slices.Concat([]string{verb}, common, strings.Fields(own))
		want := c.apache(t, args...)
		require.Len(t, submissions, 1, want.stderr)
		sent := <-submissions
		require.Equal(t, want, c.howdah(t, args...), verb)
		assert.Equal(t, sent, <-submissions, verb)
	}
}

func (c comparison) upload(t *testing.T) {
	dir := harness.Files(t, map[string]string{"workflow.xml": application["empty.xml"], "lib/a.txt": "a"})
	path := strings.TrimPrefix(c.root, c.NameNode) + "/uploaded"
	run := []string{"job", "-run", "--watch", "--upload", dir, "-Doozie.wf.application.path=" + c.NameNode + path}
	assert.Contains(t, c.must(t, run...), "Status        : SUCCEEDED\n")

	require.NoError(t, os.Rename(dir+"/lib/a.txt", dir+"/lib/b.txt"))
	run[len(run)-1] = "-Doozie.wf.application.path=" + c.WebHDFS + path
	again := c.howdah(t, run...)
	require.Zero(t, again.status, again.stderr)
	_, trashed, found := strings.Cut(again.stderr, "what was there before is now "+c.WebHDFS)
	require.True(t, found, again.stderr)
	trashed = strings.TrimSpace(trashed)
	t.Cleanup(func() { c.Run(t, "fs", "-rm", "-r", "-skipTrash", trashed) })
	assert.Equal(t, path+"/lib/b.txt\n"+trashed+"/lib/a.txt\n", c.Run(t, "fs", "-ls", "-C", path+"/lib", trashed+"/lib"))
}
