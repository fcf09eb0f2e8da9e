// Package services tests notifications and the email, ssh, git and custom actions through the real server.
// The tests that need sshd or git carry the build tag "servers".
package services

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// application writes a workflow of one action, named a.
func application(t *testing.T, body string) string {
	return harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("a", harness.Action("a", body, "end"))})
}

// perform runs one action to its end.
func perform(t *testing.T, s *harness.Server, body string, properties ...string) wire.Action {
	_, actions := s.Finish(s.Run(application(t, body), properties...))
	return actions["a"]
}

func text(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}

// captured requires a success, and returns its output.
func captured(t *testing.T, action wire.Action) map[string]string {
	t.Helper()
	require.Equal(t, job.ActionOK, action.Status, text(action.ErrorMessage))
	data, err := props.ParseOutput([]byte(text(action.Data)))
	require.NoError(t, err)
	return data.Map()
}

func assertError(t *testing.T, action wire.Action, code, message string) {
	t.Helper()
	assert.Equal(t, job.ActionError, action.Status)
	assert.Equal(t, code, text(action.ErrorCode), text(action.ErrorMessage))
	assert.Contains(t, text(action.ErrorMessage), message)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// run is `howdah run` with those settings, and returns all that it printed.
func run(t *testing.T, settings, dir string, args ...string) (string, error) {
	state := harness.Files(t, map[string]string{"howdah.yaml": settings})
	output, err := harness.Howdah(t, state, append([]string{"run", dir}, args...)...).CombinedOutput()
	return string(output), err
}

// gate returns a line of sh that waits, and what lets it go on.
func gate(t *testing.T) (wait string, open func()) {
	dir := t.TempDir()
	return fmt.Sprintf(`while [ -d %[1]s ] && [ ! -e %[1]s/open ]; do sleep 0.05; done`, dir),
		func() { require.NoError(t, os.WriteFile(filepath.Join(dir, "open"), nil, 0o600)) }
}
