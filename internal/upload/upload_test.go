package upload

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
)

type fixture struct {
	files       filesystem.FileSystem
	source, top string
	target      filesystem.Path
}

// newFixture has uploaded a first version, and has a second ready.
func newFixture(t *testing.T) fixture {
	f := fixture{source: t.TempDir(), top: t.TempDir()}
	f.target = filesystem.LocalPath(f.top).Join("app")
	var registry filesystem.Registry
	require.NoError(t, local.Register(&registry, t.TempDir()))
	var err error
	f.files, err = registry.For(t.Context(), "joe", f.target)
	require.NoError(t, err)
	put(t, f.source, "workflow.xml", "first")
	put(t, f.source, "lib/old.jar", "old")
	result, err := f.upload(t.Context())
	require.NoError(t, err)
	require.Equal(t, Result{Folder: f.target}, result)
	put(t, f.source, "workflow.xml", "second")
	put(t, f.source, "lib/new.jar", "new")
	require.NoError(t, os.Remove(filepath.Join(f.source, "lib/old.jar")))
	return f
}

var firstVersion = map[string]string{"app/workflow.xml": "first", "app/lib/old.jar": "old"}

func (f fixture) upload(ctx context.Context) (Result, error) {
	return Application(ctx, f.files, f.source, f.target, "workflow.xml")
}

func put(t *testing.T, dir, name, content string) {
	file := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(content), 0o644))
}

func tree(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || e.Name() == manifest {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(content)
		return err
	}))
	return found
}

func TestAnUploadReplacesTheLastAndKeepsIt(t *testing.T) {
	f := newFixture(t)
	put(t, f.source, ".git/config", "left out")
	require.NoError(t, os.Symlink("lib", filepath.Join(f.source, "linked")))
	require.NoError(t, os.Chmod(filepath.Join(f.source, "lib/new.jar"), 0o600))
	result, err := f.upload(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"app/workflow.xml": "second", "app/lib/new.jar": "new", "app/linked/new.jar": "new"}, tree(t, f.top))
	assert.Equal(t, map[string]string{"workflow.xml": "first", "lib/old.jar": "old"}, tree(t, result.Previous.Name()))
	info, err := os.Stat(filepath.Join(f.top, "app/lib/new.jar"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
}

// faulty is a real file system with something happening before chosen calls.
type faulty struct {
	filesystem.FileSystem
	before func(call string, p filesystem.Path) error
}

func (f faulty) Create(ctx context.Context, p filesystem.Path, mode filesystem.CreateMode) (io.WriteCloser, error) {
	if err := f.before("create", p); err != nil {
		return nil, err
	}
	return f.FileSystem.Create(ctx, p, mode)
}

func (f faulty) Rename(ctx context.Context, source, target filesystem.Path) error {
	if err := f.before("rename", source); err != nil {
		return err
	}
	return f.FileSystem.Rename(ctx, source, target)
}

func TestAFailureLeavesTheWorkingApplication(t *testing.T) {
	for name, at := range map[string][2]string{
		"copying": {"create", "new.jar"}, "moving the old aside": {"rename", "app"}, "moving the new in": {"rename", ".app.uploading"},
	} {
		t.Run(name, func(t *testing.T) {
			f, fault := newFixture(t), errors.New("the disk is full")
			f.files = faulty{f.files, func(call string, p filesystem.Path) error {
				if call == at[0] && strings.HasPrefix(p.Base(), at[1]) {
					return fault
				}
				return nil
			}}
			_, err := f.upload(t.Context())
			assert.ErrorIs(t, err, fault)
			assert.Equal(t, firstVersion, tree(t, f.top))
		})
	}
}

func TestAnInterruptLeavesTheWorkingApplication(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.files = faulty{f.files, func(string, filesystem.Path) error { cancel(); return nil }}
	_, err := f.upload(ctx)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, firstVersion, tree(t, f.top))
}

func TestAnUploadThatLosesARaceLeavesTheWinnerWhole(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, os.RemoveAll(f.target.Name()))
	f.files = faulty{f.files, func(call string, _ filesystem.Path) error {
		if call == "rename" {
			put(t, f.top, "app/workflow.xml", "winner")
		}
		return nil
	}}
	_, err := f.upload(t.Context())
	assert.ErrorContains(t, err, "meanwhile")
	assert.Equal(t, map[string]string{"app/workflow.xml": "winner"}, tree(t, f.top))
}

func TestRefusalsChangeNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		prepare func(*testing.T, *fixture)
		message string
	}{
		"data in the folder": {func(t *testing.T, f *fixture) { put(t, f.top, "app/lib/part-0", "data") }, "part-0 is not part of the application"},
		"no such definition": {func(_ *testing.T, f *fixture) { f.target = f.target.Join("other.xml") }, "holds no other.xml"},
		"onto itself":        {func(_ *testing.T, f *fixture) { f.source = f.target.Name() }, "overlaps"},
		"onto a file":        {func(_ *testing.T, f *fixture) { f.target = f.target.Join("lib/old.jar") }, "not a folder"},
		"a loop of links": {func(t *testing.T, f *fixture) {
			require.NoError(t, os.Symlink(".", filepath.Join(f.source, "self")))
		}, "too many levels"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			tc.prepare(t, &f)
			before := tree(t, f.top)
			_, err := f.upload(t.Context())
			assert.ErrorContains(t, err, tc.message)
			assert.Equal(t, before, tree(t, f.top))
		})
	}
}

func TestAHomeIsNeverReplaced(t *testing.T) {
	f := newFixture(t)
	var registry filesystem.Registry
	mapping, err := local.ParseMapping("hdfs://cluster=" + f.top)
	require.NoError(t, err)
	require.NoError(t, local.Map(&registry, t.TempDir(), []local.Mapping{mapping}))
	f.target, err = filesystem.ParsePath("hdfs://cluster/user/joe/workflow.xml")
	require.NoError(t, err)
	f.files, err = registry.For(t.Context(), "joe", f.target)
	require.NoError(t, err)
	_, err = f.upload(t.Context())
	assert.ErrorContains(t, err, "a folder of its own")
}
