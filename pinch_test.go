package pinch_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/pinch/pinch"
)

func selectHosts(t *testing.T, target string) (*pinch.Selection, error) {
	t.Helper()
	client, err := pinch.Open(t.Context(), pinch.Options{Dir: "testdata/folder", Config: map[string]any{"cachedir": t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client.Select(t.Context(), pinch.Target{Expr: target})
}

func TestTargetThatMatchesNothing(t *testing.T) {
	if _, err := selectHosts(t, "mail*"); !errors.Is(err, pinch.ErrNoMatch) {
		t.Errorf("got %v", err)
	}
}

func TestMalformedCalls(t *testing.T) {
	hosts, err := selectHosts(t, "*")
	if err != nil {
		t.Fatal(err)
	}
	for want, call := range map[string]pinch.Call{
		"either a function": {},
		"no arguments":      {Shell: "true", Args: []any{1}},
		"argument 2":        {Function: "test.arg", Args: []any{1, make(chan int)}},
		"batch size":        {Function: "test.ping", Batch: "some"},
		"cannot be -1":      {Function: "test.ping", MaxFailures: -1},
	} {
		if _, err := hosts.Run(t.Context(), call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEndedContextKillsTheCommandAndFailsEachHost(t *testing.T) {
	hosts, err := selectHosts(t, "*")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results, err := hosts.Run(ctx, pinch.Call{Function: "cmd.run", Args: []any{"sleep 3600"}, Progress: func(_, activity string) {
		if activity == "cmd.run" {
			cancel()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	failed := 0
	for result := range results {
		if result.Err() != nil {
			failed++
		}
	}
	if failed != len(hosts.Hosts()) {
		t.Errorf("%d of %v failed", failed, hosts.Hosts())
	}
}
