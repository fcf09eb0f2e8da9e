package local

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"howdah/internal/filesystem"
)

var (
	homeParents   = []string{"/home", "/Users", "/user"}
	systemFolders = []string{"/bin", "/boot", "/dev", "/etc", "/lib", "/opt", "/root", "/sbin", "/tmp", "/usr", "/var"}
	// stateEntries are the parts of the state folder that are Howdah's own. The rest holds users' homes.
	stateEntries = []string{"store", "temporal", "attempts", "runs", "key", "token", "howdah.yaml"}
)

func (d *disk) Canonical(ctx context.Context, p filesystem.Path) (filesystem.Path, error) {
	name, err := d.canonical(ctx, p)
	if err != nil {
		return filesystem.Path{}, failure("resolve", p, err)
	}
	return filesystem.LocalPath(name), nil
}

func (d *disk) canonical(ctx context.Context, p filesystem.Path) (string, error) {
	name, err := d.locate(ctx, p, keepLink)
	if err != nil {
		return "", err
	}
	return resolve(name, keepLink)
}

func (d *disk) Layout(ctx context.Context) (filesystem.Layout, error) {
	home := d.home()
	parents := append([]string{home.Parent().Name()}, homeParents...)
	protected := append([]string{d.stateDir, home.Name(), os.TempDir()}, systemFolders...)
	if account, err := os.UserHomeDir(); err == nil {
		protected = append(protected, account)
	}
	for _, m := range d.mappings {
		protected = append(protected, m.dir)
	}
	if d.mappings != nil {
		users := d.root.Join("user")
		home = users.Join(home.Base())
		if name, err := d.locate(ctx, users, followLink); err == nil {
			parents = append(parents, name)
		}
	}
	var reserved []string
	for _, name := range stateEntries {
		reserved = append(reserved, filepath.Join(d.stateDir, name))
	}
	return filesystem.Layout{
		Home:        home,
		Trash:       d.trash(),
		HomeParents: canonicalForms(parents),
		Protected:   canonicalForms(protected),
		Reserved:    canonicalForms(reserved),
	}, ctx.Err()
}

// home is the user's folder in the state folder. The name is escaped, as it may be any text.
func (d *disk) home() filesystem.Path {
	name := url.PathEscape(d.user)
	if strings.Trim(name, ".") == "" {
		name = "%" + name
	}
	return filesystem.LocalPath(d.stateDir).Join("user", name)
}

func (d *disk) trash() filesystem.Path { return d.home().Join(".Trash") }

// canonicalForms gives, for a folder that is a link, both the link and where it leads.
// A folder that this account cannot reach is left out, since it cannot be deleted either.
func canonicalForms(names []string) []filesystem.Path {
	var forms []filesystem.Path
	for _, name := range names {
		if !filepath.IsAbs(name) {
			continue
		}
		link, err := resolve(filepath.Clean(name), keepLink)
		if err != nil {
			continue
		}
		forms = append(forms, filesystem.LocalPath(link))
		if target, err := resolve(link, followLink); err == nil && target != link {
			forms = append(forms, filesystem.LocalPath(target))
		}
	}
	return forms
}
