package starter

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"howdah/internal/job"
	"howdah/internal/wire"
)

// stderrLines is how much of a failed action's standard error is shown.
const stderrLines = 20

// headline gives a job's status and, in a few words, its cause.
func headline(why wire.Explanation) string {
	head := fmt.Sprintf("%-12s %s", why.Status, why.AppName)
	switch {
	case why.Status == job.Succeeded && len(why.Faults) > 0:
		return fmt.Sprintf("%s, although %s went wrong", head, why.Faults[0].Name)
	case why.KillMessage != "":
		return fmt.Sprintf("%s at %s: %s", head, why.Cause.Node, strings.TrimSpace(why.KillMessage))
	case why.Cause.Node != "":
		return fmt.Sprintf("%s at %s: %s", head, why.Cause.Node, why.Cause.Text)
	case why.Cause.Text != "":
		return head + ": " + why.Cause.Text
	}
	return head
}

// printFaults prints each action that went wrong. For a sub-workflow it prints what went wrong inside.
func printFaults(w io.Writer, why wire.Explanation, prefix string) {
	for _, fault := range why.Faults {
		name := prefix + fault.Name
		if inner := fault.Within; inner != nil {
			say(w, "\n%s (%s): job %s is %s", name, fault.Type, inner.ID, strings.Join(strings.Fields(headline(*inner)), " "))
			printFaults(w, *inner, name+"/")
			continue
		}
		say(w, "\n%s (%s): %s [%s]", name, fault.Type, fault.Message, cmp.Or(fault.Code, string(fault.Status)))
		if tail := strings.TrimSpace(fault.Stderr); tail != "" {
			lines := strings.Split(tail, "\n")
			say(w, "%s", indent(strings.Join(lines[max(0, len(lines)-stderrLines):], "\n"), "  | "))
		}
		for _, place := range [][2]string{{"logs", fault.Logs}, {"console", fault.Console}, {"jobs", fault.ChildIDs}} {
			if place[1] != "" {
				say(w, "  %s: %s", place[0], place[1])
			}
		}
	}
	if why.MoreFaults > 0 {
		say(w, "\nand %d more actions went wrong", why.MoreFaults)
	}
}
