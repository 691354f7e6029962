package ini

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

func change(before, after any) *value.Dict { return value.NewDict("before", before, "after", after) }

// update sets options, and returns Salt's changes. A mapping among wanted is a section, and the rest precede all sections.
func (d *document) update(wanted *value.Dict, strict bool) (*value.Dict, error) {
	loose := value.NewDict()
	for key, v := range wanted.All() {
		if _, isSection := v.(*value.Dict); !isSection {
			loose.Set(key, v)
		}
	}
	changes, err := d.updateSection("", loose, strict && wanted.Len() > 0)
	if err != nil {
		return nil, err
	}
	for key := range wanted.All() {
		if loose.Has(key) {
			continue
		}
		section := value.Str(key)
		isNew := d.find(section) == nil
		if strings.ContainsAny(section, "\r\n") {
			return nil, fmt.Errorf("the name of the section %q must be on one line", section)
		} else if isNew {
			d.blocks = append(d.blocks, &block{name: section})
		}
		changed, err := d.updateSection(section, wanted.Dict(key), strict)
		switch {
		case err != nil:
			return nil, err
		case isNew:
			changes.Set(section, change(nil, d.options(section)))
		case changed.Len() > 0:
			changes.Set(section, changed)
		}
	}
	return changes, nil
}

func (d *document) updateSection(section string, wanted *value.Dict, strict bool) (*value.Dict, error) {
	old, changes := d.options(section), value.NewDict()
	for name, v := range wanted.All() {
		key := value.Str(name)
		text, err := d.text(key, v)
		if err != nil {
			return nil, err
		}
		if before := old.Get(key); before != text {
			d.set(section, key, text)
			changes.Set(key, change(before, text))
		}
		old.Delete(key)
	}
	if strict {
		for _, key := range old.Names() {
			changes.Set(key, change(d.remove(section, key), nil))
		}
	}
	return changes, nil
}

// text returns a value as it will be read back. It fails for an option that would not read back as itself.
func (d *document) text(key string, v any) (string, error) {
	if _, nested := v.(*value.Dict); nested {
		return "", fmt.Errorf("the option %s is a mapping, and sections do not nest", key)
	}
	text := strings.TrimRight(strings.TrimLeft(value.Str(v), " \t"), "\n")
	trial := parse("", d.separator)
	trial.set("", key, text)
	if read := parse(trial.String(), d.separator).options(""); read.Len() != 1 || read.Get(key) != text {
		return "", fmt.Errorf("the option %q cannot be written: a name is not a comment and has no %q, and a value's later lines must be indented", key, d.separator)
	}
	return text, nil
}
