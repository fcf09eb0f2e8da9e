package action

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"howdah/hpdl/el/javaregex"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/launch"
	"howdah/internal/sharelib"
)

const (
	keyUseSharelib = "oozie.use.system.libpath"
	keySharelibFor = "oozie.action.sharelib.for."
	// commonSharelib is given to every JVM. Sqoop leans on it, and Oozie's own main classes are in it.
	commonSharelib = "oozie"
	hiveSiteFile   = "hive-site.xml"
)

func (l *launching) usesSharelib() bool {
	return strings.EqualFold(strings.TrimSpace(l.setting(keyUseSharelib)), "true")
}

// sharelibNames returns the libraries that the action gets.
func (l *launching) sharelibNames(defaultName string) []string {
	var names []string
	if l.usesSharelib() {
		const general = launcherPrefix + "sharelib"
		particular := keySharelibFor + l.kind()
		names = props.SplitList(cmp.Or(l.own.Get(general), l.own.Get(particular), l.App.Properties.Get(general), l.setting(particular), defaultName))
	}
	if l.customMain() != "" || l.kind() != ShellType && (l.onYARN() || l.usesSharelib()) {
		names = append(names, commonSharelib)
	}
	return names
}

// addSharelibs adds the action's own library folders and then its sharelibs, leaving out what it excludes.
func (l *launching) addSharelibs(ctx context.Context, defaultName string) error {
	names := l.sharelibNames(defaultName)
	listing := new(sharelib.Sharelib)
	if len(names) > 0 {
		// There is one sharelib, on the default file system, whichever name node an action has.
		root := l.App.Place.Root
		if root.Scheme() == filesystem.LocalScheme {
			root = l.place.Root
		}
		var err error
		if listing, err = l.Launching.Sharelib.Get(ctx, root); err != nil {
			return fileFailure(ctx, "cannot list the sharelib", err)
		}
		l.sharelibDir = listing.Dir
	}
	var files []sharelib.File
	for _, dir := range props.SplitList(l.conf.Get(launcherPrefix + "oozie.libpath")) {
		libraries, err := l.place.List(ctx, dir)
		if err != nil {
			return fileFailure(ctx, "cannot list oozie.launcher.oozie.libpath", err)
		}
		for _, library := range libraries {
			files = append(files, sharelib.File{Path: library, Name: library.Base()})
		}
	}
	own := len(files)
	for _, name := range names {
		files = append(files, listing.Libraries[name]...)
	}
	excluded, err := l.exclusion()
	for i := 0; err == nil && i < len(files); i++ {
		var skip bool
		switch skip, err = excluded(files[i].Path); {
		case skip || err != nil:
		case i >= own && files[i].Name == hiveSiteFile && slices.Contains([]string{"hive", "spark"}, l.kind()):
			err = l.mergeDefaults(ctx, files[i].Path)
		default:
			l.cache(launch.Resource{Source: files[i].Path, Name: files[i].Name}, i >= own)
		}
	}
	return err
}

// exclusion matches the action's pattern against the whole of a path, which inside the sharelib is LIBRARY/FILE.
func (l *launching) exclusion() (func(filesystem.Path) (bool, error), error) {
	key := keySharelibFor + l.kind() + ".exclude"
	text := l.setting(key)
	if text == "" {
		return func(filesystem.Path) (bool, error) { return false, nil }, nil
	}
	refuse := func(err error) error { return job.Fail(job.ClassError, codeBadSetting, "%s: %v", key, err) }
	pattern, err := javaregex.Compile(`\A(?:` + text + `)\z`)
	if err != nil {
		return nil, refuse(err)
	}
	return func(path filesystem.Path) (bool, error) {
		name := path.Name()
		if !l.sharelibDir.IsZero() && l.sharelibDir.Contains(path) {
			name = strings.TrimPrefix(name, l.sharelibDir.Name()+"/")
		}
		left, err := pattern.ReplaceAll(name, "", len(name))
		if err != nil {
			return false, refuse(err)
		}
		return left == "", nil
	}, nil
}

// mergeDefaults puts a configuration file beneath all that the action has.
func (l *launching) mergeDefaults(ctx context.Context, path filesystem.Path) error {
	defaults, err := l.readSettings(ctx, path, props.ParseUntrimmedXML)
	if err != nil {
		return err
	}
	for name, value := range defaults.All() {
		l.conf.putDefault(name, value.Value)
	}
	return checkKeys(defaults, path.String())
}

func (l *launching) readSettings(ctx context.Context, path filesystem.Path, parse func(string, []byte) (*props.Set, error)) (*props.Set, error) {
	src, err := l.place.Read(ctx, path)
	if err != nil {
		return nil, fileFailure(ctx, "cannot read "+path.String(), err)
	}
	settings, err := parse(app.FileName(path), src)
	if err != nil {
		return nil, job.Fail(job.ClassError, codeBadSetting, "%v", err)
	}
	return settings, nil
}
