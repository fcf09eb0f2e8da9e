package hpdl

func shellRules(v version) []*rule {
	return []*rule{element("shell", tolerant(addresses(v < "0.3", v >= "1.0")), launchSettings(v, v >= "0.2"),
		texts("exec argument* env-var* file* archive*"), captureOutput())}
}

func sparkRules(v version) []*rule {
	return []*rule{element("spark", tolerant(addresses(v < "0.2", v >= "1.0")), launchSettings(v, true),
		texts("master mode? name class? jar spark-opts? arg*"), when(v >= "0.2", texts("file* archive*")))}
}

func hiveRules(v version) []*rule {
	return []*rule{element("hive", addresses(v < "0.4", v >= "1.0"), launchSettings(v, v >= "0.3"),
		script(v >= "0.6"), texts("param*"), when(v >= "0.5", texts("argument*")), texts("file* archive*"))}
}

func hive2Rules(v version) []*rule {
	return []*rule{element("hive2", addresses(false, v >= "1.0"), launchSettings(v, true),
		texts("jdbc-url password?"), script(v >= "0.2"), texts("param* argument* file* archive*"))}
}

func sqoopRules(v version) []*rule {
	return []*rule{element("sqoop", addresses(v < "0.4", v >= "1.0"), launchSettings(v, v >= "0.3"),
		either(one(text("command")), atLeast(1, text("arg"))), texts("file* archive*"))}
}

func distcpRules(v version) []*rule {
	return []*rule{element("distcp", addresses(v < "0.2", v >= "1.0"), prepare(false), when(v >= "1.0", launcher()),
		mergedConfiguration{}, texts("java-opts? arg*"))}
}

func gitRules(version) []*rule {
	return []*rule{element("git", texts("resource-manager? name-node"), prepare(false),
		texts("git-uri branch? key-path? destination-uri"), mergedConfiguration{})}
}

func emailRules(v version) []*rule {
	if v == "0.1" {
		return []*rule{element("email", texts("to cc? subject body"))}
	}
	return []*rule{element("email", texts("to cc? bcc? subject body content_type? attachment?"))}
}

func sshRules(v version) []*rule {
	args := many(text("args"))
	if v >= "0.2" {
		args = either(args, many(text("arg")))
	}
	return []*rule{element("ssh", texts("host command"), args, captureOutput())}
}

// addresses are the resource manager and the name node. Old schemas require them; new ones know
// <job-tracker> also as <resource-manager>.
func addresses(required, newName bool) parts {
	switch {
	case required:
		return texts("job-tracker name-node")
	case newName:
		return parts{either(opt(text("job-tracker")), opt(text("resource-manager"))), opt(text("name-node"))}
	}
	return texts("job-tracker? name-node?")
}

// tolerant lets required addresses be left out, with a warning.
func tolerant(addresses parts) parts {
	for i, p := range addresses {
		s := p.(slot)
		s.ifMissing = "Howdah takes it from <global> or the server's settings"
		addresses[i] = s
	}
	return addresses
}

// launchSettings is what most action schemas have after the addresses.
func launchSettings(v version, manyJobXML bool) parts {
	return parts{prepare(false), when(v >= "1.0", launcher()), jobXML(manyJobXML), mergedConfiguration{}}
}

func prepare(skipTrash bool) slot {
	s := opt(element("prepare", many(deleteRule(skipTrash)), many(element("mkdir", attr("path", anyText)))))
	s.floats = true
	return s
}

func launcher() slot {
	return opt(element("launcher", anyOf(element("memory.mb", unsignedInt), element("vcores", unsignedInt),
		text("java-opts"), text("env"), text("queue"), text("sharelib"), text("view-acl"), text("modify-acl"))))
}

func jobXML(several bool) slot {
	if several {
		return many(text("job-xml"))
	}
	return opt(text("job-xml"))
}

func script(orQuery bool) slot {
	if orQuery {
		return either(one(text("script")), one(text("query")))
	}
	return one(text("script"))
}

func captureOutput() slot { return opt(element("capture-output")) }

// mergedConfiguration is Oozie's one optional <configuration>, where Howdah takes several, anywhere.
type mergedConfiguration struct{}

func (mergedConfiguration) addTo(r *rule) {
	s := many(configuration())
	s.floats = true
	s.addTo(r)
	r.check = checkConfigurations
}

// checkConfigurations refuses a property to which two blocks give different values. Within one
// block Oozie lets the last value win.
func checkConfigurations(e Element, r *report) {
	blocks := each(e, "configuration", func(block Element) Element { return block })
	if len(blocks) < 2 {
		return
	}
	r.tolerate(blocks[1].Pos(), "Oozie allows one <configuration> in <%s>; Howdah merges them", e.Name())
	earlier := map[string]Property{}
	for _, block := range blocks {
		for _, p := range merge(propertiesOf(block)) {
			if first, ok := earlier[p.Name.Value]; !ok {
				earlier[p.Name.Value] = p
			} else if first.Value.Value != p.Value.Value {
				r.errorf(E0701, p.Name.Pos, "property %s has another value in the <configuration> before, on line %d; keep one", quote(p.Name.Value), first.Name.Line)
			}
		}
	}
}
