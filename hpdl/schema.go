package hpdl

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A schema is one version of one of Oozie's XML schemas.
type schema struct {
	family  string // such as "workflow" or "shell-action"
	version version
	roots   []*rule // the elements that may start a document, or stand in another schema's
}

// A version is a schema's, such as "0.4.5". Oozie's happen to sort as text.
type version string

func (s *schema) namespace() string { return "uri:oozie:" + s.family + ":" + string(s.version) }

func (s *schema) root(name string) *rule {
	if i := slices.IndexFunc(s.roots, func(r *rule) bool { return r.name == name }); i >= 0 {
		return s.roots[i]
	}
	return nil
}

// families gives the versions of each schema, oldest first, and the rules of each version.
var families = []struct {
	name     string
	versions []version
	roots    func(version) []*rule
}{
	{"workflow", []version{"0.1", "0.2", "0.2.5", "0.3", "0.4", "0.4.5", "0.5", "1.0"}, workflowRules},
	{"coordinator", []version{"0.1", "0.2", "0.3", "0.4", "0.5"}, coordinatorRules},
	{"bundle", []version{"0.1", "0.2"}, bundleRules},
	{"sla", []version{"0.1", "0.2"}, slaRules},
	{"distcp-action", []version{"0.1", "0.2", "1.0"}, distcpRules},
	{"email-action", []version{"0.1", "0.2"}, emailRules},
	{"git-action", []version{"1.0"}, gitRules},
	{"hive-action", []version{"0.2", "0.3", "0.4", "0.5", "0.6", "1.0"}, hiveRules},
	{"hive2-action", []version{"0.1", "0.2", "1.0"}, hive2Rules},
	{"shell-action", []version{"0.1", "0.2", "0.3", "1.0"}, shellRules},
	{"spark-action", []version{"0.1", "0.2", "1.0"}, sparkRules},
	{"sqoop-action", []version{"0.2", "0.3", "0.4", "1.0"}, sqoopRules},
	{"ssh-action", []version{"0.1", "0.2"}, sshRules},
}

// schemas returns every schema by its namespace.
var schemas = sync.OnceValue(func() map[string]*schema {
	all := map[string]*schema{}
	for _, f := range families {
		for _, v := range f.versions {
			s := &schema{family: f.name, version: v, roots: f.roots(v)}
			all[s.namespace()] = s
		}
	}
	return all
})

// schemasWhere returns the schemas that satisfy keep, by family and oldest first.
func schemasWhere(keep func(*schema) bool) []*schema {
	var kept []*schema
	for _, s := range schemas() {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	slices.SortFunc(kept, func(a, b *schema) int { return strings.Compare(a.namespace(), b.namespace()) })
	return kept
}

// A rule says what an element may hold. With no slots and no text, it holds nothing, not even blanks.
type rule struct {
	name  string
	attrs []attrRule
	slots []slot
	text  *valueType
	// check covers what attributes and slots cannot express.
	check func(Element, *report)
}

type attrRule struct {
	name     string
	required bool
	values   *valueType
}

// A slot is one place in the sequence of an element's children. Every content model of Oozie's is
// a sequence of slots, and no name occurs in two slots of one rule.
type slot struct {
	choices []choice
	// min is how many children must fill the slot.
	min int
	// mixed lets the choices alternate and repeat freely; otherwise one excludes the others.
	mixed bool
	// foreign admits one element from the namespaces that it describes.
	foreign *wildcard
	// floats makes a wrong place a warning.
	floats bool
	// ifMissing, if set, makes an empty slot a warning, and says what Howdah does then.
	ifMissing string
}

type choice struct {
	*rule
	max int
}

// A wildcard admits the roots of other schemas: the SLA versions listed or, with none, any action.
type wildcard struct{ slaVersions []version }

const unbounded = math.MaxInt

// find returns the slot and choice for a child in the rule's own namespace, or -1.
func (r *rule) find(name string) (int, choice) {
	for i, s := range r.slots {
		for _, c := range s.choices {
			if c.name == name {
				return i, c
			}
		}
	}
	return -1, choice{}
}

func (r *rule) attr(name string) *attrRule {
	if i := slices.IndexFunc(r.attrs, func(a attrRule) bool { return a.name == name }); i >= 0 {
		return &r.attrs[i]
	}
	return nil
}

// A valueType is a set of values that an attribute or text may take.
type valueType struct {
	describe string
	allows   func(string) bool
}

var (
	anyText  = &valueType{"text", func(string) bool { return true }}
	nodeName = &valueType{"a name of letters, digits, _ and -, which starts with a letter or _",
		regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`).MatchString}
	identifier = &valueType{"a name of letters, digits, _ and -, which starts with a letter",
		regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`).MatchString}
	boolean = &valueType{"true or false", func(s string) bool {
		return slices.Contains([]string{"true", "false", "1", "0"}, strings.TrimFunc(s, isBlank))
	}}
	short       = integer("a whole number up to 32767", math.MinInt16, math.MaxInt16)
	unsignedInt = integer("a whole number, 0 or more", 0, math.MaxUint32)
)

