package filters

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

// apply calls a filter with the arguments in a YAML list.
func apply(t *testing.T, name, args string) (any, error) {
	t.Helper()
	list, err := yaml.Load(args)
	if err != nil {
		t.Fatal(err)
	}
	return All()[name](value.Args{Positional: list.(*value.List).Items})
}

// testdata/calls.json holds what Salt 3007.1's filters returned. The conformance cases cover the common uses.
func TestFiltersMatchSalt(t *testing.T) {
	recorded, err := os.ReadFile("testdata/calls.json")
	if err != nil {
		t.Fatal(err)
	}
	calls, err := value.ParseJSON(recorded)
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range calls.(*value.List).Items {
		c := item.(*value.Dict)
		if got, err := apply(t, c.Text("filter"), c.Text("args")); err != nil || value.Repr(got) != c.Text("want") {
			t.Errorf("%s%s\ngot  %s, %v\nwant %s", c.Text("filter"), c.Text("args"), value.Repr(got), err, c.Text("want"))
		}
	}
}

func TestFiltersWhoseResultsVary(t *testing.T) {
	for _, c := range [][3]string{
		{"gen_mac", "['AC:DE:48']", `^AC:DE:48(:[0-9A-F]{2}){3}$`},
		{"random_str", "[5]", `^[\w+/]{5}$`},
		{"random_hash", "[9, sha1]", `^[0-9a-f]{40}$`},
		{"random_sample", "[[a, b], 1]", `^\['[ab]'\]$`},
		{"strftime", "[~, '%F%z']", `^2\d{3}-\d\d-\d\d$`},
		{"strftime", "['2005-01-01 15:04:05', '%G-W%V %U %j %-d %e %^b %I%p %q %%z']", `^2004-W53 00 001 1  1 JAN 03PM %q %z$`},
	} {
		if got, err := apply(t, c[0], c[1]); err != nil || !regexp.MustCompile(c[2]).MatchString(value.Str(got)) {
			t.Errorf("%s%s = %v, %v", c[0], c[1], got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"md5", "[~]", "not this NoneType"},
		{"unique", "[1]", "not iterable"},
		{"regex_replace", "[a, '(', b]", "invalid regular expression"},
		{"load_yaml", `["a: 1\na: 2"]`, "line 2 of this text"},
		{"yaml_encode", "[[1]]", "not this list"},
		{"xml", "[{'a b': 1}]", "not a valid name"},
		{"json_query", "[{}, 'a[']", "invalid JMESPath"},
		{"json_query", "[{}, 'length(a)']", "argument 1 of length()"},
		{"append_dict_key_value", "[{a: text}, a, 1]", "not a list"},
		{"is_ip", "['10.0.0.1', privat]", "unknown kind of address"},
		{"network_hosts", "['::/0']", "too many hosts"},
		{"permutations", "[abcdefghijklmnopqrstuvwxyz]", "more than"},
		{"random_sample", "[[a], 2]", "cannot take 2 of 1"},
		{"strftime", "[tomorrow]", "cannot read"},
		{"max", "[[1, a]]", "not supported between"},
	} {
		if _, err := apply(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s%s gave %v; want %q", c[0], c[1], err, c[2])
		}
	}
}

// Templates pipe anything into anything, so each filter must answer with a value or an error, never a panic.
func TestAnyArgumentsGiveAValueOrAnError(t *testing.T) {
	samples := func() []any {
		cycle := value.NewDict()
		cycle.Set("a", value.NewList(cycle))
		return []any{nil, true, int64(-1), int64(2), 1.5, "", "a", value.Bytes("\xff"), value.Tuple{value.NewList()},
			value.NewList(), value.NewList("a", nil), value.NewDict("a", 1), value.NewSet(1), cycle}
	}
	for name, filter := range All() {
		v := samples() // some filters change their arguments
		for _, first := range v {
			for _, second := range v {
				for count := 1; count <= 3; count++ {
					if got, err := filter(value.NewArgs([]any{first, second, second}[:count]...)); err != nil && got != nil {
						t.Fatalf("%s gave both a value and %v", name, err)
					}
				}
			}
		}
	}
}
