package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
)

// A launcher may be older or newer than its runner, so this text must stay readable.
const storedSpec = `{"version":1,"value":{"command":"run.sh",
"args":[[{"literal":"$PWD"}],[{"literal":"-Dconf="},{"value":"work-dir"},{"literal":"/action.xml"}]],
"files":[{"name":"action.xml","content":"eA=="}],"resources":[{"source":"file:/a b.zip","name":"a","archive":true}],"capture":{"limit":9}}}`

func TestStoredSpec(t *testing.T) {
	want := Spec{
		Command:   "run.sh",
		Args:      []Text{Literal("$PWD"), InWorkDir("-Dconf=", "action.xml")},
		Files:     []File{{Name: "action.xml", Content: []byte("x")}},
		Resources: []Resource{{Source: filesystem.LocalPath("/a b.zip"), Name: "a", Archive: true}},
		Capture:   &Capture{Limit: 9},
	}
	got, err := Decode[Spec]([]byte(storedSpec))
	require.NoError(t, err)
	assert.Equal(t, want, got)
	encoded, err := Encode(want)
	require.NoError(t, err)
	assert.JSONEq(t, storedSpec, string(encoded))
}

func TestAnotherVersionIsRefused(t *testing.T) {
	_, err := Decode[Result]([]byte(`{"version":2,"value":{"exitCode":"changed"}}`))
	assert.ErrorContains(t, err, "format 2")
}

func TestValidate(t *testing.T) {
	for _, spec := range []Spec{
		{},
		{Command: "x", Env: map[string]Text{"A=B": nil}},
		{Command: "x", Files: []File{{Name: "a/.."}}},
		{Command: "x", Resources: []Resource{{Name: "../a"}}},
		{Command: "x", Capture: &Capture{File: "/a"}},
		{Java: true, Children: Children{Role: Submits}},
	} {
		assert.Error(t, spec.Validate(), "%+v", spec)
	}
}
