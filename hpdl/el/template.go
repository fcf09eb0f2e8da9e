// Package el is Oozie's expression language: text with ${...} in it.
//
// Oozie up to 5.1 used commons-el (JSP 2.0), and later Jasper (EL 3.0).
// Applications were written against both, so this package gives Jasper's answer,
// and commons-el's where only that engine ran the text. Unlike Oozie it works on
// parsed values, never on XML text.
//
// [Parse] reads a [Template], which a linter can inspect and [Template.Eval]
// evaluates in a [Scope]. The package does no I/O: functions reach the world
// through the scope's environment.
package el

import (
	"fmt"
	"strings"
)

// Limits on what is parsed and produced.
const (
	// MaxText bounds, in bytes, a template, its result and each string on the way.
	MaxText = 16 << 20
	// MaxExpression bounds the bytes of one ${...}.
	MaxExpression = 256 << 10
	// MaxNesting bounds the depth of brackets, calls, ?: and unary operators.
	MaxNesting = 200
	// maxWork bounds the bytes of all the strings that one evaluation builds.
	maxWork = 8 * MaxText
)

// Template is parsed text. It is immutable, and safe for concurrent use.
type Template struct {
	expressions []expression
	tail        string // the literal text after the last expression
	uses        Uses
}

// expression is one ${...}, with the literal text before it.
type expression struct {
	before      string
	offset, end int
	source      string
	root        node
	variables   []Variable
}

// Parse reads literal text with ${...} in it. \${ and \#{ stand for ${ and #{,
// and #{...} is text. The error is a [*SyntaxError].
func Parse(text string) (*Template, error) {
	if len(text) > MaxText {
		return nil, syntaxErrorf(0, "the text is longer than %d MB; move it to a file", MaxText>>20)
	}
	t := &Template{}
	literal := 0 // where the pending literal text starts
	for from := 0; ; {
		i := strings.Index(text[from:], "${")
		if i < 0 {
			break
		}
		open := from + i
		if open > 0 && text[open-1] == '\\' {
			from = open + 2
			continue
		}
		expr, err := parseExpression(text, open, &t.uses)
		if err != nil {
			return nil, err
		}
		expr.before = unescapeText(text[literal:open])
		t.expressions = append(t.expressions, expr)
		literal, from = expr.end, expr.end
	}
	t.tail = unescapeText(text[literal:])
	return t, nil
}

var textEscapes = strings.NewReplacer(`\${`, "${", `\#{`, "#{")

func unescapeText(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return textEscapes.Replace(text)
}

// Literal returns the template's result if it holds no expression.
func (t *Template) Literal() (text string, ok bool) {
	if len(t.expressions) > 0 {
		return "", false
	}
	return t.tail, true
}

// Static returns the template's text without its expressions.
func (t *Template) Static() string {
	var text strings.Builder
	for _, expr := range t.expressions {
		text.WriteString(expr.before)
	}
	return text.String() + t.tail
}

// Scope is what an expression can see. The zero Scope defines nothing.
type Scope struct {
	// Lookup finds a property, and takes precedence over the table's constants.
	// It should answer for names such as "a.b" too: no expression can read those
	// as variables, but an error can then say how to.
	Lookup func(name string) (value string, ok bool)
	// Table holds the constants and functions.
	Table Table
	// Env is passed to the table's functions.
	Env any
}

// Result is an evaluated template.
type Result struct {
	Text  string
	Parts []Part // one for each ${...}, in order
}

// Part says what one ${...} contributed to a [Result].
type Part struct {
	Source string // as written, with its ${ and }
	Offset int    // of Source in the template, in bytes
	Text   string // what it came to
	Start  int    // of Text in the result, in bytes
	// JoinedEmpty reports that concat() or += was given null or an empty string,
	// so Text may lack a piece although it is not empty.
	JoinedEmpty bool
}

// Eval evaluates the template. The error is an [Error].
//
// replaceAll and appendAll give up after a time, so an evaluation that may call
// them does not belong in code that must replay.
func (t *Template) Eval(scope Scope) (string, error) {
	result, err := t.EvalParts(scope)
	return result.Text, err
}

// EvalParts is [Template.Eval], and also reports each ${...}.
func (t *Template) EvalParts(scope Scope) (Result, error) {
	if text, ok := t.Literal(); ok {
		return Result{Text: text}, nil
	}
	var out strings.Builder
	parts := make([]Part, 0, len(t.expressions))
	ev := evaluator{scope: scope}
	for _, expr := range t.expressions {
		ev.joinedEmpty = false
		value, err := expr.root.eval(&ev)
		if err != nil {
			return Result{}, withConfRemedy(err, expr.variables, scope)
		}
		text := toString(value)
		out.WriteString(expr.before)
		if out.Len()+len(text)+len(t.tail) > MaxText {
			return Result{}, tooLong(expr.offset)
		}
		parts = append(parts, Part{
			Source: expr.source, Offset: expr.offset,
			Text: text, Start: out.Len(), JoinedEmpty: ev.joinedEmpty,
		})
		out.WriteString(text)
	}
	out.WriteString(t.tail)
	return Result{Text: out.String(), Parts: parts}, nil
}

// withConfRemedy explains a failure that comes of writing ${a.b} or ${a-b} for
// the property of that name.
func withConfRemedy(err error, variables []Variable, scope Scope) error {
	failure, ok := err.(interface{ addRemedy(string) })
	if _, inFunction := err.(*FunctionError); !ok || inFunction || scope.Lookup == nil {
		return err
	}
	for _, v := range variables {
		if v.Compound == "" {
			continue
		}
		if _, defined := scope.Lookup(v.Compound); !defined {
			continue
		}
		remedy := fmt.Sprintf("the property %q cannot be a variable here; give it a name of letters, digits and _", v.Compound)
		if conf := scope.Table.confFunction(); conf != "" {
			remedy = fmt.Sprintf("to read the property %q, use %s('%s')", v.Compound, conf, v.Compound)
		}
		failure.addRemedy(remedy)
		break
	}
	return err
}
