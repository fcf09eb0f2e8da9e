package viewfs

import (
	"context"
	"errors"
	"io/fs"

	"howdah/internal/filesystem"
)

// Canonical sees through the links. What no link serves is its own name.
func (v *view) Canonical(ctx context.Context, p filesystem.Path) (filesystem.Path, error) {
	at, err := v.locate(ctx, p, fs.ErrNotExist)
	if errors.Is(err, fs.ErrNotExist) {
		return p, ctx.Err()
	}
	if err != nil {
		return filesystem.Path{}, failure("resolve", p, err)
	}
	return at.fsys.Canonical(ctx, at.path)
}

// Layout joins the layouts of all that is mounted, and protects each link's target. Every mounted
// file system has its own trash: the one named is that of the path the view was asked for.
func (v *view) Layout(ctx context.Context) (filesystem.Layout, error) {
	layout := filesystem.Layout{Home: v.homes.Join(v.user)}
	layout.Trash = layout.Home.Join(".Trash")
	origin, _, _ := v.find(v.origin)
	for _, l := range v.links {
		mounted, err := v.mountedLayout(ctx, l)
		if isOutOfReach(err) {
			continue
		}
		if err != nil {
			return filesystem.Layout{}, err
		}
		if l == origin {
			layout.Trash = mounted.Trash
		}
		layout.HomeParents = append(layout.HomeParents, mounted.HomeParents...)
		layout.Protected = append(layout.Protected, mounted.Protected...)
	}
	// Any child will do to learn where the folder of homes leads.
	child, err := v.Canonical(ctx, v.homes.Join("_"))
	if isOutOfReach(err) {
		return layout, nil
	}
	layout.HomeParents = append(layout.HomeParents, child.Parent())
	return layout, err
}

func (v *view) mountedLayout(ctx context.Context, l link) (filesystem.Layout, error) {
	fsys, err := v.registry.For(ctx, v.user, l.target)
	if err != nil {
		return filesystem.Layout{}, err
	}
	layout, err := fsys.Layout(ctx)
	if err != nil {
		return filesystem.Layout{}, err
	}
	target, err := fsys.Canonical(ctx, l.target)
	layout.Protected = append(layout.Protected, target)
	return layout, err
}

// isOutOfReach reports a link through which nothing can be deleted, so that it needs no guard.
func isOutOfReach(err error) bool {
	_, unsupported := errors.AsType[*filesystem.UnsupportedSchemeError](err)
	return unsupported || errors.Is(err, filesystem.ErrUnknownHost)
}
