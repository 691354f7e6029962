package service

import (
	"os"
	"strings"
	"testing"
)

func TestSettingsOfTheFirstRelease(t *testing.T) {
	l := layout{dir: t.TempDir()}
	const stored = `{"version": 1, "id": "web1", "hubs": ["https://hub:4506"], "ca": "PEM", "token": "T", "proxy_by_hub": {"https://hub:4506": "http://proxy"}}`
	if err := os.WriteFile(l.settingsFile(), []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	if s, err := loadSettings(l); err != nil || s.ID != "web1" || s.CA != "PEM" || s.Token != "T" || s.Proxy[s.Hubs[0]] != "http://proxy" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestEnrolmentAsPowerShellPipesIt(t *testing.T) {
	for _, text := range []string{`{"id": "web1"}`, "\uFEFF{\"id\": \"web1\"}\r\n"} {
		if enrolment, err := readEnrolment(strings.NewReader(text)); err != nil || enrolment.ID != "web1" {
			t.Errorf("%q gave %+v, %v", text, enrolment, err)
		}
	}
}
