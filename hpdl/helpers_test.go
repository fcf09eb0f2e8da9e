package hpdl_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

const cluster = `<global><job-tracker>rm</job-tracker><name-node>nn</name-node></global>`

func app(version, content string) string {
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:%s" name="w">%s</workflow-app>`, version, content)
}

// step is the nodes of a workflow whose one action, "a", has this body.
func step(body string) string {
	return `<start to="a"/><action name="a">` + body + `<ok to="end"/><error to="end"/></action><end name="end"/>`
}

func fs(name, ok, failed string) string {
	return fmt.Sprintf(`<action name=%q><fs/><ok to=%q/><error to=%q/></action>`, name, ok, failed)
}

func config(pairs ...string) string {
	xml := "<configuration>"
	for i := 0; i < len(pairs); i += 2 {
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", pairs[i], pairs[i+1])
	}
	return xml + "</configuration>"
}

func parse(src string) (*hpdl.Workflow, hpdl.Diagnostics) {
	return hpdl.ParseWorkflow("workflow.xml", []byte(src), hpdl.Options{CustomNamespaces: []string{"urn:acme"}})
}

func mustParse(t require.TestingT, src string) *hpdl.Workflow {
	w, diags := parse(src)
	require.NoError(t, diags.Err())
	return w
}

// requireOnly asserts that there is just one diagnostic, with this code and these words.
func requireOnly(t *testing.T, diags hpdl.Diagnostics, code hpdl.Code, words string) {
	t.Helper()
	require.Len(t, diags, 1)
	require.Equal(t, code, diags[0].Code, diags[0].Message)
	require.Contains(t, diags[0].Message, words)
	require.Equal(t, code != hpdl.CodeSpelling, diags.HasErrors())
}

func asWritten(f hpdl.Field) (string, error) { return f.Value, nil }

func pairs(c hpdl.Configuration) []string {
	var all []string
	for _, p := range c {
		all = append(all, p.Name.Value+"="+p.Value.Value)
	}
	return all
}
