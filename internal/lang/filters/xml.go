package filters

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

var (
	xmlName    = lazy.Regexp(`^[\pL_][\pL\pN_.:-]*$`)
	xmlEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

// formatXML writes {root: content}. In a mapping, scalars are attributes and the rest are elements.
func formatXML(root *value.Dict) (string, error) {
	if root.Len() != 1 {
		return "", errors.New("needs a mapping with one key, the root element")
	}
	var w xmlWriter
	w.out.WriteString("<?xml version=\"1.0\" ?>\n")
	name := root.Keys()[0]
	w.element(name, root.Get(name), 0)
	return w.out.String(), w.err
}

type xmlWriter struct {
	out strings.Builder
	err error
}

func (w *xmlWriter) name(key any) string {
	name := value.Str(key)
	if !xmlName().MatchString(name) {
		w.err = fmt.Errorf("'%s' is not a valid name in XML", name)
	}
	return name
}

func (w *xmlWriter) element(key, content any, depth int) {
	if depth > value.MaxDepth {
		w.err = errors.New("the value contains itself, or is nested too deep")
	}
	name, indent := w.name(key), strings.Repeat(" ", depth)
	if w.err != nil {
		return
	}
	switch content := content.(type) {
	case *value.List:
		for _, item := range content.Items {
			if _, nested := item.(*value.List); nested {
				w.err = fmt.Errorf("the element '%s' is a list of lists", name)
			}
			w.element(key, item, depth)
		}
	case *value.Dict:
		w.out.WriteString(indent + "<" + name)
		children := w.attributes(content)
		if len(children) == 0 {
			w.out.WriteString("/>\n")
			return
		}
		w.out.WriteString(">\n")
		for _, child := range children {
			w.element(child, content.Get(child), depth+1)
		}
		fmt.Fprintf(&w.out, "%s</%s>\n", indent, name)
	default:
		if content == nil || content == "" {
			fmt.Fprintf(&w.out, "%s<%s/>\n", indent, name)
			return
		}
		fmt.Fprintf(&w.out, "%s<%s>%s</%[2]s>\n", indent, name, xmlEscapes.Replace(value.Str(content)))
	}
}

// attributes writes a mapping's scalars, and returns the keys of the rest.
func (w *xmlWriter) attributes(content *value.Dict) (children []any) {
	for key, v := range content.All() {
		if value.Hashable(v) {
			fmt.Fprintf(&w.out, ` %s="%s"`, w.name(key), xmlEscapes.Replace(value.Str(v)))
		} else {
			children = append(children, key)
		}
	}
	return children
}
