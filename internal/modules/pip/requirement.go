package pip

import (
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

var (
	separators = lazy.Regexp(`[-_.]+`)
	// A name, perhaps its extras, and then specifiers, a URL or a marker.
	namedRequirement = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*([<>=!~@;].*)?$`)
	archiveName      = lazy.Regexp(`\.(whl|zip|tgz|tar(\.\w+)?)$`)
	eggName          = lazy.Regexp(`[#&]egg=([\w.-]+)`)
	specifier        = lazy.Regexp(`^\s*(==|!=|<=|>=|<|>|~=)\s*([0-9][\w.]*?)(\.\*)?\s*$`)
)

func canonical(name string) string { return strings.ToLower(separators().ReplaceAllString(name, "-")) }

// requirement is a package as pip is asked for it. A path, or a URL without #egg=, has no name.
type requirement struct{ text, name, specifiers string }

func parseRequirement(text string) requirement {
	r := requirement{text: strings.TrimSpace(text)}
	if parts := namedRequirement().FindStringSubmatch(r.text); parts != nil && !archiveName().MatchString(parts[1]) {
		r.name = parts[1]
		if !strings.HasPrefix(parts[2], "@") {
			r.specifiers, _, _ = strings.Cut(parts[2], ";")
		}
	} else if egg := eggName().FindStringSubmatch(text); egg != nil {
		r.name = egg[1]
	}
	return r
}

// metBy reports whether an installed release is sure to do. Whatever is in doubt is left to pip.
func (r requirement) metBy(installed releases) bool {
	have, ok := installed[canonical(r.name)]
	if !ok || strings.TrimSpace(r.specifiers) == "" {
		return ok
	}
	public, _, _ := strings.Cut(have.Version, "+")
	return !slices.ContainsFunc(strings.Split(r.specifiers, ","), func(text string) bool { return !allows(text, public) })
}

func allows(text, version string) bool {
	parts := specifier().FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	operator, bound, wildcard := parts[1], parts[2], parts[3] != ""
	startsWith := func(prefix string) bool { return strings.HasPrefix(version+".0.", prefix+".") }
	equal := tool.CompareVersions(version, bound) == 0 || wildcard && startsWith(bound)
	if operator == "==" || operator == "!=" {
		return equal == (operator == "==")
	}
	if strings.Trim(version+bound, "0123456789.") != "" {
		return false // pre- and post-releases have rules of their own
	}
	order := tool.CompareVersions(version, bound)
	switch operator {
	case "~=":
		return order >= 0 && startsWith(bound[:max(strings.LastIndexByte(bound, '.'), 0)])
	case "<", "<=":
		return order < 0 || equal && operator == "<="
	}
	return order > 0 || equal && operator == ">="
}
