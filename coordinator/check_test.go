package coordinator_test

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/coordinator"
)

// look checks an action, as the store would return it, in a world that holds the given URIs. It also returns those asked for.
func look(t *testing.T, m *coordinator.Materialization, now time.Time, present string) (coordinator.Readiness, []string) {
	stored, err := json.Marshal(m)
	require.NoError(t, err)
	*m = coordinator.Materialization{}
	require.NoError(t, json.Unmarshal(stored, m))
	var asked []string
	readiness, err := m.Check(now, func(uri string) (bool, error) {
		asked = append(asked, uri)
		return slices.Contains(strings.Fields(present), uri), nil
	})
	require.NoError(t, err)
	return readiness, asked
}

func dataIn(t *testing.T, d *coordinator.Definition, m *coordinator.Materialization) string {
	set, err := d.Configuration(m)
	require.NoError(t, err)
	return set.Get("p")
}

func inputB(calls string) string {
	return `<data-in name="b" dataset="b">` + instances(calls) + `</data-in>`
}

func TestAnInputOnceSeenIsNotLookedForAgain(t *testing.T) {
	m := firstAction(t, define(t, soundInstance, instances("current(-2)..current(0)"), "<!--inputs-->", inputB("latest(0)")))
	readiness, asked := look(t, m, m.Created, "/a/0310 /a/0308 /b/0315/_SUCCESS")
	assert.Equal(t, coordinator.Readiness{Watch: []string{"/a/0309"}}, readiness)
	assert.Equal(t, []string{"/a/0310", "/a/0309"}, asked, "searches come after fixed inputs")
	missing, _ := m.MissingDependencies()
	assert.Equal(t, "/a/0309#/a/0308!!${coord:latest(0)}", missing)

	readiness, asked = look(t, m, m.Created, "/a/0309 /a/0308 /b/0314/_SUCCESS")
	assert.True(t, readiness.Ready)
	assert.Equal(t, []string{"/a/0309", "/a/0308", "/b/0315/_SUCCESS", "/b/0314/_SUCCESS"}, asked)
	assert.Empty(t, m.Missing())
}

func TestAFailedLookKeepsWhatWasSeen(t *testing.T) {
	m := firstAction(t, define(t, soundInstance, instances("current(-1)..current(0)")))
	readiness, err := m.Check(m.Created, func(uri string) (bool, error) {
		if uri == "/a/0309" {
			return true, fs.ErrPermission
		}
		return true, nil
	})
	require.ErrorIs(t, err, fs.ErrPermission)
	assert.False(t, readiness.Ready)
	assert.Equal(t, []coordinator.Missing{{Event: "a", Flags: []string{"/a/0309"}}}, m.Missing())
}

func TestSearches(t *testing.T) {
	// The action's nominal time is the 10th, and it is created on the 15th.
	for calls, want := range map[string]string{
		"latest(0)": "/a/0314", "latest(-2)..latest(-1)": "/a/0311,/a/0305", "latest(-3)": "",
		"future(0, 1)": "/a/0311", "future(1, 3)": "", "future(0, 1)..future(2, 6)": "/a/0311,/a/0314,/a/0316",
	} {
		d := define(t, soundInstance, instances(calls))
		m := firstAction(t, d)
		readiness, _ := look(t, m, m.Created.AddDate(1, 0, 0), "/a/0305 /a/0311 /a/0314 /a/0316")
		if assert.Equal(t, want != "", readiness.Ready, calls) && readiness.Ready {
			assert.Equal(t, want, dataIn(t, d, m), calls)
		} else {
			assert.NotEmpty(t, readiness.Watch, calls)
			assert.Equal(t, calls == "latest(-3)", readiness.Poll, "only a long search has more candidates than are watched")
		}
	}
}

func withLogic(t *testing.T, logic string) *coordinator.Definition {
	logic = strings.NewReplacer("A", `<data-in dataset="a"/>`, "B", `<data-in dataset="b"/>`).Replace(logic)
	return define(t, soundInstance, instances("current(-1)..current(0)"), "<!--inputs-->", inputB("current(-1)..current(0)"),
		"<!--logic-->", "<input-logic>"+logic+"</input-logic>", soundValue, "${coord:dataIn('n')}")
}

func TestInputLogic(t *testing.T) {
	const a9, a10, b9, b10 = " /a/0309", " /a/0310", " /b/0309/_SUCCESS", " /b/0310/_SUCCESS"
	for _, c := range []struct{ logic, present, want, watch string }{
		{`<or name="n">AB</or>`, a9 + a10 + b9 + b10, "/a/0310,/a/0309", ""},
		{`<or name="n">AB</or>`, a10 + b9 + b10, "/b/0310,/b/0309", ""},
		{`<or name="n">AB</or>`, a10, "", a9 + b10},
		{`<and name="n">AB</and>`, a9 + a10 + b9 + b10, "/b/0310,/b/0309,/a/0310,/a/0309", ""},
		{`<and name="n">AB</and>`, b9 + b10, "", a10},
		{`<and name="n" min="1">AB</and>`, a9 + b10, "/b/0310,/a/0309", ""},
		{`<and name="n" min="1">AB</and>`, a9, "", a10 + b10 + b9},
		{`<combine name="n">AB</combine>`, a9 + b9 + b10, "/b/0310,/a/0309", ""},
		{`<combine name="n">AB</combine>`, b10, "", a9 + b9},
		{`<or>A<and name="n">B</and></or>`, a9 + a10, "${coord:dataIn('n')}", ""},
		{`<and>A<data-in name="n" dataset="b" min="0"/></and>`, a9 + a10, "", ""},
	} {
		d := withLogic(t, c.logic)
		m := firstAction(t, d)
		readiness, _ := look(t, m, m.Created, c.present)
		assert.ElementsMatch(t, strings.Fields(c.watch), readiness.Watch, c)
		if assert.Equal(t, c.watch == "", readiness.Ready, c) && readiness.Ready {
			assert.Equal(t, c.want, dataIn(t, d, m), c)
		}
	}
}

func TestWaitHoldsOutForTheWholeRange(t *testing.T) {
	d := withLogic(t, `<data-in name="n" dataset="a" min="1" wait="90"/>`)
	m := firstAction(t, d)
	readiness, _ := look(t, m, m.Created.Add(89*time.Minute), "/a/0309")
	assert.Equal(t, coordinator.Readiness{Watch: []string{"/a/0310"}, Recheck: m.Created.Add(90 * time.Minute)}, readiness)
	readiness, _ = look(t, m, readiness.Recheck, "")
	assert.True(t, readiness.Ready)
	assert.Equal(t, "/a/0309", dataIn(t, d, m))
}
