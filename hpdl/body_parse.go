package hpdl

import (
	"maps"
	"slices"
	"strings"
)

// ParseAction reads the XML that Node.Resolve returned, with no check against a schema. Positions
// in the result are those in xml, and name no file.
func ParseAction(xml string) (Body, error) {
	e, err := ReadXML("", []byte(xml))
	if err != nil {
		return nil, err
	}
	body := bodyOf(e)
	if body == nil {
		return nil, Errorf(E0723, e.Pos(), "<%s> is not an action type%s", e.Name(),
			DidYouMean(e.Name(), slices.Sorted(maps.Keys(bodyReaders))))
	}
	return body, nil
}

// bodyOf returns nil if e is in one of Oozie's namespaces, or in none, and is not an action.
func bodyOf(e Element) Body {
	if ns := e.Namespace(); ns != "" && schemas()[ns] == nil {
		return &Custom{Element: e}
	}
	if read := bodyReaders[e.Name()]; read != nil {
		return read(e)
	}
	return nil
}

var bodyReaders = map[string]func(Element) Body{
	"fs": func(e Element) Body {
		return &FS{NameNode: e.value("name-node"), JobXML: e.values("job-xml"),
			Configuration: configurationOf(e), Commands: commandsOf(e)}
	},
	"sub-workflow": func(e Element) Body {
		return &SubWorkflow{AppPath: e.value("app-path"), Configuration: configurationOf(e),
			PropagateConfiguration: e.Child("propagate-configuration").Present()}
	},
	"shell": func(e Element) Body {
		return &Shell{Launch: launchOf(e), Exec: e.value("exec"), Arguments: e.values("argument"), EnvVars: e.values("env-var")}
	},
	"java": func(e Element) Body {
		return &Java{Launch: launchOf(e), MainClass: e.value("main-class"), Args: e.values("arg"),
			JavaOpts: append(e.values("java-opts"), e.values("java-opt")...)}
	},
	"map-reduce": mapReduceOf,
	"pig": func(e Element) Body {
		return &Pig{Launch: launchOf(e), Script: e.value("script"), Params: e.values("param"), Arguments: e.values("argument")}
	},
	"hive": func(e Element) Body {
		return &Hive{Launch: launchOf(e), Script: e.value("script"), Query: e.Child("query").Text(),
			Params: e.values("param"), Arguments: e.values("argument")}
	},
	"hive2": func(e Element) Body {
		return &Hive2{Launch: launchOf(e), JDBCURL: e.value("jdbc-url"), Password: e.value("password"),
			Script: e.value("script"), Query: e.Child("query").Text(),
			Params: e.values("param"), Arguments: e.values("argument")}
	},
	"spark": func(e Element) Body {
		return &Spark{Launch: launchOf(e), Master: e.value("master"), Mode: e.value("mode"), Name: e.value("name"),
			Class: e.value("class"), Jar: e.value("jar"), SparkOpts: e.value("spark-opts"), Args: e.values("arg")}
	},
	"sqoop": func(e Element) Body {
		return &Sqoop{Launch: launchOf(e), Command: e.value("command"), Args: e.values("arg")}
	},
	"distcp": func(e Element) Body {
		return &DistCp{Launch: launchOf(e), JavaOpts: e.value("java-opts"), Args: e.values("arg")}
	},
	"git": func(e Element) Body {
		return &Git{Launch: launchOf(e), GitURI: e.value("git-uri"), Branch: e.value("branch"),
			KeyPath: e.value("key-path"), DestinationURI: e.value("destination-uri")}
	},
	"ssh": func(e Element) Body {
		return &SSH{Host: e.value("host"), Command: e.Child("command").Text(),
			Args:         append(each(e, "args", Element.Text), each(e, "arg", Element.Text)...),
			PreserveArgs: e.Child("arg").Present(), CaptureOutput: e.Child("capture-output").Present()}
	},
	"email": func(e Element) Body {
		// The email of workflow schema 0.1 calls its body <message>.
		return &Email{To: e.value("to"), CC: e.value("cc"), BCC: e.value("bcc"), Subject: e.value("subject"),
			Body: e.value("body").or(e.value("message")), ContentType: e.value("content_type"), Attachment: e.value("attachment")}
	},
}

func launchOf(e Element) Launch {
	return Launch{
		ResourceManager: resourceManagerOf(e).trimmed(),
		NameNode:        e.value("name-node"),
		Prepare:         commandsOf(e.Child("prepare")),
		JobXML:          e.values("job-xml"),
		Configuration:   append(launcherOf(e), configurationOf(e)...),
		Files:           e.values("file"),
		Archives:        e.values("archive"),
		CaptureOutput:   e.Child("capture-output").Present(),
	}
}

func resourceManagerOf(e Element) Element {
	if rm := e.Child("resource-manager"); rm.Present() {
		return rm
	}
	return e.Child("job-tracker")
}

func mapReduceOf(e Element) Body {
	mr := &MapReduce{Launch: launchOf(e), ConfigClass: e.value("config-class")}
	if s := e.Child("streaming"); s.Present() {
		mr.Streaming = &Streaming{Mapper: s.value("mapper"), Reducer: s.value("reducer"), RecordReader: s.value("record-reader"),
			RecordReaderMappings: s.values("record-reader-mapping"), Env: s.values("env")}
	} else if p := e.Child("pipes"); p.Present() {
		mr.Pipes = &Pipes{Map: p.value("map"), Reduce: p.value("reduce"), InputFormat: p.value("inputformat"),
			Partitioner: p.value("partitioner"), Writer: p.value("writer"), Program: p.value("program")}
	}
	return mr
}

func commandsOf(parent Element) []FSCommand {
	var commands []FSCommand
	for e := range parent.Children() {
		c := FSCommand{Op: FSOp(e.Name()), Pos: e.Pos(), Path: e.Attr("path").Trim()}
		switch c.Op {
		case Mkdir, Touchz:
		case Delete:
			c.SkipTrash = e.Attr("skip-trash").Value != "false"
		case Move:
			c.Path, c.Target = e.Attr("source").Trim(), e.Attr("target").Trim()
		case Chmod, Chgrp:
			dirFiles := e.Attr("dir-files")
			c.Permissions, c.Group = e.Attr("permissions").Trim(), e.Attr("group")
			c.DirFiles = !dirFiles.Present() || strings.EqualFold(dirFiles.Value, "true")
			c.Recursive = e.Child("recursive").Present()
		case Setrep:
			c.ReplicationFactor = e.Attr("replication-factor").Trim()
		default:
			continue
		}
		commands = append(commands, c)
	}
	return commands
}