func integer(describe string, least, most int64) *valueType {
	return &valueType{describe, func(s string) bool {
		n, err := strconv.ParseInt(strings.TrimFunc(s, isBlank), 10, 64)
		return err == nil && least <= n && n <= most
	}}
}

// A part adds something to a rule. The functions below are the notation in which schemas are written.
type part interface{ addTo(*rule) }

type parts []part

func (s slot) addTo(r *rule)       { r.slots = append(r.slots, s) }
func (a attrRule) addTo(r *rule)   { r.attrs = append(r.attrs, a) }
func (t *valueType) addTo(r *rule) { r.text = t }
func (ps parts) addTo(r *rule) {
	for _, p := range ps {
		p.addTo(r)
	}
}

func element(name string, ps ...part) *rule {
	r := &rule{name: name}
	parts(ps).addTo(r)
	return r
}

func (r *rule) checked(check func(Element, *report)) *rule {
	r.check = check
	return r
}

// text is an element that holds any text.
func text(name string) *rule { return element(name, anyText) }

func attr(name string, values *valueType) attrRule { return attrRule{name, true, values} }
func optAttr(name string, values *valueType) attrRule {
	return attrRule{name, false, values}
}

// when gives ps only in the versions for which has is true.
func when(has bool, ps ...part) parts {
	if !has {
		return nil
	}
	return ps
}

func one(r *rule) slot  { return slot{choices: []choice{{r, 1}}, min: 1} }
func opt(r *rule) slot  { return slot{choices: []choice{{r, 1}}} }
func many(r *rule) slot { return slot{choices: []choice{{r, unbounded}}} }
func atLeast(n int, r *rule) slot {
	return slot{choices: []choice{{r, unbounded}}, min: n}
}

// either takes what a or b takes, but not both.
func either(a, b slot) slot {
	return slot{choices: slices.Concat(a.choices, b.choices), min: min(a.min, b.min)}
}

// anyOf takes the rules' elements in any number and order.
func anyOf(rules ...*rule) slot {
	s := slot{mixed: true}
	for _, r := range rules {
		s.choices = append(s.choices, choice{r, unbounded})
	}
	return s
}

// texts gives a slot for each word of spec, holding text elements: "a b? c*" is one <a>, at most one
// <b>, and any number of <c>.
func texts(spec string) parts {
	var ps parts
	for word := range strings.FieldsSeq(spec) {
		r := text(strings.TrimRight(word, "?*"))
		switch word[len(word)-1] {
		case '?':
			ps = append(ps, opt(r))
		case '*':
			ps = append(ps, many(r))
		default:
			ps = append(ps, one(r))
		}
	}
	return ps
}
