package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

const (
	mainList   = "/etc/apt/sources.list"
	listFolder = "/etc/apt/sources.list.d"
)

// aptSources is apt's one-line sources. Files in the deb822 format are never written.
type aptSources struct{ job *engine.Job }

// placed is an entry where it stands.
type placed struct {
	entry
	file  string
	index int
	line  string
}

func (p placed) describe() *value.Dict { return p.entry.describe(p.file, p.line) }

// lists holds the lines of the source lists.
type lists struct {
	lines   map[string][]string
	entries []placed
	edited  []string
}

func readLists(also string) (*lists, error) {
	files, _ := filepath.Glob(listFolder + "/*.list")
	if files = append([]string{mainList}, files...); also != "" && !slices.Contains(files, also) {
		files = append(files, also)
	}
	all := &lists{lines: map[string][]string{}}
	for _, file := range files {
		lines, err := readLines(file)
		if err != nil {
			return nil, err
		}
		all.lines[file] = lines
		for i, line := range lines {
			if e, ok := parseEntry(line); ok {
				all.entries = append(all.entries, placed{e, file, i, line})
			}
		}
	}
	return all, nil
}

// find prefers a line that is already as wanted, and then one in use to one that is commented out.
func (l *lists) find(name entry) (placed, bool) {
	exact := func(p placed) bool {
		name.comment = p.comment
		return p.equivalent(name)
	}
	for _, fits := range []func(placed) bool{exact, func(p placed) bool { return !p.disabled }, func(placed) bool { return true }} {
		for _, p := range l.entries {
			if p.answersTo(name) && fits(p) {
				return p, true
			}
		}
	}
	return placed{}, false
}

// replace changes a line, or drops it for "".
func (l *lists) replace(p placed, line string) {
	l.lines[p.file][p.index] = line
	l.edited = append(l.edited, p.file)
}

