// Package cli tests Oozie's verbs from outside: against a Howdah server, and with the tag "hadoop" against Apache's own
// command line and server.
package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"howdah/test/harness"
)

func TestScripts(t *testing.T) {
	server := harness.StartServer(t, "")
	links := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(harness.BinDir(), "howdah"), filepath.Join(links, "oozie")))
	stranger := httptest.NewServer(http.HandlerFunc(tellCredentials))
	t.Cleanup(stranger.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", strings.Join([]string{links, harness.BinDir(), env.Getenv("PATH")}, string(os.PathListSeparator)))
			env.Setenv("HOWDAH_STATE_DIR", server.StateDir)
			env.Setenv("URL", server.URL)
			env.Setenv("LOCALHOST_URL", strings.Replace(server.URL, "127.0.0.1", "localhost", 1))
			env.Setenv("TOKEN", server.Token)
			env.Setenv("STRANGER", stranger.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS COMMAND... is exec for a command that must end with that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, failed := ts.Exec(args[1], args[2:]...).(*exec.ExitError)
				if !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("want exit status %s, got %v", args[0], exit)
				}
			},
			// id NAME sets a variable to the first job id in the last command's output.
			"id": func(ts *testscript.TestScript, _ bool, args []string) {
				id := regexp.MustCompile(`\d{7}-\S+-W`).FindString(ts.ReadFile("stdout"))
				if id == "" {
					ts.Fatalf("no job id was printed")
				}
				ts.Setenv(args[0], id)
			},
		},
	})
}

// tellCredentials is a server that is not the state folder's. It gives what it was sent as its system mode.
func tellCredentials(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/moved/") {
		http.Redirect(w, r, strings.TrimPrefix(r.URL.Path, "/moved"), http.StatusFound)
		return
	}
	_, _ = fmt.Fprintf(w, `{"systemMode": "auth=%s team=%s user=%s"}`, r.Header.Get("Authorization"), r.Header.Get("Team"), r.URL.Query().Get("user.name"))
}
