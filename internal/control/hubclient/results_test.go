package hubclient

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/pinch/pinch/internal/control/fleet"
)

func TestUnansweredJobIsCutOff(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	client := Client{URL: server.URL, HTTP: server.Client()}
	f := &fleet.Fleet{Options: fleet.Options{Log: slog.New(slog.DiscardHandler)}}
	submit := func() error {
		return slices.Collect(Results(t.Context(), client, f, Request{Only: []string{"web"}}, nil))[0].Err
	}
	if err := submit(); !errors.Is(err, fleet.ErrCutOff) {
		t.Errorf("a hub that took the job and died gave %v", err)
	}
	server.Close()
	if err := submit(); err == nil || errors.Is(err, fleet.ErrCutOff) {
		t.Errorf("a hub that was never reached gave %v", err)
	}
}
