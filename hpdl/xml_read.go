package hpdl

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/beevik/etree"
)

// Limits on what is read. Past one, a document is refused at once.
const (
	MaxDocumentSize = 16 << 20  // bytes of one file
	MaxDepth        = 100       // elements, one inside the other
	MaxElements     = 1_000_000 // elements of one file
	MaxAttributes   = 1000      // attributes of one element
	MaxNodes        = 20_000    // nodes of one workflow
)

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

// ReadXML reads a document and returns its root. The error, if any, is a Diagnostic. The name of
// the file is used only in positions.
func ReadXML(file string, src []byte) (Element, error) {
	if len(src) == 0 {
		return Element{}, Errorf(E0803, Pos{File: file, Line: 1, Column: 1}, "the file is empty")
	}
	if len(src) > MaxDocumentSize {
		return Element{}, Errorf(E0736, Pos{File: file, Line: 1, Column: 1}, "the file is larger than the limit of %d MiB; split it, for example into sub-workflows", MaxDocumentSize>>20)
	}
	text, err := decode(file, src)
	if err != nil {
		return Element{}, err
	}
	r := reader{
		src:        text,
		pos:        Pos{File: file, Line: 1, Column: 1},
		origins:    map[etree.Token]*origin{},
		namespaces: map[string][]string{"": {""}, "xml": {xmlNamespace}},
	}
	if err := r.read(); err != nil {
		return Element{}, err
	}
	return Element{r.root, r.origins}, nil
}

// A reader builds a tree from the tokens of an xml.Decoder. It adds positions, and the checks of
// well-formedness that the decoder leaves out.
type reader struct {
	src    string
	offset int // how far pos has come; it only moves forward
	pos    Pos

	root       *etree.Element
	origins    map[etree.Token]*origin
	elements   int
	open       []openElement
	namespaces map[string][]string // the URIs of each prefix, innermost last
	text       textBuilder         // the run of text since the last tag
}

type openElement struct {
	node     *etree.Element
	declared []string // prefixes
}

// newDecoder reads text from after its declaration, which has been dealt with, and returns how much it skips.
func newDecoder(text string) (*xml.Decoder, int) {
	skipped := len(declaration.FindString(text))
	d := xml.NewDecoder(strings.NewReader(text[skipped:]))
	d.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return d, skipped
}

func (r *reader) at(offset int) Pos {
	r.pos, r.offset = r.pos.after(r.src[r.offset:offset]), offset
	return r.pos
}

func (r *reader) read() error {
	d, skipped := newDecoder(r.src)
	for from := skipped; ; {
		if strings.HasPrefix(r.src[from:], "<!DOCTYPE") {
			return Errorf(E0700, r.at(from), "a DOCTYPE is not allowed; remove it, and write properties in place of its entities")
		}
		token, err := d.RawToken()
		to := skipped + int(d.InputOffset())
		if errors.Is(err, io.EOF) {
			return r.finish()
		} else if err != nil {
			return malformed(r.at(max(from, to-1)), err)
		}
		if err := r.add(token, from, to); err != nil {
			return err
		}
		from = to
	}
}

func malformed(pos Pos, err error) Diagnostic {
	message := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = syntax.Msg
	}
	switch {
	case strings.Contains(message, "entity"):
		message += "; write a plain & as &amp;"
	case strings.Contains(message, "unescaped <"), strings.Contains(message, "after <"):
		message += "; write a plain < as &lt;"
	}
	return Errorf(E0701, pos, "malformed XML: %s", shorten(message))
}

// add takes in the token that was spelled src[from:to].
func (r *reader) add(token xml.Token, from, to int) error {
	switch token := token.(type) {
	case xml.StartElement:
		return r.start(token, from)
	case xml.EndElement:
		return r.end(token, from)
	case xml.CharData:
		raw := r.src[from:to]
		if len(r.open) == 0 {
			if stray := strings.TrimLeftFunc(raw, isBlank); stray != "" {
				return Errorf(E0701, r.at(to-len(stray)), "malformed XML: there is text outside the root element")
			}
		} else if strings.HasPrefix(raw, "<![CDATA[") {
			r.text.addLiteral(string(token), r.at(from+len("<![CDATA[")))
		} else {
			return r.text.add(raw, string(token), r.at(from), false)
		}
	case xml.ProcInst:
		if strings.EqualFold(token.Target, "xml") {
			return Errorf(E0701, r.at(from), `malformed XML: the declaration must be the very first thing in the file, and read like <?xml version="1.0" encoding="UTF-8"?>`)
		}
	case xml.Directive:
		return Errorf(E0701, r.at(from), "malformed XML: <! must start a comment, <!-- -->, or a CDATA section")
	}
	return nil
}

