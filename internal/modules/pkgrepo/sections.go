package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// sectionStore keeps each repository in a section of an INI file, as dnf, yum, zypper and pacman do.
type sectionStore struct {
	patterns []string // of the files
	// home returns the file for a new repository.
	home func(name string) string
	// reserved is a section that is no repository.
	reserved string
	equals   string
	// locations are the keys of which a repository needs one.
	locations []string
	// defaults are the values of missing keys.
	defaults map[string]string
	// translate turns arguments into settings, of which an empty one is to be removed.
	translate func(Settings) (*value.Dict, error)
	// finish, if set, follows a change of settings.
	finish func(ctx context.Context, name, file string, s Settings) error
}

// each calls visit for every repository until that returns false.
func (st sectionStore) each(visit func(*iniFile, *section) bool) error {
	for _, pattern := range st.patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			file, err := readINI(path)
			if err != nil {
				return err
			}
			for _, s := range file.sections[1:] {
				if s.name != st.reserved && !visit(file, s) {
					return nil
				}
			}
		}
	}
	return nil
}

func (st sectionStore) find(name string) (file *iniFile, found *section, err error) {
	err = st.each(func(f *iniFile, s *section) bool {
		if s.name == name {
			file, found = f, s
		}
		return found == nil
	})
	return file, found, err
}

func (st sectionStore) list() (*value.Dict, error) {
	repos := value.NewDict()
	return repos, st.each(func(file *iniFile, s *section) bool {
		settings := s.settings()
		settings.Set("file", file.path)
		repos.Set(s.name, settings)
		return true
	})
}

func (st sectionStore) get(name string) (*value.Dict, error) {
	_, found, err := st.find(name)
	if found == nil {
		return nil, err
	}
	return found.settings(), nil
}

var plainWord = lazy.Regexp(`^\w[\w.:+@-]*$`)

func (st sectionStore) set(name string, s Settings) (change, error) {
	wanted, err := st.translate(s)
	if err != nil {
		return change{}, err
	}
	file, repo, err := st.find(name)
	var edit change
	if err == nil && repo == nil {
		file, repo, err = st.add(name)
	} else if err == nil {
		edit.before = repo.settings()
	}
	if err != nil {
		return change{}, err
	}
	if err := st.update(repo, wanted, s.Comments, edit.before == nil); err != nil {
		return change{}, err
	}
	if edit.after = repo.settings(); edit.before != nil && value.Equal(edit.before, edit.after) {
		return edit, nil
	}
	edit.apply = func(ctx context.Context) error {
		if !slices.ContainsFunc(st.locations, func(key string) bool { _, has := repo.lookup(key); return has }) {
			return fmt.Errorf("the repository needs one of %s", strings.Join(st.locations, ", "))
		}
		if err := write(file.path, file.String()); err != nil || st.finish == nil {
			return err
		}
		return st.finish(ctx, name, file.path, s)
	}
	return edit, nil
}

func (st sectionStore) add(name string) (*iniFile, *section, error) {
	if !plainWord().MatchString(name) || name == st.reserved {
		return nil, nil, fmt.Errorf("%q is not a valid repository ID", name)
	}
	file, err := readINI(st.home(name))
	repo := &section{name: name, items: []item{{text: "[" + name + "]\n"}, {text: "\n"}}}
	file.sections = append(file.sections, repo)
	return file, repo, err
}

// update edits the settings that differ. In a repository that exists, a missing key has its default.
func (st sectionStore) update(repo *section, wanted *value.Dict, comments []string, isNew bool) error {
	for _, key := range wanted.Names() {
		if !plainWord().MatchString(key) {
			return fmt.Errorf("%q is not a valid setting", key)
		}
		has, found := repo.lookup(key)
		if !found && !isNew {
			has = st.defaults[key]
		}
		text, err := settingText(wanted.Get(key))
		if err != nil {
			return fmt.Errorf("%s %w", key, err)
		}
		if truth, isBool := wanted.Get(key).(bool); isBool && has != "" && isOn(has) == truth {
			continue
		}
		if has != text {
			repo.set(key, st.equals, text)
		}
	}
	if comments != nil {
		var texts []string
		for _, line := range strings.FieldsFunc(strings.Join(comments, "\n"), isLineEnd) {
			texts = append(texts, commentText(line))
		}
		if !slices.Equal(texts, repo.comments()) {
			repo.setComments(texts)
		}
	}
	return nil
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func isOn(text string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(text))
}

// settingText writes a value as it reads back: a list, like text of several lines, has an item a line.
func settingText(v any) (string, error) {
	if truth, isBool := v.(bool); isBool {
		return map[bool]string{false: "0", true: "1"}[truth], nil
	}
	items, err := bind.As[[]string](v)
	var lines []string
	for _, line := range strings.FieldsFunc(strings.Join(items, "\n"), isLineEnd) {
		if line = strings.TrimSpace(line); len(lines) > 0 && strings.IndexAny(line, "[#;") == 0 {
			return "", errors.New("has a line that would be read as a heading or a comment")
		} else if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n"), err
}

func (st sectionStore) remove(name string, _ Removal) (change, error) {
	file, repo, err := st.find(name)
	if repo == nil {
		return change{}, err
	}
	apply := func(context.Context) error {
		// Comments after its last setting introduce whatever comes next.
		repo.items = slices.DeleteFunc(repo.items[repo.endOfSettings():], func(it item) bool { return trimLine(it.text) == "" })
		if slices.ContainsFunc(file.sections[1:], func(s *section) bool { return s != repo }) {
			return write(file.path, file.String())
		}
		return os.Remove(file.path)
	}
	return change{before: value.NewDict("file", file.path), apply: apply}, nil
}
