package pkgrepo

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// iniFile is a file of sections, which keeps every line that is not edited.
type iniFile struct {
	path     string
	sections []*section // the first has no name, and holds what comes before the others
}

type section struct {
	name  string
	items []item // from its heading on
}

// item is a setting with its continuation lines, or else one line that has no key.
type item struct{ key, value, text string }

func readINI(path string) (*iniFile, error) {
	lines, err := readLines(path)
	return parseINI(path, lines), err
}

func parseINI(path string, lines []string) *iniFile {
	current := &section{}
	file := &iniFile{path: path, sections: []*section{current}}
	for _, line := range lines {
		text, next := trimLine(line), item{text: line}
		last := len(current.items) - 1
		switch {
		case text == "" || text[0] == '#' || text[0] == ';':
		case text[0] == '[' && strings.Contains(text, "]"):
			current = &section{name: text[1:strings.Index(text, "]")]}
			file.sections = append(file.sections, current)
		case (line[0] == ' ' || line[0] == '\t') && last >= 0 && current.items[last].key != "":
			current.items[last].value = strings.TrimSpace(current.items[last].value + "\n" + text)
			current.items[last].text += line
			continue
		default:
			key, content, _ := strings.Cut(text, "=")
			next.key, next.value = strings.TrimSpace(key), strings.TrimSpace(content)
		}
		current.items = append(current.items, next)
	}
	return file
}

func (f *iniFile) String() string {
	var text strings.Builder
	for _, s := range f.sections {
		for _, it := range s.items {
			text.WriteString(it.text)
		}
	}
	return text.String()
}

func (it item) isComment() bool { return it.key == "" && strings.HasPrefix(trimLine(it.text), "#") }

func (s *section) comments() (texts []string) {
	for _, it := range s.items {
		if it.isComment() {
			texts = append(texts, commentText(it.text))
		}
	}
	return texts
}

func commentText(line string) string { return strings.TrimSpace(strings.TrimLeft(trimLine(line), "#")) }

// settings returns the section's settings, with its comments as one more.
func (s *section) settings() *value.Dict {
	all := value.NewDict()
	for _, it := range s.items {
		if it.key != "" {
			all.Set(it.key, it.value)
		}
	}
	if comments := s.comments(); comments != nil {
		all.Set("comments", comments)
	}
	return all
}

// lookup finds a key in any letter case. Of several the last counts.
func (s *section) lookup(key string) (string, bool) {
	for _, it := range slices.Backward(s.items) {
		if strings.EqualFold(it.key, key) {
			return it.value, true
		}
	}
	return "", false
}

// endOfSettings returns the place after the last setting, or else after the heading.
func (s *section) endOfSettings() int {
	end := len(s.items)
	for end > 1 && s.items[end-1].key == "" {
		end--
	}
	return end
}

// set gives a key a value, or removes it for "".
func (s *section) set(key, equals, content string) {
	has := func(it item) bool { return strings.EqualFold(it.key, key) }
	at := slices.IndexFunc(s.items, has)
	if s.items = slices.DeleteFunc(s.items, has); at < 0 {
		at = s.endOfSettings()
	}
	if content != "" {
		s.items = slices.Insert(s.items, at, item{key, content, key + equals + strings.ReplaceAll(content, "\n", "\n ") + "\n"})
	}
}

// setComments puts comments after the settings, as Salt does, in place of those there were.
func (s *section) setComments(texts []string) {
	s.items = slices.DeleteFunc(s.items, item.isComment)
	at := s.endOfSettings()
	for i, text := range texts {
		s.items = slices.Insert(s.items, at+i, item{text: "# " + text + "\n"})
	}
}
