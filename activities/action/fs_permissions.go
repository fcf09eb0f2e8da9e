package action

import (
	"context"
	"io/fs"
	"regexp"
	"strconv"

	"howdah/hpdl"
	"howdah/internal/filesystem"
	"howdah/internal/job"
)

var (
	octalMode    = regexp.MustCompile(`^[0-7]{3}$`)
	symbolicMode = regexp.MustCompile(`^.[rwxsS-]{8}[rwxsStT-]$`)
)

// parseMode reads Oozie's two spellings of a mode: 755 and -rwxr-xr-x. As in Hadoop, which has no setuid or setgid, a
// letter sets the bit at its place, whichever letter it is, but for the S and T that stand for no x.
func parseMode(text string) (fs.FileMode, error) {
	if octalMode.MatchString(text) {
		mode, err := strconv.ParseUint(text, 8, 32)
		return fs.FileMode(mode), err
	}
	if !symbolicMode.MatchString(text) {
		return 0, job.Fail(job.ClassError, codeBadMode, "the permissions are %q; write three digits, as in 755, or ten characters, as in -rwxr-xr-x", text)
	}
	var mode fs.FileMode
	bits := text[len(text)-9:]
	for _, bit := range bits {
		if mode <<= 1; bit != '-' && bit != 'S' && bit != 'T' {
			mode |= 1
		}
	}
	if bits[8] == 't' || bits[8] == 'T' {
		mode |= fs.ModeSticky
	}
	return mode, nil
}

// eachMatch applies chmod or chgrp to the matches and, unless dir-files is false, to what a matching folder holds.
func eachMatch(ctx context.Context, fsys filesystem.FileSystem, pattern filesystem.Path, command hpdl.FSCommand, apply func(filesystem.Path) error) error {
	matches, err := filesystem.Glob(ctx, fsys, pattern)
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return job.Fail(job.ClassError, codeNoMatch, "nothing matches %s", pattern)
	}
	var visit func(entries []filesystem.Info, descend bool) error
	visit = func(entries []filesystem.Info, descend bool) error {
		for _, entry := range entries {
			// Children go first, since the new mode may shut the folder.
			if descend && entry.IsDir() {
				children, err := fsys.List(ctx, entry.Path)
				if err != nil {
					return err
				}
				if err := visit(children, command.Recursive); err != nil {
					return err
				}
			}
			if err := apply(entry.Path); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(matches, command.DirFiles)
}
