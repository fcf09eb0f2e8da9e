package hpdl

import (
	"strings"
	"unicode/utf8"

	"github.com/beevik/etree"
)

// XML returns c as a Hadoop configuration document, in UTF-8 with no declaration. With sources,
// each property whose value has a file and line gets a <source>file:line</source> child. A character
// that XML cannot carry is an error.
func (c Configuration) XML(sources bool) (string, error) {
	b := builder{eval: func(f Field) (string, error) { return f.Value, nil }}
	root := etree.NewElement("configuration")
	for _, p := range c {
		property := b.property(root, p)
		if at := (Pos{File: p.Value.File, Line: p.Value.Line}); sources && at.File != "" && at.Line > 0 {
			b.leaf(property, Field{Text: Text{Value: at.String(), Pos: at}, Element: "source"})
		}
	}
	if b.err != nil {
		return "", b.err
	}
	return writeXML(root), nil
}

// writeXML writes root indented, such that reading it gives back every value exactly.
func writeXML(root *etree.Element) string {
	indent := etree.NewIndentSettings()
	indent.Spaces, indent.PreserveLeafWhitespace = 2, true
	root.IndentWithSettings(indent)
	var out strings.Builder
	root.WriteTo(&out, &etree.WriteSettings{CanonicalText: true, CanonicalAttrVal: true})
	return out.String()
}

// A builder makes a new tree out of evaluated values. After an error it evaluates no more.
type builder struct {
	eval func(Field) (string, error)
	err  error
}

func (b *builder) value(f Field) string {
	if b.err != nil {
		return ""
	}
	var value string
	if value, b.err = b.eval(f); b.err != nil {
		return ""
	}
	if i := indexNotXML(value); i >= 0 {
		b.err = unwritable(f, value[i:])
	}
	return value
}

// unwritable describes the character that starts rest. It does not quote the value, which may be a secret.
func unwritable(f Field, rest string) Diagnostic {
	what := "<" + f.Element + ">"
	if f.Property != "" {
		what = "property " + quote(f.Property)
	} else if f.Attribute != "" {
		what = f.Attribute + " in " + what
	}
	r, size := utf8.DecodeRuneInString(rest)
	if r == utf8.RuneError && size == 1 {
		return Errorf(CodeBadCharacter, f.Pos, "the value of %s holds the byte 0x%02X, which is not UTF-8; convert the text where it is made", what, rest[0])
	}
	return Errorf(CodeBadCharacter, f.Pos, "the value of %s holds the character %U, which XML cannot carry; remove it, or pass it in an escaped form", what, r)
}

// indexNotXML returns the offset of the first invalid byte, or character outside XML 1.0, or -1.
func indexNotXML(s string) int {
	for i, r := range s {
		switch {
		case r < ' ' && r != '\t' && r != '\n' && r != '\r', r == 0xFFFE, r == 0xFFFF,
			r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			return i
		}
	}
	return -1
}

// leaf adds an element that holds only text.
func (b *builder) leaf(parent *etree.Element, f Field) {
	f.Parent = parent.Tag
	parent.CreateElement(f.Element).SetText(b.value(f))
}

func (b *builder) property(configuration *etree.Element, p Property) *etree.Element {
	property := configuration.CreateElement("property")
	b.leaf(property, Field{Text: p.Name, Element: "name"})
	b.leaf(property, Field{Text: p.Value, Element: "value", Property: p.Name.Value})
	return property
}

// start makes an element with the name and attributes of source, under parent if there is one. It
// declares the namespaces that it needs, given that the default one is inherited.
func (b *builder) start(parent *etree.Element, source Element, inherited string) *etree.Element {
	e := etree.NewElement(source.Name())
	if parent != nil {
		parent.AddChild(e)
	}
	if ns := source.Namespace(); ns != inherited {
		e.CreateAttr("xmlns", ns)
	}
	for a := range source.attributes() {
		if a.prefix != "" {
			e.CreateAttr("xmlns:"+a.prefix, a.namespace)
		}
		value := b.value(Field{Text: a.value, Parent: parentTag(e), Element: e.Tag, Attribute: a.name})
		e.Attr = append(e.Attr, etree.Attr{Space: a.prefix, Key: a.name, Value: value})
	}
	return e
}

// copy is start, and then the same for all that source holds.
func (b *builder) copy(parent *etree.Element, source Element, inherited string) *etree.Element {
	e := b.start(parent, source, inherited)
	for _, token := range source.node.Child {
		switch token := token.(type) {
		case *etree.Element:
			b.copy(e, Element{token, source.origins}, source.Namespace())
		case *etree.CharData:
			if text := source.run(token).Trim(); text.Value != "" {
				e.CreateText(b.value(Field{Text: text, Parent: parentTag(e), Element: e.Tag}))
			}
		}
	}
	return e
}

func parentTag(e *etree.Element) string {
	if parent := e.Parent(); parent != nil {
		return parent.Tag
	}
	return ""
}
