package hpdl

import (
	"iter"

	"github.com/beevik/etree"
)

// Element is a read-only view of an XML element, with positions. The zero Element is one that was
// left out: it has no name, text, attributes or children.
type Element struct {
	node    *etree.Element
	origins map[etree.Token]*origin
}

// An origin holds what etree does not keep about an element or a run of text.
type origin struct {
	pos       Pos
	anchors   *[]anchor    // of text
	namespace string       // of an element
	attrs     []attrOrigin // of an element, in step with its Attr
}

type attrOrigin struct {
	namespace   string
	name, value Pos
	anchors     *[]anchor
}

// An attribute is never a namespace declaration: the reader resolves those and drops them.
type attribute struct {
	prefix, name, namespace string
	pos                     Pos
	value                   Text
}

// Present reports whether the element exists.
func (e Element) Present() bool { return e.node != nil }

// Name returns the element's name, without a prefix.
func (e Element) Name() string {
	if !e.Present() {
		return ""
	}
	return e.node.Tag
}

// Namespace returns the URI of the element's namespace.
func (e Element) Namespace() string {
	if !e.Present() {
		return ""
	}
	return e.origins[e.node].namespace
}

// Pos returns the position of the element's "<".
func (e Element) Pos() Pos {
	if !e.Present() {
		return Pos{}
	}
	return e.origins[e.node].pos
}

// Text returns the element's first run of text, untrimmed; comments and CDATA sections do not end
// a run. An element with no text gives an empty Text at its own position.
func (e Element) Text() Text {
	if e.Present() {
		for _, token := range e.node.Child {
			if data, ok := token.(*etree.CharData); ok {
				return e.run(data)
			}
		}
	}
	return Text{Pos: e.Pos()}
}

func (e Element) run(data *etree.CharData) Text {
	o := e.origins[data]
	return Text{Value: data.Data, Pos: o.pos, anchors: o.anchors}
}

// Attr returns the value of the attribute that has this name and no prefix.
func (e Element) Attr(name string) Text {
	for a := range e.attributes() {
		if a.name == name && a.prefix == "" {
			return a.value
		}
	}
	return Text{}
}

func (e Element) attributes() iter.Seq[attribute] {
	return func(yield func(attribute) bool) {
		if !e.Present() {
			return
		}
		for i, o := range e.origins[e.node].attrs {
			a := e.node.Attr[i]
			value := Text{Value: a.Value, Pos: o.value, anchors: o.anchors}
			if !yield(attribute{a.Space, a.Key, o.namespace, o.name, value}) {
				return
			}
		}
	}
}

// Children yields the child elements in order.
func (e Element) Children() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		if !e.Present() {
			return
		}
		for _, token := range e.node.Child {
			if child, ok := token.(*etree.Element); ok && !yield(Element{child, e.origins}) {
				return
			}
		}
	}
}

// Child returns the first child with this name, in any namespace.
func (e Element) Child(name string) Element {
	for child := range e.Children() {
		if child.Name() == name {
			return child
		}
	}
	return Element{}
}

// each builds something from every child of e with this name.
func each[T any](e Element, name string, build func(Element) T) []T {
	var all []T
	for child := range e.Children() {
		if child.Name() == name {
			all = append(all, build(child))
		}
	}
	return all
}

func (e Element) trimmed() Text { return e.Text().Trim() }

// value returns the trimmed text of the first child with this name.
func (e Element) value(name string) Text { return e.Child(name).trimmed() }

// values returns the trimmed text of every child with this name.
func (e Element) values(name string) []Text { return each(e, name, Element.trimmed) }
