//go:build hadoop && corpus

package hcat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

// TestApacheExample runs Apache's hcatalog application as it is: once a partition is added, Pig reads it and writes another.
func TestApacheExample(t *testing.T) {
	corpus := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, corpus, "set HOWDAH_CORPUS to a folder that holds Oozie's examples/src/main/apps as apache-oozie-examples")
	w := newWarehouse(t, "CREATE TABLE invites (name STRING) PARTITIONED BY (ds STRING, region STRING); CREATE TABLE oozie LIKE invites;")
	w.Run(t, "start", "engines")
	w.Run(t, "examples", filepath.Join(corpus, "apache-oozie-examples"), w.name)
	staged := filepath.Join(w.Home, "examples", w.name)
	t.Cleanup(func() {
		w.Run(t, "fs", "-rm", "-r", "-skipTrash", "/user/"+w.User+"/"+w.name)
		assert.NoError(t, os.RemoveAll(staged))
	})
	src, err := os.ReadFile(filepath.Join(staged, "apps/hcatalog/job.properties"))
	require.NoError(t, err)
	given, err := props.ParseProperties("job.properties", src)
	require.NoError(t, err)

	s := w.startServer(t)
	submitted, err := s.Submit(t.Context(), harness.Properties("user.name="+w.User, "examplesRoot="+w.name, "db="+w.name,
		"hcatNode="+strings.TrimSuffix(w.uri, "/"+w.name), "end=2010-01-01T01:10Z").Over(given), false)
	require.NoError(t, err)
	guests := harness.Files(t, map[string]string{"guests": "Asha\nBruno\n"})
	w.Run(t, "fs", "-put", guests, w.dir+"/arrived")
	w.Run(t, "beeline", "-e", "USE "+w.name+"; ALTER TABLE invites ADD PARTITION (ds='2010-01-01', region='usa') LOCATION '"+w.dir+"/arrived'")

	action := s.await(t, submitted.ID, "the action to start", func(action wire.CoordinatorAction) bool { return action.ExternalID != nil })
	workflow, actions := s.Finish(job.ID(*action.ExternalID))
	require.Nil(t, actions["pig-node"].ErrorMessage)
	require.Equal(t, job.Succeeded, workflow.Status)
	assert.True(t, w.has(t, "oozie/ds=2011-01-01;region=usa"))
	assert.ElementsMatch(t, []string{"Asha", "Bruno"}, strings.Fields(w.Run(t, "fs", "-cat", w.dir+"/oozie/ds=2011-01-01/region=usa/part*")))
}
