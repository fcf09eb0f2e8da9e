// Package launch holds what passes between an action and the launcher that runs it: the Spec of
// what to run, and the Result. Both are stored as versioned JSON, since a launcher may outlive
// the release that started it.
package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"howdah/internal/filesystem"
)

// formatVersion changes when a reader of the previous format would misread a spec or a result.
const formatVersion = 1

// Spec is one program to run, in a fresh working directory.
type Spec struct {
	// Name and Tags label the work where the runner has a place for that, as YARN does.
	Name string   `json:"name,omitempty"`
	Tags []string `json:"tags,omitempty"`

	// Command is looked up in the working directory and then on the launcher's PATH, unless it
	// holds a slash. A PATH in Env does not change the search. No shell reads Command or Args.
	Command string `json:"command"`
	Args    []Text `json:"args,omitempty"`
	// Env is laid over the runner's base environment.
	Env map[string]Text `json:"env,omitempty"`

	// Files and Resources fill the working directory, in that order. The first to use a name keeps it.
	Files     []File     `json:"files,omitempty"`
	Resources []Resource `json:"resources,omitempty"`

	// Capture is nil if no output is wanted.
	Capture *Capture `json:"capture,omitempty"`
}

// Text is an argument or an environment value, as pieces to be joined by the working directory's
// absolute path. Nothing inside a piece is ever expanded, so users' text needs no escaping.
type Text []string

// Literal returns text that stands for itself.
func Literal(text string) Text { return Text{text} }

// InWorkDir returns prefix followed by the absolute path of name in the working directory.
func InWorkDir(prefix, name string) Text { return Text{prefix, "/" + name} }

// Expand returns the text as the program sees it.
func (t Text) Expand(workDir string) string { return strings.Join(t, workDir) }

// File is a small generated file, such as action.xml.
type File struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

// Resource is a file or folder to copy into the working directory under Name.
type Resource struct {
	Source filesystem.Path `json:"source"`
	Name   string          `json:"name"`
	// Archive unpacks a source ending in .zip, .jar, .tar, .tar.gz or .tgz into the folder Name.
	// Any other source is copied as it is.
	Archive bool `json:"archive,omitempty"`
}

// Capture asks for output to be returned in the Result of a command that succeeds.
type Capture struct {
	// File is a name in the working directory, or "" for standard output. It need not be written.
	File string `json:"file,omitempty"`
	// Limit is the most bytes to accept.
	Limit int64 `json:"limit"`
}

// Validate reports what would keep the spec from running anywhere.
func (s Spec) Validate() error {
	if s.Command == "" {
		return errors.New("there is no command to run")
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q cannot be the name of an environment variable", name)
		}
	}
	var names []string
	for _, file := range s.Files {
		names = append(names, file.Name)
	}
	for _, resource := range s.Resources {
		names = append(names, resource.Name)
	}
	if s.Capture != nil && s.Capture.File != "" {
		names = append(names, s.Capture.File)
	}
	for _, name := range names {
		if !filepath.IsLocal(name) || path.Clean(name) == "." {
			return fmt.Errorf("%q is not a name inside the working directory; use a relative name without \"..\"", name)
		}
	}
	return nil
}

// Encode returns the stored form of a spec or a result.
func Encode[T Spec | Result](value T) ([]byte, error) {
	return json.Marshal(envelope[T]{Version: formatVersion, Value: value})
}

// Decode reads what Encode wrote.
func Decode[T Spec | Result](data []byte) (T, error) {
	var stored envelope[T]
	err := json.Unmarshal(data, &stored)
	if stored.Version != formatVersion && (err == nil || stored.Version != 0) {
		err = fmt.Errorf("format %d is not the supported format %d; install howdah and howdah-launcher from one release", stored.Version, formatVersion)
	}
	if err != nil {
		var none T
		return none, fmt.Errorf("read %T: %w", none, err)
	}
	return stored.Value, nil
}

type envelope[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}
