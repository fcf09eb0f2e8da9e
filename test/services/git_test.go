//go:build servers

package services

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/runner/ssh/sshtest"
	"howdah/test/harness"
)

// repository has the branches main, next and large.
func repository(t *testing.T) string {
	dir := harness.Files(t, map[string]string{"repo/version": "main", "repo/sql/load.sql": "select 1", "private": "not in the repository"})
	cmd := exec.Command("sh", "-ec", `commit() { git add -A; git -c user.name=test -c user.email=test@example.org commit -qm "$1"; }
git init -q -b main; ln -s version inside; ln -s "$0/private" outside; commit main
git checkout -qb next; printf next >version; commit next
git checkout -q -b large; head -c 2000000 /dev/zero >zeros; commit large
git checkout -q main`, dir)
	cmd.Dir, cmd.Env = filepath.Join(dir, "repo"), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return cmd.Dir
}

func TestGit(t *testing.T) {
	t.Parallel()
	repo, host := repository(t), sshtest.Start(t)
	s := harness.StartServer(t, sshSettings(host, "")+"git: {allow: [127.0.0.1], max-size-mb: 1}")
	overSSH := "ssh://" + host.Account.String() + repo

	t.Run("it prepares, then copies over what is there", func(t *testing.T) {
		dir := harness.Files(t, map[string]string{"stale/": "", "out/version": "old", "out/kept": "kept"})
		for branch, version := range map[string]string{"": "main", "<branch>next</branch>": "next"} {
			action := perform(t, s, gitAction("file://"+repo, branch, "${dir}/out"), "dir="+dir)
			captured(t, action)
			assert.Equal(t, "SUCCEEDED", text(action.ExternalStatus))
			assert.Equal(t, version, read(t, dir, "out/version"))
			assert.Equal(t, version, read(t, dir, "out/inside"))
			assert.Contains(t, read(t, dir, "out/.git/HEAD"), version)
		}
		assert.Equal(t, "select 1", read(t, dir, "out/sql/load.sql"))
		assert.Equal(t, "kept", read(t, dir, "out/kept"))
		assert.NoFileExists(t, filepath.Join(dir, "out/outside"))
		assert.NoDirExists(t, filepath.Join(dir, "stale"))
	})
	t.Run("a refusal or a failed clone deletes nothing", func(t *testing.T) {
		dir := harness.Files(t, map[string]string{"stale/": ""})
		assertError(t, perform(t, s, gitAction(repo, "<branch>none</branch>", "${dir}/out"), "dir="+dir), "JA018", "refs/heads/none")
		assertError(t, perform(t, s, gitAction(repo, "<branch>large</branch>", "${dir}/out"), "dir="+dir), "JA018", "git.max-size-mb")
		assertError(t, perform(t, s, gitAction(repo, "", "${root}"), "dir="+dir), "HW005", "refusing to copy over")
		assertError(t, perform(t, s, gitAction(overSSH, "", "${dir}/out"), "dir="+dir), "HW020", "ssh.allow")
		assert.DirExists(t, filepath.Join(dir, "stale"))
		assert.NoDirExists(t, filepath.Join(dir, "out"))
	})
	t.Run("over HTTP the password is used and not kept", func(t *testing.T) {
		git, err := exec.LookPath("git")
		require.NoError(t, err)
		backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(repo), "GIT_HTTP_EXPORT_ALL=1"}}
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "open-sesame" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			backend.ServeHTTP(w, r)
		}))
		defer web.Close()
		dir, uri := t.TempDir(), fmt.Sprintf("http://etl:open-sesame@%s/repo", web.Listener.Addr())
		action := perform(t, s, gitAction(uri, "", "${dir}/out"), "dir="+dir)
		captured(t, action)
		assert.Equal(t, "main", read(t, dir, "out/version"))
		assert.NotContains(t, read(t, dir, "out/.git/config")+action.Conf+s.Log.String(), "open-sesame")
		assertError(t, perform(t, s, gitAction(strings.Replace(uri, "127.0.0.1", "localhost", 1), "", "${dir}/out")), "HW020", "git.allow")
	})
	t.Run("over ssh the job's key must be private and the host known", func(t *testing.T) {
		dir := harness.Files(t, map[string]string{"key": read(t, host.Keys.KeyFile)})
		body := gitAction(overSSH, "<key-path>${dir}/key</key-path>", "${dir}/out")
		assertError(t, perform(t, s, body), "GIT011", "key")
		require.NoError(t, os.Chmod(filepath.Join(dir, "key"), 0o644))
		assertError(t, perform(t, s, body, "dir="+dir), "GIT012", "everyone can read")
		require.NoError(t, os.Chmod(filepath.Join(dir, "key"), 0o600))
		captured(t, perform(t, s, body, "dir="+dir))
		assert.Equal(t, "main", read(t, dir, "out/version"))
		require.NoError(t, os.WriteFile(host.Keys.KnownHosts, nil, 0o600))
		assertError(t, perform(t, s, body, "dir="+dir), "HW021", "not a known host")
	})
}
