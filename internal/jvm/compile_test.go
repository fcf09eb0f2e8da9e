//go:build hadoop

package jvm

import (
	"io/fs"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/test/testbed"
)

func TestTheBytecodeIsThatOfTheSource(t *testing.T) {
	testbed.Get(t).Run(t, "start", "engines")
	dir := t.TempDir()
	output, err := exec.Command("./compile.sh", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	embedded, err := fs.Sub(classes, "classes")
	require.NoError(t, err)
	assert.True(t, assert.ObjectsAreEqual(contents(t, os.DirFS(dir)), contents(t, embedded)), "run: go generate ./internal/jvm")
}

func contents(t *testing.T, dir fs.FS) map[string][]byte {
	all := map[string][]byte{}
	require.NoError(t, fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[name], err = fs.ReadFile(dir, name)
		}
		return err
	}))
	return all
}
