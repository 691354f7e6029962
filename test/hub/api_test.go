package hub

import (
	"bufio"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire/dial"
)

// unlocked lets hosts that are all this machine run states at once.
const unlocked = `
-- etc/salt/master.d/lock.conf --
ssh_minion_opts: {pinch_lock: false}`

// apiTree has hosts that are the hub's own machine. Nothing in it changes a file outside the site.
const apiTree = unlocked + `
-- etc/salt/roster --
web1: {type: local}
web2: {type: local}
db1: {type: local}
gone: {type: command, command: ["false"]}
-- srv/salt/orch/ping.sls --
ping:
  salt.function: [{name: test.ping}, {tgt: web1}]
-- srv/salt/fails.sls --
broken: test.fail_without_changes
`

// apiSite is a hub on loopback, and a client that trusts its CA.
type apiSite struct {
	*site
	base, ca string
	client   *http.Client
}

func newAPISite(t *testing.T, archive, listen string) *apiSite {
	s := &apiSite{site: newSite(t, nil, "127.0.0.1:0", archive, "--api-listen", listen)}
	said := s.hub.said(t)
	s.base = regexp.MustCompile(`the page at (\S+)`).FindStringSubmatch(said)[1]
	s.url = "https://" + regexp.MustCompile(`for hosts on (\S+)`).FindStringSubmatch(said)[1]
	s.ca = s.run(t, 0, "api", "ca")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.ca))
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return s
}

func (s *apiSite) addUser(t *testing.T, args ...string) string {
	return strings.TrimSpace(s.run(t, 0, append([]string{"api", "add"}, args...)...))
}

// open makes a request such as "POST /login". A body that starts like JSON is sent as that, and any other as a form.
func (s *apiSite) open(t *testing.T, token, line, body string, headers ...string) (int, io.ReadCloser) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, s.base+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("X-Auth-Token", token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	must(t, err)
	return response.StatusCode, response.Body
}

func (s *apiSite) ask(t *testing.T, want int, token, line, body string, headers ...string) string {
	t.Helper()
	status, answer := s.open(t, token, line, body, headers...)
	defer answer.Close()
	text, err := io.ReadAll(answer)
	must(t, err)
	if status != want {
		t.Fatalf("%s %.200s: status %d, want %d: %s", line, body, status, want, text)
	}
	return string(text)
}

// first returns the first item of an answer's return.
func first(t *testing.T, answer string) *value.Dict {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(answer))
	must(t, err)
	items, _ := value.Items(parsed.(*value.Dict).Get("return"))
	return items[0].(*value.Dict)
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.2000s", part, text)
		}
	}
}

// knock has a host with a new key dial without a token, so that it is pending.
func (s *apiSite) knock(t *testing.T, id string) {
	_, key, _ := ed25519.GenerateKey(nil)
	identity, err := dial.Identity(key)
	must(t, err)
	client, err := dial.NewClient(s.url, s.ca, identity, nil)
	must(t, err)
	if _, err := client.Dial(t.Context(), dial.Hello{ID: id}); s.key(t, id).State != "pending" {
		t.Fatalf("%s is not pending: %v", id, err)
	}
}

