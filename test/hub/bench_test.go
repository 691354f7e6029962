package hub

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinch/pinch/internal/agent/grains"
	"github.com/pinch/pinch/internal/control/hubclient"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/testbed"
	"github.com/pinch/pinch/internal/wire"
	"github.com/pinch/pinch/internal/wire/dial"
)

// BenchmarkAgents holds simulated agents on one hub, and times the command that pings them all.
func BenchmarkAgents(b *testing.B) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	must(b, listener.Close())
	s := newSite(b, nil, listener.Addr().String(), "")
	answer := pingAnswer(b)
	var seconds []float64
	held := 0
	for _, count := range []int{500, 5000} {
		var enrolling errgroup.Group
		enrolling.SetLimit(32)
		for ; held < count; held++ {
			id := fmt.Sprint("host", held)
			enrolling.Go(func() error { return simulate(b, s, id, answer) })
		}
		must(b, enrolling.Wait())
		var times []time.Duration
		for range 4 { // the first also fills the cache of grains
			began := time.Now()
			answers := strings.Count(s.run(b, 0, "--roster", "hub", "--out=txt", "*", "test.ping"), ": True")
			if times = append(times, time.Since(began)); answers != count {
				b.Fatalf("%d of %d answered", answers, count)
			}
		}
		b.Logf("%d agents: %v", count, times)
		seconds = append(seconds, slices.Sorted(slices.Values(times[1:]))[1].Seconds())
		b.ReportMetric(seconds[len(seconds)-1], fmt.Sprintf("s/ping-%d", count))
	}
	peak := megabytes(b, read(b, fmt.Sprintf("/proc/%d/status", s.hub.cmd.Process.Pid)), "VmHWM")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[1]/seconds[0], "ratio")
	b.ReportMetric(peak, "MB-peak-hub")
	if peak >= 1000 {
		b.Errorf("the hub took %.0f MB, over its budget of 1 GB", peak)
	}
}

// pingAnswer is what a real agent sends for test.ping, with this machine's grains.
func pingAnswer(b *testing.B) wire.Event {
	quick, err := grains.Collect(b.Context(), host.Runner{Env: host.NewEnviron()}, value.NewDict("id", "host"))
	must(b, err)
	for _, name := range quick.Names() {
		if quick.IsLazy(name) {
			quick.Delete(name)
		}
	}
	return wire.Event{Return: &wire.Return{Value: wire.Value{Any: true}, Grains: wire.Value{Any: quick}}}
}

// simulate enrols a host with its own key and TLS connection, which gives every job the same answer.
func simulate(b *testing.B, s *site, id string, answer wire.Event) error {
	ticket, err := s.api.NewToken(b.Context(), hubclient.Grant{Host: id})
	if err != nil {
		return err
	}
	_, key, _ := ed25519.GenerateKey(nil)
	identity, err := dial.Identity(key)
	if err != nil {
		return err
	}
	client, err := dial.NewClient(s.url, ticket.CA, identity, nil)
	if err != nil {
		return err
	}
	conn, err := client.Dial(b.Context(), dial.Hello{ID: id, Token: ticket.Secret})
	if err != nil {
		return err
	}
	handlers := wire.Handlers{}
	wire.RunJob.HandleStream(handlers, func(context.Context, wire.Peer, wire.Job) (wire.Empty, func(*wire.Stream), error) {
		return wire.Empty{}, func(stream *wire.Stream) { _ = stream.Send(answer) }, nil
	})
	b.Cleanup(wire.Answer(conn, handlers).Close)
	return nil
}

// BenchmarkIdleAgent measures the service on a real host, after it has applied states.
func BenchmarkIdleAgent(b *testing.B) {
	bed := testbed.Up(b, testbed.Options{NoPython: true})
	s := newSite(b, bed, "10.77.0.1:4506", "")
	s.enrol(b, "h1", "")
	s.awaitPing(b, "h1")
	s.call(b, 0, "h1", "state.apply")
	time.Sleep(35 * time.Second) // with heartbeats
	status := bed.Sh(b, "h1", "cat /proc/$(cat /var/run/pinch-agent.pid)/status")
	resident := megabytes(b, status, "VmRSS")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(resident, "MB-resident")
	b.ReportMetric(megabytes(b, status, "RssAnon"), "MB-private")
	if resident >= 20 {
		b.Errorf("the idle agent takes %.1f MB, over its budget of 20", resident)
	}
}

func megabytes(b *testing.B, status, field string) float64 {
	kibibytes, err := strconv.ParseFloat(regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(status)[1], 64)
	must(b, err)
	return kibibytes * 1024 / 1e6
}
