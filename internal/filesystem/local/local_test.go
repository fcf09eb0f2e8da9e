package local

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/filesystemtest"
)

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func plain(t *testing.T) (filesystem.FileSystem, filesystem.Path) {
	var registry filesystem.Registry
	require.NoError(t, Register(&registry, tempDir(t)))
	root := filesystem.LocalPath(tempDir(t))
	fsys, err := registry.For(t.Context(), "etl", root)
	require.NoError(t, err)
	return fsys, root
}

// mapped returns the file system of the first mapping, and its prefix.
func mapped(t *testing.T, texts ...string) (filesystem.FileSystem, filesystem.Path) {
	var mappings []Mapping
	for _, text := range texts {
		mapping, err := ParseMapping(text)
		require.NoError(t, err)
		mappings = append(mappings, mapping)
	}
	var registry filesystem.Registry
	require.NoError(t, Map(&registry, tempDir(t), mappings))
	fsys, err := registry.For(t.Context(), "etl", mappings[0].prefix)
	require.NoError(t, err)
	return fsys, mappings[0].prefix
}

func put(t *testing.T, name string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte("data"), 0o600))
}

func TestContract(t *testing.T) { filesystemtest.Run(t, plain) }

func TestMappedContract(t *testing.T) {
	filesystemtest.Run(t, func(t *testing.T) (filesystem.FileSystem, filesystem.Path) {
		return mapped(t, "hdfs://cluster/apps/v=1="+tempDir(t))
	})
}