func TestAPI(t *testing.T) {
	t.Parallel()
	s := newAPISite(t, apiTree, "127.0.0.1:0")
	admin := s.addUser(t, "ann", "--admin")
	web := s.addUser(t, "web", "--allow", "web*:test.*,state.apply,event.send", "--keys", "web*", "--orchestrate", "orch.*")
	t.Run("sessions", func(t *testing.T) { sessions(t, s, admin) })
	t.Run("clients", func(t *testing.T) { clients(t, s, admin) })
	t.Run("bad requests", func(t *testing.T) { badRequests(t, s, admin) })
	t.Run("scopes", func(t *testing.T) { scopes(t, s, admin, web) })
	t.Run("keys", func(t *testing.T) { keys(t, s, admin, web) })
	t.Run("events", func(t *testing.T) { events(t, s, admin) })
	t.Run("pinch elsewhere", func(t *testing.T) { elsewhere(t, s, admin, web) })
	t.Run("metrics and audit", func(t *testing.T) {
		contains(t, s.ask(t, 200, "", "GET /healthz", ""), "ok")
		metrics := s.ask(t, 200, "", "GET /metrics", "")
		contains(t, metrics, `pinch_keys{state="accepted"} 1`, "pinch_hosts_connected 0", `pinch_api_requests_total{code="403"}`)
		lacks(t, metrics, "pinch_jobs_total 0", `"failed"} 0`, `"succeeded"} 0`)
		contains(t, s.hub.said(t), `audit: user=ann from=127.0.0.1 request="POST /login" status=200`, `function="test.ping" target="*" hosts=2`,
			`user=web from=127.0.0.1 refused="web may not call cmd.run on web1`, `user=- from=127.0.0.1 request="GET /jobs" status=401`)
		lacks(t, s.hub.said(t), admin, web)
	})
	t.Run("no secret is stored", func(t *testing.T) {
		var stored strings.Builder
		must(t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, _ error) error {
			if entry.Type().IsRegular() {
				data, _ := os.ReadFile(path) // the store may have dropped it
				stored.Write(data)
			}
			return nil
		}))
		if text := stored.String(); !strings.Contains(text, `"Name":"ann"`) || strings.Contains(text, admin) {
			t.Error("the store must have the user, and not its secret")
		}
	})
	t.Run("the hosts' port has no API", func(t *testing.T) {
		hosts := &apiSite{base: s.url, client: s.client}
		hosts.ask(t, 404, admin, "GET /jobs", "")
		hosts.ask(t, 404, admin, "POST /pinch/v1/keys", "")
		s.ask(t, 404, admin, "POST /pinch/v1/users/list", "")
	})
	t.Run("attempts are bounded", func(t *testing.T) {
		session := first(t, s.ask(t, 200, "", "POST /login", "username=ann&password="+admin)).Text("token")
		for tries, status := 0, 0; status != http.StatusTooManyRequests; tries++ {
			var answer io.Closer
			status, answer = s.open(t, "", "POST /login", "username=ann&password=wrong")
			if answer.Close(); tries > 30 {
				t.Fatal("wrong passwords are still tried")
			}
		}
		s.ask(t, 200, session, "GET /jobs", "")
	})
}

func sessions(t *testing.T, s *apiSite, admin string) {
	contains(t, s.ask(t, 200, "", "GET /", ""), `"return": "Welcome"`, "local_async")
	contains(t, s.ask(t, 200, "", "GET /login", ""), "Please log in")
	for _, line := range []string{"GET /jobs", "GET /minions", "GET /keys", "GET /events", "GET /hosts", "POST /", "POST /minions", "POST /pinch/v1/keys"} {
		s.ask(t, 401, "", line, "")
	}
	s.ask(t, 401, "", "POST /login", "username=web&password="+admin)
	s.ask(t, 401, "", "GET /events?token="+admin, "")
	login := first(t, s.ask(t, 200, "", "POST /login", `{"username": "ann", "password": "`+admin+`", "eauth": "pam"}`))
	equal(t, login.Names(), "['token', 'start', 'expire', 'user', 'eauth', 'perms']")
	token := login.Text("token")
	s.ask(t, 200, token, "GET /jobs/", "")
	s.ask(t, 200, "", "GET /jobs", "", "Cookie", "session_id="+token)
	s.ask(t, 200, "", "GET /jobs", "", "Authorization", "Bearer "+admin)
	s.ask(t, 403, "", "POST /", "client=local&tgt=web1&fun=test.ping", "Cookie", "session_id="+token, "Sec-Fetch-Site", "same-site")
	contains(t, s.ask(t, 200, token, "POST /logout", ""), "Your token has been cleared")
	s.ask(t, 401, token, "GET /jobs", "")

	s.run(t, 64, "api", "add", "ann", "--admin")
	s.run(t, 64, "api", "add", "nothing")
	s.run(t, 64, "api", "add", "half", "--allow", "test.ping")
	contains(t, s.run(t, 0, "api", "list"), "web --allow 'web*:test.*,state.apply,event.send' --keys 'web*' --orchestrate 'orch.*'")
}