func (r *reader) start(tag xml.StartElement, from int) error {
	o := &origin{pos: r.at(from)}
	node := etree.NewElement("")
	node.Space, node.Tag = tag.Name.Space, tag.Name.Local
	r.origins[node] = o
	r.elements++
	switch {
	case len(r.open) == MaxDepth:
		return Errorf(E0700, o.pos, "elements are nested deeper than the limit of %d", MaxDepth)
	case len(tag.Attr) > MaxAttributes:
		return Errorf(E0700, o.pos, "<%s> has more attributes than the limit of %d", node.FullTag(), MaxAttributes)
	case r.elements > MaxElements:
		return Errorf(E0736, o.pos, "the file has more elements than the limit of %d; split it, for example into sub-workflows", MaxElements)
	case len(r.open) > 0:
		r.endRun(false)
		r.open[len(r.open)-1].node.AddChild(node)
	case r.root != nil:
		return Errorf(E0701, o.pos, "malformed XML: <%s> is a second root element; a file holds one", node.FullTag())
	default:
		r.root = node
	}
	r.open = append(r.open, openElement{node: node})
	if err := r.readAttributes(tag.Attr, from, o); err != nil {
		return err
	}
	var err error
	o.namespace, err = r.namespace(node.Space, o.pos)
	return err
}

// readAttributes gives the newest open element its attributes and namespaces. The decoder has no
// positions for them, so they are found again in the tag, which starts at offset.
func (r *reader) readAttributes(attrs []xml.Attr, offset int, o *origin) error {
	top := &r.open[len(r.open)-1]
	seen := map[xml.Name]bool{}
	offset += len("<") + len(top.node.FullTag())
	for _, a := range attrs {
		name := len(r.src) - len(strings.TrimLeftFunc(r.src[offset:], isBlank))
		namePos := r.at(name)
		if name == offset {
			return Errorf(E0701, namePos, "malformed XML: put a space before the attribute %s", a.Name.Local)
		}
		if seen[a.Name] {
			return Errorf(E0701, namePos, "malformed XML: <%s> has the attribute %s twice", top.node.FullTag(), a.Name.Local)
		}
		seen[a.Name] = true

		from := name + strings.IndexAny(r.src[name:], `"'`) + 1
		to := from + strings.IndexByte(r.src[from:], r.src[from-1])
		offset = to + 1
		var b textBuilder
		if err := b.add(r.src[from:to], a.Value, r.at(from), true); err != nil {
			return err
		}
		value := b.take()

		if prefix, declares := declaredPrefix(a.Name); declares {
			top.declared = append(top.declared, prefix)
			r.namespaces[prefix] = append(r.namespaces[prefix], value.Value)
			continue
		}
		top.node.Attr = append(top.node.Attr, etree.Attr{Space: a.Name.Space, Key: a.Name.Local, Value: value.Value})
		o.attrs = append(o.attrs, attrOrigin{name: namePos, value: value.Pos, anchors: value.anchors})
	}
	for i, a := range top.node.Attr {
		if a.Space != "" {
			var err error
			if o.attrs[i].namespace, err = r.namespace(a.Space, o.attrs[i].name); err != nil {
				return err
			}
		}
	}
	return nil
}

func declaredPrefix(attr xml.Name) (prefix string, declares bool) {
	if attr.Space == "xmlns" {
		return attr.Local, true
	}
	return "", attr.Space == "" && attr.Local == "xmlns"
}

func (r *reader) namespace(prefix string, pos Pos) (string, error) {
	uris := r.namespaces[prefix]
	if len(uris) == 0 {
		return "", Errorf(E0701, pos, `malformed XML: the prefix %s is not declared; add xmlns:%s="..." to the root element`, quote(prefix), prefix)
	}
	return uris[len(uris)-1], nil
}

func (r *reader) end(tag xml.EndElement, from int) error {
	if len(r.open) == 0 {
		return Errorf(E0701, r.at(from), "malformed XML: </%s> closes nothing", tag.Name.Local)
	}
	top := r.open[len(r.open)-1]
	if top.node.Space != tag.Name.Space || top.node.Tag != tag.Name.Local {
		closing := strings.TrimPrefix(tag.Name.Space+":"+tag.Name.Local, ":")
		return Errorf(E0701, r.at(from), "malformed XML: found </%s>, but <%s> of line %d is still open", closing, top.node.FullTag(), r.origins[top.node].pos.Line)
	}
	r.endRun(len(top.node.Child) == 0)
	for _, prefix := range top.declared {
		r.namespaces[prefix] = r.namespaces[prefix][:len(r.namespaces[prefix])-1]
	}
	r.open = r.open[:len(r.open)-1]
	return nil
}

// endRun adds the text since the last tag to the open element. Blanks count only in a leaf.
func (r *reader) endRun(leaf bool) {
	text := r.text.take()
	if text.Value == "" || !leaf && strings.TrimLeftFunc(text.Value, isBlank) == "" {
		return
	}
	data := r.open[len(r.open)-1].node.CreateText(text.Value)
	r.origins[data] = &origin{pos: text.Pos, anchors: text.anchors}
}

func (r *reader) finish() error {
	if len(r.open) > 0 {
		node := r.open[len(r.open)-1].node
		return Errorf(E0701, r.origins[node].pos, "malformed XML: the file ends before <%s> is closed", node.FullTag())
	}
	if r.root == nil {
		return Errorf(E0701, r.at(len(r.src)), "malformed XML: the file holds no element")
	}
	return nil
}
