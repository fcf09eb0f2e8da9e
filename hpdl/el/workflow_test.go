package el_test

import (
	"encoding/xml"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/hpdl/el"
)

// world is a job with one finished node. Each question about the cluster has its
// own answer, so that a function wired to the wrong one shows.
type world struct {
	properties map[string]string
	zone       *time.Location
	err        error
}

func newWorld() *world {
	return &world{zone: time.UTC, properties: map[string]string{
		"n": "12", "word": "abc", "a.b": "dotted", "n-max": "9", "word.count": "3", "blank": "",
	}}
}

func (w *world) scope() el.Scope {
	return el.Scope{Lookup: w.Conf, Table: el.WorkflowTable, Env: el.WorkflowEnv(w)}
}

func (*world) Job() el.Job {
	return el.Job{ID: "1-W", Name: "daily", AppPath: "/apps/daily", User: "etl", Run: 2, LastErrorNode: "load"}
}

func (w *world) Conf(name string) (string, bool) {
	value, ok := w.properties[name]
	return value, ok
}

func (w *world) Node(name string) (el.Node, error) {
	if name != "load" {
		return el.Node{}, w.err
	}
	return el.Node{
		Transition: "fail", ErrorCode: "JA018", ErrorMessage: "a < b", ExternalID: "job_1", ExternalStatus: "KILLED",
		TrackerURI: "rm:8032", Data: map[string]string{"rows": "5", "k": "v", "a/b": "\"<é\n\u2014"},
		Counters: `{"g":{"c":9007199254740993,"d":1.5},"jobs":["x","y"]}`,
	}, w.err
}

func (w *world) Callback(status string) (string, error)     { return "callback?status=" + status, w.err }
func (w *world) Now() time.Time                             { return time.Date(2024, 3, 9, 7, 5, 59, 0, time.UTC).In(w.zone) }
func (w *world) Exists(glob string) (bool, error)           { return glob == "/d*", w.err }
func (w *world) IsDir(path string) (bool, error)            { return path == "/d", w.err }
func (w *world) DirSize(string) (int64, error)              { return 1, w.err }
func (w *world) FileSize(string) (int64, error)             { return 2, w.err }
func (w *world) BlockSize(string) (int64, error)            { return 3, w.err }
func (w *world) PartitionExists(uri string) (bool, error)   { return uri == "hcat://t", w.err }
func (w *world) HadoopConf(at, name string) (string, error) { return name + "@" + at, w.err }

func TestBasicFunctions(t *testing.T) {
	assertValues(t, map[string]string{
		"firstNotNull(null, 1)": "1", "firstNotNull('', 1)": "", "concat(6 / 2, null)": "3.0",
		"trim(' \ta\u00a0 ')": "a\u00a0", "urlEncode('a b*~é%2A')": "a+b*%7E%C3%A9%252A",
		`replaceAll('a.b', '\\.', null)`: "ab", "timestamp()": "2024-03-09T07:05Z",
		"appendAll(',a,,b,', '/x', ',')": "/x,a/x,/x,b/x", "appendAll('', '!', ',')": "!", "appendAll(',', '!', ',')": "",
		"appendAll('|a', '!', '|')": "!|!|a!",
	})
}

func TestTimestampIsInTheProcessingZone(t *testing.T) {
	w := newWorld()
	w.zone = time.FixedZone("", 5*3600+1800)
	got, err := eval("${timestamp()}", w.scope())
	require.NoError(t, err)
	assert.Equal(t, "2024-03-09T12:35+0530", got)
}

