//go:build linux

package bench

import (
	"fmt"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

func BenchmarkRoundTrips(b *testing.B) {
	bed := testbed.Up(b, testbed.Options{NoPython: true})
	for _, size := range [][2]int{{1, 100}, {20, 50}} {
		b.Run(fmt.Sprint(size[0]*size[1], " states"), func(b *testing.B) {
			s := newSite(b, bed)
			s.formulas(size[0], size[1])
			s.throughRelay()
			s.pinch("n0", "state.apply")
			raw := median(5, func() cost { return s.pinch("n0", "-r", "true") })
			noOp := median(5, func() cost { return s.pinch("n0", "state.apply") })
			// As on a new controller, which does not know what the host will ask for.
			unprimed := median(3, func() cost {
				s.run(bed.Command("rm", "-r", ".cache"))
				return s.pinch("n0", "state.apply")
			})
			report(b, map[string]float64{
				"raw-s":                  raw.elapsed.Seconds(),
				"more-round-trips":       float64(noOp.elapsed-raw.elapsed) / float64(roundTrip),
				"more-with-no-job-cache": float64(unprimed.elapsed-raw.elapsed) / float64(roundTrip),
			})
		})
	}
}

func BenchmarkLargeFile(b *testing.B) {
	bed := testbed.Up(b, testbed.Options{NoPython: true})
	s := newSite(b, bed)
	s.writeNoise("srv/salt/large", 100e6)
	s.write("srv/salt/copy.sls", "/srv/large: {file.managed: [source: salt://large]}\n")
	link := s.throughRelay()
	s.pinch("n0", "test.ping")
	scp := median(3, func() cost {
		return s.run(bed.Command("scp", "-F", "none", "-i", bed.Key, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
			"-P", fmt.Sprint(link.port), "srv/salt/large", "root@127.0.0.1:/srv/by-scp"))
	})
	sent := median(3, func() cost {
		bed.Sh(b, "h1", "rm -f /srv/large")
		return s.pinch("n0", "state.apply", "copy")
	})
	bed.Sh(b, "h1", "cmp /srv/large /srv/by-scp")
	link.toHost.Store(0)
	unchanged := s.pinch("n0", "state.apply", "copy")
	report(b, map[string]float64{
		"scp-s": scp.elapsed.Seconds(), "pinch-s": sent.elapsed.Seconds(), "of-scp-speed": scp.elapsed.Seconds() / sent.elapsed.Seconds(),
		"unchanged-s": unchanged.elapsed.Seconds(), "unchanged-bytes": float64(link.toHost.Load()),
	})
}
