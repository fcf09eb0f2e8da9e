package harness

import (
	"fmt"
	"html"
	"strings"
)

// Workflow wraps nodes in a definition that begins at start, and has the nodes "fail" and "end".
func Workflow(start string, nodes ...string) string {
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="test">
<global><resource-manager>local</resource-manager><name-node>file:///</name-node></global>
<start to=%q/>
%s
<kill name="fail"><message>${wf:lastErrorNode()} failed</message></kill>
<end name="end"/>
</workflow-app>`, start, strings.Join(nodes, "\n"))
}

// Action is a node whose error edge leads to "fail".
func Action(name, body, ok string) string {
	return fmt.Sprintf(`<action name=%q>%s<ok to=%q/><error to="fail"/></action>`, name, body, ok)
}

// Sh is the body of a shell action that runs a script, in which ${...} is Oozie's.
func Sh(script string) string {
	return `<shell xmlns="uri:oozie:shell-action:1.0"><exec>sh</exec><argument>-c</argument><argument>` +
		html.EscapeString(script) + `</argument><capture-output/></shell>`
}

// Chain is a workflow of that many actions, one after another, named a0, a1 and so on.
func Chain(length int, body func(i int) string) string {
	nodes := make([]string, length)
	for i := range nodes {
		next := fmt.Sprint("a", i+1)
		if i == length-1 {
			next = "end"
		}
		nodes[i] = Action(fmt.Sprint("a", i), body(i), next)
	}
	return Workflow("a0", nodes...)
}

// Fork is a workflow of that many actions side by side, named as in Chain.
func Fork(width int, body func(i int) string) string {
	var paths, actions strings.Builder
	for i := range width {
		fmt.Fprintf(&paths, `<path start="a%d"/>`, i)
		actions.WriteString(Action(fmt.Sprint("a", i), body(i), "join") + "\n")
	}
	return Workflow("fork", `<fork name="fork">`+paths.String()+`</fork>`, actions.String(), `<join name="join" to="end"/>`)
}