func TestMapsAsText(t *testing.T) {
	assertValues(t, map[string]string{
		"toJsonStr(wf:actionData('none'))": "{}", "toJsonStr(null)": "null", "wf:actionData('none')": "{}",
		"toJsonStr(wf:actionData('load'))":                                        `{"k":"v","a\/b":"\"<é\n\u2014","rows":"5"}`,
		"toPropertiesStr(wf:actionData('none'))":                                  "#\n#Sat Mar 09 07:05:59 UTC 2024\n",
		`replaceAll(toPropertiesStr(wf:actionData('load')), '#.*|a/b.*|\\s', '')`: "k=vrows=5",
		`replaceAll(toConfigurationStr(wf:actionData('load')), '(?s)^<configuration>.*<name>(rows)</name>\\s*<value>(5)</value>.*', '$1 $2')`: "rows 5",
		"hadoop:counters('load')": `{"g":{"c":9007199254740993,"d":1.5},"jobs":["x","y"]}`,
	})
}

func TestJobAndClusterFunctions(t *testing.T) {
	assertValues(t, map[string]string{
		"wf:id()": "1-W", "wf:name()": "daily", "wf:appPath()": "/apps/daily", "wf:user()": "etl", "wf:run() + 1": "3",
		"wf:group() == null": "true", "wf:conf('a.b')": "dotted", "wf:conf('no') == null": "true", "wf:conf('blank') == ''": "true",
		"wf:callback('$s')": "callback?status=$s", "wf:transition('load')": "fail", "wf:errorCode(wf:lastErrorNode())": "JA018",
		"wf:errorMessage('load')": "a < b", "wf:errorCode('none') == null": "true", "wf:actionExternalId('load')": "job_1",
		"wf:actionExternalStatus('load')": "KILLED", "wf:actionTrackerUri('load')": "rm:8032",
		"wf:actionData('load')['rows'] * 2": "10", "wf:actionData('load').no.more == null": "true", "empty wf:actionData('none')": "true",
		"hadoop:counters('load')['g'].c + 0": "9007199254740993", "hadoop:counters('load').jobs['1']": "y", "hadoop:counters('load').jobs[2]": "",
		"fs:exists('/d*')": "true", "fs:isDir('/d')": "true", "fs:dirSize('/d')": "1", "fs:fileSize('/d')": "2", "fs:blockSize('/d')": "3",
		"hcat:exists('hcat://t')": "true", "hadoop:conf('nn', 'key')": "key@nn",
	})
}

func TestEnvironmentErrorsStayInspectable(t *testing.T) {
	w := newWorld()
	w.err = &fs.PathError{Op: "stat", Path: "/d", Err: fs.ErrPermission}
	for _, text := range []string{"${fs:isDir('/d') or true}", "${trim(wf:errorCode('load'))}", "${hadoop:counters('load')}"} {
		_, err := eval(text, w.scope())
		assert.ErrorIs(t, err, fs.ErrPermission, text)
	}
}

func TestSLATable(t *testing.T) {
	got, err := eval("${DAYS + 2 * HOURS + 5 * MINUTES}", el.Scope{Table: el.WorkflowSLATable})
	require.NoError(t, err)
	assert.Equal(t, "1565", got)
}

func TestNodeVariable(t *testing.T) {
	for value, want := range map[string]string{
		" plain\n": "plain", "x&amp;amp;y": "x&amp;y", "&#x42;&gt;": "B>", "<![CDATA[x&y]]>": "x&y", "<i>&lt;</i><br/>": "<i><</i><br/>",
	} {
		assert.Equal(t, want, el.NodeVariable(value))
	}
	for _, asWritten := range []string{
		"x&y", "x < y", "&amp;&", "&nbsp;", "<i>&amp;", "&amp;]]>", "<a href='x'/><!-- c -->", "&amp;</value><value>", "<!DOCTYPE a>&amp;",
	} {
		assert.Equal(t, asWritten, el.NodeVariable(asWritten))
	}
}

func TestNodeVariableUndoesEscaping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.SampledFrom([]rune("amp;&<>\"'#é\n"))).Draw(t, "value")
		var escaped strings.Builder
		require.NoError(t, xml.EscapeText(&escaped, []byte(value)))
		assert.Equal(t, value, el.NodeVariable(escaped.String()))
	})
}
