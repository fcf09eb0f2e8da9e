package hpdl

// Body is the typed content of an action: a pointer to FS, SubWorkflow, Shell, Java, MapReduce, Pig,
// Hive, Hive2, Spark, Sqoop, DistCp, Git, SSH, Email or Custom. Values are trimmed, as Oozie's
// executors trim them, unless a field says otherwise.
type Body interface{ isBody() }

// Launched is a Body that runs in a launcher.
type Launched interface {
	Body
	Shared() *Launch
}

// Launch holds the parts that all launcher actions share.
type Launch struct {
	ResourceManager Text // <resource-manager> or <job-tracker>
	NameNode        Text
	Prepare         []FSCommand // deletes, then mkdirs
	JobXML          []Text
	// Configuration starts with the <launcher> settings, as oozie.launcher.* properties.
	Configuration Configuration
	// Files and Archives have one entry for each element, which may be a list with commas.
	Files, Archives []Text
	CaptureOutput   bool
}

// Shared returns the parts that all launcher actions share.
func (l *Launch) Shared() *Launch { return l }

// FS is an <fs> action.
type FS struct {
	NameNode      Text
	JobXML        []Text
	Configuration Configuration
	Commands      []FSCommand
}

// FSOp is the name of a file system command's element.
type FSOp string

// The file system commands.
const (
	Delete FSOp = "delete"
	Mkdir  FSOp = "mkdir"
	Move   FSOp = "move"
	Chmod  FSOp = "chmod"
	Chgrp  FSOp = "chgrp"
	Touchz FSOp = "touchz"
	Setrep FSOp = "setrep"
)

// FSCommand is a command of an fs action or of <prepare>.
type FSCommand struct {
	Op  FSOp
	Pos Pos

	Path              Text // for move, the source
	Target            Text // move
	Permissions       Text // chmod
	Group             Text // chgrp; untrimmed
	ReplicationFactor Text // setrep
	SkipTrash         bool // delete; true unless the attribute is exactly "false"
	DirFiles          bool // chmod and chgrp; true if the attribute is absent or spells "true"
	Recursive         bool // chmod and chgrp
}

// SubWorkflow is a <sub-workflow> action.
type SubWorkflow struct {
	AppPath                Text
	PropagateConfiguration bool
	Configuration          Configuration
}

// Shell is a <shell> action.
type Shell struct {
	Launch
	Exec      Text
	Arguments []Text
	EnvVars   []Text // each NAME=value
}

// Java is a <java> action.
type Java struct {
	Launch
	MainClass Text
	JavaOpts  []Text // the one <java-opts>, or each <java-opt>; Oozie joins them with spaces
	Args      []Text
}

// MapReduce is a <map-reduce> action. At most one of Streaming and Pipes is set.
type MapReduce struct {
	Launch
	Streaming   *Streaming
	Pipes       *Pipes
	ConfigClass Text
}

// Streaming is the <streaming> part of a map-reduce action.
type Streaming struct {
	Mapper, Reducer, RecordReader Text
	RecordReaderMappings, Env     []Text
}

// Pipes is the <pipes> part of a map-reduce action.
type Pipes struct {
	Map, Reduce, InputFormat, Partitioner, Writer, Program Text
}

// Pig is a <pig> action.
type Pig struct {
	Launch
	Script            Text
	Params, Arguments []Text
}

// Hive is a <hive> action. It has a Script or a Query.
type Hive struct {
	Launch
	Script            Text
	Query             Text // untrimmed
	Params, Arguments []Text
}

// Hive2 is a <hive2> action. It has a Script or a Query.
type Hive2 struct {
	Launch
	JDBCURL, Password Text
	Script            Text
	Query             Text // untrimmed
	Params, Arguments []Text
}

// Spark is a <spark> action.
type Spark struct {
	Launch
	Master, Mode, Name, Class, Jar, SparkOpts Text
	Args                                      []Text
}

// Sqoop is a <sqoop> action. It has a Command or Args.
type Sqoop struct {
	Launch
	Command Text
	Args    []Text
}

// DistCp is a <distcp> action.
type DistCp struct {
	Launch
	JavaOpts Text
	Args     []Text
}

// Git is a <git> action.
type Git struct {
	Launch
	GitURI, Branch, KeyPath, DestinationURI Text
}

// SSH is an <ssh> action.
type SSH struct {
	Host    Text
	Command Text   // untrimmed
	Args    []Text // untrimmed
	// PreserveArgs is set for <arg>, each of which is one word. The remote shell splits <args> again.
	PreserveArgs  bool
	CaptureOutput bool
}

// Email is an <email> action. To, CC, BCC and Attachment are lists with commas.
type Email struct {
	To, CC, BCC, Subject, Body, ContentType, Attachment Text
}

// Custom is an action in a namespace that is not Oozie's own.
type Custom struct {
	Element Element
}

func (*Launch) isBody()      {}
func (*FS) isBody()          {}
func (*SubWorkflow) isBody() {}
func (*SSH) isBody()         {}
func (*Email) isBody()       {}
func (*Custom) isBody()      {}
