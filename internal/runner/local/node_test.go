package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/launch"
	"howdah/internal/runner/runnertest"
)

// homeWith returns a folder whose bin holds one script.
func homeWith(t *testing.T, name, script string) string {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, "bin", name), []byte("#!/bin/sh\n"+script), 0o700))
	return home
}

func TestJavaAndTheClassPathComeFromTheNode(t *testing.T) {
	t.Setenv("JAVA_HOME", homeWith(t, "java", `echo "$1"; head -c 4 "$2"`))
	spec := launch.Spec{Java: true, Capture: &launch.Capture{Limit: 1000},
		Args: []launch.Text{launch.FromNode(launch.HadoopClassPath), launch.FromNode(launch.TokenFile)}}

	t.Setenv("HADOOP_HOME", t.TempDir())
	assert.Equal(t, "\nHDTS", outputOf(t, spec), "Hadoop is not installed")

	t.Setenv("HADOOP_HOME", homeWith(t, "hadoop", `echo "/asked/$1"`))
	assert.Equal(t, "/asked/classpath\nHDTS", outputOf(t, spec))

	t.Setenv("HADOOP_HOME", "/h")
	t.Setenv("HADOOP_MAPRED_HOME", "")
	r := newRunner(t, Config{HadoopClassPath: []string{"$HADOOP_HOME/*", "{{HADOOP_MAPRED_HOME}}/mr"}})
	runnertest.Submit(t, r, runnertest.Attempt("node"), spec)
	assert.Equal(t, "/h/*:/h/mr\nHDTS", string(runnertest.Await(t, r, runnertest.Attempt("node")).Result.Captured))

	t.Setenv("JAVA_HOME", t.TempDir())
	spec.Args = nil
	failure := resultOf(t, spec).Failure
	require.NotNil(t, failure)
	assert.Equal(t, launch.CommandNotFound, failure.Cause)
	assert.Contains(t, failure.Message, "JAVA_HOME")
}

func TestAJobCannotBeFollowed(t *testing.T) {
	spec := program("true")
	spec.Children = launch.Children{Tag: "tag", Role: launch.Submits}
	failure := resultOf(t, spec).Failure
	require.NotNil(t, failure)
	assert.Contains(t, failure.Message, "resource manager")
}
