package roster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
)

const estate = `
-- master --
ssh_list_nodegroups: {front: 'web1, web2,gone', back: [db1]}
nodegroups: {debian: 'G@os:Debian', most: 'N@front or N@back'}
-- roster --
web1: {grains: {role: web, net: {zone: 'a:1'}}}
web2:
db1: {minion_opts: {grains: {role: db}}}
new1:
`

func TestTargets(t *testing.T) {
	f := newFolder(t, estate)
	f.facts = map[string]Facts{
		"web1": {Grains: f.mapping("os: Debian, ipv4: [10.0.0.1]")},
		"web2": {Grains: f.mapping("os: Fedora, role: db, id: db1"), Unread: []string{"ipv4"}},
		"db1":  {Grains: f.mapping("os: Debian, ipv4: [10.1.0.1]")},
	}
	for _, c := range []struct{ kind, expr, ids, learned, logged string }{
		{"nodegroup", "front", "web1 web2", "", "'gone' is not in the roster"},
		{"nodegroup", "most", "web1 web2 db1", "", ""},
		{"nodegroup", "debian", "web1 db1", "web1 web2 db1 new1", "not cached for new1"},
		{"list", "web1,wbe2", "web1", "", "did you mean 'web2'"},
		{"compound", "web* and not L@wbe2", "web1 web2", "", "did you mean 'web2'"},
		{"grain", "role:db", "db1", "", ""},
		{"grain", "id:db1", "db1", "", ""},
		{"grain", "*:db", "db1", "web1 web2 db1 new1", ""},
		{"grain_pcre", "os:(Fed|Red)", "web2", "web1 web2 db1 new1", ""},
		{"compound", "not G@role:web", "web2 db1 new1", "", ""},
		{"compound", "not G@os:Debian", "web2", "web1 web2 db1 new1", "not cached for new1; --refresh"},
		{"compound", "G@os:Fedora or new*", "web2 new1", "web1 web2 db1", ""},
		{"compound", "G@os:Debian and E@web", "web1", "web1 web2", ""},
		{"compound", "not S@10.0.0.0/16", "db1", "web1 web2 db1 new1", "not cached for web2, new1"},
	} {
		f.wantIDs("", c.kind, c.expr, c.ids)
		f.wantLogged(c.logged)
		if got := strings.Join(f.learned, " "); got != c.learned {
			t.Errorf("%s asked about %q, want %q", c.expr, got, c.learned)
		}
	}
	f.wantIDs("delimiter: '|'", "grain", "net|zone|a:1", "web1")
	f.wantIDs("delimiter: '|'", "compound", "G@net|zone|a:1 or G:@role:db", "web1 db1")
	f.wantError("", "nodegroup", "frnot", "did you mean 'front'")
	f.wantError("", "", "192.0.2.7", "as in root@192.0.2.7")
	f.wantError("", "grain", "Debian", "a key and a value")
	f.wantError("", "grain", "os:Arch", "--refresh")
	f.wantError("", "compound", "not I@tier:gold", "pillar of 'web1' is not known")
	f.wantError("", "compound", "web1 web2", "expected 'and' or 'or'")
}

func TestRange(t *testing.T) {
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expr, _ := url.PathUnescape(r.URL.RawQuery)
		switch asked = append(asked, expr); r.URL.Path + " " + expr {
		case "/range/list %web & %a+b":
			fmt.Fprint(w, "web2\r\nweb1\r\n\r\nweb9\r\nweb1\r\n")
		case "/range/list %db":
			fmt.Fprint(w, "db1\n")
		case "/range/list %portal":
			fmt.Fprint(w, "<html>Sign in</html>")
		case "/range/list %nope":
			w.Header().Set("RangeException", "NOCLUSTERDEF: nope")
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	f, options := newFolder(t, estate), "range_server: '"+server.Listener.Addr().String()+"'"
	f.wantIDs(options, "range", "%web & %a+b", "web1 web2")
	f.wantLogged("'web9' is not in the roster")
	f.wantIDs(options, "compound", "R@%db or new*", "db1 new1")
	if !slices.Equal(asked, []string{"%web & %a+b", "%db"}) {
		t.Errorf("the server was asked %q", asked)
	}
	f.wantIDs(options+", roster: range", "", "%web & %a+b", "web1 web2 web9")
	f.wantError(options, "range", "%nope", "NOCLUSTERDEF")
	f.wantError(options, "range", "%portal", "not a list of hosts")
	f.wantError(options, "range", "%other", "502")
	f.wantError("", "range", "%db", "set range_server")
}

func TestAddKeepsTheFileAndWritesNoSecret(t *testing.T) {
	for before, after := range map[string]string{
		"":                            "h9:\n  host: h9\n  user: ann\n  port: 2222\n",
		"# mine\r\nh1: {{ 1 }}.2.3.4": "# mine\r\nh1: {{ 1 }}.2.3.4\r\nh9:\r\n  host: h9\r\n  user: ann\r\n  port: 2222\r\n",
		"h9: 192.0.2.9\n":             "h9: 192.0.2.9\n",
		`{"h1": "192.0.2.1"}`:         "",
		"  h1: 192.0.2.1\n":           "",
	} {
		f := newFolder(t, "")
		if before != "" {
			f.write("roster", before)
		}
		from := f.source("ssh_passwd: hunter2, roster_defaults: {sudo: true}", Target{})
		host, err := new(Inventory).OneOffHost(from.Config, Target{Expr: "ann@h9:2222"})
		f.check(err)
		if err := Add(t.Context(), from, host); (err != nil) != (after == "") {
			t.Errorf("adding to %q: %v", before, err)
		} else if err != nil {
			after = before
		}
		if got, err := os.ReadFile(filepath.Join(f.dir, "roster")); string(got) != after {
			t.Errorf("%q became %s, %v", before, value.Repr(string(got)), err)
		}
	}
}
