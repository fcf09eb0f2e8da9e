package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/lint"
)

// A target is a document, and the path by which a job knows it.
type target struct {
	*document
	at filesystem.Path
}

func (d *document) target() target { return target{d, filesystem.LocalPath(d.path)} }

// A deployment says that a local folder is what will be copied to a path on the cluster.
type deployment struct{ cluster, local string }

// usualFile is what a path means when it names a folder.
func usualFile(kind hpdl.Kind) string { return string(kind) + ".xml" }

// locate finds the file that a path in a definition names. If there is none, missing reports whether that is certain,
// which it is not for a path on a cluster or one that depends on the run.
func (c *checker) locate(v visit, text string, kind hpdl.Kind) (found target, missing bool) {
	path, err := filesystem.ParsePath(text)
	if err == nil && lint.Known(text) && path.IsAbs() {
		root := c.site.DefaultFS
		if root.IsZero() {
			root = v.at.Root()
		}
		at := root.Resolve(path)
		if found, missing = c.open(v, at, kind); found.document != nil {
			return found, false
		}
		// With no scheme, a path is on this machine only if the application runs here.
		missing = missing && (path.Scheme() != "" || at.Scheme() != filesystem.LocalScheme)
	}
	rest, under := strings.CutPrefix(tidy(text)+"/", v.deployment.cluster+"/")
	if !missing && under && v.deployment.local != "" && lint.Known(rest) {
		found, _ = c.open(v, filesystem.LocalPath(filepath.Join(v.deployment.local, rest)), kind)
	}
	return found, missing
}

// open finds a file on this machine or in a mapped folder.
func (c *checker) open(v visit, at filesystem.Path, kind hpdl.Kind) (found target, missing bool) {
	local := at
	if at.Scheme() != filesystem.LocalScheme {
		if c.site.Files == nil {
			return target{}, false
		}
		fsys, err := c.site.Files.For(c.ctx, v.job.Properties.Get(app.UserName), at)
		if err == nil {
			local, err = fsys.Canonical(c.ctx, at)
		}
		if err != nil || local.Scheme() != filesystem.LocalScheme {
			return target{}, false
		}
	}
	if info, err := os.Stat(local.Name()); err == nil && info.IsDir() {
		at, local = at.Join(usualFile(kind)), local.Join(usualFile(kind))
	}
	d := c.files.open(local.Name())
	return target{d, at}, d == nil
}

// guess looks near dir for the definition that will be deployed to a path on the cluster: the file whose own path ends
// most like it. It also returns the deployment that this implies.
func (c *checker) guess(dir, text string, kind hpdl.Kind) (target, deployment) {
	const longestEnding = 4
	parts := strings.Split(tidy(text), "/")
	if !strings.HasSuffix(text, ".xml") {
		parts = append(parts, usualFile(kind))
	}
	for n := min(len(parts), longestEnding); n > 0; n-- {
		ending := parts[len(parts)-n:]
		for _, base := range []string{dir, filepath.Dir(dir)} {
			if slices.Contains(ending, "..") || n == 1 && base != dir {
				continue
			}
			local := filepath.Join(base, filepath.Join(ending...))
			d := c.files.open(local)
			if d == nil || d.kind != kind {
				continue
			}
			for len(parts) > 1 && parts[len(parts)-1] == filepath.Base(local) {
				parts, local = parts[:len(parts)-1], filepath.Dir(local)
			}
			return d.target(), deployment{cluster: strings.Join(parts, "/"), local: local}
		}
	}
	return target{}, deployment{}
}

// tidy writes a path so that two spellings of it compare equal.
func tidy(text string) string {
	if path, err := filesystem.ParsePath(text); err == nil {
		return path.String()
	}
	return text
}