// save removes a file of sources.list.d that is left empty.
func (l *lists) save() error {
	for _, file := range slices.Compact(l.edited) {
		var err error
		if content := strings.Join(l.lines[file], ""); content == "" && filepath.Dir(file) == listFolder {
			err = os.Remove(file)
		} else {
			err = write(file, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (aptSources) list() (*value.Dict, error) {
	all, err := readLists("")
	if err != nil {
		return nil, err
	}
	byURI := map[string][]*value.Dict{}
	for _, p := range all.entries {
		byURI[p.uri] = append(byURI[p.uri], p.describe())
	}
	repos, _ := value.Of(byURI).(*value.Dict)
	return repos, nil
}

func (a aptSources) parse(name, auth string) (entry, error) {
	if strings.HasPrefix(name, ppaPrefix) {
		return a.ppaEntry(name, auth)
	}
	e, ok := parseEntry(name)
	if !ok {
		return e, errNotAnEntry
	}
	return e, nil
}

func (a aptSources) get(name string) (*value.Dict, error) {
	e, err := a.parse(name, "")
	if err != nil {
		return nil, err
	}
	all, err := readLists("")
	if err != nil {
		return nil, err
	}
	if p, found := all.find(e); found {
		return p.describe(), nil
	}
	return nil, nil
}

// wanted returns the line that the name and the other arguments ask for.
func (s Settings) wanted(name entry) (entry, error) {
	e := name
	e.options = slices.Clone(e.options)
	e.uri, e.dist = cmp.Or(s.URI, e.uri), cmp.Or(s.Dist, e.dist)
	if len(s.Comps) > 0 {
		e.comps = s.Comps
	}
	if s.Comments != nil {
		e.comment = strings.Join(strings.Fields(strings.Join(s.Comments, " ")), " ")
	}
	e.setOption("arch", strings.Join(s.Architectures, ","))
	e.setOption("signed-by", s.SignedBy)
	enabled, err := s.enabled()
	if enabled != nil && !*enabled {
		e.disabled = true
	}
	written, ok := parseEntry(e.String())
	switch {
	case err != nil:
		return e, err
	case !ok || written.uri != e.uri || written.dist != e.dist:
		return e, errors.New("the arguments do not make one valid line of sources.list")
	case s.CleanFile && s.File == "":
		return e, errors.New("clean_file needs file")
	case s.File != "" && !filepath.IsAbs(s.File):
		return e, fmt.Errorf("the file '%s' is not an absolute path", s.File)
	case strings.HasSuffix(s.File, ".sources"):
		return e, fmt.Errorf("%s is in the deb822 format, which pkgrepo does not write; name a .list file, or use file.managed", s.File)
	}
	return written, nil
}

func (a aptSources) set(name string, s Settings) (change, error) {
	named, err := a.parse(name, s.PPAAuth)
	if err != nil {
		return change{}, err
	}
	want, err := s.wanted(named)
	if err != nil {
		return change{}, err
	}
	if s.File != "" {
		s.File = filepath.Clean(s.File)
	}
	all, err := readLists(s.File)
	if err != nil {
		return change{}, err
	}
	old, found := all.find(want)
	if !found {
		old, found = all.find(named)
	}
	if strings.HasPrefix(name, ppaPrefix) {
		if !found {
			return a.addPPA(name, all, want, s)
		}
		// apt-add-repository chose these, and knows best.
		want.uri, want.options = old.uri, old.options
	}
	if !found {
		return a.put(all, nil, want, s), nil
	}
	if s.Comments == nil && want.comment == "" {
		want.comment = old.comment
	}
	if old.equivalent(want) {
		return a.restoreKey(old, s), nil
	}
	return a.put(all, &old, want, s), nil
}

// put writes a line, in place of an old one if there is any.
func (a aptSources) put(all *lists, old *placed, want entry, s Settings) change {
	var edit change
	file := cmp.Or(s.File, mainList)
	if old != nil {
		edit.before, file = old.describe(), cmp.Or(s.File, old.file)
	}
	edit.after = want.describe(file, want.String())
	edit.apply = func(ctx context.Context) error {
		if err := s.install(ctx, a.job, want.option("signed-by")); err != nil {
			return err
		}
		// The new line is saved before the old one goes.
		all.edited = []string{file}
		inPlace := old != nil && old.file == file
		if old != nil {
			all.replace(*old, map[bool]string{true: want.String()}[inPlace])
		}
		if s.CleanFile {
			all.lines[file] = []string{want.String()}
		} else if !inPlace {
			all.lines[file] = append(all.lines[file], want.String())
		}
		if err := all.save(); err != nil {
			return err
		}
		return refresh(ctx, a.job, s.Refresh == nil || *s.Refresh, file)
	}
	return edit
}

// restoreKey plans to fetch the key of a line that is right, if its keyring is missing.
func (a aptSources) restoreKey(p placed, s Settings) change {
	edit := change{before: p.describe(), after: p.describe()}
	keyring := p.option("signed-by")
	if _, err := os.Stat(keyring); filepath.IsAbs(keyring) && s.given() && !usesAptKey(a.job, s.AptKey) && errors.Is(err, os.ErrNotExist) {
		edit.after.Set("keyring", keyring)
		edit.apply = func(ctx context.Context) error {
			if err := s.install(ctx, a.job, keyring); err != nil {
				return err
			}
			return refresh(ctx, a.job, s.Refresh == nil || *s.Refresh, keyring)
		}
	}
	return edit
}

func refresh(ctx context.Context, job *engine.Job, wanted bool, changed string) error {
	if !wanted {
		return nil
	}
	if err := pkg.Refresh(ctx, job, manager.Repositories{}); err != nil {
		return fmt.Errorf("%s was changed, but renewing the package lists then failed: %w", changed, err)
	}
	return nil
}

func (a aptSources) remove(name string, how Removal) (change, error) {
	named, err := a.parse(name, "")
	if errors.Is(err, errNotAnEntry) {
		// Trees that serve several systems name the repository by its ID, which no line can match.
		return change{}, nil
	} else if err != nil {
		return change{}, err
	}
	all, err := readLists("")
	if err != nil {
		return change{}, err
	}
	isPPA := strings.HasPrefix(name, ppaPrefix)
	edit := change{before: all.drop(named, isPPA)}
	if edit.before == nil {
		return a.removeDeb822(name, named)
	}
	edit.apply = func(ctx context.Context) error {
		if err := all.save(); err != nil {
			return err
		}
		if err := how.removeKeys(ctx, a.job); err != nil {
			return fmt.Errorf("the repository was removed, but not its key: %w", err)
		}
		return refresh(ctx, a.job, how.Refresh, edit.before.Text("file"))
	}
	return edit, nil
}

// drop takes a name's components out of the lines that have them, and describes the first such line.
func (l *lists) drop(name entry, withSources bool) (first *value.Dict) {
	for _, p := range l.entries {
		if withSources {
			name.kind = p.kind
		}
		if !p.answersTo(name) || !sameSet(p.architectures(), name.architectures()) {
			continue
		}
		if first == nil {
			first = p.describe()
		}
		rest := p.entry
		rest.comps = slices.DeleteFunc(slices.Clone(p.comps), func(comp string) bool {
			return len(name.comps) == 0 || slices.Contains(name.comps, comp)
		})
		l.replace(p, map[bool]string{true: rest.String()}[len(rest.comps) > 0])
	}
	return first
}
