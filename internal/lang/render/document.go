package render

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/pinch/pinch/internal/lang/jinja"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// Document is rendered data that remembers where it was written.
type Document struct {
	Value any
	origin
	keys    yaml.Document
	written map[string]string // the IDs that stateconf renamed, as the user wrote them
}

// origin leads from a place in rendered text back to the user's source.
type origin struct {
	path   string
	output *jinja.Output // nil if the text is the file's own
	lost   bool          // the text is neither
}

// KeyPos returns where, in the user's own source, a key of a mapping within Value was written.
// Without better knowledge, it names just the file.
func (d Document) KeyPos(dict *value.Dict, key any) source.Pos {
	if id, ok := key.(string); ok && d.written[id] != "" {
		key = d.written[id]
	}
	line, column := d.keys.KeyPos(dict, key)
	if line == 0 || d.lost {
		return source.Pos{File: d.path}
	}
	if d.output == nil {
		return source.Pos{File: d.path, Line: line, Column: column}
	}
	if file, at := d.output.Origin(line, column); file != nil {
		return file.Position(at)
	}
	return source.Pos{File: d.path}
}

// text returns the value, which its consumer needs to be text.
func (d *Document) text(file File, consumer string) (string, error) {
	switch d.Value.(type) {
	case string, value.Bytes:
		return value.Raw(d.Value), nil
	}
	return "", source.Errorf(file.pos(), "%s needs text, but the renderer before it gave a %s", consumer, value.TypeName(d.Value))
}

// parse turns the document's text into data. Nothing at all is an empty mapping.
func (d *Document) parse(file File, format string) error {
	text, err := d.text(file, "the renderer '"+format+"'")
	if err != nil {
		return err
	}
	load := yaml.LoadDocument
	if format == "yamlex" {
		load = yaml.LoadExtended
	}
	if format == "json" {
		d.Value, err = parseJSONFile(text)
	} else if d.keys, err = load(text); value.Truth(d.keys.Value) {
		d.Value = d.keys.Value
	} else {
		d.Value = value.NewDict()
	}
	return d.place(err, text)
}

func parseJSONFile(text string) (any, error) {
	if strings.HasPrefix(text, "#!") {
		_, rest, _ := strings.Cut(text, "\n")
		text = "\n" + rest
	}
	if strings.TrimSpace(text) == "" {
		return value.NewDict(), nil
	}
	return parseJSON(text)
}

func parseJSON(text string) (any, error) {
	v, err := value.ParseJSON([]byte(text))
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:max(fault.Offset-1, 0)]
		lastLine := before[strings.LastIndexByte(before, '\n')+1:]
		pos := source.Pos{Line: 1 + strings.Count(before, "\n"), Column: 1 + utf8.RuneCountInString(lastLine)}
		return nil, source.Errorf(pos, "this is not valid JSON: %w", fault)
	}
	return v, err
}

// place moves an error in rendered text to the user's own line, and shows both if they differ.
func (o origin) place(err error, text string) error {
	if err == nil {
		return nil
	}
	fault, ok := errors.AsType[*source.Error](err)
	if !ok {
		fault = &source.Error{Err: err}
	}
	if fault.Pos.Line == 0 || o.lost {
		return &source.Error{Pos: source.Pos{File: o.path}, Err: fault.Err}
	}
	rendered := source.Excerpt(text, fault.Pos)
	if o.output != nil {
		if file, at := o.output.Origin(fault.Pos.Line, fault.Pos.Column); file != nil {
			placed := file.ErrorAt(at, fault.Err)
			if placed.Excerpt != rendered {
				placed.Excerpt += "\n  which renders as:\n" + rendered
			}
			return placed
		}
		return &source.Error{Pos: source.Pos{File: o.path}, Err: fault.Err, Excerpt: "  in the rendered text:\n" + rendered}
	}
	return &source.Error{Pos: source.Pos{File: o.path, Line: fault.Pos.Line, Column: fault.Pos.Column}, Err: fault.Err, Excerpt: rendered}
}
