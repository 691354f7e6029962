//go:build linux

package bench

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// withPeak applies all.sls, and returns the agent's peak memory beside the controller's cost.
func (s site) withPeak() (controller cost, agentMegabytes float64) {
	s.write("srv/salt/peak.sls", "peak: {cmd.run: [name: 'grep VmHWM /proc/$PPID/status >/run/peak', order: last]}\n")
	s.write("srv/salt/top.sls", "base: {'*': [all, peak]}\n")
	s.pinch("n0", "state.apply")
	controller = median(3, func() cost { return s.pinch("n0", "state.apply") })
	kibibytes, err := strconv.ParseFloat(regexp.MustCompile(`\d+`).FindString(s.bed.Sh(s.b, "h1", "cat /run/peak")), 64)
	s.must(err)
	return controller, kibibytes * 1024 / 1e6
}

// compare reports a no-op apply of a tree of each size.
func compare(b *testing.B, sizes []int, write func(s site, size int)) {
	bed := testbed.Up(b, testbed.Options{NoPython: true})
	for _, size := range sizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := newSite(b, bed)
			write(s, size)
			controller, agent := s.withPeak()
			report(b, map[string]float64{"s": controller.elapsed.Seconds(), "controller-MB": controller.megabytes, "agent-MB": agent})
		})
	}
}

func BenchmarkStates(b *testing.B) {
	compare(b, []int{100, 1000, 10_000}, func(s site, states int) { s.formulas(states/50, 50) })
}

func BenchmarkFiles(b *testing.B) {
	compare(b, []int{1000, 10_000}, func(s site, files int) {
		for i := range files {
			s.write(fmt.Sprintf("srv/salt/tree/%d/%d", i/100, i), "%1000d\n", i)
		}
		s.write("srv/salt/all.sls", "/srv/tree: {file.recurse: [source: salt://tree]}\n")
	})
}

func BenchmarkHosts(b *testing.B) {
	bed := testbed.Up(b, testbed.Options{Hosts: 5, NoPython: true})
	for _, hosts := range []int{100, 1000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			s := newSite(b, bed)
			s.formulas(2, 50)
			s.roster(len(bed.Hosts))
			s.pinch("*", "state.apply")
			s.roster(hosts)
			// Entries that share a host would otherwise meet each other's lock.
			spent := s.pinch("*", "state.apply", "concurrent=True")
			figures := map[string]float64{"s": spent.elapsed.Seconds(), "controller-MB": spent.megabytes}
			for name, flag := range map[string]string{"static": "--static", "summary": "--out=summary", "junit": "--out=junit"} {
				figures[name+"-MB"] = s.pinch("*", "state.apply", "concurrent=True", flag).megabytes
			}
			report(b, figures)
		})
	}
}

func BenchmarkGigabyte(b *testing.B) {
	bed := testbed.Up(b, testbed.Options{NoPython: true})
	s := newSite(b, bed)
	s.writeNoise("srv/salt/huge", 1e9)
	spent := s.pinch("n0", "state.single", "file.managed", "/srv/huge", "source=salt://huge")
	s.run(exec.Command("cmp", "srv/salt/huge", bed.Root("h1")+"/srv/huge"))
	report(b, map[string]float64{"s": spent.elapsed.Seconds(), "controller-MB": spent.megabytes})
}
