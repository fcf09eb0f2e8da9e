package hpdl

// Bundle is a <bundle-app>. None of its values is evaluated.
type Bundle struct {
	Pos          Pos
	Version      string // of the schema, "0.1" or "0.2"
	Name         Text
	Parameters   []Parameter
	KickOffTime  Text
	Coordinators []BundleCoordinator
}

// BundleCoordinator is one <coordinator> of a bundle.
type BundleCoordinator struct {
	Pos               Pos
	Name              Text
	Critical, Enabled Text // each may be left out
	AppPath           Text
	Configuration     Configuration
}

// ParseBundle reads a <bundle-app> and holds it to its schema. That the coordinators' names differ
// is for the caller to check, once they are evaluated. The bundle is nil only if the diagnostics
// have errors.
func ParseBundle(file string, src []byte, opts Options) (*Bundle, Diagnostics) {
	r := &report{}
	root, s := readDocument(file, src, "bundle", "bundle-app", validator{report: r})
	if s == nil {
		r.recode(E0803, E0701)
		return nil, r.found
	}
	b := &Bundle{
		Pos: root.Pos(), Version: string(s.version), Name: root.Attr("name"),
		Parameters:  parametersOf(root, opts, r),
		KickOffTime: root.Child("controls").value("kick-off-time"),
		Coordinators: each(root, "coordinator", func(e Element) BundleCoordinator {
			return BundleCoordinator{Pos: e.Pos(), Name: e.Attr("name"), Critical: e.Attr("critical"), Enabled: e.Attr("enabled"),
				AppPath: e.value("app-path"), Configuration: configurationOf(e)}
		}),
	}
	r.recode(E0738, E1310)
	r.recode(E0739, E1310)
	return b, r.found
}
