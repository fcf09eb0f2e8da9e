package hpdl

import "strings"

func coordinatorRules(v version) []*rule {
	name, dataset := attr("name", identifier), attr("dataset", anyText)
	datasets := element("datasets", texts("include*"), anyOf(
		element("dataset", name, attr("frequency", anyText), attr("initial-instance", anyText), optAttr("timezone", anyText),
			texts("uri-template done-flag?")).checked(checkDatasetZone),
		element("async-dataset", name, attr("sequence-type", anyText), attr("initial-version", anyText), texts("uri-template"))))

	dataIn := element("data-in", name, dataset,
		either(atLeast(1, text("instance")), one(text("start-instance"))), texts("end-instance?")).checked(checkRange)
	dataOut := element("data-out", name, dataset, when(v >= "0.4", optAttr("nocleanup", boolean)), texts("instance"))
	inputs := atLeast(1, dataIn)
	and, or, logic := inputLogicRules()
	if v >= "0.5" {
		inputs = either(inputs, either(opt(and), opt(or)))
	}

	app := element("coordinator-app",
		attr("name", anyText), attr("frequency", anyText), attr("start", anyText), attr("end", anyText), optAttr("timezone", anyText),
		when(v >= "0.4", parameters()),
		opt(element("controls", texts("timeout? concurrency? execution?"), when(v >= "0.2", texts("throttle?")))),
		opt(datasets),
		opt(element("input-events", inputs)),
		when(v >= "0.5", opt(element("input-logic", logic))),
		opt(element("output-events", atLeast(1, dataOut))),
		one(element("action", one(element("workflow", texts("app-path"), opt(configuration()))), slaSlot(v >= "0.4"))),
	).checked(func(e Element, r *report) { checkZone(e, r, "start", "end") })
	return []*rule{app, datasets}
}

// inputLogicRules returns <and>, <or>, and the slot that they and <input-logic> have.
func inputLogicRules() (and, or *rule, operands slot) {
	options := parts{optAttr("name", anyText), optAttr("min", anyText), optAttr("wait", anyText)}
	dataIn := element("data-in", options, attr("dataset", anyText))
	combine := element("combine", options, many(dataIn)).checked(func(e Element, r *report) {
		if len(e.values("data-in")) == 1 {
			r.errorf(E0701, e.Pos(), "<combine> needs at least 2 of <data-in>")
		}
	})
	and, or = element("and", options), element("or", options)
	operands = anyOf(and, or, combine, dataIn)
	operands.addTo(and)
	operands.addTo(or)
	return and, or, operands
}

func checkRange(e Element, r *report) {
	switch start, end := e.Child("start-instance"), e.Child("end-instance"); {
	case start.Present() && !end.Present():
		r.errorf(E0701, e.Pos(), "<data-in> has a <start-instance> and lacks the <end-instance>")
	case end.Present() && !start.Present() && e.Child("instance").Present():
		r.errorf(E0701, end.Pos(), "<data-in> cannot hold both <instance> and <end-instance>; list instances, or give a range")
	}
}

func checkDatasetZone(e Element, r *report) { checkZone(e, r, "initial-instance") }

// checkZone lets the timezone be left out, unless one of the dates is plainly not in UTC.
func checkZone(e Element, r *report, dates ...string) {
	if e.Attr("timezone").Present() {
		return
	}
	for _, name := range dates {
		if date := e.Attr(name).Trim().Value; date != "" && !strings.HasSuffix(date, "Z") && !strings.HasSuffix(date, "}") {
			r.errorf(E0701, e.Pos(), `<%s> lacks the attribute "timezone", and its %s does not end in Z; add one, such as timezone="Asia/Shanghai"`, e.Name(), name)
			return
		}
	}
	r.tolerate(e.Pos(), `Oozie needs a timezone in <%s>; Howdah takes UTC if its dates end in Z`, e.Name())
}

func bundleRules(v version) []*rule {
	name := attr("name", identifier)
	if v >= "0.2" {
		name = attr("name", anyText)
	}
	return []*rule{element("bundle-app", attr("name", anyText),
		when(v >= "0.2", parameters()),
		opt(element("controls", texts("kick-off-time?"))),
		atLeast(1, element("coordinator", name, optAttr("critical", anyText), when(v >= "0.2", optAttr("enabled", anyText)),
			texts("app-path"), opt(configuration()))))}
}
