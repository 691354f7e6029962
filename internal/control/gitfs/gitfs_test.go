package gitfs_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/files"
	"github.com/pinch/pinch/internal/control/gitfs"
	"github.com/pinch/pinch/internal/control/pillar"
	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/lang/yaml"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// folder is a Salt folder that also holds the repositories.
type folder struct {
	*testing.T
	dir string
	log strings.Builder
}

func newFolder(t *testing.T, script string) *folder {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	f := &folder{T: t, dir: t.TempDir()}
	f.run(script)
	return f
}

// run runs a script, in which `repo NAME` starts a repository and `put PATH TEXT` commits a file.
func (f *folder) run(script string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "sh", "-ec", `top=$PWD
repo() { git init -q -b "${2:-master}" "$top/$1"; cd "$top/$1"; }
put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >"$1"; git add -A; git -c user.name=t -c user.email=t@example.test commit -qm "$1"; }
`+script)
	cmd.Dir = f.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *folder) apply(options string) (*config.Config, error) {
	return gitfs.Apply(f.Context(), &config.Config{
		BaseDir: f.dir, CacheDir: filepath.Join(f.dir, "cache"), Options: must(yaml.Load(options)).(*value.Dict),
		FileRoots: config.Roots{{Env: "base", Dir: filepath.Join(f.dir, "local")}},
	}, slog.New(slog.NewTextHandler(&f.log, nil)))
}

// expect compares all that hosts would be served.
func (f *folder) expect(options, want string) {
	f.Helper()
	c := must(f.apply(options))
	tree := files.New(c.FileRoots, append(c.Private, c.CacheDir)...)
	var served []string
	for _, env := range must(tree.Envs(f.Context())) {
		for _, name := range must(tree.List(f.Context(), env, "")).Files {
			served = append(served, fmt.Sprintf("%s:%s=%s", env, name, strings.TrimSuffix(string(must(tree.Read(f.Context(), env, name))), "\n")))
		}
	}
	if got := strings.Join(served, " "); got != want {
		f.Errorf("%s\n got %q\nwant %q", options, got, want)
	}
}

func TestEnvironments(t *testing.T) {
	f := newFolder(t, `repo a; put s/f one; git tag v1; put s/f two; git checkout -qb 'dev;$x'; put s/f dev; repo b main; put g b`)
	first := f.run("git -C a rev-parse v1")
	for options, want := range map[string]string{
		"gitfs_remotes: [a, b]": "base:g=b base:s/f=two dev;$x:s/f=dev v1:s/f=one",
		"{gitfs_root: s/, gitfs_ref_types: [branch], gitfs_saltenv_blacklist: ['d.v.*'], gitfs_remotes: [a: [mountpoint: 'salt://x/y']]}": "base:x/y/f=two",
		"gitfs_remotes: [a: [base: v1, saltenv_whitelist: [base, 'mas*']]]":                                                               "base:s/f=one master:s/f=two",
		"gitfs_remotes: [a: [base: " + first + ", disable_saltenv_mapping: true]]":                                                        "base:s/f=one",
		"gitfs_remotes: [a: [disable_saltenv_mapping: true, saltenv: [old: [ref: v1, root: s]]], b: [all_saltenvs: main]]":                "base:g=b base:s/f=two old:f=one old:g=b",
		"gitfs_remotes: [a: [ref_types: [tag], base: v1, saltenv: [qa: [ref: gone]], fallback: v1, root: s]]":                             "base:f=one qa:f=one",
		"{fileserver_backend: [roots], gitfs_remotes: [a]}":                                                                               "",
	} {
		f.expect(options, want)
	}
}

func TestBackendOrder(t *testing.T) {
	f := newFolder(t, "mkdir local; echo local >local/f; repo a; put f git")
	f.expect("gitfs_remotes: [a]", "base:f=local")
	f.expect("{fileserver_backend: [gitfs, roots], gitfs_remotes: [a]}", "base:f=git")
}

func TestUpdatesAndWorksOffline(t *testing.T) {
	f := newFolder(t, "repo a; put f one; git branch gone")
	f.expect("gitfs_remotes: [a]", "base:f=one gone:f=one")
	f.run("cd a; put f two; git branch -qD gone")
	f.expect("gitfs_remotes: [a: [update_interval: 3600]]", "base:f=one gone:f=one")
	f.expect("gitfs_remotes: [a]", "base:f=two")
	f.run("mv a away")
	f.expect("gitfs_remotes: [a]", "base:f=two")
	if !strings.Contains(f.log.String(), "could not be fetched") {
		t.Errorf("the log says %q", f.log.String())
	}
}