func clients(t *testing.T, s *apiSite, admin string) {
	for body, want := range map[string]string{
		"client=local&tgt=web1&fun=test.arg&arg=1&arg=b=[2]&kwarg={c: 3}":                               `{"web1": {"args": [1], "kwargs": {"b": [2], "c": 3}}}`,
		`{"client": "local", "tgt": "web1", "fun": "test.arg", "arg": ["1", 2, "b=true"]}`:              `{"args": ["1", 2], "kwargs": {"b": true}}`,
		`{"client": "local", "tgt": ["gone", "none"], "tgt_type": "list", "fun": "test.ping"}`:          `[{"gone": false}]`,
		"client=local&tgt=nothing*&fun=test.ping":                                                       `{"return": [{}]}`,
		"client=local&tgt=web1&fun=test.ping&full_return=True&timeout=5":                                `{"web1": {"ret": true, "retcode": 0, "jid": "2`,
		"client=ssh&tgt=db1&fun=test.echo&arg=hi":                                                       `{"db1": {"return": "hi", "retcode": 0, "id": "db1"`,
		`[{"client": "runner", "fun": "test.arg", "a": 1}, {"client": "runner", "fun": "manage.down"}]`: `[{"args": [], "kwargs": {"a": 1}}, ["gone"]]`,
	} {
		contains(t, s.ask(t, 200, admin, "POST /", body), want)
	}
	contains(t, s.ask(t, 200, "", "POST /run", "client=local&tgt=db1&fun=test.ping&username=ann&eauth=auto&password="+admin), `[{"db1": true}]`)
	s.ask(t, 401, admin, "POST /run", "client=local&tgt=db1&fun=test.ping")
	contains(t, s.ask(t, 200, admin, "POST /", "client: local\ntgt: db1\nfun: test.ping", "Content-Type", "application/x-yaml", "Accept", "application/x-yaml"), "db1: true")
	equal(t, first(t, s.ask(t, 200, admin, "GET /minions/web2", "")).Dict("web2").Get("id"), "'web2'")

	answer := s.ask(t, 202, admin, "POST /minions", "tgt=web1&fun=test.echo&arg=later")
	id := first(t, answer).Text("jid")
	contains(t, answer, `"minions": ["web1"]`, `"_links": {"jobs": [{"href": "/jobs/`+id)
	eventually(t, "the job", func() bool { return first(t, s.ask(t, 200, admin, "GET /jobs/"+id, "")).Text("web1") == "later" })
	contains(t, s.ask(t, 200, admin, "GET /jobs/"+id, ""), `"User": "api:ann"`, `"Result": {"web1": {"return": "later", "retcode": 0, "success": true}}`)
	equal(t, first(t, s.ask(t, 200, admin, "GET /jobs", "")).Dict(id).Get("Function"), "'test.echo'")
	s.ask(t, 404, admin, "GET /jobs/20200101000000000000", "")
}

