package hpdl

// Coordinator is a <coordinator-app>. Its values are trimmed, but for Name, and none is evaluated.
type Coordinator struct {
	Pos     Pos
	Version string // of the schema, such as "0.4"

	Name, Frequency, Start, End Text
	// Timezone may be left out. It is then UTC if Start and End, once evaluated, end in Z; if they
	// do not, the caller must refuse the job with E0701.
	Timezone Text

	Parameters []Parameter
	Controls   Controls
	Datasets   Datasets
	Inputs     []DataIn
	InputLogic []InputLogic // the children of <input-logic>
	Outputs    []DataOut

	// The workflow that each action runs.
	AppPath       Text
	Configuration Configuration
	SLA           *SLA
}

// Controls is a coordinator's <controls>. Any may be left out.
type Controls struct {
	Timeout, Concurrency, Execution, Throttle Text
}

// DataIn is an input event. It has Instances, or a StartInstance and an EndInstance.
type DataIn struct {
	Pos                        Pos
	Name, Dataset              Text
	Instances                  []Text
	StartInstance, EndInstance Text
}

// DataOut is an output event.
type DataOut struct {
	Pos           Pos
	Name, Dataset Text
	Instance      Text
	NoCleanup     bool // only if the attribute is exactly "true", as in Oozie
}

// LogicOp is the name of an element of <input-logic>.
type LogicOp string

// The elements of <input-logic>.
const (
	LogicAnd     LogicOp = "and"
	LogicOr      LogicOp = "or"
	LogicCombine LogicOp = "combine"
	LogicDataIn  LogicOp = "data-in"
)

// InputLogic is a node of an <input-logic> tree.
type InputLogic struct {
	Op              LogicOp
	Pos             Pos
	Name, Min, Wait Text         // each may be left out
	Dataset         Text         // of a LogicDataIn; in spite of its name, it names an input event
	Operands        []InputLogic // of the others
}

// ParseCoordinator reads a <coordinator-app> and holds it to its schema. It does not follow includes
// or match events with datasets, as both need values evaluated. The coordinator is nil only if the
// diagnostics have errors.
func ParseCoordinator(file string, src []byte, opts Options) (*Coordinator, Diagnostics) {
	r := &report{}
	root, s := readDocument(file, src, "coordinator", "coordinator-app", validator{report: r})
	if s == nil {
		r.recode(E0803, E0701)
		return nil, r.found
	}
	controls, workflow := root.Child("controls"), root.Child("action").Child("workflow")
	c := &Coordinator{
		Pos: root.Pos(), Version: string(s.version), Name: root.Attr("name"),
		Frequency: root.Attr("frequency").Trim(), Timezone: root.Attr("timezone").Trim(),
		Start: root.Attr("start").Trim(), End: root.Attr("end").Trim(),
		Parameters: parametersOf(root, opts, r),
		Controls: Controls{Timeout: controls.value("timeout"), Concurrency: controls.value("concurrency"),
			Execution: controls.value("execution"), Throttle: controls.value("throttle")},
		Datasets:      datasetsOf(root.Child("datasets")),
		Inputs:        each(root.Child("input-events"), "data-in", dataInOf),
		InputLogic:    operandsOf(root.Child("input-logic")),
		Outputs:       each(root.Child("output-events"), "data-out", dataOutOf),
		AppPath:       workflow.value("app-path"),
		Configuration: configurationOf(workflow),
		SLA:           slaOf(root.Child("action")),
	}
	return c, r.found
}

func dataInOf(e Element) DataIn {
	return DataIn{Pos: e.Pos(), Name: e.Attr("name"), Dataset: e.Attr("dataset").Trim(), Instances: e.values("instance"),
		StartInstance: e.value("start-instance"), EndInstance: e.value("end-instance")}
}

func dataOutOf(e Element) DataOut {
	return DataOut{Pos: e.Pos(), Name: e.Attr("name"), Dataset: e.Attr("dataset").Trim(), Instance: e.value("instance"),
		NoCleanup: e.Attr("nocleanup").Value == "true"}
}

func operandsOf(parent Element) []InputLogic {
	var operands []InputLogic
	for e := range parent.Children() {
		switch op := LogicOp(e.Name()); op {
		case LogicAnd, LogicOr, LogicCombine, LogicDataIn:
			operands = append(operands, InputLogic{Op: op, Pos: e.Pos(), Name: e.Attr("name").Trim(), Min: e.Attr("min").Trim(),
				Wait: e.Attr("wait").Trim(), Dataset: e.Attr("dataset").Trim(), Operands: operandsOf(e)})
		}
	}
	return operands
}
