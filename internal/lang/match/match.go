// Package match decides whether a target, as in a top file, names a host.
// Only the target is ever read as a pattern: a host's ID, grains and pillar are text.
package match

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/ipaddr"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// ErrMalformed is wrapped by the error for a target that Salt logs and then treats as no match.
var ErrMalformed = errors.New("malformed target")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Host is what targets are matched against. Any of the mappings may be nil.
type Host struct {
	ID                         string
	Grains, Pillar, Nodegroups *value.Dict
	Data                       *value.Dict // the store of the data module
	// Term, if set, is asked first about each term of a target. A range can only be decided there.
	Term func(kind, expr, delimiter string) (matched, decided bool, err error)
}

// Kinds returns the names of the matchers.
func Kinds() []string {
	return []string{
		"glob", "pcre", "list", "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact",
		"ipcidr", "nodegroup", "compound", "compound_pillar_exact", "data",
	}
}

// Matches reports whether a target of some kind names the host. expr is text, or for the
// kinds list and compound also a list. The delimiter of nested keys may be "" for a colon.
func (h Host) Matches(kind string, expr any, delimiter string) (bool, error) {
	text := value.Str(expr)
	if h.Term != nil {
		if matched, decided, err := h.Term(kind, text, delimiter); decided || err != nil {
			return matched, err
		}
	}
	switch kind {
	case "range":
		return false, malformed("the range '%s' can be a target only on the command line or in an orchestration", text)
	case "glob":
		return pyre.Fnmatch(text, h.ID), nil
	case "pcre":
		return h.matchesRegexp(text)
	case "list":
		return slices.Contains(split(expr, bind.SplitCommas), h.ID), nil
	case "grain":
		return data.SubdictMatch(h.Grains, text, delimiter, data.Glob)
	case "grain_pcre":
		return data.SubdictMatch(h.Grains, text, delimiter, data.Regex)
	case "pillar":
		return data.SubdictMatch(h.Pillar, text, delimiter, data.Glob)
	case "pillar_pcre":
		return data.SubdictMatch(h.Pillar, text, delimiter, data.Regex)
	case "pillar_exact":
		return data.SubdictMatch(h.Pillar, text, delimiter, data.Exact)
	case "data":
		return data.SubdictMatch(h.Data, text, delimiter, data.Glob)
	case "ipcidr":
		return h.inNetwork(text)
	case "nodegroup":
		if !h.Nodegroups.Has(text) {
			return false, nil
		}
		return compound{host: h}.nodegroup(text)
	case "compound", "compound_pillar_exact":
		return compound{host: h, exactPillar: kind != "compound"}.matches(split(expr, strings.Fields))
	}
	return false, fmt.Errorf("unknown matcher '%s'%s", kind, source.DidYouMean(kind, Kinds()))
}

// split returns the items of a list, or the parts of text.
func split(expr any, parts func(string) []string) []string {
	if items, ok := value.Items(expr); ok {
		return value.Strings(items)
	}
	return parts(value.Str(expr))
}

func (h Host) matchesRegexp(pattern string) (bool, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	found, err := re.Match(h.ID)
	return found != nil, err
}

func (h Host) inNetwork(target string) (bool, error) {
	network, err := ipaddr.Parse(target)
	if err != nil || network != network.Masked() {
		return false, malformed("'%s' is neither an address nor a network such as 10.0.0.0/8", target)
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return slices.ContainsFunc(split(h.Grains.Get(grain), strings.Fields), func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && network.Contains(address.WithZone(""))
	}), nil
}
