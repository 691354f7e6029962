package filters

import (
	"errors"
	"slices"

	"github.com/pinch/pinch/internal/lang/pyre"
)

func regexFilters() map[string]Filter {
	return map[string]Filter{
		"regex_escape":              plain(func(t text) string { return pyre.Escape(string(t)) }),
		"regex_search":              groupsOf((*pyre.Regexp).Search),
		"regex_match":               groupsOf((*pyre.Regexp).Match),
		"regex_replace":             typed(regexReplace),
		"check_whitelist_blacklist": typed(allowed),
	}
}

type regexArgs struct {
	Text    text `arg:"txt,required"`
	Pattern text `arg:"rgx,required"`
}

type regexFlags struct {
	IgnoreCase bool `arg:"ignorecase"`
	Multiline  bool `arg:"multiline"`
}

func (f regexFlags) compile(pattern text) (*pyre.Regexp, error) {
	var flags pyre.Flags
	if f.IgnoreCase {
		flags |= pyre.IgnoreCase
	}
	if f.Multiline {
		flags |= pyre.Multiline
	}
	return pyre.Compile(string(pattern), flags)
}

func groupsOf(find func(*pyre.Regexp, string) (*pyre.Match, error)) Filter {
	type args struct {
		regexArgs
		regexFlags
	}
	return typed(func(a args) (any, error) {
		re, err := a.compile(a.Pattern)
		if err != nil {
			return nil, err
		}
		found, err := find(re, string(a.Text))
		if found == nil {
			return nil, err
		}
		return found.Groups(), nil
	})
}

type replaceArgs struct {
	regexArgs
	Template text `arg:"val,required"`
	regexFlags
}

func regexReplace(a replaceArgs) (string, error) {
	re, err := a.compile(a.Pattern)
	if err != nil {
		return "", err
	}
	replaced, _, err := re.Sub(string(a.Template), string(a.Text), 0)
	return replaced, err
}

type allowArgs struct {
	Value string   `arg:"value,required"`
	Allow []string `arg:"whitelist"`
	Deny  []string `arg:"blacklist"`
}

// allowed checks a value against lists whose items are each a glob or a regular expression.
func allowed(a allowArgs) (bool, error) {
	var failures error
	matches := func(pattern string) bool {
		if pyre.Fnmatch(pattern, a.Value) {
			return true
		}
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false // it is only a glob
		}
		found, err := re.FullMatch(a.Value)
		failures = errors.Join(failures, err)
		return found != nil
	}
	ok := !slices.ContainsFunc(a.Deny, matches) && (len(a.Allow) == 0 || slices.ContainsFunc(a.Allow, matches))
	return ok, failures
}
