package props

import (
	"regexp"
	"strconv"

	"howdah/hpdl"
)

// ParseXML reads a Hadoop configuration, such as job.xml or the body of a submission,
// with names and values trimmed. As in Oozie, the last value wins unless it is empty, <final> means
// nothing, a <configuration> may hold others, and XInclude is refused. A property that has a
// <source>file:line</source> takes that as its position. The error, if any, is an hpdl.Diagnostic.
func ParseXML(file string, src []byte) (*Set, error) {
	s, err := ParseUntrimmedXML(file, src)
	if err != nil {
		return nil, err
	}
	return s.Trim(), nil
}

// ParseUntrimmedXML is ParseXML for a job-xml or config-default.xml file, whose values Oozie does not trim: a
// separator may be one space.
func ParseUntrimmedXML(file string, src []byte) (*Set, error) {
	root, err := hpdl.ReadXML(file, src)
	if err != nil {
		return nil, err
	}
	if root.Name() != "configuration" {
		return nil, hpdl.Errorf(hpdl.CodeBadConfiguration, root.Pos(), "the root element is <%s>, and must be <configuration>", root.Name())
	}
	s := &Set{}
	if err := s.addConfiguration(root); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Set) addConfiguration(configuration hpdl.Element) error {
	for e := range configuration.Children() {
		switch e.Name() {
		case "property":
			s.addProperty(e)
		case "configuration":
			if err := s.addConfiguration(e); err != nil {
				return err
			}
		case "include":
			return hpdl.Errorf(hpdl.CodeBadConfiguration, e.Pos(), "XInclude is not supported, as in Oozie; copy the properties into this file")
		default:
			return hpdl.Errorf(hpdl.CodeBadConfiguration, e.Pos(), "<configuration> holds only <property> elements, not <%s>", e.Name())
		}
	}
	return nil
}

var fileAndLine = regexp.MustCompile(`(?s)^(.+):([0-9]+)$`)

func (s *Set) addProperty(property hpdl.Element) {
	var name, value hpdl.Text
	var source hpdl.Pos
	for e := range property.Children() {
		switch text := e.Text(); e.Name() {
		case "name":
			if text.Value != "" {
				name = text.Trim()
			}
		case "value":
			if text.Value != "" || !value.Present() {
				value = text
			}
		case "source":
			// Hadoop writes sources of its own, which have no line.
			if m := fileAndLine.FindStringSubmatch(text.Value); m != nil {
				if line, err := strconv.Atoi(m[2]); err == nil {
					source = hpdl.Pos{File: m[1], Line: line}
				}
			}
		}
	}
	if name.Value == "" || !value.Present() {
		return
	}
	if source.Line > 0 {
		value = hpdl.Text{Value: value.Value, Pos: source}
	}
	s.lay(name.Value, value)
}

// XML returns s as a Hadoop configuration. A character that XML cannot carry is an error, an hpdl.Diagnostic.
func (s *Set) XML() (string, error) { return s.Configuration().XML(false) }

// XMLWithSources is XML with each value's file and line in a <source>, for ParseXML to read back.
func (s *Set) XMLWithSources() (string, error) { return s.Configuration().XML(true) }
