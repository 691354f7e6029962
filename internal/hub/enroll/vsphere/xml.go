package vsphere

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

const schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

// node is an element of a request or a reply. Servers insist on the order of a request's elements.
type node struct {
	name string
	// kind is its xsi:type, and class is the type of the managed object that it refers to.
	kind, class string
	text        string
	children    []node
}

func leaf[T string | bool | int](name string, text T) node {
	return node{name: name, text: fmt.Sprint(text)}
}

func group(name string, children ...node) node { return node{name: name, children: children} }

func (n node) ofKind(kind string) node {
	n.kind = kind
	return n
}

// reference is a managed object.
type reference struct{ class, id string }

func (r reference) as(name string) node { return node{name: name, class: r.class, text: r.id} }

func (n node) reference() reference { return reference{n.class, n.text} }

// at follows the first child of each name. What is missing is the zero node.
func (n node) at(names ...string) node {
	for _, name := range names {
		i := slices.IndexFunc(n.children, func(child node) bool { return child.name == name })
		if i < 0 {
			return node{}
		}
		n = n.children[i]
	}
	return n
}

func (n node) all(name string) []node {
	return slices.DeleteFunc(slices.Clone(n.children), func(child node) bool { return child.name != name })
}

// UnmarshalXML implements xml.Unmarshaler.
func (n *node) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	n.name = start.Name.Local
	for _, attribute := range start.Attr {
		switch attribute.Name {
		case xml.Name{Local: "type"}:
			n.class = attribute.Value
		case xml.Name{Space: schemaInstance, Local: "type"}:
			n.kind = attribute.Value
		}
	}
	var content struct {
		Text     string `xml:",chardata"`
		Children []node `xml:",any"`
	}
	err := decoder.DecodeElement(&content, &start)
	n.text, n.children = content.Text, content.Children
	return err
}

// write needs the prefix xsi to be declared. encoding/xml would invent prefixes of its own.
func (n node) write(out *strings.Builder) {
	escape := func(text string) { _ = xml.EscapeText(out, []byte(text)) } // a Builder does not fail
	out.WriteString("<" + n.name)
	for _, attribute := range [][2]string{{"type", n.class}, {"xsi:type", n.kind}} {
		if attribute[1] != "" {
			out.WriteString(" " + attribute[0] + `="`)
			escape(attribute[1])
			out.WriteString(`"`)
		}
	}
	out.WriteString(">")
	if len(n.children) == 0 {
		escape(n.text)
	}
	for _, child := range n.children {
		child.write(out)
	}
	out.WriteString("</" + n.name + ">")
}
