package action

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/launch"
	"howdah/internal/runner"
)

// LocalRunner is the address of the worker's own machine.
const LocalRunner = "local"

const (
	actionConfFile = "action.xml"
	// Captured output may be this large, or as large as oozie.action.max.output.data says, up to the ceiling.
	captureLimit   = 1 << 20
	captureCeiling = 16 << 20
)

// Launching is what the server gives the actions that run in a launcher.
type Launching struct {
	// Runner returns the runner at an address. A *job.Failure from it fails the action.
	Runner func(address string) (runner.Runner, error)
}

// Launch is an action's work, ready for a runner. It is stored with the attempt.
type Launch struct {
	Type string `json:"type"`
	// Runner is the address at which the work runs.
	Runner string      `json:"runner"`
	Spec   launch.Spec `json:"spec"`
	// Keep leaves the working directory in place afterwards.
	Keep bool `json:"keep,omitempty"`
}

// launching is a launcher action while its spec is put together.
type launching struct {
	*Attempt
	shared *hpdl.Launch
	// conf becomes action.xml.
	conf *props.Set
	spec launch.Spec
	// place is where the action's paths without a scheme lie.
	place app.Place
}

// Prepare turns an action into a launch, and runs its <prepare>. Whatever can be refused is refused before that deletes anything.
func Prepare(ctx context.Context, a *Attempt, body hpdl.Launched) (Launch, error) {
	l, err := newLaunching(ctx, a, body.Shared())
	if err != nil {
		return Launch{}, err
	}
	switch body := body.(type) {
	case *hpdl.Shell:
		err = l.shell(body)
	default:
		err = unsupported(a)
	}
	if err != nil {
		return Launch{}, err
	}
	work := Launch{Type: a.Node.Action.Type, Runner: LocalRunner, Keep: app.Flag(a.App.Properties, "oozie.action.keep.action.dir", false)}
	if address := l.shared.ResourceManager; address.Value != "" {
		if err := app.CheckAddress(hpdl.Text{Value: address.Value}); err != nil {
			return Launch{}, job.Fail(job.ClassError, codeBadSetting, "%v", err)
		}
		work.Runner = RunnerAddress(address.Value, l.place.Root)
	}
	if _, err := a.Launching.Runner(work.Runner); err != nil {
		return Launch{}, err
	}
	if work.Spec, err = l.finish(ctx); err != nil {
		return Launch{}, err
	}
	return work, a.prepare(ctx, l.place, l.shared.Prepare, l.conf)
}

func unsupported(a *Attempt) error {
	return job.Fail(job.ClassFailed, codeUnsupported, "this release of Howdah cannot run %s actions", a.Node.Action.Type)
}

func newLaunching(ctx context.Context, a *Attempt, shared *hpdl.Launch) (*launching, error) {
	l := &launching{Attempt: a, shared: shared, place: a.App.Place}
	root, err := nameNode(shared.NameNode)
	if err != nil {
		return nil, err
	}
	if !root.IsZero() {
		l.place.Root = root
	}
	if l.conf, err = a.configuration(ctx, shared.JobXML, shared.Configuration); err != nil {
		return nil, err
	}
	l.conf.Put("oozie.job.id", string(a.Key.ID))
	l.conf.Put("oozie.action.id", a.Key.ID.Action(a.Key.Node))
	l.spec.Name = fmt.Sprintf("oozie:launcher:T=%s:W=%s:A=%s:ID=%s", a.Node.Action.Type, a.App.Name, a.Key.Node, a.Key.ID)
	l.spec.Env = map[string]launch.Text{}
	return l, l.checkCredentials()
}

// checkCredentials refuses a cred attribute that names no <credential>.
func (l *launching) checkCredentials() error {
	const skip = "oozie.credentials.skip"
	if app.Flag(l.conf, skip, app.Flag(l.App.Properties, skip, false)) {
		return nil
	}
	defined := map[string]bool{}
	for _, credential := range l.App.Model.Credentials {
		defined[strings.ToLower(credential.Name.Value)] = true
	}
	for _, name := range app.SplitList(l.Node.Action.Cred.Value) {
		if !defined[strings.ToLower(name)] {
			return job.Fail(job.ClassError, codeCredential, "%s: cred names %q, which <credentials> does not define", l.Node.Action.Cred.Pos, name)
		}
	}
	return nil
}

// capture asks for the action's output, if it has <capture-output/>. An empty file name means standard output.
func (l *launching) capture(file string) {
	if l.shared.CaptureOutput {
		asked, _ := strconv.ParseInt(l.conf.Get("oozie.action.max.output.data"), 10, 64)
		l.spec.Capture = &launch.Capture{File: file, Limit: min(max(asked, captureLimit), captureCeiling)}
	}
}

// finish adds the files of the working directory.
func (l *launching) finish(ctx context.Context) (launch.Spec, error) {
	xml, err := l.conf.XML()
	if err != nil {
		return l.spec, job.Fail(job.ClassFailed, codeBadSetting, "%v", err)
	}
	l.spec.Files = append(l.spec.Files, launch.File{Name: actionConfFile, Content: []byte(xml)})
	if err := l.addNamed(ctx, l.shared.Files, false); err != nil {
		return l.spec, err
	}
	if err := l.addNamed(ctx, l.shared.Archives, true); err != nil {
		return l.spec, err
	}
	l.addLibraries(l.App.Libraries)
	for _, dir := range app.SplitList(l.conf.Get("oozie.launcher.oozie.libpath")) {
		libraries, err := l.place.List(ctx, dir)
		if err != nil {
			return l.spec, fileFailure(ctx, "cannot list oozie.launcher.oozie.libpath", err)
		}
		l.addLibraries(libraries)
	}
	if err := l.spec.Validate(); err != nil {
		return l.spec, job.Fail(job.ClassFailed, codeBadSetting, "%v", err)
	}
	return l.spec, nil
}

func (l *launching) addLibraries(libraries []filesystem.Path) {
	for _, library := range libraries {
		l.spec.Resources = append(l.spec.Resources, launch.Resource{Source: library, Name: library.Base()})
	}
}

// addNamed adds <file> or <archive> elements, each a list of path or path#name.
func (l *launching) addNamed(ctx context.Context, elements []hpdl.Text, archive bool) error {
	for _, element := range elements {
		for _, entry := range app.SplitList(element.Value) {
			text, name, _ := strings.Cut(entry, "#")
			source, err := l.existing(ctx, text)
			if err != nil {
				return fileFailure(ctx, "cannot use "+entry, err)
			}
			if name == "" {
				name = source.Base()
			}
			l.spec.Resources = append(l.spec.Resources, launch.Resource{Source: source, Name: name, Archive: archive})
		}
	}
	return nil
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
