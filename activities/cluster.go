package activities

import (
	"context"
	"errors"
	"io/fs"

	"howdah/internal/app"
	"howdah/internal/dataset"
	"howdah/internal/filesystem"
	"howdah/internal/hadoop/conf"
)

// missing is what the fs: functions give as the size of a path that does not exist.
const missing = -1

// cluster implements el.Cluster, as the job's user, for the length of one activity.
type cluster struct {
	ctx    context.Context
	place  app.Place
	hadoop conf.Clusters
}

func (c cluster) Exists(glob string) (bool, error) {
	fsys, pattern, err := c.place.Find(c.ctx, glob)
	if err != nil {
		return false, err
	}
	matches, err := filesystem.Glob(c.ctx, fsys, pattern)
	return len(matches) > 0, err
}

// stat describes a missing path as a file of size -1.
func (c cluster) stat(text string) (filesystem.Info, error) {
	fsys, path, err := c.place.Find(c.ctx, text)
	if err != nil {
		return filesystem.Info{}, err
	}
	info, err := fsys.Stat(c.ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return filesystem.Info{Size: missing, BlockSize: missing}, nil
	}
	return info, err
}

func (c cluster) IsDir(path string) (bool, error) {
	info, err := c.stat(path)
	return info.IsDir(), err
}

func (c cluster) FileSize(path string) (int64, error) {
	info, err := c.stat(path)
	return info.Size, err
}

func (c cluster) BlockSize(path string) (int64, error) {
	info, err := c.stat(path)
	return info.BlockSize, err
}

func (c cluster) DirSize(text string) (int64, error) {
	fsys, path, err := c.place.Find(c.ctx, text)
	if err != nil {
		return 0, err
	}
	entries, err := fsys.List(c.ctx, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, filesystem.ErrNotDir) {
		return missing, nil
	}
	var size int64
	for _, entry := range entries {
		size += entry.Size
	}
	return size, err
}

func (c cluster) PartitionExists(uri string) (bool, error) {
	return dataset.Access{Place: c.place}.PartitionExists(c.ctx, uri)
}

func (c cluster) HadoopConf(hostPort, name string) (string, error) {
	return c.hadoop.For(hostPort).Get(name), nil
}
