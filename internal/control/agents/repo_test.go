package agents

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/control/config"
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
