package el

import (
	"fmt"
	"strconv"
)

// Error is any failure to parse, check or evaluate a template. Its message holds
// the remedy but not the place, which the caller knows how to show.
type Error interface {
	error
	// Offset is the place in the template's text, in bytes.
	Offset() int
}

// fault is what all errors share.
type fault struct {
	offset  int
	message string
}

func faultf(offset int, format string, args ...any) fault {
	return fault{offset, fmt.Sprintf(format, args...)}
}

func (f *fault) Error() string           { return f.message }
func (f *fault) Offset() int             { return f.offset }
func (f *fault) addRemedy(remedy string) { f.message += "; " + remedy }

// SyntaxError is text that cannot be parsed, or is past a limit.
type SyntaxError struct{ fault }

func syntaxErrorf(offset int, format string, args ...any) *SyntaxError {
	return &SyntaxError{faultf(offset, format, args...)}
}

// UndefinedVariableError is a variable that is neither a property nor a constant.
type UndefinedVariableError struct {
	fault
	Name string
}

func undefinedVariable(offset int, name string) *UndefinedVariableError {
	return &UndefinedVariableError{faultf(offset, "variable %q is not defined", name), name}
}

// UnknownFunctionError is a call to a function that the table lacks.
type UnknownFunctionError struct {
	fault
	Name       string
	Suggestion string // a near miss in the table, or ""
}

func unknownFunction(offset int, name string, table Table) *UnknownFunctionError {
	err := &UnknownFunctionError{faultf(offset, "there is no function %s() here", name), name, table.nearest(name)}
	switch {
	case err.Suggestion != "":
		err.addRemedy("did you mean " + err.Suggestion + "()?")
	case len(table.Functions) == 0:
		err.addRemedy("this value can use variables only")
	}
	return err
}

// ArgumentCountError is a call with too many or too few arguments.
type ArgumentCountError struct {
	fault
	Name      string
	Want, Got int
}

func argumentCount(offset int, name string, want, got int) *ArgumentCountError {
	noun := "arguments"
	if want == 1 {
		noun = "argument"
	}
	return &ArgumentCountError{faultf(offset, "%s() takes %d %s, not %d", name, want, noun, got), name, want, got}
}

// CoercionError is a value that an operator or a parameter cannot use.
type CoercionError struct{ fault }

func coercionErrorf(offset int, format string, args ...any) *CoercionError {
	return &CoercionError{faultf(offset, format, args...)}
}

// FunctionError wraps the error that a function's implementation returned.
type FunctionError struct {
	fault
	Name string
	Err  error
}

func (e *FunctionError) Unwrap() error { return e.Err }

// LimitError is a result longer than [MaxText], or far more text than that on the way.
type LimitError struct{ fault }

func tooLong(offset int) *LimitError {
	return &LimitError{faultf(offset, "the result is longer than %d MB, or takes over %d MB to build; pass data of that size in a file", MaxText>>20, maxWork>>20)}
}

// describe shows a value in a message, shortening long text.
func describe(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		if short := fmt.Sprintf("%.60s", v); len(short) < len(v) {
			return strconv.Quote(short) + "..."
		}
		return strconv.Quote(v)
	case map[string]string, map[string]any:
		return "a map"
	case []any:
		return "a list"
	}
	return toString(v)
}
