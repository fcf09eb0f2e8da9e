package action

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/filesystem"
	"howdah/internal/launch"
)

// cached is a resource that goes in the distributed cache of child jobs.
type cached struct {
	launch.Resource
	// library is a jar that was not renamed, which joins their class path.
	library bool
	// shared is a file of the sharelib.
	shared bool
}

// uri is the resource as Hadoop and Spark take it in a list.
func (c cached) uri() string {
	uri := url.URL{Scheme: c.Source.Scheme(), Host: c.Source.Authority(), Path: c.Source.Name()}
	if c.Name != c.Source.Base() {
		uri.Fragment = c.Name
	}
	return listedURI(uri)
}

func listedURI(uri url.URL) string { return strings.ReplaceAll(uri.String(), ",", "%2C") }

// gather fills the working directory: the action's files and archives, the application's libraries, the action's, and the
// sharelib's. Of two with one name the first is kept. The sharelib's default is empty for a type that has none.
func (l *launching) gather(ctx context.Context, defaultSharelib string) error {
	if err := l.addNamed(ctx, l.shared.Files, false); err != nil {
		return err
	}
	if err := l.addNamed(ctx, l.shared.Archives, true); err != nil {
		return err
	}
	for _, library := range l.App.Libraries {
		l.cache(launch.Resource{Source: library, Name: library.Base()}, false)
	}
	if err := l.addSharelibs(ctx, defaultSharelib); err != nil {
		return err
	}
	used := map[string]bool{}
	for _, resource := range l.spec.Resources {
		used[resource.Name] = true
	}
	l.cached = slices.DeleteFunc(l.cached, func(c cached) bool {
		shadowed := used[c.Name]
		used[c.Name] = true
		return shadowed
	})
	var files, uploads, archives, libraries []string
	for _, c := range l.cached {
		l.spec.Resources = append(l.spec.Resources, c.Resource)
		switch {
		case c.shared && !l.onYARN():
			// A local job runs in the JVM that has these already.
		case c.Archive:
			archives = append(archives, c.uri())
		case l.onYARN() && c.Source.Scheme() == filesystem.LocalScheme:
			// No node can read the server's disk, so the JVM that submits a job uploads its own copy.
			uploads = append(uploads, listedURI(url.URL{Scheme: filesystem.LocalScheme, Path: "/proc/self/cwd/" + c.Name}))
		default:
			files = append(files, c.uri())
			if c.library {
				libraries = append(libraries, c.Source.String())
			}
		}
	}
	l.conf.extend("mapreduce.job.cache.files", files...)
	l.conf.extend("tmpfiles", uploads...)
	l.conf.extend("mapreduce.job.cache.archives", archives...)
	l.conf.extend("mapreduce.job.classpath.files", libraries...)
	return nil
}

func (l *launching) cache(resource launch.Resource, shared bool) {
	library := isJar(resource) && resource.Name == resource.Source.Base() && !strings.Contains(resource.Source.Name(), ",")
	l.cached = append(l.cached, cached{Resource: resource, library: library, shared: shared})
}

func isJar(resource launch.Resource) bool {
	return !resource.Archive && strings.HasSuffix(strings.ToLower(resource.Name), ".jar")
}

// addNamed adds <file> or <archive> elements, each a list of path or path#name.
func (l *launching) addNamed(ctx context.Context, elements []hpdl.Text, archive bool) error {
	for _, element := range elements {
		for _, entry := range props.SplitList(element.Value) {
			text, name, _ := strings.Cut(entry, "#")
			source, err := l.existing(ctx, text)
			if err != nil {
				return fileFailure(ctx, "cannot use "+entry, err)
			}
			if name == "" {
				name = source.Base()
			}
			l.cache(launch.Resource{Source: source, Name: name, Archive: archive}, false)
		}
	}
	return nil
}

// addScript brings a <script> into the working directory, and returns its name there. It is called before gather.
func (l *launching) addScript(ctx context.Context, script hpdl.Text) (string, error) {
	if jobType := l.App.JobType; jobType != "" {
		l.generate(script.Value, []byte(l.App.Properties.Get(jobType.ScriptProperty())+"\n"))
		return script.Value, nil
	}
	source, err := l.existing(ctx, script.Value)
	if err != nil {
		return "", fileFailure(ctx, "cannot use the script "+script.Value, err)
	}
	l.spec.Resources = append(l.spec.Resources, launch.Resource{Source: source, Name: source.Base()})
	return source.Base(), nil
}

func (l *launching) existing(ctx context.Context, text string) (filesystem.Path, error) {
	path, err := l.App.Locate(text)
	if err != nil {
		return path, err
	}
	fsys, err := l.place.Files.For(ctx, l.place.User, path)
	if err == nil {
		_, err = fsys.Stat(ctx, path)
	}
	return path, err
}

// resource returns what has a name in the working directory.
func (l *launching) resource(name string) (launch.Resource, bool) {
	at := slices.IndexFunc(l.spec.Resources, func(r launch.Resource) bool { return r.Name == name })
	if at < 0 {
		return launch.Resource{}, false
	}
	return l.spec.Resources[at], true
}

// generate writes a file in the working directory, unless the action brings its own.
func (l *launching) generate(name string, content []byte) {
	if _, brought := l.resource(name); !brought {
		l.spec.Files = append(l.spec.Files, launch.File{Name: name, Content: content})
	}
}

func (l *launching) generateXML(name string, conf *hadoopConf) error {
	xml, err := conf.xml()
	l.generate(name, xml)
	return err
}

// generateSiteFiles makes dir a Hadoop configuration folder with the action's configuration.
func (l *launching) generateSiteFiles(dir string) error {
	xml, err := l.conf.xml()
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"} {
		l.generate(dir+name, xml)
	}
	return err
}
