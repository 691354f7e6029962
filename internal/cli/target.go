package cli

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/control/roster"
	"github.com/pinch/pinch/internal/lang/value"
)

var rosterFlags = []flag{
	{"roster", "", textFlag, "roster", "the `KIND` of roster (default: flat)"},
	{"roster-file", "", pathFlag, "roster_file", "read the roster from `FILE`"},
}

// matcherFlags each have the name of their matcher as their option.
var matcherFlags = []flag{
	{"pcre", "E", switchFlag, "pcre", "TARGET is a regular expression"},
	{"list", "L", switchFlag, "list", "TARGET is a list of IDs, separated by commas"},
}

// targetOf returns the target that an expression and the flags describe.
func targetOf(expr string, options *value.Dict) (roster.Target, error) {
	target := roster.Target{Expr: expr}
	var given []string
	for _, matcher := range matcherFlags {
		if options.Get(matcher.option) == true {
			target.Kind = matcher.option
			given = append(given, "-"+matcher.short)
		}
	}
	if len(given) > 1 {
		return target, fmt.Errorf("a target is of one kind, but %s were given", strings.Join(given, " and "))
	}
	return target, nil
}
