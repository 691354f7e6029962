package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/pkg/manager"
)

// wish is a package as the user named it.
type wish struct {
	name    string
	version string // conditions such as ">=1.2,<2", or ""
	source  string // a package file's URL or path, or ""
}

func namesOf(wishes []wish) []string {
	names := make([]string, len(wishes))
	for i, w := range wishes {
		names[i] = w.name
	}
	return names
}

// List is a list of packages, each a name or a mapping of its name to a version or a source. It is nil if not given.
type List []struct{ name, detail string }

// UnmarshalValue implements bind.Unmarshaler.
func (l *List) UnmarshalValue(v any) error {
	if v == nil || v == "" {
		return nil
	}
	items, ok := value.Items(v)
	if !ok {
		items = []any{v}
	}
	*l = List{}
	for _, item := range items {
		entries, ok := item.(*value.Dict)
		if !ok {
			if !isScalar(item) {
				return errors.New("must list names, or mappings of a name to a version or source")
			}
			entries = value.NewDict(item, nil)
		}
		for name, detail := range entries.All() {
			if detail != nil && !isScalar(detail) {
				return fmt.Errorf("must give '%s' text, not this %s", value.Str(name), value.TypeName(detail))
			}
			*l = append(*l, struct{ name, detail string }{value.Str(name), entries.Text(name)})
		}
	}
	return nil
}

func isScalar(v any) bool {
	switch v.(type) {
	case nil, *value.Dict, *value.List, *value.Set, value.Tuple:
		return false
	}
	return true
}

// Selection names packages.
type Selection struct {
	// The package. It is not used if pkgs or sources is given.
	Name string `arg:"name"`
	// Several packages, each a name or `name: version`.
	Pkgs List `arg:"pkgs"`
	// The version of name: exact, with wildcards (1.2*), or as bounds (>=1.2,<2).
	Version string `arg:"version,off"`
	// Whether to drop the host's own architecture from names.
	Normalize bool `arg:"normalize" default:"true"`
}

// wishes lists the selection's packages, or those of sources, once each.
func (s *system) wishes(selection Selection, sources List) ([]wish, error) {
	var given []wish
	switch {
	case len(selection.Pkgs) > 0 && len(sources) > 0:
		return nil, errors.New("give pkgs or sources, not both")
	case len(sources) > 0:
		for _, entry := range sources {
			if entry.detail == "" {
				return nil, fmt.Errorf("sources gives no file for '%s'; write each as `name: source`", entry.name)
			}
			given = append(given, wish{name: entry.name, source: entry.detail})
		}
	case selection.Pkgs != nil:
		for _, entry := range selection.Pkgs {
			given = append(given, wish{name: entry.name, version: entry.detail})
		}
	case selection.Name != "":
		given = []wish{{name: selection.Name, version: selection.Version}}
	}
	for i := range given {
		w := &given[i]
		if name, pinned, found := strings.Cut(w.name, "="); found && w.version == "" && s.isApt() {
			w.name, w.version = name, pinned
		}
		if selection.Normalize {
			w.name = s.Normalize(w.name)
		}
		w.name, w.version = s.resolve(w.name), strings.TrimSpace(w.version)
	}
	return distinct(given)
}

// splitName lets a function's name argument list several packages, with commas between them.
func (s Selection) splitName() Selection {
	if len(s.Pkgs) == 0 && strings.Contains(s.Name, ",") {
		for name := range strings.SplitSeq(s.Name, ",") {
			s.Pkgs = append(s.Pkgs, List{{name: strings.TrimSpace(name), detail: s.Version}}...)
		}
	}
	return s
}

func distinct(wishes []wish) ([]wish, error) {
	seen := map[string]wish{}
	var kept []wish
	for _, w := range wishes {
		if earlier, found := seen[w.name]; !found {
			seen[w.name], kept = w, append(kept, w)
		} else if earlier != w {
			return nil, fmt.Errorf("the package '%s' is listed twice, with different versions or sources", w.name)
		}
	}
	return kept, nil
}

// bound is one condition on a version.
type bound struct{ operator, version string }

// bounds must all hold.
type bounds []bound

var boundSyntax = lazy.Regexp(`^\s*(==?|!=|>=?|<=?)?\s*([^<>=\s]+)\s*$`)

func (w wish) bounds() (bounds, error) {
	if w.version == "" {
		return nil, nil
	}
	var all bounds
	for _, condition := range splitBounds(w.version) {
		match := boundSyntax().FindStringSubmatch(condition)
		if match == nil {
			return nil, fmt.Errorf("the version '%s' of %s is not like 1.2-3, 1.2* or >=1.2,<2", w.version, w.name)
		}
		if match[1] == "" || match[1] == "==" {
			match[1] = "="
		}
		all = append(all, bound{match[1], match[2]})
	}
	return all, nil
}

// splitBounds splits at commas. FreeBSD's epochs and casks' builds follow one too, so there only an operator starts a bound.
func splitBounds(text string) (conditions []string) {
	for piece := range strings.SplitSeq(text, ",") {
		if last := len(conditions) - 1; (host.FreeBSD || host.MacOS) && last >= 0 && !strings.ContainsAny(piece, "<>=") {
			conditions[last] += "," + piece
		} else {
			conditions = append(conditions, piece)
		}
	}
	return conditions
}

// admits reports whether a version meets every bound.
// Unless ignoreEpoch says otherwise, the epoch counts only in an order, or where the bound has one.
func (all bounds) admits(m manager.Manager, version string, ignoreEpoch *bool) bool {
	for _, b := range all {
		have, want := version, b.version
		ignore := !strings.ContainsAny(b.operator, "<>") && !strings.Contains(want, ":")
		if ignoreEpoch != nil {
			ignore = *ignoreEpoch
		}
		if ignore {
			have, want = manager.WithoutEpoch(have), manager.WithoutEpoch(want)
		}
		order := m.Compare(have, want)
		same := order == 0 || pyre.Fnmatch(b.version, version) || pyre.Fnmatch(want, have)
		holds := map[string]bool{"=": same, "!=": !same, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}
		if !holds[b.operator] {
			return false
		}
	}
	return true
}

// admitted returns those of the versions that meet every bound.
func (all bounds) admitted(m manager.Manager, versions []string, ignoreEpoch *bool) []string {
	return slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !all.admits(m, v, ignoreEpoch) })
}
