package local

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/launch"
	"howdah/internal/runner/runnertest"
)

// In tarOf and zipOf an entry is "name=content" or "name->target".

func tarOf(t *testing.T, entries ...string) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		if name, target, ok := strings.Cut(entry, "->"); ok {
			require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		name, content, _ := strings.Cut(entry, "=")
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o750, Size: int64(len(content))}))
		_, err := io.WriteString(w, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return archive.Bytes()
}

func zipOf(t *testing.T, entries ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, entry := range entries {
		mode := fs.FileMode(0o750)
		name, content, ok := strings.Cut(entry, "->")
		if ok {
			mode |= fs.ModeSymlink
		} else {
			name, content, _ = strings.Cut(entry, "=")
		}
		header := &zip.FileHeader{Name: name}
		header.SetMode(mode)
		file, err := w.CreateHeader(header)
		require.NoError(t, err)
		_, err = io.WriteString(file, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return archive.Bytes()
}

func gzipOf(t *testing.T, data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.Bytes()
}

func withArchive(t *testing.T, script, name string, content []byte) launch.Spec {
	source := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(source, content, 0o600))
	spec := runnertest.Script(script)
	spec.Resources = []launch.Resource{{Source: filesystem.LocalPath(source), Name: "pack", Archive: true}}
	return spec
}

func TestResourcesAreExecutableCopies(t *testing.T) {
	lib := filesystem.LocalPath(t.TempDir())
	require.NoError(t, os.WriteFile(lib.Join("tool").Name(), []byte("echo tool\n"), 0o600))
	require.NoError(t, os.Symlink("tool", lib.Join("link").Name()))
	spec := runnertest.Script("alias1; lib/link; echo spoilt | tee alias1 lib/link lib/tool")
	spec.Resources = []launch.Resource{{Source: lib.Join("tool"), Name: "alias1"}, {Source: lib, Name: "lib"}, {Source: lib, Name: "alias1"}}
	assert.Equal(t, "tool\ntool\nspoilt\n", outputOf(t, spec))
	assert.Equal(t, "echo tool", runnertest.AwaitLine(t, lib.Join("tool").Name()))
}

func TestArchives(t *testing.T) {
	entries := []string{"./bin/tool=echo unpacked", "sub/link->../bin/tool"}
	for name, content := range map[string][]byte{
		"a.ZIP": zipOf(t, entries...), "a.jar": zipOf(t, entries...), "a.tar": tarOf(t, entries...),
		"a.tgz": gzipOf(t, tarOf(t, entries...)), "a.tar.gz": gzipOf(t, tarOf(t, entries...)),
	} {
		spec := withArchive(t, "pack/sub/link; ls -A pack; ls -l pack/bin/tool | cut -c1-10", name, content)
		assert.Equal(t, "unpacked\nbin\nsub\n-rwxr-x---\n", outputOf(t, spec), name)
	}
	assert.Equal(t, "as it is", outputOf(t, withArchive(t, "cat pack", "a.gz", []byte("as it is"))))
}

func TestBadArchivesAreRefused(t *testing.T) {
	outside := t.TempDir()
	archives := [][]string{
		{"../escaped=x"},
		{"out->" + outside, "out/escaped=x"},
		{"out->" + outside},
		{"here->.", "here/up->.."},
	}
	var specs []launch.Spec
	for _, entries := range archives {
		specs = append(specs, withArchive(t, "true", "a.tar", tarOf(t, entries...)), withArchive(t, "true", "a.zip", zipOf(t, entries...)))
	}
	cut := gzipOf(t, tarOf(t, "a=b"))
	for _, spec := range append(specs, withArchive(t, "true", "a.tgz", cut[:len(cut)-4])) {
		result := resultOf(t, spec)
		require.NotNil(t, result.Failure)
		assert.Equal(t, launch.CannotLocalize, result.Failure.Cause)
	}
	assert.NoFileExists(t, filepath.Join(outside, "escaped"))
}
