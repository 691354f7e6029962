//go:build linux

// Package bench measures the pinch command on real hosts. `make bench` runs it, and docs/performance.md has the figures.
package bench

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pinch/pinch/internal/testbed"
)

// site is a Salt folder and the bed that its hosts are in.
type site struct {
	b   *testing.B
	dir string
	bed *testbed.Bed
}

func newSite(b *testing.B, bed *testbed.Bed) site {
	b.Helper()
	s := site{b, b.TempDir(), bed}
	s.pinch("init")
	s.roster(1)
	return s
}

func (s site) must(err error) {
	s.b.Helper()
	if err != nil {
		s.b.Fatal(err)
	}
}

func (s site) write(name, format string, args ...any) {
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o644))
}

// writeNoise writes a file that does not compress.
func (s site) writeNoise(name string, size int64) {
	file, err := os.Create(filepath.Join(s.dir, name))
	s.must(err)
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), size)
	s.must(err)
	s.must(file.Close())
}

// roster lists so many hosts, which share the bed's.
func (s site) roster(hosts int) {
	var text strings.Builder
	for i := range hosts {
		fmt.Fprintf(&text, "n%d: {host: %s, priv: %s}\n", i, s.bed.Address(s.bed.Hosts[i%len(s.bed.Hosts)]), s.bed.Key)
	}
	s.write("etc/salt/roster", "%s", text.String())
}

// formulas writes a highstate of templated files, spread over formulas whose imports nest three deep.
func (s site) formulas(count, statesEach int) {
	var names []string
	for i := range count {
		name := fmt.Sprint("app", i)
		names = append(names, name)
		s.write("srv/salt/"+name+"/defaults.yaml", "folder: /srv/%s\nworkers: %d\n", name, statesEach)
		s.write("srv/salt/"+name+"/map.jinja", `{%% import_yaml tpldir ~ '/defaults.yaml' as defaults %%}
{%% from 'common/merge.jinja' import merged %%}
{%% set app = merged(defaults) | load_json %%}
`)
		s.write("srv/salt/"+name+"/init.sls", "include: [.config]\n")
		s.write("srv/salt/"+name+"/files/worker.conf", "worker {{ number }} of {{ grains.host }} on port {{ pillar.port + number }}\n")
		s.write("srv/salt/"+name+"/config.sls", `{%% from tpldir ~ '/map.jinja' import app %%}
{%% for number in range(app.workers) %%}
{{ app.folder }}/{{ number }}.conf:
  file.managed:
    - source: salt://{{ tpldir }}/files/worker.conf
    - template: jinja
    - context: {number: {{ number }}}
    - makedirs: True
    - mode: '0640'
{%% endfor %%}
`)
	}
	s.write("srv/salt/common/merge.jinja", "{%% macro merged(defaults) %%}{{ salt['pillar.get']('app', defaults, merge=True) | json }}{%% endmacro %%}\n")
	s.write("srv/salt/all.sls", "include: [%s]\n", strings.Join(names, ", "))
	s.write("srv/salt/top.sls", "base: {'*': [all]}\n")
	s.write("srv/pillar/top.sls", "base: {'*': [port]}\n")
	s.write("srv/pillar/port.sls", "port: 8000\n")
}

// cost is what a command took.
type cost struct {
	elapsed time.Duration
	// megabytes is its peak resident memory.
	megabytes float64
	output    string
}

func (s site) pinch(args ...string) cost {
	s.b.Helper()
	if args[0] != "init" {
		args = append([]string{"--no-host-keys", "--out=json"}, args...)
	}
	return s.run(s.bed.Command(append([]string{testbed.Pinch(s.b)}, args...)...))
}

func (s site) run(cmd *exec.Cmd) cost {
	s.b.Helper()
	// A file, since Linux counts this process's own memory towards a child's peak.
	output, err := os.Create(filepath.Join(s.dir, "output"))
	s.must(err)
	defer output.Close()
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}, output, &stderr
	start := time.Now()
	err = cmd.Run()
	spent := cost{elapsed: time.Since(start)}
	head := make([]byte, 4096)
	size, _ := output.ReadAt(head, 0) // it may well be shorter
	if spent.output = string(head[:size]); err != nil {
		s.b.Fatalf("%v: %v\n%s%s", cmd.Args, err, spent.output, &stderr)
	}
	spent.megabytes = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
	return spent
}

// median returns the middle one of some runs, by time.
func median(runs int, run func() cost) cost {
	costs := make([]cost, runs)
	for i := range costs {
		costs[i] = run()
	}
	slices.SortFunc(costs, func(a, b cost) int { return int(a.elapsed - b.elapsed) })
	return costs[runs/2]
}

// report prints figures, by their units, in place of the time that the whole benchmark took.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}
