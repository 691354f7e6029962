// Package yaml reads and writes YAML as Salt does: version 1.1, with its own rules for octals, dates and keys.
package yaml

import (
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Document is a loaded value that remembers where its keys were written.
type Document struct {
	Value any
	keys  map[keyOf]source.Pos
}

type keyOf struct {
	dict *value.Dict
	key  any
}

// KeyPos returns where a key of one of the document's mappings is, or zeros.
func (d Document) KeyPos(dict *value.Dict, key any) (line, column int) {
	if _, isTuple := key.(value.Tuple); isTuple { // not comparable, and never a key in YAML
		return 0, 0
	}
	pos := d.keys[keyOf{dict, key}]
	return pos.Line, pos.Column
}

// Load reads one document; an empty one is None. An error is a *source.Error with no file.
func Load(text string) (any, error) { return load(text, builder{}) }

// LoadUnshared is Load for load_yaml and import_yaml, where a template can change an alias without changing its anchor.
func LoadUnshared(text string) (any, error) { return load(text, builder{unshared: true}) }

// LoadStandard is Load for other programs' files: 0644 is octal, and keys may repeat.
func LoadStandard(text string) (any, error) { return load(text, builder{standard: true}) }

// LoadDocument is Load for the yaml renderer: it records where keys are, and its mappings are Ordered.
func LoadDocument(text string) (Document, error) {
	keys := map[keyOf]source.Pos{}
	v, err := load(text, builder{keys: keys})
	return Document{Value: v, keys: keys}, err
}

// LoadFile is Load with errors that name the file and show its lines.
func LoadFile(name string, data []byte) (any, error) {
	text := source.Text(data)
	v, err := Load(text)
	if located, ok := errors.AsType[*source.Error](err); ok {
		located.Pos.File = name
		located.Excerpt = source.Excerpt(text, located.Pos)
	}
	return v, err
}

func load(text string, b builder) (any, error) {
	root, err := parse(strings.TrimPrefix(text, "\ufeff"))
	if root == nil {
		return nil, err
	}
	v, err := b.build(root)
	if err != nil {
		return nil, err
	}
	return v, nil
}
