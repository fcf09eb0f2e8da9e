package hpdl

// Code identifies a kind of problem. Oozie's codes are E and four digits; Howdah's own are HW and
// three. Packages declare the codes that they raise; HW100 to HW199 belong to hpdl and props.
type Code string

// Oozie's codes for faults in a definition, under the names that its users search for.
const (
	E0700 Code = "E0700" // XML that is not read at all: a DOCTYPE, or nesting past the limit
	E0701 Code = "E0701" // XML that is malformed, or that the schema refuses
	E0703 Code = "E0703" // a retry attribute that does not evaluate
	E0705 Code = "E0705" // two nodes with one name
	E0706 Code = "E0706" // a node that goes to itself
	E0707 Code = "E0707" // a cycle
	E0708 Code = "E0708" // a transition to a node that does not exist
	E0723 Code = "E0723" // an action type that cannot be run
	E0724 Code = "E0724" // a node name that is too long
	E0730 Code = "E0730" // forks and joins differ in number
	E0733 Code = "E0733" // a fork with no join
	E0736 Code = "E0736" // a definition that is too large
	E0737 Code = "E0737" // the end node is reached from inside a fork
	E0738 Code = "E0738" // a parameter with no value and no default
	E0739 Code = "E0739" // a parameter with no name
	E0742 Code = "E0742" // a join with no fork
	E0743 Code = "E0743" // a node that would run twice
	E0744 Code = "E0744" // a fork that lists a node twice
	E0757 Code = "E0757" // a fork with two joins
	E0758 Code = "E0758" // a join with two forks
	E0803 Code = "E0803" // an empty file, and Oozie's answer to many other faults at submission
	E1003 Code = "E1003" // a coordinator's or a dataset's attribute is missing or has a bad value
	E1310 Code = "E1310" // any fault in a bundle that its schema lets through
)

// Howdah's codes, for what Oozie has no code for.
const (
	CodeSpelling          Code = "HW100" // a warning: Oozie refuses this spelling, and Howdah reads it
	CodeBadCharacter      Code = "HW101" // a value holds a character that XML cannot carry
	CodeBadProperties     Code = "HW110" // a properties file that cannot be read
	CodeBadConfiguration  Code = "HW111" // an XML file that is not a Hadoop configuration
	CodeSubstitutionDepth Code = "HW112" // a property needs too many substitutions, or refers to itself
	CodeSubstitutionSize  Code = "HW113" // substitution makes properties too large
)