func badRequests(t *testing.T, s *apiSite, admin string) {
	mark := filepath.Join(s.dir, "mark")
	touch := url.QueryEscape("touch " + mark)
	for body, want := range map[string]int{
		"client=ssh&tgt=web1&fun=test.ping&roster_file=other":                                    400,
		"client=ssh&tgt=web1&fun=test.ping&ssh_options=x":                                        400,
		"client=ssh&tgt=web1&raw_shell=True&fun=" + touch:                                        400,
		"client=ssh&tgt=ann@127.0.0.1:0&fun=test.ping":                                           400,
		"client=local&tgt=web1&fun=test.ping,cmd.run":                                            400,
		"client=local&fun=test.ping":                                                             400,
		"client=wheel&fun=key.list_all":                                                          400,
		"client=runner&fun=salt.cmd&arg=cmd.run&arg=" + touch:                                    403,
		"client=runner&fun=state.orch&arg=orch.ping&pillar_enc=jinja":                            400,
		"client=runner&fun=state.orch&arg=orch/../fails":                                         403,
		`[{"client": "local", "tgt": "web1", "fun": "file.touch", "arg": ["` + mark + `"]}, {}]`: 400,
		"{": 400, "[]": 400, "": 400, strings.Repeat("x", 4<<20+1): 413,
	} {
		s.ask(t, want, admin, "POST /", body)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("a request that was refused ran")
	}
}

func scopes(t *testing.T, s *apiSite, admin, web string) {
	if got := first(t, s.ask(t, 200, web, "POST /", "client=local&tgt=*&fun=test.ping")); got.Len() != 2 || got.Has("db1") {
		t.Errorf("the user of the web hosts reached %s", value.Repr(got))
	}
	for _, body := range []string{
		"client=local&tgt=web1&fun=cmd.run&arg=true", "client=local&tgt=db1&fun=test.ping", "client=local&tgt=web1,db1&tgt_type=list&fun=test.ping",
		"client=local&tgt=I@a:b&tgt_type=compound&fun=test.ping", "client=runner&fun=manage.up", "client=runner&fun=state.orch&arg=orch.ping,fails",
		"client=local&tgt=web1+and+IX@aXb&tgt_type=compound&fun=test.ping",
	} {
		s.ask(t, 403, web, "POST /", body)
	}
	contains(t, s.ask(t, 200, web, "POST /", "client=local&tgt=db*&fun=test.ping"), "[{}]")
	contains(t, s.ask(t, 200, web, "POST /", "client=runner&fun=state.orch&mods=orch.ping"), `"retcode": 0`)
	lacks(t, s.ask(t, 200, web, "GET /hosts", ""), "db1", "gone")

	jobOf := func(body string) string {
		return first(t, s.ask(t, 200, admin, "POST /", "client=ssh&tgt_type=list&tgt=web1,db1&"+body)).Dict("web1").Text("jid")
	}
	shared, hidden := jobOf("fun=test.echo&arg=shared"), jobOf("fun=cmd.run&arg=echo+private")
	s.ask(t, 404, web, "GET /jobs/"+hidden, "")
	s.ask(t, 404, web, "POST /", "client=runner&fun=jobs.lookup_jid&jid="+hidden)
	read := s.ask(t, 200, web, "GET /jobs/"+shared, "") + s.ask(t, 200, web, "GET /jobs", "") + s.ask(t, 200, web, "GET /hosts", "") +
		s.ask(t, 200, web, "POST /", "client=runner&fun=jobs.list_jobs") + s.ask(t, 200, web, "POST /", "client=runner&fun=jobs.list_job&arg="+shared)
	contains(t, read, `"return": [{"web1": "shared"}]`)
	lacks(t, read, "db1", "private", hidden, "manage.down")
}

func keys(t *testing.T, s *apiSite, admin, web string) {
	s.knock(t, "web9")
	s.knock(t, "db9")
	contains(t, s.ask(t, 200, admin, "GET /keys", ""), `"minions": [], "minions_pre": ["db9", "web9"]`)
	contains(t, s.ask(t, 200, web, "GET /keys/*", ""), fmt.Sprintf(`{"return": {"minions_pre": {"web9": %q}}}`, s.key(t, "web9").Fingerprint))
	s.ask(t, 403, web, "POST /keys/db9", "state=accepted")
	s.ask(t, 400, admin, "POST /keys/db9", "state=accepted&fingerprint=another")
	s.ask(t, 200, admin, "POST /keys/db9", "state=accepted")
	s.ask(t, 200, web, "POST /keys/web9", "state=rejected")
	equal(t, string(s.key(t, "db9").State+" "+s.key(t, "web9").State), "'accepted rejected'")
}

