package viewfs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"howdah/internal/filesystem"
	"howdah/internal/hadoop/conf"
)

// link shows the folder target at the name source. A fallback is a link at the root.
type link struct {
	source, target filesystem.Path
}

// table is one mount table.
type table struct {
	// links has the longest source first.
	links []link
	// homes is the folder that holds the users' homes.
	homes          filesystem.Path
	renameStrategy string
}

// readTable reads the table that root's authority names.
func readTable(config *conf.Config, root filesystem.Path) (*table, error) {
	name, _, _ := strings.Cut(root.Authority(), ":")
	name = cmp.Or(name, config.Get("fs.viewfs.mounttable.default.name.key"), "default")
	prefix := "fs.viewfs.mounttable." + name + "."
	t := &table{homes: root.Join(cmp.Or(config.Get(prefix+"homedir"), "/user")), renameStrategy: config.Get("fs.viewfs.rename.strategy")}
	for key := range config.All() {
		setting, ok := strings.CutPrefix(key, prefix)
		if !ok || !strings.HasPrefix(setting, "link") {
			continue
		}
		kind, source, _ := strings.Cut(setting, ".")
		if kind != "link" && kind != "linkFallback" && kind != "linkMergeSlash" {
			return nil, fmt.Errorf("%s: %s is not supported; use link, linkFallback or linkMergeSlash", key, kind)
		}
		target, err := filesystem.ParsePath(config.Get(key))
		if err != nil || target.Scheme() == "" || target.Scheme() == scheme {
			return nil, fmt.Errorf("%s is %q; give a folder outside viewfs, such as hdfs://HOST:PORT/data", key, config.Get(key))
		}
		t.links = append(t.links, link{root.Join(source), target})
	}
	if t.links == nil {
		return nil, fmt.Errorf("the mount table %q is empty; give Howdah the Hadoop configuration folder that sets %slink.*", name, prefix)
	}
	slices.SortStableFunc(t.links, func(a, b link) int { return len(b.source.Name()) - len(a.source.Name()) })
	return t, nil
}

// find returns the link that serves p, and where p leads.
func (t *table) find(p filesystem.Path) (link, filesystem.Path, bool) {
	for _, l := range t.links {
		if l.source.Contains(p) {
			return l, l.target.Join(strings.TrimPrefix(p.Name(), l.source.Name())), true
		}
	}
	return link{}, filesystem.Path{}, false
}

// children returns the entries that the table itself puts in dir. If there are any, dir is an internal folder.
func (t *table) children(dir filesystem.Path) []filesystem.Path {
	var children []filesystem.Path
	for _, l := range t.links {
		if !dir.Contains(l.source) || l.source.Contains(dir) {
			continue
		}
		below := strings.TrimPrefix(strings.TrimPrefix(l.source.Name(), dir.Name()), "/")
		name, _, _ := strings.Cut(below, "/")
		if child := dir.Join(name); !slices.Contains(children, child) {
			children = append(children, child)
		}
	}
	return children
}

// mayRename applies fs.viewfs.rename.strategy to a move from one link to another.
func (t *table) mayRename(from, to link) bool {
	switch t.renameStrategy {
	case "SAME_FILESYSTEM_ACROSS_MOUNTPOINT":
		return from.target.SameFileSystem(to.target)
	case "SAME_TARGET_URI_ACROSS_MOUNTPOINT":
		return from.target == to.target
	}
	return from == to
}
