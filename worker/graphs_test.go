package worker

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

// builder makes a random graph, and works out from the graph's shape alone how each node must end.
type builder struct {
	random *rand.Rand
	nodes  []string
	want   map[string]job.ActionStatus
	// scripts holds a name for each time that a script must run.
	scripts []string
	count   int
}

// block adds nodes that lead to next, and returns the first. If reached is false, none of them may be entered.
func (b *builder) block(depth int, next string, reached bool) string {
	b.count++
	name := fmt.Sprint("n", b.count)
	expect := func(name string, status job.ActionStatus) {
		if reached {
			b.want[name] = status
		}
	}
	add := func(format string, args ...any) { b.nodes = append(b.nodes, fmt.Sprintf(format, args...)) }
	kind := b.random.IntN(3)
	if depth > 0 {
		kind = 2 + b.random.IntN(4)
	}
	switch kind {
	case 0:
		expect(name, job.ActionOK)
		add("%s", harness.Action(name, `<fs><mkdir path="${dir}/`+name+`"/></fs>`, next))
	case 1:
		expect(name, job.ActionError)
		add(`<action name=%q><fs><move source="${dir}/none" target="${dir}/x"/></fs><ok to="fail"/><error to=%q/></action>`, name, next)
	case 2:
		retries := b.random.IntN(3)
		expect(name, job.ActionOK)
		if reached {
			b.scripts = append(b.scripts, slices.Repeat([]string{name}, retries+1)...)
		}
		script := harness.Sh(fmt.Sprintf("echo %s >> ${dir}/ran; [ $(grep -cx %[1]s ${dir}/ran) -gt %d ]", name, retries))
		add(`<action name=%q retry-max="2" retry-interval="0">%s<ok to=%q/><error to="fail"/></action>`, name, script, next)
	case 3:
		return b.block(depth-1, b.block(depth-1, next, reached), reached)
	case 4:
		first := b.random.IntN(2) == 0
		expect(name, job.ActionOK)
		add(`<decision name=%q><switch><case to=%q>${%t}</case><default to=%q/></switch></decision>`,
			name, b.block(depth-1, next, reached && first), first, b.block(depth-1, next, reached && !first))
	default:
		var paths strings.Builder
		for range 2 + b.random.IntN(3) {
			fmt.Fprintf(&paths, `<path start=%q/>`, b.block(depth-1, name+"-join", reached))
		}
		expect(name, job.ActionOK)
		expect(name+"-join", job.ActionOK)
		add(`<fork name=%q>%s</fork><join name="%[1]s-join" to=%[3]q/>`, name, paths.String(), next)
	}
	return name
}

func TestRandomGraphsRunAsTheirShapeSaysUnderAnySuspensions(t *testing.T) {
	p := startProcess(t)
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := &builder{random: rand.New(rand.NewPCG(seed, 0)), want: map[string]job.ActionStatus{job.StartNode: job.ActionOK, "end": job.ActionOK}}
			start := b.block(4, "end", true)
			root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow(start, b.nodes...), "ran": ""})
			// Oozie's rule against reaching a node twice refuses some of these sound graphs.
			id := p.run(t, root, "oozie.wf.validate.ForkJoin=false")
			for range b.random.IntN(6) {
				for _, command := range []job.Command{job.Suspend, job.Resume} {
					_, err := p.engine.Command(t.Context(), id, command, "tester")
					require.NoError(t, err)
				}
			}
			w, actions := p.finish(t, id)
			got := map[string]job.ActionStatus{}
			for name, action := range actions {
				got[name] = action.Status
			}
			assert.Equal(t, job.Succeeded, w.Status)
			assert.Equal(t, b.want, got)
			ran, err := os.ReadFile(filepath.Join(root, "ran"))
			require.NoError(t, err)
			assert.ElementsMatch(t, b.scripts, strings.Fields(string(ran)))
			p.replay(t, id)
		})
	}
}