func events(t *testing.T, s *apiSite, admin string) {
	secret := s.addUser(t, "watcher", "--allow", "web1:test.echo,event.send")
	token := first(t, s.ask(t, 200, "", "POST /login", "username=watcher&password="+secret)).Text("token")
	_, stream := s.open(t, "", "GET /events?token="+token, "")
	defer stream.Close()
	s.knock(t, "db8")
	for _, call := range []string{"fun=cmd.run&arg=echo+private", "fun=event.send&arg=app%0A%0Adata:+forged", "fun=test.echo&arg=last"} {
		s.ask(t, 200, admin, "POST /", "client=local&tgt=*1&"+call)
	}
	var heard string
	lines := bufio.NewScanner(stream)
	for !strings.Contains(heard, `"return": "last"`) && lines.Scan() {
		heard += lines.Text() + "\n"
	}
	contains(t, heard, "retry: 400\ntag: salt/job/", "/ret/web1\ndata: {\"tag\": \"salt/job/", `"minions": ["web1"]`, "tag: app data: forged\n", `"_stamp": "2`)
	s.run(t, 0, "api", "remove", "watcher")
	for lines.Scan() { // until the hub ends the stream
		heard += lines.Text() + "\n"
	}
	lacks(t, heard, "db1", "db8", "private", "\ndata: forged")
	s.ask(t, 401, token, "GET /jobs", "")
}

func elsewhere(t *testing.T, s *apiSite, admin, web string) {
	away := &site{dir: t.TempDir()}
	away.write(t, "ca.pem", s.ca)
	away.write(t, "admin", "\uFEFF"+admin+"\r\n")
	away.write(t, "web", web)
	as := func(want int, user string, args ...string) string {
		t.Helper()
		status, stdout, stderr := away.try(t, append(args, "--api-url", s.base, "--api-ca", "ca.pem", "--api-token-file", user)...)
		if status != want {
			t.Errorf("pinch %q: status %d, want %d\n%s%s", args, status, want, stdout, stderr)
		}
		return stdout + stderr
	}
	ping := []string{"--roster", "hub", "--static", "-E", "web.$", "test.ping"}
	if here, there := s.run(t, 0, ping...), as(0, "web", ping...); here != there {
		t.Errorf("here it prints\n%s\nand elsewhere\n%s", here, there)
	}
	contains(t, as(20, "web", "--roster", "hub", "web1", "state.apply", "fails"), "ID: broken", "Failed:")
	contains(t, as(20, "web", "--roster", "hub", "-r", "web1", "true"), "web may not call ssh._raw on web1")
	contains(t, as(64, "web", "--roster", "hub", "db1", "test.ping"), "web may not use the host 'db1'")
	lacks(t, as(64, "web", "--roster", "hub", "db*", "test.ping")+as(0, "web", "hosts", "--roster", "hub")+as(0, "web", "key", "list"), "db1", "db9")
	contains(t, as(0, "web", "run", "--roster", "hub", "jobs.list_jobs"), "state.apply")
	contains(t, as(0, "admin", "--roster", "hub", "db1", "cmd.run", "echo far away"), "far away")
	contains(t, as(20, "admin", "run", "--roster", "hub", "salt.cmd", "test.ping"), "does not offer")

	enrol := func(want int, more ...string) string {
		return as(want, "web", append([]string{"enroll", "cloud-init", "--hub", s.url, "--output", "-"}, more...)...)
	}
	contains(t, enrol(0, "--id", "web3", "--apply", "fails"), "#cloud-config")
	contains(t, enrol(64, "--id", "db3")+enrol(64, "--id", "web3", "--grain", "role=db"), "may not enrol 'db3'", "may not give grains")

	_, _, said := away.try(t, "--roster", "hub", "--api-url", s.base, "--api-token-file", "web", "web1", "test.ping")
	contains(t, said, "certificate signed by unknown authority", "--api-ca")
}
