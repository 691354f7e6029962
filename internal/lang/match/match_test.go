package match

import (
	"errors"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

func web1(t *testing.T) Host {
	grains := value.NewDict("os", "Debian", "claim", "x or *", "ipv4", []string{"10.0.0.5"}, "ipv6", []string{"fe80::1%eth0"})
	grains.SetLazy("fqdn", func() any { t.Error("a slow grain was read"); return nil })
	return Host{
		ID: "web1", Grains: grains,
		Pillar: value.NewDict("app", value.NewDict("url", "http://h")),
		Data:   value.NewDict("stage", "live"),
		Nodegroups: value.NewDict(
			"either", "db* or web*", "ids", []string{"db1", "web1"}, "pattern", `web\d`, "nested", "N@ids and G@os:Red*",
			"loop", "N@loop", "empty", nil),
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		kind string
		expr any
		want bool
	}{
		{"glob", "web[0-9]", true}, {"glob", "web", false}, {"pcre", "w.b", true}, {"pcre", "eb1", false},
		{"list", "db1,web1", true}, {"list", "web10,web*", false}, {"list", value.NewList("web1"), true},
		{"grain", "os:deb*", true}, {"grain", "claim:y", false}, {"grain_pcre", "os:(Red|Deb)", true},
		{"pillar", "app:url:http://*", true}, {"pillar_exact", "app:url:http://*", false}, {"pillar_pcre", "app:url:ht+p", true},
		{"data", "stage:l*", true},
		{"ipcidr", "10.0.0.5", true}, {"ipcidr", "10.0.0.0/255.0.0.0", true}, {"ipcidr", "10.1.0.0/16", false},
		{"ipcidr", "fe80::/10", true},
		{"nodegroup", "ids", true}, {"nodegroup", "pattern", true}, {"nodegroup", "nested", false},
		{"nodegroup", "empty", false}, {"nodegroup", "missing", false},
		{"compound", "web* or db* and db*", true}, {"compound", "( web* or db* ) and db*", false},
		{"compound", "web* not G@os:Debian", false}, {"compound", "not not E@w and L@a,web1 and S@10.0.0.0/8", true},
		{"compound", "I|@app|url|http://h", true}, {"compound", value.NewList("G@claim:x or *", "and", "web1"), true},
		{"compound", "not N@either", false}, {"compound", "db* and G@fqdn:x", false},
		{"compound_pillar_exact", "I@app:url:*", false},
	} {
		if got, err := web1(t).Matches(c.kind, c.expr, ""); err != nil || got != c.want {
			t.Errorf("%s %s = %v, %v", c.kind, value.Repr(c.expr), got, err)
		}
	}
}

func TestMalformedTargetsMatchNothing(t *testing.T) {
	for expr, want := range map[string]string{
		"":                          "expected a target",
		"web1 web1":                 "expected 'and' or 'or'",
		"web1 or":                   "expected a target at the end",
		"and web1":                  "before 'and'",
		"( web1":                    "expected ')'",
		"not N@idz":                 "did you mean 'ids'",
		"not N@loop":                "loop -> loop",
		"not S@10.0.0.1/8":          "neither an address nor a network",
		strings.Repeat("not ", 999): "nested too deep",
	} {
		got, err := web1(t).Matches("compound", expr, "")
		if got || !errors.Is(err, ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q = %v, %v; want %q", expr, got, err, want)
		}
	}
	if _, err := web1(t).Matches("grains", "os:x", ""); err == nil || !strings.Contains(err.Error(), "did you mean 'grain'") {
		t.Errorf("an unknown matcher gave %v", err)
	}
}
