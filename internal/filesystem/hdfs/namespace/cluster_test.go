//go:build hadoop

package namespace_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/hadoop/rpc"
	"howdah/test/testbed"
)

// bothWays runs a test through each protocol, with the URI of a fresh folder.
func bothWays(t *testing.T, test func(t *testing.T, dir string)) {
	cluster := testbed.Get(t)
	t.Run("hdfs", func(t *testing.T) { test(t, cluster.NameNode+cluster.TempDir(t)) })
	t.Run("webhdfs", func(t *testing.T) { test(t, cluster.WebHDFS+cluster.TempDir(t)) })
}

// administer calls a NameNode as its superuser.
func administer(t *testing.T, nameNode, method string, request rpc.Message) {
	client := rpc.NewClient([]string{strings.TrimPrefix(nameNode, "hdfs://")},
		"org.apache.hadoop.hdfs.protocol.ClientProtocol", rpc.SimpleLogin(testbed.Get(t).User))
	defer client.Close()
	_, err := client.Call(context.Background(), method, request)
	require.NoError(t, err)
}

func write(ctx context.Context, fsys filesystem.FileSystem, p filesystem.Path, content []byte) error {
	file, err := fsys.Create(ctx, p, filesystem.Overwrite)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func roundTrip(t *testing.T, fsys filesystem.FileSystem, p filesystem.Path, content []byte) {
	if assert.NoError(t, write(t.Context(), fsys, p, content)) {
		read, err := filesystem.ReadFile(t.Context(), fsys, p, int64(len(content)))
		assert.NoError(t, err)
		assert.True(t, bytes.Equal(content, read), "%s has other content than was written", p)
	}
}

func random(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return content
}

func permissionOf(t *testing.T, fsys filesystem.FileSystem, p filesystem.Path) fs.FileMode {
	info, err := fsys.Stat(t.Context(), p)
	require.NoError(t, err)
	return info.Mode.Perm()
}

func TestCarriesContentOfAnySize(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, settings(map[string]string{"dfs.blocksize": "1m"}), "tester", uri)
		for _, size := range []int{0, 1, 512, 513, 1 << 16, 1 << 20, 5<<20 + 7} {
			roundTrip(t, fsys, dir.Join("file"), random(size))
		}
	})
}

func TestCarriesOddNames(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		for _, name := range []string{"a;b", "a&op=DELETE", "100%", "%2F", "dt=1+2 3", `a\b`, "{x}", "a\nb"} {
			roundTrip(t, fsys, dir.Join(name), []byte(name))
			require.NoError(t, fsys.Rename(t.Context(), dir.Join(name), dir.Join(name+name)))
			entries, err := fsys.List(t.Context(), dir)
			require.NoError(t, err)
			require.Len(t, entries, 1)
			assert.Equal(t, dir.Join(name+name), entries[0].Path)
			require.NoError(t, fsys.Delete(t.Context(), entries[0].Path))
		}
		assert.ErrorIs(t, fsys.Mkdirs(t.Context(), dir.Join("12:00")), fs.ErrInvalid)
	})
}

func TestServesManyFilesAtOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		var writers sync.WaitGroup
		for i := range 40 {
			writers.Go(func() { roundTrip(t, fsys, dir.Join(strconv.Itoa(i)), random(1000)) })
		}
		writers.Wait()
	})
}

func TestActsAsTheUser(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		ctx := t.Context()
		owner, dir := open(t, settings(map[string]string{"fs.permissions.umask-mode": "026"}), "tester", uri)
		file := dir.Join("own/file")
		require.NoError(t, owner.Mkdirs(ctx, file.Parent()))
		require.NoError(t, write(ctx, owner, file, []byte("private")))
		assert.EqualValues(t, 0o751, permissionOf(t, owner, file.Parent()))
		assert.EqualValues(t, 0o640, permissionOf(t, owner, file))

		stranger, _ := open(t, nil, "stranger", uri)
		_, opened := filesystem.ReadFile(ctx, stranger, file, 100)
		_, listed := stranger.List(ctx, file.Parent())
		for _, err := range []error{
			opened, listed, write(ctx, stranger, file, nil), stranger.Delete(ctx, file), stranger.Rename(ctx, file, dir),
			stranger.Mkdirs(ctx, dir.Join("own/new")), stranger.Chmod(ctx, file, 0o777),
		} {
			assert.ErrorIs(t, err, fs.ErrPermission)
			assert.ErrorContains(t, err, "user=stranger")
		}
	})
}

