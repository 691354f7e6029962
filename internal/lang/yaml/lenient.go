package yaml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	libyaml "go.yaml.in/yaml/v3"
	goyaml "go.yaml.in/yaml/v4"

	"github.com/pinch/pinch/internal/lang/source"
)

const misplacedValue = "mapping values are not allowed"

// parseLeniently is for a text whose fault may be only that a line inside braces is indented less than their key,
// which is how a long `{{ settings | yaml }}` comes out. Salt's parser lets that pass, and so does version 3 of ours.
func parseLeniently(text string, strict *goyaml.LoadError) (*goyaml.Node, error) {
	decoder := libyaml.NewDecoder(strings.NewReader(text))
	var first, second libyaml.Node
	err := decoder.Decode(&first)
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, source.Errorf(source.Pos{Line: second.Line, Column: second.Column}, secondDocument)
		} else if errors.Is(err, io.EOF) {
			return upgraded{}.node(first.Content[0]), nil
		}
	}
	// Version 3 places a fault only roughly, so its word counts only if it got further.
	var line int
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, unplaced := fmt.Sscanf(message, "line %d:", &line); unplaced == nil {
		if line <= strict.Mark.Line {
			return nil, syntaxError(text, strict)
		}
		_, message, _ = strings.Cut(message, ": ")
	} else if !strings.Contains(message, "unknown anchor") {
		return nil, syntaxError(text, strict)
	}
	return nil, source.Errorf(source.Pos{Line: line, Column: min(line, 1)}, "%s%s", message, hint(message))
}

// upgraded maps the anchored nodes of version 3 to their copies in version 4.
type upgraded map[*libyaml.Node]*goyaml.Node

func (u upgraded) node(old *libyaml.Node) *goyaml.Node {
	node := &goyaml.Node{
		Kind: goyaml.Kind(old.Kind), Style: goyaml.Style(old.Style), Tag: old.Tag, Value: old.Value,
		Anchor: old.Anchor, Alias: u[old.Alias], Line: old.Line, Column: old.Column,
	}
	if old.Anchor != "" {
		u[old] = node
	}
	for _, child := range old.Content {
		node.Content = append(node.Content, u.node(child))
	}
	return node
}
