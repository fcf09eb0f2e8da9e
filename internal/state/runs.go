package state

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"howdah/internal/filesystem/durable"
	"howdah/internal/job"
)

const (
	runsDir = "runs"
	runFile = "run.json"
	// keptRuns is how many ended runs keep their folders, with their logs.
	keptRuns = 20
	// keptAtLeast spares a run that is only beginning, and one whose last words are still being read.
	keptAtLeast = 10 * time.Minute
)

// Run is what a `howdah run` notes in its folder, in order to be resumed.
type Run struct {
	Dir string `json:"-"`
	ID  job.ID `json:"id"`
	// Map holds the URI=DIR pairs, whose folders may be relative to WorkDir. Stubs is the content of StubFile, if there is one.
	WorkDir  string   `json:"workDir"`
	Map      []string `json:"map,omitempty"`
	Stubs    []byte   `json:"stubs,omitempty"`
	StubFile string   `json:"stubFile,omitempty"`
	Ended    bool     `json:"ended,omitempty"`
}

// NewRun returns a run whose folder does not exist yet. The names sort by age.
func NewRun(stateDir string) Run {
	return Run{Dir: filepath.Join(stateDir, runsDir, time.Now().UTC().Format("20060102-150405.000-")+rand.Text()[:6])}
}

// Save is durable when it returns.
func (r Run) Save() error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return errors.Join(durable.WriteFile(filepath.Join(r.Dir, runFile), content), durable.SyncDir(filepath.Dir(r.Dir)))
}

// Interrupted reports whether the run's job has not ended, and no process is running it.
func (r Run) Interrupted() bool { return r.ID != "" && !r.Ended && !held(r.Dir) }

// Runs lists the runs in the state folder, newest first. One that never came to submit its job has no ID.
func Runs(stateDir string) ([]Run, error) {
	entries, err := os.ReadDir(filepath.Join(stateDir, runsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []Run
	for _, entry := range slices.Backward(entries) {
		run := Run{Dir: filepath.Join(stateDir, runsDir, entry.Name())}
		content, err := os.ReadFile(filepath.Join(run.Dir, runFile))
		if err == nil {
			err = json.Unmarshal(content, &run)
		}
		// What cannot be read is left out, and so is never pruned.
		if entry.IsDir() && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// Prune removes the folders of all but the latest runs that have ended. It never removes one that could be resumed.
func Prune(runs []Run) (err error) {
	kept := 0
	for _, run := range runs {
		if run.ID != "" && !run.Ended {
			continue
		}
		if kept++; kept <= keptRuns {
			continue
		}
		if info, statErr := os.Stat(run.Dir); statErr == nil && time.Since(info.ModTime()) > keptAtLeast && !held(run.Dir) {
			err = errors.Join(err, os.RemoveAll(run.Dir))
		}
	}
	return err
}