func TestTheSuperuserMeetsTheSameErrors(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		ctx := t.Context()
		fsys, dir := open(t, nil, testbed.Get(t).User, uri)
		require.NoError(t, write(ctx, fsys, dir.Join("file"), nil))
		below := dir.Join("file/below")
		_, err := fsys.Stat(ctx, below)
		assert.ErrorIs(t, err, fs.ErrNotExist)
		assert.ErrorIs(t, fsys.Mkdirs(ctx, below), filesystem.ErrNotDir)
		assert.ErrorIs(t, fsys.SetReplication(ctx, below, 1), fs.ErrNotExist)
		assert.NoError(t, fsys.Delete(ctx, below))
		assert.Equal(t, &filesystem.RenameError{Source: below, Target: dir, Reason: filesystem.SourceMissing}, fsys.Rename(ctx, below, dir))
	})
}

func TestADefaultACLBeatsTheUmask(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		const group, byDefault, all = 1, 1, 7
		administer(t, testbed.Get(t).NameNode, "modifyAclEntries",
			rpc.Message{}.Text(1, dir.Name()).Bytes(2, rpc.Message{}.Int(1, group).Int(2, byDefault).Int(3, all).Text(4, "team")))
		roundTrip(t, fsys, dir.Join("file"), []byte("shared"))
		require.NoError(t, fsys.Mkdirs(t.Context(), dir.Join("folder")))
		assert.EqualValues(t, 0o666, permissionOf(t, fsys, dir.Join("file")))
		assert.EqualValues(t, 0o777, permissionOf(t, fsys, dir.Join("folder")))
	})
}

func TestKeepsTheTrashPrivate(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		require.NoError(t, write(t.Context(), fsys, dir.Join("file"), nil))
		trashed, err := filesystem.MoveToTrash(t.Context(), fsys, dir.Join("file"))
		require.NoError(t, err)
		assert.EqualValues(t, 0o700, permissionOf(t, fsys, trashed.Parent()))
	})
}

func TestReportsQuotas(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		administer(t, testbed.Get(t).NameNode, "setQuota", rpc.Message{}.Text(1, dir.Name()).Int(2, math.MaxInt64).Int(3, 1000))
		err := write(t.Context(), fsys, dir.Join("file"), []byte("a block is over the quota"))
		assert.ErrorIs(t, err, filesystem.ErrQuota)
		assert.ErrorContains(t, err, "DiskSpace quota")

		administer(t, testbed.Get(t).NameNode, "setQuota", rpc.Message{}.Text(1, dir.Name()).Int(2, 2).Int(3, math.MaxInt64))
		assert.ErrorIs(t, fsys.Mkdirs(t.Context(), dir.Join("a/b")), filesystem.ErrQuota)
	})
}

func TestTheContextEndsATransfer(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		require.NoError(t, write(t.Context(), fsys, dir.Join("old"), random(16<<20)))
		ctx, cancel := context.WithCancel(t.Context())
		reader, err := fsys.Open(ctx, dir.Join("old"))
		require.NoError(t, err)
		writer, err := fsys.Create(ctx, dir.Join("new"), filesystem.Exclusive)
		require.NoError(t, err)
		_, err = writer.Write(random(100))
		require.NoError(t, err)
		cancel()

		_, err = io.Copy(io.Discard, reader)
		assert.ErrorIs(t, err, context.Canceled)
		assert.NoError(t, reader.Close())
		assert.ErrorIs(t, writer.Close(), context.Canceled)
		roundTrip(t, fsys, dir.Join("next"), random(100))
	})
}

func TestRacingWritersNeverMixContent(t *testing.T) {
	bothWays(t, func(t *testing.T, uri string) {
		fsys, dir := open(t, nil, "tester", uri)
		slow, err := fsys.Create(t.Context(), dir.Join("file"), filesystem.Overwrite)
		require.NoError(t, err)
		require.NoError(t, write(t.Context(), fsys, dir.Join("file"), []byte("quick")))
		_, err = slow.Write([]byte("slow"))
		want := "slow"
		if errors.Join(err, slow.Close()) != nil {
			want = "quick"
		}
		content, err := filesystem.ReadFile(t.Context(), fsys, dir.Join("file"), 100)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	})
}

func BenchmarkHDFS(b *testing.B) {
	cluster := testbed.Get(b)
	fsys, dir := open(b, nil, "tester", cluster.NameNode+cluster.TempDir(b))
	mkdir := func() { assert.NoError(b, fsys.Mkdirs(b.Context(), dir.Join(rand.Text()))) }
	file := dir.Join("file")
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"mkdir", mkdir},
		{"200 mkdirs at once", func() {
			var callers sync.WaitGroup
			for range 200 {
				callers.Go(mkdir)
			}
			callers.Wait()
		}},
		{"touch", func() { assert.NoError(b, write(b.Context(), fsys, file, nil)) }},
		{"write 1 KB", func() { assert.NoError(b, write(b.Context(), fsys, file, make([]byte, 1000))) }},
		{"read 1 KB", func() {
			_, err := filesystem.ReadFile(b.Context(), fsys, file, 1000)
			assert.NoError(b, err)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