func TestRunsCanStartTogether(t *testing.T) {
	f := newFolder(t, "repo a; put f one")
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() { f.expect("gitfs_remotes: [a]", "base:f=one") })
	}
	runs.Wait()
}

func TestFilesAreAsCommittedAndLinksStayInside(t *testing.T) {
	f := newFolder(t, `echo private >outside; repo a; put .gitattributes '* text eol=crlf export-ignore'; put shared s
mkdir s; ln -s f s/near; ln -s ../shared s/far; ln -s "$top/outside" s/out; ln -s out s/via; ln -s nothing s/dangling; put s/f f 2>/dev/null`)
	f.expect("gitfs_remotes: [a: [root: s]]", "base:f=f base:far=s base:near=f")
}

func TestBadRemotes(t *testing.T) {
	f := newFolder(t, "repo a; put f one")
	for options, want := range map[string]string{
		"gitfs_remotes: [missing]":                                "gitfs remote missing: git exited",
		"gitfs_remotes: ['--version']":                            "gitfs remote --version: git exited",
		"gitfs_remotes: [a: [mountpont: x]]":                      "'mountpoint'?",
		"gitfs_remotes: [a: [root: ../..]]":                       "cannot climb out",
		"gitfs_remotes: [{a: , root: x}]":                         "indented below it",
		"gitfs_remotes: ['http://me:x@127.0.0.1': [password: p]]": "remote http://127.0.0.1: a password would cross",
		"ext_pillar: [git: ['--all a']]":                          "no branch or tag '--all'",
	} {
		if _, err := f.apply(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", options, err)
		}
	}
}

func TestPasswordOverHTTPS(t *testing.T) {
	f := newFolder(t, "repo a; put f one")
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + f.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ann" || password != `a $b'c` {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	options := "gitfs_remotes: ['" + server.URL + "/a': [ssl_verify: false, user: ann, password: \"%s\"]]"
	if _, err := f.apply(fmt.Sprintf(options, "wrong")); err == nil {
		t.Error("a wrong password was accepted")
	}
	f.expect(fmt.Sprintf(options, `a $b'c`), "base:f=one")
}

func TestPillar(t *testing.T) {
	f := newFolder(t, `repo a; put p/top.sls "{{ saltenv }}: {'*': [app]}"; put p/app.sls '{include: [lib.x], stage: live}'
git checkout -qb dev; put p/app.sls 'stage: trial'; repo lib; put x.sls 'lib: 1'; repo b; put top.sls "base: {'*': [more]}"; put more.sls 'more: 2'`)
	const remotes = "master lib: [mountpoint: lib]"
	for _, test := range [][3]string{
		{"[master a: [root: p], " + remotes + ", b]", "", "{'lib': 1, 'stage': 'live', 'more': 2}"},
		{"[master a: [root: p], dev a: [root: p], b]", "dev", "{'stage': 'trial'}"},
		{"[dev a: [root: p, env: base]]", "base", "{'stage': 'trial'}"},
		{"[__env__ a: [root: p], " + remotes + "]", "", "{'lib': 1, 'stage': 'live'}"},
		{"[__env__ a: [root: p]]", "dev", "{'stage': 'trial'}"},
		{"[__env__ a: [root: p]]", "qa", "{}"},
		{"[__env__ a: [root: p, fallback: dev]]", "qa", "{'stage': 'trial'}"},
	} {
		c := must(f.apply("{id: web1, ext_pillar: [git: " + test[0] + "]}"))
		job := engine.NewJob(engine.Job{Registry: engine.NewRegistry(), Files: files.New(nil), Opts: c.Options})
		result := must(pillar.Compile(t.Context(), job, engine.PillarRequest{PillarEnv: test[1]}))
		if got := value.Repr(result.Data); got != test[2] {
			t.Errorf("%q: got %s, %v", test, got, errors.Join(result.Faults...))
		}
	}
}

func TestPillarInTheStatesRepositoryIsNotServed(t *testing.T) {
	f := newFolder(t, "repo a; put app.sls open; put pillar/secret.sls closed")
	f.expect("{gitfs_remotes: [a], ext_pillar: [git: [master a: [root: pillar]]]}", "base:app.sls=open")
}
