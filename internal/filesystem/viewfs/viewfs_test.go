package viewfs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
	"howdah/internal/filesystem/viewfs"
	"howdah/internal/hadoop/conf"
)

const table = "fs.viewfs.mounttable.shop."

func parse(t *testing.T, text string) filesystem.Path {
	p, err := filesystem.ParsePath(text)
	require.NoError(t, err)
	return p
}

func newRegistry(t *testing.T, properties map[string]string) *filesystem.Registry {
	var registry filesystem.Registry
	require.NoError(t, local.Register(&registry, t.TempDir()))
	viewfs.Register(&registry, conf.Clusters{"*": new(conf.Config).With(properties)})
	return &registry
}

// mount gives a view of the folders "logs", "orders" and "homes" of a new folder, each holding "file".
func mount(t *testing.T, more map[string]string) (fsys filesystem.FileSystem, root, disk filesystem.Path) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, name := range []string{"logs", "orders", "homes"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name, "file"), []byte(name), 0o600))
	}
	properties := map[string]string{
		"disk": "file:" + dir, table + "link./data/logs": "${disk}/logs", table + "link./data/orders": "${disk}/orders",
		table + "link./user": "${disk}/homes", table + "link./cloud": "unserved://bucket/x",
	}
	for name, value := range more {
		properties[name] = value
	}
	root = parse(t, "viewfs://shop/")
	fsys, err = newRegistry(t, properties).For(t.Context(), "joe", root)
	require.NoError(t, err)
	return fsys, root, filesystem.LocalPath(dir)
}

func glob(t *testing.T, fsys filesystem.FileSystem, pattern filesystem.Path) (names []string) {
	matches, err := filesystem.Glob(t.Context(), fsys, pattern)
	require.NoError(t, err)
	for _, match := range matches {
		names = append(names, match.Path.Name())
	}
	return names
}

func TestShowsTheTableAsFolders(t *testing.T) {
	fsys, root, _ := mount(t, nil)
	assert.Equal(t, []string{"/cloud", "/data", "/user"}, glob(t, fsys, root.Join("*")))
	assert.Equal(t, []string{"/data/logs/file", "/data/orders/file"}, glob(t, fsys, root.Join("data/*/*")))
	content, err := filesystem.ReadFile(t.Context(), fsys, root.Join("data/orders/file"), 10)
	require.NoError(t, err)
	assert.Equal(t, "orders", string(content))
	_, err = fsys.Stat(t.Context(), root.Join("data/logs2"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestTheTableIsReadOnly(t *testing.T) {
	fsys, root, disk := mount(t, nil)
	ctx := t.Context()
	for _, name := range []string{"/", "data", "data/logs"} {
		assert.ErrorIs(t, fsys.Delete(ctx, root.Join(name)), fs.ErrPermission, name)
		assert.ErrorIs(t, fsys.Rename(ctx, root.Join(name), root.Join("data/logs/x")), fs.ErrPermission, name)
		_, err := filesystem.MoveToTrash(ctx, fsys, root.Join(name))
		assert.ErrorIs(t, err, fs.ErrPermission, name)
		assert.NoError(t, fsys.Mkdirs(ctx, root.Join(name)), name)
	}
	assert.ErrorIs(t, fsys.Mkdirs(ctx, root.Join("data/new")), fs.ErrPermission)
	assert.NoError(t, fsys.Delete(ctx, root.Join("data/none")))
	assert.FileExists(t, disk.Join("logs/file").Name())
}

func TestRenamesAcrossMountsOnlyIfAllowed(t *testing.T) {
	fsys, root, _ := mount(t, nil)
	source, target := root.Join("data/logs/file"), root.Join("data/orders/moved")
	assert.Equal(t, &filesystem.RenameError{Source: source, Target: target, Reason: filesystem.AcrossMounts}, fsys.Rename(t.Context(), source, target))

	fsys, _, disk := mount(t, map[string]string{"fs.viewfs.rename.strategy": "SAME_FILESYSTEM_ACROSS_MOUNTPOINT"})
	require.NoError(t, fsys.Rename(t.Context(), source, target))
	assert.FileExists(t, disk.Join("orders/moved").Name())
}

func TestFallsBack(t *testing.T) {
	fsys, root, disk := mount(t, map[string]string{table + "linkFallback": "${disk}"})
	require.NoError(t, fsys.Mkdirs(t.Context(), root.Join("data/new")))
	assert.DirExists(t, disk.Join("data/new").Name())
	assert.Equal(t, []string{"/data/logs", "/data/new", "/data/orders"}, glob(t, fsys, root.Join("data/*")))
	assert.ErrorIs(t, fsys.Delete(t.Context(), root.Join("data")), fs.ErrPermission)
}

func TestGuardsSeeThrough(t *testing.T) {
	fsys, root, disk := mount(t, nil)
	canonical, err := fsys.Canonical(t.Context(), root.Join("user/ann"))
	require.NoError(t, err)
	assert.Equal(t, disk.Join("homes/ann"), canonical)
	layout, err := fsys.Layout(t.Context())
	require.NoError(t, err)
	assert.Equal(t, root.Join("user/joe"), layout.Home)
	assert.Contains(t, layout.HomeParents, canonical.Parent())
	assert.Contains(t, layout.Protected, disk.Join("logs"))
}

func TestTrashesBehindTheMount(t *testing.T) {
	fsys, root, disk := mount(t, nil)
	trashed, err := filesystem.MoveToTrash(t.Context(), fsys, root.Join("data/logs/file"))
	require.NoError(t, err)
	assert.Contains(t, trashed.Name(), "/.Trash/Current"+disk.Join("logs/file").Name())
	assert.FileExists(t, trashed.Name())
	assert.NoFileExists(t, disk.Join("logs/file").Name())
}

func TestRefusesBadTables(t *testing.T) {
	for want, properties := range map[string]map[string]string{
		`table "shop" is empty`:      {"fs.viewfs.mounttable.other.link./a": "file:/a"},
		"outside viewfs":             {table + "link./a": "viewfs://shop/a"},
		`link./a is "/a"`:            {table + "link./a": "/a"},
		"linkRegex is not supported": {table + "linkRegex.^/(a)": "file:/$1"},
	} {
		_, err := newRegistry(t, properties).For(t.Context(), "joe", parse(t, "viewfs://shop/a"))
		assert.ErrorContains(t, err, want)
	}
}
