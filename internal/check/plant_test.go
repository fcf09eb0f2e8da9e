package check_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

// A fault replaces the first group of some match of a pattern.
type fault struct {
	name    string
	pattern *regexp.Regexp
	// replace is given the group and the whole file.
	replace func(random *rand.Rand, old, file string) string
	codes   []hpdl.Code
}

var faults = []fault{
	{"target", regexp.MustCompile(` (?:to|start)="([A-Za-z_][\w-]+)"`), misspell, []hpdl.Code{"E0708"}},
	{"element", regexp.MustCompile(`<(ok|error|path|default|mkdir|capture-output)\b[^>]*/>`), misspell, []hpdl.Code{"E0701"}},
	{"function", regexp.MustCompile(`[{(](?:wf|coord|fs):(\w+)\(`), misspell, []hpdl.Code{"EL_ERROR", "E0756", "E1004"}},
	{"variable", regexp.MustCompile(`\$\{([a-z]\w{3,})\}`), misspell, []hpdl.Code{"EL_ERROR", "E0756", "E1004", "E0803", "E0703", "E1310"}},
	{"fork", regexp.MustCompile(`<ok to="(merge|join\w*)"`), nameIn(`<end name="([^"]+)"`), []hpdl.Code{"E0737"}},
	{"cycle", regexp.MustCompile(`<ok to="([^"]+)"`), nameIn(`<start to="([^"]+)"`), []hpdl.Code{"E0706", "E0707"}},
}

// misspell drops, doubles or swaps a letter.
func misspell(random *rand.Rand, word, _ string) string {
	i := 1 + random.IntN(len(word)-1)
	switch how := random.IntN(3); {
	case how == 0 && len(word) > 3:
		return word[:i] + word[i+1:]
	case how == 1 && word[i] != word[i-1]:
		return word[:i-1] + word[i:i+1] + word[i-1:i] + word[i+1:]
	}
	return word[:i] + word[i-1:]
}

func nameIn(pattern string) func(*rand.Rand, string, string) string {
	return func(_ *rand.Rand, old, file string) string {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(file); match != nil {
			return match[1]
		}
		return old
	}
}

// plant returns the file with the fault in it, and the fault's line, which is 0 if the file has no place for it.
func (f fault) plant(random *rand.Rand, file string) (string, int) {
	matches := f.pattern.FindAllStringSubmatchIndex(file, -1)
	if len(matches) == 0 {
		return file, 0
	}
	at := matches[random.IntN(len(matches))]
	return file[:at[2]] + f.replace(random, file[at[2]:at[3]], file) + file[at[3]:], 1 + strings.Count(file[:at[2]], "\n")
}

func (f fault) foundIn(found hpdl.Diagnostics, file string, line int) bool {
	return slices.ContainsFunc(found, func(d hpdl.Diagnostic) bool {
		return d.File == file && d.Line == line && slices.Contains(f.codes, d.Code)
	})
}

func TestPlantedFaultsAreFoundOnTheirLines(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"job.properties", "coordinator.xml", "workflow.xml"} {
		content, err := os.ReadFile("testdata/sales/" + name)
		require.NoError(t, err)
		files[name] = string(content)
	}
	tree(t, files)
	require.Empty(t, run(t, "job.properties").Diagnostics)

	random := rand.New(rand.NewPCG(1, 2))
	planted := map[string]bool{}
	for _, name := range []string{"coordinator.xml", "workflow.xml"} {
		for _, f := range faults {
			for range 30 {
				broken, line := f.plant(random, files[name])
				if line == 0 {
					break
				}
				planted[f.name] = true
				require.NoError(t, os.WriteFile(name, []byte(broken), 0o644))
				found := run(t, "job.properties").Diagnostics
				assert.True(t, found.HasErrors() && f.foundIn(found, name, line), "%s at %s:%d: %s\ngave:\n%v", f.name, name, line, strings.Split(broken, "\n")[line-1], found)
			}
		}
		require.NoError(t, os.WriteFile(name, []byte(files[name]), 0o644))
	}
	assert.Len(t, planted, len(faults))
}