func TestLinksAreNotFollowed(t *testing.T) {
	fsys, root := plain(t)
	ctx, dir := t.Context(), root.Name()
	put(t, dir+"/real/file")
	put(t, dir+"/tree/other")
	for link, target := range map[string]string{"link": "real", "tree/link": "../real", "dangling": "none", "filelink": "real/file"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for pattern, isLink := range map[string]bool{"link": true, "li*": true, "dangling": true, "l*/file": false} {
		matches, err := filesystem.Glob(ctx, fsys, root.Join(pattern))
		require.NoError(t, err)
		require.Len(t, matches, 1)
		assert.Equal(t, isLink, matches[0].IsLink(), pattern)
	}
	for name, want := range map[string]string{"link": "link", "link/new/x": "real/new/x"} {
		canonical, err := fsys.Canonical(ctx, root.Join(name))
		require.NoError(t, err)
		assert.Equal(t, root.Join(want), canonical)
	}
	require.NoError(t, fsys.Chmod(ctx, root.Join("filelink"), 0o777))
	require.NoError(t, fsys.Chgrp(ctx, root.Join("dangling"), strconv.Itoa(os.Getgid())))
	require.NoError(t, fsys.Delete(ctx, root.Join("link")))
	require.NoError(t, fsys.Delete(ctx, root.Join("tree")))
	info, err := os.Stat(dir + "/real/file")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
}

func TestNothingEscapesAMappedFolder(t *testing.T) {
	dir, inner, outside := tempDir(t), tempDir(t), tempDir(t)
	put(t, outside+"/secret")
	put(t, inner+"/file")
	require.NoError(t, os.Symlink(outside, dir+"/out"))
	require.NoError(t, os.Symlink(outside+"/new", dir+"/dangling"))
	fsys, root := mapped(t, "hdfs://cluster/apps="+dir, "hdfs://cluster/apps/inner="+inner)
	ctx := t.Context()

	for _, p := range []filesystem.Path{root.Join("out/secret"), root.Join("../apps2/x"), filesystem.LocalPath(outside + "/secret")} {
		_, err := fsys.Open(ctx, p)
		assert.ErrorIs(t, err, fs.ErrPermission)
		assert.ErrorIs(t, fsys.Delete(ctx, p), fs.ErrPermission)
	}
	assert.ErrorIs(t, fsys.Delete(ctx, root), fs.ErrPermission)
	assert.ErrorIs(t, fsys.Rename(ctx, root.Join("inner/file"), root.Join("out")), fs.ErrPermission)
	_, err := fsys.Create(ctx, root.Join("dangling"), filesystem.Overwrite)
	assert.Error(t, err)
	assert.NoFileExists(t, outside+"/new")
	assert.FileExists(t, outside+"/secret")

	canonical, err := fsys.Canonical(ctx, root.Join("inner/file"))
	require.NoError(t, err)
	assert.Equal(t, filesystem.LocalPath(inner+"/file"), canonical)
}

func TestBadMappings(t *testing.T) {
	for text, want := range map[string]string{
		"hdfs://c/a": "URI=DIR", "hdfs://c/a=": "URI=DIR", "/a=.": "needs a scheme", "hdfs://c/a=no-such": "not an existing folder",
	} {
		_, err := ParseMapping(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestHomesStayInTheStateFolder(t *testing.T) {
	state := filesystem.LocalPath(tempDir(t))
	for _, user := range []string{"etl", "", "..", "../../x"} {
		layout, err := (&disk{stateDir: state.Name(), user: user}).Layout(t.Context())
		require.NoError(t, err)
		assert.Equal(t, state.Join("user"), layout.Home.Parent())
		assert.Contains(t, layout.HomeParents, layout.Home.Parent())
		assert.Contains(t, layout.Protected, state)
		assert.Contains(t, layout.Reserved, state.Join("store"))
	}
}

func TestGlobLimit(t *testing.T) {
	fsys, root := plain(t)
	for i := range 250 {
		put(t, fmt.Sprintf("%s/real/%d", root.Name(), i))
	}
	for i := range filesystem.MaxGlobMatches/250 - 1 {
		require.NoError(t, os.Symlink("real", fmt.Sprintf("%s/link%d", root.Name(), i)))
	}
	matches, err := filesystem.Glob(t.Context(), fsys, root.Join("*/*"))
	require.NoError(t, err)
	assert.Equal(t, filesystem.MaxGlobMatches, len(matches))
	put(t, root.Name()+"/one/more")
	_, err = filesystem.Glob(t.Context(), fsys, root.Join("*/*"))
	assert.IsType(t, &filesystem.TooManyMatchesError{}, err)
}

func TestMoveAcrossMounts(t *testing.T) {
	// Where /dev/shm is missing, the copying is driven directly on one mount.
	from, to, rename := tempDir(t)+"/tree", tempDir(t), moveAcrossMounts
	if other, err := os.MkdirTemp("/dev/shm", "howdah-test-"); err == nil {
		t.Cleanup(func() { assert.NoError(t, os.RemoveAll(other)) })
		to, rename = other, move
	}
	put(t, from+"/sub/file")
	require.NoError(t, os.Symlink("sub/file", from+"/link"))
	require.NoError(t, syscall.Mkfifo(from+"/z-pipe", 0o600))
	before, err := os.Stat(from + "/link")
	require.NoError(t, err)

	_, err = moveAcrossMounts(t.Context(), from, to+"/tree")
	require.ErrorIs(t, err, errNotRegular)
	left, err := os.ReadDir(to)
	require.NoError(t, err)
	assert.Empty(t, left)

	require.NoError(t, os.Remove(from+"/z-pipe"))
	reason, err := rename(t.Context(), from, to+"/tree")
	require.NoError(t, err)
	assert.Empty(t, reason)
	assert.NoDirExists(t, from)
	after, err := os.Stat(to + "/tree/link")
	require.NoError(t, err)
	assert.Equal(t, describe(filesystem.Path{}, before), describe(filesystem.Path{}, after))
}

func TestAFileAddedDuringACopyIsKept(t *testing.T) {
	dir := tempDir(t)
	put(t, dir+"/from/old")
	var tree copiedTree
	require.NoError(t, tree.copy(t.Context(), dir+"/from", dir+"/to"))
	put(t, dir+"/from/new")
	assert.Error(t, tree.removeOriginals())
	assert.FileExists(t, dir+"/from/new")
}

func TestClaimAndRenameReplacesNothing(t *testing.T) {
	dir := tempDir(t)
	put(t, dir+"/folder/file")
	put(t, dir+"/file")
	require.NoError(t, os.Mkdir(dir+"/empty", 0o755))
	assert.ErrorIs(t, claimAndRename(dir+"/folder", dir+"/empty"), fs.ErrExist)
	assert.ErrorIs(t, claimAndRename(dir+"/file", dir+"/folder/file"), fs.ErrExist)
	require.NoError(t, claimAndRename(dir+"/file", dir+"/folder/moved"))
	require.NoError(t, claimAndRename(dir+"/folder", dir+"/renamed"))
	assert.FileExists(t, dir+"/renamed/moved")
	assert.NoFileExists(t, dir+"/file")
}
