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
	{"scan-ports", "", textFlag, "ssh_scan_ports", "the `PORTS` that the scan roster tries, separated by commas (default 22)"},
	{"scan-timeout", "", textFlag, "ssh_scan_timeout", "how many `SECONDS` the scan roster waits for each (default 1)"},
	{"refresh-cache", "", switchFlag, "refresh_cache", "ask hosts for the grains that TARGET needs, instead of using cached ones; also --refresh"},
	{"delimiter", "", textFlag, "delimiter", "the `TEXT` between the keys and the value in a grain target (default :)"},
}

// matcherFlags each have the name of their matcher as their option.
var matcherFlags = []flag{
	{"pcre", "E", switchFlag, "pcre", "TARGET is a regular expression"},
	{"list", "L", switchFlag, "list", "TARGET is a list of IDs, separated by commas or spaces"},
	{"nodegroup", "N", switchFlag, "nodegroup", "TARGET is a group of the roster, ssh_list_nodegroups or nodegroups"},
	{"range", "R", switchFlag, "range", "TARGET is an expression for the range server"},
	{"grain", "G", switchFlag, "grain", "TARGET is a grain and a glob, as in os:Deb*"},
	{"grain-pcre", "P", switchFlag, "grain_pcre", "TARGET is a grain and a regular expression"},
	{"compound", "C", switchFlag, "compound", "TARGET joins others, as in 'web* and not G@os:Debian'"},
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
	if target.Kind == "list" && !strings.Contains(expr, ",") {
		target.Expr = strings.Join(strings.Fields(expr), ",")
	}
	return target, nil
}
