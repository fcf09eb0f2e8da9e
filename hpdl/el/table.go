package el

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Table is the constants and functions that are legal in some place of an
// application. Functions are named with their prefix, as in "wf:conf". The zero
// Table has none, which is right for an application's name and for retry-*.
// A table must not change once it is in use.
type Table struct {
	Constants map[string]Value
	Functions map[string]Function
}

// Type is the type of a parameter, to which an argument is coerced.
type Type int

// The types of parameters.
const (
	Any    Type = iota // the value as it is, null included
	String             // null becomes ""
	Int                // 32 bits; a fraction is cut toward zero; null and "" become 0
	Long               // as Int, in 64 bits
	Map                // a map; null and "" become null
)

// Args is a call's arguments, each coerced to its parameter's type.
type Args []Value

// Text returns the argument of a [String] parameter.
func (a Args) Text(i int) string { return a[i].(string) }

// Int returns the argument of an [Int] parameter.
func (a Args) Int(i int) int { return int(a.Long(i)) }

// Long returns the argument of a [Long] parameter.
func (a Args) Long(i int) int64 { return a[i].(int64) }

// Function is an entry of a [Table]. Make one with [Func].
type Function struct {
	params []Type
	call   func(env any, args Args) (Value, error)
	joins  bool // its arguments count towards Part.JoinedEmpty
}

// Func defines a function whose implementation needs [Scope.Env] to be an E.
// It may return an int, besides the types of [Value].
func Func[E any](call func(env E, args Args) (Value, error), params ...Type) Function {
	return Function{params: params, call: func(env any, args Args) (Value, error) {
		typed, ok := env.(E)
		if !ok {
			return nil, fmt.Errorf("it cannot be evaluated in an environment of type %T", env)
		}
		return call(typed, args)
	}}
}

// PureFunc defines a function that needs only its arguments.
func PureFunc(call func(args Args) (Value, error), params ...Type) Function {
	return Function{params: params, call: func(_ any, args Args) (Value, error) { return call(args) }}
}

// Check reports, without evaluating it, whether a call fits the table. The error
// is an [*UnknownFunctionError] or an [*ArgumentCountError].
func (t Table) Check(call Call) error {
	_, err := t.resolve(call.Offset, call.Name, len(call.Args))
	return err
}

func (t Table) resolve(offset int, name string, args int) (Function, error) {
	f, ok := t.Functions[name]
	if !ok {
		return f, unknownFunction(offset, name, t)
	}
	if len(f.params) != args {
		return f, argumentCount(offset, name, len(f.params), args)
	}
	return f, nil
}

// nearest finds the function that name most likely misspells, or that has the
// same name under another prefix.
func (t Table) nearest(name string) string {
	const maxTypos, longestName = 2, 100
	if len(name) > longestName {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", min(maxTypos, len(name)/3)+1
	samePrefixless := ""
	for _, candidate := range slices.Sorted(maps.Keys(t.Functions)) {
		lower := strings.ToLower(candidate)
		if d := levenshtein.ComputeDistance(name, lower); d < bestDistance {
			best, bestDistance = candidate, d
		}
		// hadoop:conf is no stand-in for the function that reads a property.
		if prefixless(lower) == prefixless(name) && (samePrefixless == "" || candidate == t.confFunction()) {
			samePrefixless = candidate
		}
	}
	if best == "" {
		return samePrefixless
	}
	return best
}

func prefixless(name string) string { return name[strings.IndexByte(name, ':')+1:] }

// confFunction names the table's function that reads a property, if it has one.
func (t Table) confFunction() string {
	for _, name := range []string{"coord:conf", "bundle:conf", "wf:conf"} {
		if _, ok := t.Functions[name]; ok {
			return name
		}
	}
	return ""
}
