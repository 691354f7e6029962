package fetch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

const payload = "payload\n"

var payloadSum = fmt.Sprintf("%x", sha256.Sum256([]byte(payload)))

func newJob() *engine.Job {
	return engine.NewJob(engine.Job{Files: tree.Memory{"base": {"a": "base"}, "dev": {"a": "dev"}}})
}

// site serves the payload at /file to the user ann, and counts the requests.
type site struct{ requests atomic.Int32 }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	switch user, password, _ := r.BasicAuth(); {
	case r.URL.Path == "/cut":
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, payload)
	case r.URL.Path != "/file":
		http.NotFound(w, r)
	case user != "ann" || password != "hunter2":
		w.WriteHeader(http.StatusUnauthorized)
	default:
		fmt.Fprint(w, payload)
	}
}

func loggedIn(server *httptest.Server) string {
	return strings.Replace(server.URL, "//", "//ann:hunter2@", 1)
}

func TestAMatchingFileIsNotDownloaded(t *testing.T) {
	var served site
	server := httptest.NewServer(&served)
	defer server.Close()
	path := filepath.Join(t.TempDir(), "f")
	file, err := Spec{Source: loggedIn(server) + "/file", SourceHash: payloadSum}.Find(t.Context(), newJob(), path)
	if err != nil {
		t.Fatal(err)
	}
	if err := file.Write(t.Context(), path, host.WriteOptions{}); err != nil {
		t.Fatal(err)
	}
	if same, err := file.Matches(t.Context(), path); !same || err != nil || served.requests.Load() != 1 {
		t.Errorf("same: %v, error: %v, requests: %d", same, err, served.requests.Load())
	}
}

func TestFailuresChangeNothingAndShowNoCredentials(t *testing.T) {
	server, secure, closed := httptest.NewServer(&site{}), httptest.NewUnstartedServer(&site{}), httptest.NewServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer server.Close()
	defer secure.Close()
	closed.Close()
	base := loggedIn(server)
	for want, spec := range map[string]Spec{
		"set source_hash":     {Source: base + "/file"},
		"source_hash gives":   {Source: base + "/file", SourceHash: strings.Repeat("0", 64)},
		"length of sha256":    {Source: base + "/file", SourceHash: "md5=" + payloadSum},
		"holds no hash":       {Source: base + "/file", SourceHash: base + "/file"},
		"reading source_hash": {Source: base + "/file", SourceHash: base + "/sums"},
		"404":                 {Source: base + "/none?token=hunter2", SkipVerify: true},
		"401":                 {Source: server.URL + "/file", SkipVerify: true},
		"unexpected EOF":      {Source: base + "/cut", SkipVerify: true},
		"refused":             {Source: loggedIn(closed), SkipVerify: true},
		"certificate":         {Source: loggedIn(secure) + "/file", SkipVerify: true},
		"not a valid URL":     {Source: "http://ann:hunter2/x@127.0.0.1/file", SkipVerify: true},
		"reads only":          {Source: "ftp://ann:hunter2@127.0.0.1/file"},
		"none of the sources": {Source: value.NewList(base+"/none", "salt://none")},
	} {
		dir := t.TempDir()
		file, err := spec.Find(t.Context(), newJob(), "")
		if err == nil {
			err = file.Write(t.Context(), filepath.Join(dir, "f"), host.WriteOptions{})
		}
		left, _ := os.ReadDir(dir)
		if said := fmt.Sprint(err); !strings.Contains(said, want) || strings.Contains(said, "hunter2") || len(left) > 0 {
			t.Errorf("want an error with %q, got %v, which left %v", want, err, left)
		}
	}
}

func TestTheFirstSourceThatExistsIsUsed(t *testing.T) {
	server := httptest.NewTLSServer(&site{})
	defer server.Close()
	base := loggedIn(server)
	for want, source := range map[string]any{
		"base":  value.NewList("salt://none", "/no/such/file", base+"/none", "salt://a"),
		"dev":   "salt://a?saltenv=dev",
		payload: value.NewList(value.NewDict(base+"/file", "sha256="+payloadSum), "salt://a"),
	} {
		file, err := Spec{Source: source, VerifySSL: new(false)}.Find(t.Context(), newJob(), "")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := file.Read(t.Context()); string(got) != want || err != nil {
			t.Errorf("got %q and the error %v, want %q", got, err, want)
		}
	}
	if _, err := Read(t.Context(), newJob(), "salt://none"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing source gave %v", err)
	}
}

func TestPickHash(t *testing.T) {
	sum := func(digit string) string { return strings.Repeat(digit, 32) }
	sums := "\ufeff" + sum("1") + "  my-app.tgz\r\n# a remark\n" + sum("A") + " *./app.tgz\r\n" +
		"target.tgz " + sum("3") + "\nMD5 (bsd.tgz) = " + sum("4") + "\n" + sum("5") + "  target\n"
	for _, test := range []struct{ name, target, source, want string }{
		{source: "http://127.0.0.1/app.tgz", want: "a"},
		{source: "http://127.0.0.1/bsd.tgz", want: "4"},
		{source: "http://127.0.0.1/app.tgz", target: "/opt/target", want: "5"},
		{source: "http://127.0.0.1/app.tgz", target: "/opt/target", name: "target.tgz", want: "3"},
		{source: "http://127.0.0.1/unlisted", want: "1"},
	} {
		if got, _ := pickHash(sums, test.name, test.target, test.source); got != (Hash{"md5", sum(test.want)}) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
