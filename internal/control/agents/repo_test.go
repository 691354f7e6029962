package agents

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pinch/pinch/internal/control/config"
	"github.com/pinch/pinch/internal/control/release"
	"github.com/pinch/pinch/internal/lang/value"
)

func TestRepository(t *testing.T) {
	root := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path, content := program(t, 5000)
	for _, version := range []string{"good", "swapped", "future"} {
		must(os.Mkdir(filepath.Join(root, version), 0o700))
		must(Pack(path, filepath.Join(root, version, "linux-s390x.gz")))
		must(WriteIndex(filepath.Join(root, version)))
	}
	other, _ := program(t, 5001)
	must(Pack(other, filepath.Join(root, "swapped", "linux-s390x.gz")))
	must(os.WriteFile(filepath.Join(root, "future", indexName), []byte(`{"protocol": 99}`), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()

	load := func(place, version string) (Binary, error) {
		source, err := Configured(&config.Config{Options: value.NewDict("agent_repo", place, "agent_version", version)})
		if err != nil {
			return Binary{}, err
		}
		binaries, err := source(t.Context())
		if err != nil {
			return Binary{}, err
		}
		_, err = binaries[0].Gzip()
		return binaries[0], err
	}
	for _, place := range []string{root, server.URL} {
		binary, err := load(place, "good")
		if must(err); binary.Platform != "linux/s390x" {
			t.Errorf("got %s", binary.Platform)
		}
		holds(t, binary, content)
		for version, want := range map[string]string{"swapped": "its checksum is", "future": "protocol 99", "absent": indexName} {
			if _, err := load(place, version); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s in %s: got %v, want %q", version, place, err, want)
			}
		}
	}
	if _, err := Configured(&config.Config{Options: value.NewDict("agent_repo", "http://agents.invalid")}); err == nil {
		t.Error("plain HTTP was accepted")
	}
}

// writeRepository makes a folder a repository with one agent, and returns that.
func writeRepository(t *testing.T, dir string, size int) []byte {
	t.Helper()
	path, content := program(t, size)
	if err := errors.Join(os.MkdirAll(dir, 0o700), Pack(path, filepath.Join(dir, "linux-s390x.gz")), WriteIndex(dir)); err != nil {
		t.Fatal(err)
	}
	return content
}

func configured(t *testing.T, place, version string) Source {
	t.Helper()
	source, err := Configured(&config.Config{Options: value.NewDict("agent_repo", place, "agent_version", version)})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func only(t *testing.T, source Source) Binary {
	t.Helper()
	binaries, err := source(t.Context())
	if err != nil || len(binaries) != 1 {
		t.Fatalf("got %+v, %v", binaries, err)
	}
	return binaries[0]
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestVersionsOfOneRepository(t *testing.T) {
	root := t.TempDir()
	older := writeRepository(t, filepath.Join(root, "v1.2.3"), 100)
	_, err := configured(t, root, "")(t.Context())
	says(t, err, "set agent_version to one of v1.2.3")

	own := writeRepository(t, filepath.Join(root, release.Version()), 101)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data, err := os.ReadFile(filepath.Join(root, r.URL.Path)); err != nil {
			http.NotFound(w, r)
		} else {
			if strings.HasSuffix(r.URL.Path, ".gz") { // as Apache's AddEncoding does
				w.Header().Set("Content-Encoding", "gzip")
			}
			_, _ = w.Write(data)
		}
	}))
	defer server.Close()
	for _, place := range []string{root, server.URL} {
		for version, want := range map[string][]byte{"v1.2.3": older, "1.2.3": older, "": own} {
			holds(t, only(t, configured(t, place, version)), want)
		}
		_, err := configured(t, place, "v9")(t.Context())
		says(t, err, "agent_version")
	}
}

// A hub keeps its source for as long as it runs.
func TestMendedRepositoryIsReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := t.TempDir()
		source := configured(t, root, "")
		_, err := source(t.Context())
		says(t, err, indexName)
		content := writeRepository(t, root, 100)
		time.Sleep(retryAfter)
		binary := only(t, source)

		packed := filepath.Join(root, "linux-s390x.gz")
		if err := os.Truncate(packed, 150); err != nil {
			t.Fatal(err)
		}
		_, err = binary.Gzip()
		says(t, err, "the linux-s390x.gz of agent_repo: it is damaged")
		if err := os.Remove(packed); err != nil {
			t.Fatal(err)
		}
		writeRepository(t, root, 100)
		time.Sleep(retryAfter)
		holds(t, binary, content)
	})
}

func TestSilentServerCanBeInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	}))
	defer server.Close()
	if _, err := configured(t, server.URL, "")(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWrongSizeInTheIndex(t *testing.T) {
	root := t.TempDir()
	writeRepository(t, root, 100)
	path := filepath.Join(root, indexName)
	text, err := os.ReadFile(path)
	if err := errors.Join(err, os.WriteFile(path, bytes.Replace(text, []byte(`"size": 100`), []byte(`"size": 99`), 1), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err = only(t, configured(t, root, "")).Gzip()
	says(t, err, "but the index says")
}

func TestOnlyTheReleasesOwnAgentsAreTakenFromBesideIt(t *testing.T) {
	prefix := t.TempDir()
	program, installed := filepath.Join(prefix, "bin", "pinch"), filepath.Join(prefix, "bin", "agents")
	writeRepository(t, filepath.Join(prefix, "share", "pinch", "agents"), 100) // another release's
	content := writeRepository(t, installed, 101)
	stamp, err := digestFile(filepath.Join(installed, indexName))
	link := filepath.Join(t.TempDir(), "salt-ssh")
	if err := errors.Join(err, os.WriteFile(program, nil, 0o700), os.Symlink(program, link)); err != nil {
		t.Fatal(err)
	}
	holds(t, only(t, func(context.Context) ([]Binary, error) { return beside(link, stamp.SHA256) }), content)

	writeRepository(t, installed, 102)
	if binaries, err := beside(link, stamp.SHA256); err != nil || len(binaries) != 0 {
		t.Errorf("got %+v, %v", binaries, err)
	}
}

func TestMissingSaysHowToGetAnAgent(t *testing.T) {
	says(t, Missing("Linux s390x", nil), "nor for any other platform; for every supported platform, install a whole release or set agent_repo")
	says(t, Missing("Linux s390x", []Binary{{Platform: "linux/arm", Origin: Repository}}), "agent_repo has no agent for Linux s390x, only for linux/arm")
}
