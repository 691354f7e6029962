package pkgrepo

import (
	"errors"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
)

// entry is a line of sources.list.
type entry struct {
	disabled        bool
	kind, uri, dist string
	options         []string // each KEY=VALUE
	comps           []string
	comment         string
}

var entrySyntax = lazy.Regexp(
	`^(#?)\s*(deb|deb-src)\s+(?:\[([^\]#]*)\]\s*)?(cdrom:\[[^\]]*\]\S*|[^\s#\[][^\s#]*:[^\s#]*)\s+([^\s#]+)([^#\n]*)(?:#(.*))?$`)

var errNotAnEntry = errors.New("the name must be a whole line of sources.list, such as 'deb https://example.com/debian stable main'")

func parseEntry(line string) (entry, bool) {
	match := entrySyntax().FindStringSubmatch(trimLine(line))
	if match == nil {
		return entry{}, false
	}
	return entry{
		disabled: match[1] != "", kind: match[2], options: strings.Fields(match[3]),
		uri: match[4], dist: match[5], comps: strings.Fields(match[6]), comment: match[7],
	}, true
}

// String writes the line to the byte as Salt does, with a space after a suite that has no components.
func (e entry) String() string {
	words := []string{e.kind}
	if e.disabled {
		words = []string{"#", e.kind}
	}
	if len(e.options) > 0 {
		words = append(words, "["+strings.Join(e.options, " ")+"]")
	}
	words = append(words, e.uri, e.dist, strings.Join(e.comps, " "))
	if e.comment != "" {
		words = append(words, "#"+e.comment)
	}
	return strings.Join(words, " ") + "\n"
}

func (e entry) option(key string) string {
	for _, option := range e.options {
		if text, found := strings.CutPrefix(option, key+"="); found {
			return text
		}
	}
	return ""
}

// setOption does nothing with an empty value.
func (e *entry) setOption(key, text string) {
	if text == "" {
		return
	}
	i := slices.IndexFunc(e.options, func(option string) bool { return strings.HasPrefix(option, key+"=") })
	if i < 0 {
		i, e.options = len(e.options), append(e.options, "")
	}
	e.options[i] = key + "=" + text
}

func (e entry) architectures() []string {
	return strings.FieldsFunc(e.option("arch"), func(r rune) bool { return r == ',' })
}

// sameSuite reports whether two lines draw on one suite of one archive.
func (e entry) sameSuite(other entry) bool {
	return e.kind == other.kind && e.dist == other.dist && archive(e.uri) == archive(other.uri)
}

var launchpadHost = lazy.Regexp(`^https?://ppa\.launchpad(content)?\.net/`)

// archive gives one spelling of a URI. Launchpad's PPAs have moved between hosts.
func archive(uri string) string {
	return launchpadHost().ReplaceAllLiteralString(strings.TrimRight(uri, "/"), "ppa:")
}

// answersTo reports whether a line is the one that another names: the same suite, and a component in common.
func (e entry) answersTo(name entry) bool {
	shared := func(comp string) bool { return slices.Contains(e.comps, comp) }
	return e.sameSuite(name) && (len(name.comps) == 0 || slices.ContainsFunc(name.comps, shared))
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// equivalent disregards the order of options, architectures and components.
func (e entry) equivalent(other entry) bool {
	plain := func(e entry) []string {
		return slices.DeleteFunc(slices.Clone(e.options), func(option string) bool { return strings.HasPrefix(option, "arch=") })
	}
	return e.sameSuite(other) && e.uri == other.uri && e.disabled == other.disabled &&
		strings.TrimSpace(e.comment) == strings.TrimSpace(other.comment) && sameSet(e.comps, other.comps) &&
		sameSet(e.architectures(), other.architectures()) && sameSet(plain(e), plain(other))
}

func (e entry) describe(file, line string) *value.Dict {
	return value.NewDict(
		"file", file, "comps", e.comps, "disabled", e.disabled, "dist", e.dist, "type", e.kind, "uri", e.uri,
		"line", trimLine(line), "architectures", e.architectures(), "signedby", e.option("signed-by"))
}
