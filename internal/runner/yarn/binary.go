package yarn

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"

	"howdah/internal/hadoop/yarn"
	"howdah/internal/launcher"
	"howdah/internal/launcher/appmaster"
	"howdah/internal/runner"
)

// launchersFolder is in ~/howdah, and holds one file for each release that the user's jobs have run on.
const launchersFolder = ".launchers"

// binary is the launcher's executable. It stays open, so that an upgrade cannot part it from its hash.
type binary struct {
	mu   sync.Mutex
	file *os.File
	// name holds the content's hash, and args come before the launcher's own.
	name string
	args []string
}

// load opens the launcher, the first time that it succeeds.
func (b *binary) load(configured string) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file != nil {
		return nil
	}
	words := []string{configured}
	if configured == "" {
		if words, err = launcher.Locate(); err != nil {
			return err
		}
	}
	file, err := os.Open(words[0])
	if err != nil {
		return fmt.Errorf("open the launcher: %w", err)
	}
	if header, err := elf.NewFile(file); err != nil || header.OSABI != elf.ELFOSABI_NONE && header.OSABI != elf.ELFOSABI_LINUX {
		return errors.Join(fmt.Errorf("%s is not a Linux program, so the cluster's nodes cannot run it; give Howdah the Linux build of %s",
			words[0], launcher.ProgramName), file.Close())
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return errors.Join(err, file.Close())
	}
	b.file, b.name, b.args = file, fmt.Sprintf("%s-%x", launcher.ProgramName, hash.Sum(nil)[:16]), words[1:]
	return nil
}

func (b *binary) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file != nil {
		_ = b.file.Close() // It was only read.
	}
}

// launcher returns the user's copy of the launcher, uploading it if need be. The copy is never
// written again, since NodeManagers cache it by its name and time.
func (u *user) launcher(ctx context.Context) (resource yarn.LocalResource, args []string, err error) {
	b := &u.runner.clusters.binary
	if err := b.load(u.runner.config.Launcher); err != nil {
		return resource, nil, &runner.Fault{Kind: runner.Misconfigured, Err: err}
	}
	home, err := u.homeFolder(ctx)
	if err != nil {
		return resource, nil, err
	}
	folder := appmaster.Folder{FS: home.FS, Path: home.Path.Join(launchersFolder)}
	info, err := folder.FS.Stat(ctx, folder.Path.Join(b.name))
	if errors.Is(err, fs.ErrNotExist) {
		if err = u.upload(ctx, b, folder); err == nil {
			info, err = folder.FS.Stat(ctx, folder.Path.Join(b.name))
		}
	}
	return yarn.LocalResource{Source: info.Path, Size: info.Size, ModTime: info.ModTime}, b.args, err
}

func (u *user) upload(ctx context.Context, b *binary, folder appmaster.Folder) error {
	if err := u.uploading.acquire(ctx); err != nil {
		return err
	}
	defer u.uploading.release()
	if _, err := folder.FS.Stat(ctx, folder.Path.Join(b.name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePrivate(ctx, folder.FS, folder.Path); err != nil {
		return err
	}
	draft := b.name + "." + rand.Text()
	if err := writeFile(ctx, folder.FS, folder.Path.Join(draft), io.NewSectionReader(b.file, 0, math.MaxInt64)); err != nil {
		// Each failed try would otherwise leave megabytes behind, against the user's quota.
		tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), watchTimeout)
		defer cancel()
		_ = folder.FS.Delete(tidying, folder.Path.Join(draft))
		return fmt.Errorf("upload the launcher: %w", err)
	}
	_, err := folder.Install(ctx, draft, b.name)
	return err
}
