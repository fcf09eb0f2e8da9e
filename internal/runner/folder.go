package runner

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// JobFolder names the folder that holds a job's attempts. The name has no dot.
func JobFolder(jobID string) string { return safeName(jobID) }

// Folder names the attempt's folder in its job's. It ends in a hash, so that attempts stay apart
// however their names are shortened or cleaned up, and on disks that ignore case.
func (a Attempt) Folder() string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %d", a.JobID, a.Run, a.Node, a.Number))
	return fmt.Sprintf("%s.%d.%d.%x", safeName(a.Node), a.Run, a.Number, hash[:8])
}

func safeName(text string) string {
	name := strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			return c
		}
		return '_'
	}, text)
	return name[:min(len(name), 64)]
}
