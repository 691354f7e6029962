package agent

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/wire"
)

func TestNewerControllerCanOnlyUpgrade(t *testing.T) {
	near, far := net.Pipe()
	upgrade := func(context.Context, bool) (any, error) { return "upgraded", nil }
	go func() { _ = Serve(t.Context(), far, Options{Functions: map[string]Function{"agent.upgrade": upgrade}}) }()
	tunnel := wire.Control(near)
	defer tunnel.Close()
	open := func(function string) (*wire.Stream, error) {
		_, stream, err := wire.RunJob.Open(t.Context(), tunnel.NewJob(), wire.Job{Protocol: wire.Protocol + 1, Function: function})
		return stream, err
	}
	if _, err := open("test.ping"); err == nil || !strings.Contains(err.Error(), "speaks protocol") {
		t.Errorf("an ordinary job gave %v", err)
	}
	stream, err := open("agent.upgrade")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	var event wire.Event
	if err := stream.Receive(&event); err != nil || event.Return == nil || event.Return.Value.Any != "upgraded" {
		t.Errorf("the upgrade gave %+v, %v", event.Return, err)
	}
}
