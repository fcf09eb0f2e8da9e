package el

// Uses is what a template refers to, each list in the order of the text.
// Offsets are in bytes, from the start of the template.
type Uses struct {
	Variables []Variable
	Calls     []Call
	// Methods lists calls such as name.trim(). Oozie never runs a method, so each
	// is a mistake: it comes out empty, or fails.
	Methods []Method
}

// Variable is one use of a property or a constant.
type Variable struct {
	Name   string
	Offset int
	// Conditional reports that and, or or ?: may skip this use.
	Conditional bool
	// Compound is the whole dotted or dashed name that this variable starts, such
	// as "a.b" or "a-b", which the author may have meant as one property; else "".
	Compound string
}

// Call is one call of a function.
type Call struct {
	Name   string // with its prefix
	Offset int
	// Conditional reports that and, or or ?: may skip this call.
	Conditional bool
	Args        []Argument
}

// Argument is one argument of a [Call].
type Argument struct {
	Offset   int
	IsString bool   // the argument is a string literal and nothing else
	Text     string // that literal's value
}

// Method is one call of a method.
type Method struct {
	Name   string // "" if it is computed, as in a[b]()
	Offset int
}

// Uses lists what the template refers to. The caller must not change the lists.
func (t *Template) Uses() Uses { return t.uses }
