package ansible

import (
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/shell"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

var (
	heading   = lazy.Regexp(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childName = lazy.Regexp(`^([^:\]\s]+)\s*(?:#.*)?$`)
	// oneWord matches the variables of the connection that cannot hold a trailingComment.
	oneWord         = lazy.Regexp(`^ansible_(?:ssh_|become_)?(?:host|port|user|private_key_file|become|method|connection)$`)
	trailingComment = lazy.Regexp(`\s[#;]`)
	// uncommented matches a line up to the first # that is not quoted.
	uncommented = lazy.Regexp(`^(?:[^#'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*#`)
)

// iniReader is in one section of a file.
type iniReader struct {
	*tree
	current *group
	kind    string // hosts, vars or children
	// A group that is only named, as a child or for its variables, is most likely misspelt.
	named   []*group
	defined map[*group]bool
}

func (t *tree) readINI(path, text string) error {
	r := iniReader{tree: t, current: t.groups["ungrouped"], kind: "hosts", defined: map[*group]bool{}}
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			if err := r.readLine(line, source.Pos{File: path, Line: i + 1}); err != nil {
				return err
			}
		}
	}
	for _, g := range r.named {
		if !r.defined[g] {
			return source.Errorf(g.pos, "the group '%s' has no section [%[1]s] or [%[1]s:children]", g.name)
		}
	}
	return nil
}

func (r *iniReader) readLine(line string, pos source.Pos) error {
	if parts := heading().FindStringSubmatch(line); parts != nil {
		return r.startSection(parts[1], strings.ToLower(parts[2]), pos)
	}
	if line[0] == '[' && (!strings.Contains(line, "]") || strings.HasSuffix(line, "]") && !strings.Contains(line, "=")) {
		return source.Errorf(pos, "a section's heading is written [name], [name:vars] or [name:children], with no spaces")
	}
	switch r.kind {
	case "vars":
		name, text, found := strings.Cut(line, "=")
		if !found {
			return source.Errorf(pos, "expected name=value in [%s:vars]", r.current.name)
		}
		name, v := strings.TrimSpace(name), literal(strings.TrimSpace(text))
		if kept, _ := v.(string); oneWord().MatchString(name) && trailingComment().MatchString(kept) {
			return source.Errorf(pos, "here Ansible takes a comment for part of %s: move it to a line of its own", name)
		}
		r.current.vars.Set(name, v)
	case "children":
		parts := childName().FindStringSubmatch(line)
		if parts == nil {
			return source.Errorf(pos, "expected a group's name in [%s:children]", r.current.name)
		}
		r.current.adopt(r.mention(parts[1], pos))
	default:
		return r.readHost(line, pos)
	}
	return nil
}

func (r *iniReader) mention(name string, pos source.Pos) *group {
	if r.groups[name] == nil {
		r.named = append(r.named, r.group(name, pos))
	}
	return r.groups[name]
}

func (r *iniReader) startSection(name, kind string, pos source.Pos) error {
	r.current, r.kind = r.mention(name, pos), kind
	switch kind {
	case "", "hosts", "children":
		r.defined[r.current] = true
	case "vars":
	default:
		return source.Errorf(pos, "a section is of hosts, vars or children, not '%s'", kind)
	}
	return nil
}

func (r *iniReader) readHost(line string, pos source.Pos) error {
	if code := uncommented().FindString(line); code != "" {
		line = strings.TrimSuffix(code, "#")
	}
	words, err := shell.Split(line)
	if err != nil {
		return source.Errorf(pos, "%w", err)
	}
	vars := value.NewDict()
	for i, word := range words[1:] {
		name, text, found := strings.Cut(word, "=")
		if !found || name == "" { // the word may be part of a password, and is not shown
			return source.Errorf(pos, "word %d must be name=value; quote a value that has spaces", i+2)
		}
		vars.Set(name, literal(text))
	}
	return r.addPattern(r.current, words[0], vars, pos)
}
