package el_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/hpdl/el"
)

func eval(text string, scope el.Scope) (string, error) {
	template, err := el.Parse(text)
	if err != nil {
		return "", err
	}
	return template.Eval(scope)
}

// assertValues evaluates each expression, given without its ${ and }.
func assertValues(t *testing.T, cases map[string]string) {
	t.Helper()
	for expression, want := range cases {
		got, err := eval("${"+expression+"}", newWorld().scope())
		if assert.NoError(t, err, expression) {
			assert.Equal(t, want, got, expression)
		}
	}
}

func TestLiteralText(t *testing.T) {
	for text, want := range map[string]string{
		"": "", `a\b \$x $ {x} $`: `a\b \$x $ {x} $`, `\${x}`: "${x}", `\\${x}`: `\${x}`, `\#{x}`: "#{x}",
		"#{n} ${n}": "#{n} 12", "$${n}${ n }": "$1212", "${'$'}{n}": "${n}", `${'}\'\"\\'}${"'"}`: `}'"\'`,
	} {
		got, err := eval(text, newWorld().scope())
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
}

func TestArithmetic(t *testing.T) {
	assertValues(t, map[string]string{
		"n + '1'": "13", "n + '1e1'": "22.0", "n / 4": "3.0", "1 + 2 * 3 - 4 - 1": "2", "(1 + 2) * 3": "9",
		"-8 mod 3": "-2", "5.5 % 2": "1.5", "-n": "-12", "-'.5'": "-0.5", "'' + null": "0", "null / null": "0",
		"9223372036854775807 + 2": "-9223372036854775807", "' 1.5d ' * 2": "3.0", "'0x1.8p1' + 0": "3.0",
		"1 + 2 += 3 + 4": "37", "3 * GB": "3221225472",
	})
}

func TestNumbersPrintAsInJava(t *testing.T) {
	assertValues(t, map[string]string{
		"9999999.": "9999999.0", "1e7": "1.0E7", "12345678.9": "1.23456789E7", ".001": "0.001", ".00099": "9.9E-4",
		"-0.0": "-0.0", "010": "10", "1e999": "Infinity", "-1 div 0": "-Infinity", "0 / 0": "NaN",
	})
}

func TestComparisonAndLogic(t *testing.T) {
	assertValues(t, map[string]string{
		"n > '9'": "false", "n gt 9": "true", "'012' == 12": "true", "'012' eq n": "false", "'1.5' >= 1.5": "true",
		"'True' == true": "true", "true > false": "true", "'😀' < '\uffff'": "true", "1 ne 1.0": "false",
		"0.0 == -0.0": "false", "0/0 == 0/0": "true", "0/0 > 1/0": "true",
		"null == ''": "false", "null le null": "true", "null lt 1": "false", "1 ge null": "false", "null > nope": "false",
		"empty null": "true", "empty ''": "true", "empty 0": "false", "not 'yes'": "true", "!null": "true",
		"true or nope": "true", "false && nope()": "false", "true || false and false": "true",
		"n < 5 ? 'a' : n < 20 ? 'b' : nope": "b", "true ? n:word": "12", "true ? wf:run():wf:id()": "2",
	})
}

func TestMethodsAreNeverRun(t *testing.T) {
	assertValues(t, map[string]string{"word.length()": "", "wf:actionData('load').rows.trim()": ""})
	_, err := eval("${'a'.trim()}", el.Scope{})
	assert.ErrorContains(t, err, "methods cannot be called")
}

func TestErrorsHaveTypePlaceAndRemedy(t *testing.T) {
	syntax, undefined, coercion := &el.SyntaxError{}, &el.UndefinedVariableError{}, &el.CoercionError{}
	for _, c := range []struct {
		text    string
		kind    error
		offset  int
		message string
	}{
		{"é ${n", syntax, 3, "never closed; add }"},
		{"${'n}", syntax, 2, "string is never closed"},
		{"${}", syntax, 2, "expected a value"},
		{"${n n}", syntax, 4, "expected an operator"},
		{"${a_${n}}", syntax, 4, "do not nest"},
		{`${'\d'}`, syntax, 3, `write \\`},
		{"${n = 1}", syntax, 4, "write == or eq"},
		{"${wf:id}", syntax, 4, "needs its brackets"},
		{"${wf:actionData(step-1a)}", syntax, 22, `"step-1a" as a name, quote it`},
		{"${true ? n : trim(n)}", syntax, 9, "write (n) in brackets"},
		{"${true ? n}", syntax, 10, "colon"},
		{"${99999999999999999999}", syntax, 2, "64 bits"},
		{"x${empty nope}", undefined, 9, `"nope" is not defined`},
		{"${a.b}", undefined, 2, "use wf:conf('a.b')"},
		{"${n-max}", undefined, 4, "use wf:conf('n-max')"},
		{"${word.count}", coercion, 6, "use wf:conf('word.count')"},
		{"${word + 1}", coercion, 7, "concat"},
		{"${'1.5' > 1}", coercion, 8, "multiply it by 1.0"},
		{"${1 % 0}", coercion, 4, "zero"},
		{"${1 and true}", coercion, 4, "neither true nor false"},
		{"${toJsonStr(n)}", coercion, 2, "argument 1 of toJsonStr()"},
		{"${wf:errorMesage('a')}", &el.UnknownFunctionError{}, 2, "did you mean wf:errorMessage()?"},
		{"${coord:conf('a')}", &el.UnknownFunctionError{}, 2, "did you mean wf:conf()?"},
		{"${concat(n)}", &el.ArgumentCountError{}, 2, "takes 2 arguments, not 1"},
		{"${fs:exists(null)}", &el.FunctionError{}, 2, "path is empty"},
		{"${hadoop:counters('none')}", &el.FunctionError{}, 2, "no counters"},
		{"${replaceAll(n, '(', '')}", &el.FunctionError{}, 2, "never closed"},
		{"${toConfigurationStr(null)}", &el.FunctionError{}, 2, "needs a map"},
	} {
		_, err := eval(c.text, newWorld().scope())
		var placed el.Error
		require.ErrorAs(t, err, &placed, c.text)
		assert.IsType(t, c.kind, err, c.text)
		assert.Equal(t, c.offset, placed.Offset(), c.text)
		assert.ErrorContains(t, err, c.message, c.text)
	}
}

func TestLimits(t *testing.T) {
	w := newWorld()
	w.properties["big"] = strings.Repeat("x", el.MaxText/2+1)
	nest := func(n int) string { return "${" + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + "}" }
	for _, c := range [][2]string{
		{nest(el.MaxNesting + 1), "nested more than"},
		{"${" + strings.Repeat("-", el.MaxNesting+1) + "1}", "nested more than"},
		{"${'" + strings.Repeat("x", el.MaxExpression) + "'}", "expression is longer"},
		{"${1" + strings.Repeat("+1", el.MaxExpression) + "}", "expression is longer"},
		{strings.Repeat("x", el.MaxText+1), "text is longer"},
		{"${big}${big}", "result is longer"},
		{"${empty (big += big)}", "result is longer"},
		{"${empty concat(big, big)}", "result is longer"},
		{"${appendAll('a,b,c', big, ',')}", "result is longer"},
		{strings.Repeat("${empty trim(big)}", 20), "to build"},
	} {
		_, err := eval(c[0], w.scope())
		assert.ErrorContains(t, err, c[1])
	}
	got, err := eval(nest(el.MaxNesting)+"${0"+strings.Repeat("+1", 100_000)+"}", el.Scope{})
	require.NoError(t, err)
	assert.Equal(t, "1100000", got)
}

func TestPartsShowWhatCameOutEmpty(t *testing.T) {
	template, err := el.Parse("/${wf:conf('no')}/${concat('d', null)}${n}${'' += 1}")
	require.NoError(t, err)
	result, err := template.EvalParts(newWorld().scope())
	require.NoError(t, err)
	assert.Equal(t, el.Result{Text: "//d121", Parts: []el.Part{
		{Source: "${wf:conf('no')}", Offset: 1, Start: 1},
		{Source: "${concat('d', null)}", Offset: 18, Text: "d", Start: 2, JoinedEmpty: true},
		{Source: "${n}", Offset: 38, Text: "12", Start: 3},
		{Source: "${'' += 1}", Offset: 42, Text: "1", Start: 5, JoinedEmpty: true},
	}}, result)
}

func TestUsesAndCheck(t *testing.T) {
	template, err := el.Parse("${a.b-c or trim(d)} ${e ? f.g() : wf:cnf('k')}")
	require.NoError(t, err)
	uses := template.Uses()
	assert.Equal(t, el.Uses{
		Variables: []el.Variable{
			{Name: "a", Offset: 2, Compound: "a.b-c"}, {Name: "c", Offset: 6},
			{Name: "d", Offset: 16, Conditional: true}, {Name: "e", Offset: 22},
			{Name: "f", Offset: 26, Conditional: true, Compound: "f.g"},
		},
		Calls: []el.Call{
			{Name: "trim", Offset: 11, Conditional: true, Args: []el.Argument{{Offset: 16}}},
			{Name: "wf:cnf", Offset: 34, Conditional: true, Args: []el.Argument{{Offset: 41, IsString: true, Text: "k"}}},
		},
		Methods: []el.Method{{Name: "g", Offset: 27}},
	}, uses)

	assert.NoError(t, el.WorkflowTable.Check(uses.Calls[0]))
	assert.ErrorContains(t, el.Table{}.Check(uses.Calls[0]), "variables only")
	var unknown *el.UnknownFunctionError
	require.ErrorAs(t, el.WorkflowTable.Check(uses.Calls[1]), &unknown)
	assert.Equal(t, "wf:conf", unknown.Suggestion)
}

func ExampleFunc() {
	table := el.Table{Functions: map[string]el.Function{
		"my:scale": el.Func(func(factor int, a el.Args) (el.Value, error) { return factor * a.Int(0), nil }, el.Int),
	}}
	fmt.Println(eval("${my:scale(-7 / 2)} ${my:scale('4')} ${my:scale(4294967297)}", el.Scope{Table: table, Env: 10}))
	// Output: -30 40 10 <nil>
}

func TestPrintedDoublesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		got, err := eval("${f} ${concat(f, '') / 1 == f}", el.Scope{Table: el.Table{
			Constants: map[string]el.Value{"f": f}, Functions: el.WorkflowTable.Functions,
		}})
		require.NoError(t, err)
		printed, same, _ := strings.Cut(got, " ")
		back, err := strconv.ParseFloat(printed, 64)
		require.NoError(t, err)
		assert.Equal(t, math.Float64bits(f), math.Float64bits(back))
		assert.Equal(t, "true", same)
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`a\${b} ${n > 1.5e0 ? concat('\'', -n % 5) : wf:actionData("load")['rows'].x(1) += a.b}`)
	f.Add(`${not empty hadoop:counters('load').g.c && appendAll(word, 1, 'b') le toJsonStr(null)}`)
	f.Fuzz(func(t *testing.T, text string) {
		var result el.Result
		template, err := el.Parse(text)
		if err == nil {
			result, err = template.EvalParts(newWorld().scope())
		}
		if err != nil {
			var placed el.Error
			require.ErrorAs(t, err, &placed)
			require.Less(t, placed.Offset(), len(text))
		}
		for _, part := range result.Parts {
			assert.True(t, strings.HasPrefix(text[part.Offset:], part.Source))
			assert.True(t, strings.HasPrefix(result.Text[part.Start:], part.Text))
		}
	})
}

func BenchmarkPlainText(b *testing.B) {
	for b.Loop() {
		if _, err := eval("hdfs://namenode:8020/data/logs/current", el.Scope{}); err != nil {
			b.Fatal(err)
		}
	}
}
