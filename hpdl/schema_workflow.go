package hpdl

func workflowRules(v version) []*rule {
	name, to := attr("name", nodeName), attr("to", nodeName)
	switchRule := element("switch",
		atLeast(1, element("case", to, optAttr("condition", anyText), anyText).checked(checkCase)),
		one(element("default", to)))
	message := one(text("message"))
	message.ifMissing = "Howdah ends the job with an empty message"
	kill := element("kill", name, message)

	bodies := builtInRules(v)
	body := slot{min: 1, foreign: &wildcard{}}
	for _, r := range bodies {
		body.choices = append(body.choices, choice{r, 1})
	}
	sla := when(v >= "0.2", slaSlot(v >= "0.5"))
	action := element("action", name,
		when(v >= "0.2.5", optAttr("cred", anyText)),
		when(v >= "0.3", optAttr("retry-max", anyText), optAttr("retry-interval", anyText)),
		when(v >= "0.5", optAttr("retry-policy", anyText)),
		body, one(element("ok", to)), one(element("error", to)), sla)

	global := element("global", addresses(false, v >= "1.0"), when(v >= "1.0", launcher()), texts("job-xml*"), mergedConfiguration{})
	credential := element("credential", attr("name", anyText), attr("type", anyText), many(property()))
	app := element("workflow-app", attr("name", anyText),
		when(v >= "0.4", parameters(), opt(global)),
		when(v >= "0.2.5", opt(element("credentials", many(credential)))),
		one(element("start", to)),
		anyOf(action, kill,
			element("decision", name, one(switchRule)),
			element("fork", name, atLeast(2, element("path", attr("start", nodeName)))),
			element("join", name, to, optAttr("fork", nodeName))),
		one(element("end", name)), sla)

	roots := []*rule{app, switchRule, kill}
	for _, r := range bodies {
		if r.name != "http" && r.name != "email" {
			roots = append(roots, r)
		}
	}
	return roots
}

// builtInRules are the actions of the workflow's own namespace.
func builtInRules(v version) []*rule {
	head := parts{addresses(v < "0.4", v >= "1.0"), prepare(v == "0.5")}
	settings := parts{when(v >= "1.0", launcher()), jobXML(v >= "0.4"), mergedConfiguration{}}
	javaOpts := opt(text("java-opts"))
	if v >= "0.4" {
		javaOpts = either(javaOpts, many(text("java-opt")))
	}
	rules := []*rule{
		element("map-reduce", head,
			either(opt(element("streaming", texts("mapper? reducer? record-reader? record-reader-mapping* env*"))),
				opt(element("pipes", texts("map? reduce? inputformat? partitioner? writer? program?")))),
			settings, when(v >= "0.5", texts("config-class?")), texts("file* archive*")),
		element("pig", head, settings, texts("script param*"), when(v >= "0.2", texts("argument*")), texts("file* archive*")),
		element("sub-workflow", texts("app-path"), opt(element("propagate-configuration")), mergedConfiguration{}),
		element("fs", when(v >= "0.4", texts("name-node? job-xml*"), mergedConfiguration{}), anyOf(fsCommandRules(v)...)),
		element("java", head, settings, texts("main-class"), javaOpts, texts("arg* file* archive*"), captureOutput()),
	}
	if v == "0.1" {
		rules = append(rules, sshRules(v)[0],
			element("email", texts("to subject message?")),
			element("http", texts("http-url"), opt(element("post", attr("content-type", anyText), anyText)),
				either(one(element("wait")), one(element("continue"))), one(element("capture-output"))))
	}
	return rules
}

func fsCommandRules(v version) []*rule {
	path := attr("path", anyText)
	tree := parts{optAttr("dir-files", anyText), when(v >= "0.4", opt(element("recursive")))}
	rules := []*rule{
		deleteRule(v == "0.5"),
		element("mkdir", path),
		element("move", attr("source", anyText), attr("target", anyText)),
		element("chmod", path, attr("permissions", anyText), tree),
	}
	if v >= "0.4" {
		rules = append(rules, element("touchz", path))
	}
	if v >= "0.4.5" {
		rules = append(rules, element("chgrp", path, attr("group", anyText), tree))
	}
	if v == "0.5" {
		rules = append(rules, element("setrep", path, attr("replication-factor", short)))
	}
	return rules
}

func deleteRule(skipTrash bool) *rule {
	return element("delete", attr("path", anyText), when(skipTrash, optAttr("skip-trash", boolean)))
}

func slaRules(v version) []*rule {
	if v == "0.1" {
		return []*rule{element("info", texts(`app-name nominal-time should-start should-end parent-client-id? parent-sla-id?
			notification-msg? alert-contact dev-contact qa-contact se-contact alert-frequency? alert-percentage? upstream-apps?`))}
	}
	return []*rule{element("info", texts(`nominal-time should-start? should-end max-duration? alert-events? alert-contact?
		notification-msg? upstream-apps?`))}
}

// slaSlot takes an SLA block of version 0.1 or, if both is set, of either version.
func slaSlot(both bool) slot {
	if both {
		return slot{foreign: &wildcard{[]version{"0.1", "0.2"}}}
	}
	return slot{foreign: &wildcard{[]version{"0.1"}}}
}

func property() *rule { return element("property", texts("name value description?")) }

func configuration() *rule { return element("configuration", atLeast(1, property())) }

func parameters() slot {
	return opt(element("parameters", atLeast(1, element("property", texts("name value? description?")))))
}

// checkCase reads condition="..." as the case's text, unless the case has both.
func checkCase(e Element, r *report) {
	condition := e.Attr("condition")
	if !condition.Present() {
		return
	}
	if e.trimmed().Value != "" {
		r.errorf(E0701, condition.Pos, "<case> has both a condition attribute and text; keep only the text")
		return
	}
	r.tolerate(condition.Pos, `Oozie has no condition attribute; Howdah reads it as the test, which belongs in the text: <case to="...">${...}</case>`)
}
