package ansible

import (
	"errors"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

var (
	yamlExtensions = []string{".yml", ".yaml", ".json"}
	// ownTag matches Ansible's two tags, which Salt's YAML refuses. What they mark is read as plain text.
	ownTag = lazy.Regexp(`(?m)^([ \t]*(?:-|[^\s#'"][^\n#]*?:)[ \t]+)!(?:vault|unsafe)[ \t]`)
)

// document is a YAML file.
type document struct {
	yaml.Document
	path string
}

func loadYAML(path, text string) (document, error) {
	loaded, err := yaml.LoadDocument(ownTag().ReplaceAllString(text, "$1"))
	if located, ok := errors.AsType[*source.Error](err); ok {
		located.Pos.File = path
	}
	return document{loaded, path}, err
}

func (d document) pos(dict *value.Dict, key any) source.Pos {
	line, _ := d.KeyPos(dict, key)
	return source.Pos{File: d.path, Line: line}
}

func (t *tree) readYAML(path, text string) error {
	d, err := loadYAML(path, text)
	if err != nil {
		return err
	}
	groups, err := mapping(d.Value, "an inventory", source.Pos{File: path})
	if err != nil {
		return err
	}
	if plugin, ok := groups.Get("plugin").(string); ok {
		return source.Errorf(d.pos(groups, "plugin"), "this is for Ansible's plugin %s; %s", plugin, askAnsible)
	}
	if groups.Has("_meta") { // saved from `ansible-inventory --list`
		_, err := t.readListing(groups, source.Pos{File: path})
		return err
	}
	return t.readGroups(d, groups, nil)
}

func (t *tree) readGroups(d document, groups *value.Dict, parent *group) error {
	for name, body := range groups.All() {
		pos := d.pos(groups, name)
		g := t.group(value.Str(name), pos)
		if parent != nil {
			parent.adopt(g)
		}
		sections, err := mapping(body, "the group '"+g.name+"'", pos)
		if err != nil {
			return err
		}
		for key, section := range sections.All() {
			if err := t.readSection(d, g, value.Str(key), section, d.pos(sections, key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tree) readSection(d document, g *group, key string, section any, pos source.Pos) error {
	if key != "hosts" && key != "vars" && key != "children" {
		return source.Errorf(pos, "the group '%s' may have hosts, vars and children, but not '%s'", g.name, key)
	}
	if name, ok := section.(string); ok {
		section = value.NewDict(name, nil)
	}
	entries, err := mapping(section, "the "+key+" of '"+g.name+"'", pos)
	switch {
	case err != nil:
		return err
	case key == "vars":
		g.vars.Update(entries)
		return nil
	case key == "children":
		return t.readGroups(d, entries, g)
	}
	for pattern, body := range entries.All() {
		pos := d.pos(entries, pattern)
		vars, err := mapping(body, "the variables of '"+value.Str(pattern)+"'", pos)
		if err != nil {
			return err
		}
		if err := t.addPattern(g, value.Str(pattern), vars, pos); err != nil {
			return err
		}
	}
	return nil
}
