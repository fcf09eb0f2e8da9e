package hpdl

// Datasets is a <datasets> element, in a coordinator or in a file of its own. Oozie never reads an
// <async-dataset>, so those are left out.
type Datasets struct {
	Includes []Text
	Datasets []Dataset
}

// Dataset is a <dataset>. Its values are trimmed, and none is evaluated.
type Dataset struct {
	Pos                              Pos
	Name, Frequency, InitialInstance Text
	// Timezone may be left out, on the same terms as a coordinator's; the date is InitialInstance.
	Timezone    Text
	URITemplate Text
	// DoneFlag means _SUCCESS if it is not Present, and the URI itself if it is empty.
	DoneFlag Text
}

// ParseDatasets reads a file that a coordinator includes. Oozie holds such a file to no schema, and
// overlooks what it does not know; so only what it cannot do without is an error. The result is nil
// only if the diagnostics have errors.
func ParseDatasets(file string, src []byte) (*Datasets, Diagnostics) {
	r := &report{}
	root, ok := readRoot(file, src, r)
	if !ok {
		r.recode(E0701, E0700)
		r.recode(E0803, E0700)
		return nil, r.found
	}
	if first := root.Child("dataset"); first.Namespace() != "" {
		r.tolerate(first.Pos(), "Oozie overlooks the datasets of an included file that has a namespace, and Howdah reads them; remove the xmlns")
	}
	for e := range root.Children() {
		if e.Name() == "dataset" {
			checkIncludedDataset(e, r)
		}
	}
	return new(datasetsOf(root)), r.found
}

func checkIncludedDataset(e Element, r *report) {
	for _, name := range []string{"frequency", "initial-instance"} {
		if !e.Attr(name).Present() {
			r.errorf(E1003, e.Pos(), "<dataset> lacks the attribute %q", name)
		}
	}
	checkDatasetZone(e, r)
	r.recode(E0701, E1003)
	if !e.Child("uri-template").Present() {
		r.errorf(E0803, e.Pos(), "<dataset> lacks <uri-template>; %s", wholeURI)
	}
}

func datasetsOf(parent Element) Datasets {
	return Datasets{
		Includes: parent.values("include"),
		Datasets: each(parent, "dataset", func(e Element) Dataset {
			return Dataset{Pos: e.Pos(), Name: e.Attr("name"), Frequency: e.Attr("frequency").Trim(),
				InitialInstance: e.Attr("initial-instance").Trim(), Timezone: e.Attr("timezone").Trim(),
				URITemplate: e.value("uri-template"), DoneFlag: e.value("done-flag")}
		}),
	}
}
