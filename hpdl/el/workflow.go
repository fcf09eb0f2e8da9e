package el

import (
	"errors"
	"fmt"
	"time"
)

// WorkflowEnv is the [Scope.Env] that [WorkflowTable] needs. An error from any
// of its methods comes back from the evaluation, wrapped in a [*FunctionError].
type WorkflowEnv interface {
	Workflow
	Cluster
}

// Workflow is the job in which a node is being evaluated.
type Workflow interface {
	Job() Job
	// Conf returns a job property, neither trimmed nor decoded.
	Conf(name string) (value string, ok bool)
	// Node returns the zero Node for a name that is unknown or has not run.
	Node(name string) (Node, error)
	// Callback returns the URL by which the node's external job reports its end;
	// statusVar stands where the status goes.
	Callback(statusVar string) (string, error)
	// Now returns the present, in the processing time zone.
	Now() time.Time
}

// Cluster answers for what lies outside the job, as the job's user.
// Paths are never empty, and only Exists expands globs.
type Cluster interface {
	Exists(glob string) (bool, error)
	// IsDir is false for a missing path.
	IsDir(path string) (bool, error)
	// DirSize sums the files directly in a directory. It is -1 for anything else.
	DirSize(path string) (int64, error)
	// FileSize is -1 for a missing path, and 0 for a directory.
	FileSize(path string) (int64, error)
	// BlockSize is -1 for a missing path.
	BlockSize(path string) (int64, error)
	// PartitionExists answers hcat:exists.
	PartitionExists(uri string) (bool, error)
	// HadoopConf returns a setting of the cluster at hostPort, or "" if it is unset.
	HadoopConf(hostPort, name string) (string, error)
}

// Job is the facts of a workflow job. An expression sees an empty string as null.
type Job struct {
	ID, Name, AppPath string
	User, Group       string
	Run               int // 0 until the first rerun
	LastErrorNode     string
}

// Node is the result of a node. An expression sees an empty string as null.
type Node struct {
	Transition                 string
	ErrorCode, ErrorMessage    string
	ExternalID, ExternalStatus string
	TrackerURI                 string
	// Data is the captured output or, if the action reported child jobs, only
	// their ids under the key "hadoopJobs".
	Data map[string]string
	// Counters is the action's statistics as JSON: {"group":{"counter":1}}.
	Counters string
}

// WorkflowSLATable is what a workflow's SLA elements can use.
var WorkflowSLATable = Table{Constants: map[string]Value{"MINUTES": 1, "HOURS": 60, "DAYS": 24 * 60}}

// WorkflowTable is what a workflow's nodes can use. It needs a [WorkflowEnv].
var WorkflowTable = Table{
	Constants: map[string]Value{
		"KB": int64(1 << 10), "MB": int64(1 << 20), "GB": int64(1 << 30), "TB": int64(1 << 40), "PB": int64(1 << 50),

		"RECORDS":    "org.apache.hadoop.mapred.Task$Counter",
		"MAP_IN":     "MAP_INPUT_RECORDS",
		"MAP_OUT":    "MAP_OUTPUT_RECORDS",
		"REDUCE_IN":  "REDUCE_INPUT_RECORDS",
		"REDUCE_OUT": "REDUCE_OUTPUT_RECORDS",
		"GROUPS":     "REDUCE_INPUT_GROUPS",
	},
	Functions: map[string]Function{
		"firstNotNull":       PureFunc(firstNotNull, Any, Any),
		"concat":             concat,
		"replaceAll":         PureFunc(replaceAll, String, String, String),
		"appendAll":          PureFunc(appendAll, String, String, String),
		"trim":               PureFunc(trim, String),
		"urlEncode":          PureFunc(urlEncode, String),
		"timestamp":          Func(timestamp),
		"toJsonStr":          PureFunc(toJSONStr, Map),
		"toPropertiesStr":    Func(toPropertiesStr, Map),
		"toConfigurationStr": PureFunc(toConfigurationStr, Map),

		"wf:id":            jobFunc(func(j Job) Value { return orNull(j.ID) }),
		"wf:name":          jobFunc(func(j Job) Value { return orNull(j.Name) }),
		"wf:appPath":       jobFunc(func(j Job) Value { return orNull(j.AppPath) }),
		"wf:user":          jobFunc(func(j Job) Value { return orNull(j.User) }),
		"wf:group":         jobFunc(func(j Job) Value { return orNull(j.Group) }),
		"wf:run":           jobFunc(func(j Job) Value { return j.Run }),
		"wf:lastErrorNode": jobFunc(func(j Job) Value { return orNull(j.LastErrorNode) }),
		"wf:conf":          Func(conf, String),
		"wf:callback":      Func(func(w Workflow, a Args) (Value, error) { return w.Callback(a.Text(0)) }, String),

		"wf:transition":           nodeFunc(func(n Node) Value { return orNull(n.Transition) }),
		"wf:errorCode":            nodeFunc(func(n Node) Value { return orNull(n.ErrorCode) }),
		"wf:errorMessage":         nodeFunc(func(n Node) Value { return orNull(n.ErrorMessage) }),
		"wf:actionData":           nodeFunc(func(n Node) Value { return n.Data }),
		"wf:actionExternalId":     nodeFunc(func(n Node) Value { return orNull(n.ExternalID) }),
		"wf:actionExternalStatus": nodeFunc(func(n Node) Value { return orNull(n.ExternalStatus) }),
		"wf:actionTrackerUri":     nodeFunc(func(n Node) Value { return orNull(n.TrackerURI) }),

		"fs:exists":    pathFunc(Cluster.Exists),
		"fs:isDir":     pathFunc(Cluster.IsDir),
		"fs:dirSize":   pathFunc(Cluster.DirSize),
		"fs:fileSize":  pathFunc(Cluster.FileSize),
		"fs:blockSize": pathFunc(Cluster.BlockSize),
		"hcat:exists":  pathFunc(Cluster.PartitionExists),

		"hadoop:counters": Func(counters, String),
		"hadoop:conf":     Func(func(c Cluster, a Args) (Value, error) { return c.HadoopConf(a.Text(0), a.Text(1)) }, String, String),
	},
}

func orNull(s string) Value {
	if s == "" {
		return nil
	}
	return s
}

func jobFunc(pick func(Job) Value) Function {
	return Func(func(w Workflow, _ Args) (Value, error) { return pick(w.Job()), nil })
}

func nodeFunc(pick func(Node) Value) Function {
	return Func(func(w Workflow, a Args) (Value, error) {
		n, err := w.Node(a.Text(0))
		return pick(n), err
	}, String)
}

func pathFunc[T bool | int64](ask func(Cluster, string) (T, error)) Function {
	return Func(func(c Cluster, a Args) (Value, error) {
		if a.Text(0) == "" {
			return nil, errors.New("the path is empty; check the property or function that supplies it")
		}
		return ask(c, a.Text(0))
	}, String)
}

func conf(w Workflow, a Args) (Value, error) {
	if value, ok := w.Conf(a.Text(0)); ok {
		return value, nil
	}
	return nil, nil
}

func counters(w Workflow, a Args) (Value, error) {
	n, err := w.Node(a.Text(0))
	if err != nil {
		return nil, err
	}
	if n.Counters == "" {
		return nil, fmt.Errorf("node %s has no counters; name a finished action that records them, such as map-reduce", describe(a[0]))
	}
	value, err := parseJSON(n.Counters)
	if err != nil {
		return nil, fmt.Errorf("the counters of node %s are not JSON: %w", describe(a[0]), err)
	}
	return value, nil
}
