package namespace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"howdah/internal/filesystem"
)

func (n *namespace) Rename(ctx context.Context, source, target filesystem.Path) error {
	var moved bool
	err := n.do(ctx, "move", source, func(name string) (err error) {
		if err := n.check(ctx, target); err != nil {
			return fmt.Errorf("to %s: %w", target, err)
		}
		if moved, err = n.nameNode.Rename(ctx, name, target.Name()); errors.Is(translate(err), filesystem.ErrNotDir) {
			return nil
		}
		return err
	})
	if moved || err != nil {
		return err
	}
	reason, err := n.whyRefused(ctx, source, target)
	if err != nil {
		return err
	}
	return &filesystem.RenameError{Source: source, Target: target, Reason: reason}
}

// whyRefused looks for the reason that the NameNode does not give.
func (n *namespace) whyRefused(ctx context.Context, source, target filesystem.Path) (filesystem.RenameReason, error) {
	from, err := n.Stat(ctx, source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return filesystem.SourceMissing, nil
	case err != nil:
		return "", err
	case from.IsDir() && source.Contains(target):
		return filesystem.TargetInSource, nil
	}
	parent, err := n.Stat(ctx, target.Parent())
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !parent.IsDir():
		return filesystem.ParentMissing, nil
	case err != nil:
		return "", err
	}
	return filesystem.TargetExists, nil
}
