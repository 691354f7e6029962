//go:build release

// Package release installs Pinch as operators do, on real hosts. `make test-release` makes the release and runs it.
package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

const ownPlatform = "linux_" + runtime.GOARCH

// site is a bed with no route out. Pinch is installed on h1, whose /root/site manages h2, and which has the release in
// /root/dist. The host h2-32 is h2 as a 32-bit machine, whose agent a release does not embed.
type site struct {
	*testbed.Bed
	dist, version string
}

func TestInstalled(t *testing.T) {
	s := newSite(t)
	t.Run("checksums", s.checksums)
	t.Run("archive", s.archive)
	t.Run("mirror", s.mirror)
	t.Run("go install", s.goInstall)
	t.Run("deb", s.deb)
}

func newSite(t *testing.T) site {
	s := site{dist: os.Getenv("PINCH_DIST")}
	versions, err := os.ReadDir(filepath.Join(s.dist, "agent-repo"))
	if err != nil || len(versions) != 1 {
		t.Fatalf("PINCH_DIST must name what `make dist` wrote: %v, %v", versions, err)
	}
	s.version = strings.TrimPrefix(versions[0].Name(), "v")
	s.Bed = testbed.Up(t, testbed.Options{Hosts: 2, Systemd: true})
	tofu, err := exec.LookPath("tofu")
	if err != nil {
		t.Fatal(err)
	}
	for from, to := range map[string]string{s.dist: "root/dist", s.Key: "root/.ssh/id_ed25519", s.KnownHosts: "root/.ssh/known_hosts", tofu: "usr/bin/tofu"} {
		run(t, exec.Command("cp", "-RL", from, filepath.Join(s.Root("h1"), to)))
	}
	s.Sh(t, "h2", "setarch i686 /usr/sbin/sshd -p 2232 -o PidFile=none >/dev/null 2>&1")
	s.Sh(t, "h1", fmt.Sprintf(`
		sed -n 's/^%[1]s /[%[1]s]:2232 /p' /root/.ssh/known_hosts >/root/more; cat /root/more >>/root/.ssh/known_hosts
		mkdir -p /root/site/etc /srv/salt; cd /root/site
		echo 'salt-ssh: {config_dir: etc}' >Saltfile
		echo 'roster_defaults: {user: root, priv: /root/.ssh/id_ed25519}' >etc/master
		printf 'h2: {host: %[1]s}\nh2-32: {host: %[1]s, port: 2232}\n' >etc/roster
		echo '/root/mark: {file.managed: [contents: "{{ pillar.mark }} on {{ grains.cpuarch }}"]}' >/srv/salt/mark.sls`, s.Address("h2")))
	return s
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

// do runs a script in the site's folder.
func (s site) do(t *testing.T, script string) string {
	t.Helper()
	return s.Sh(t, "h1", "cd /root/site; exec 2>&1\n"+script)
}

// refused runs a command that must fail, with a message that has some words.
func (s site) refused(t *testing.T, command string, words ...string) {
	t.Helper()
	contains(t, s.do(t, "if "+command+"; then echo it succeeded; exit 1; fi"), words...)
}

// forget removes from h2 what earlier runs left, so that the next must upload an agent.
func (s site) forget(t *testing.T) {
	t.Helper()
	s.Sh(t, "h2", "rm -rf /root/mark /var/tmp/.pinch-0")
}

// applies checks that a pinch applies the tree to a host that has no agent yet.
func (s site) applies(t *testing.T, pinch, host string) {
	t.Helper()
	s.forget(t)
	s.do(t, pinch+" "+host+` state.apply mark pillar='{mark: applied}'`)
	s.marked(t, host)
}

func (s site) marked(t *testing.T, host string) {
	t.Helper()
	mark := s.Sh(t, "h2", "cat /root/mark")
	if !strings.HasPrefix(mark, "applied on ") || strings.Contains(mark, "i686") != (host == "h2-32") {
		t.Errorf("the mark of %s is %q", host, mark)
	}
}

func (s site) checksums(t *testing.T) {
	checked := s.do(t, "cd /root/dist; sha256sum -c SHA256SUMS")
	for _, file := range strings.Fields(s.do(t, "find /root/dist -maxdepth 1 -type f ! -name SHA256SUMS -printf '%f '")) {
		contains(t, checked, file+": OK")
	}
}

func (s site) archive(t *testing.T) {
	s.do(t, fmt.Sprintf("mkdir /opt/pinch; tar -xf /root/dist/pinch_%s_%s.tar.gz -C /opt/pinch --strip-components 1", s.version, ownPlatform))
	s.applies(t, "/opt/pinch/bin/pinch", "h2-32")

	// Taken from its folder, it still has the common agents, and says how to get the others.
	s.do(t, "mv /opt/pinch/bin/pinch /root/lone; rm -r /opt/pinch")
	contains(t, s.do(t, "/root/lone version"), "agents: linux/amd64, linux/arm64, windows/amd64\n")
	s.applies(t, "/root/lone", "h2")
	s.refused(t, "/root/lone h2-32 test.ping", "no agent for Linux i686", "install a whole release or set agent_repo")
	t.Run("repository", s.repository)
}

// repository gives the lone pinch an agent repository of several versions, some of them faulty.
func (s site) repository(t *testing.T) {
	s.do(t, `mkdir /srv/agents; cd /srv/agents; tar -xf /root/dist/pinch-agents_*.tar.gz
		own=$(echo v*); diff -r . /root/dist/agent-repo
		for other in swapped future partial; do mkdir $other; cp $own/index.json $other; done
		cp $own/linux-amd64.gz swapped/linux-386.gz
		sed -i 's/"protocol": [0-9]*/"protocol": 99/' future/index.json
		sed -i 's,linux/386,plan9/386,' partial/index.json
		mkdir /root/site/etc/master.d`)
	defer s.do(t, "rm -r etc/master.d")
	pick := func(version string) {
		s.do(t, fmt.Sprintf(`echo '{agent_repo: /srv/agents, agent_version: "%s"}' >etc/master.d/agents.conf`, version))
	}
	pick("")
	s.applies(t, "/root/lone", "h2-32")
	s.forget(t)
	for version, want := range map[string]string{
		"swapped": "the linux-386.gz of agent_repo: its checksum is",
		"future":  "speak protocol 99",
		"partial": "agent_repo has no agent for Linux i686",
		"v9.9.9":  "set agent_version to one of future, partial, swapped, v" + s.version,
	} {
		pick(version)
		s.refused(t, "/root/lone h2-32 test.ping", want)
	}
}

func (s site) mirror(t *testing.T) {
	s.do(t, `echo 'provider_installation {
		filesystem_mirror { path = "/root/dist/mirror" }
	}' >/root/.tofurc`)
	defer s.do(t, "rm /root/.tofurc")
	s.provides(t, "{}")
}

// provides checks that OpenTofu finds the provider, which applies the tree to the 32-bit host.
func (s site) provides(t *testing.T, config string) {
	t.Helper()
	s.forget(t)
	contains(t, s.do(t, fmt.Sprintf(`cd "$(mktemp -d /root/tofu.XXXX)"; cat >main.tf <<'END'
		terraform {
		  required_providers {
		    salt = { source = "pinch/salt" }
		  }
		}
		provider "salt" {
		  dir    = "/root/site"
		  config = %s
		}
		resource "salt_host" "old" {
		  salt_id = "old"
		  host    = %q
		  port    = 2232
		  pillar  = { mark = "applied" }
		}
		resource "salt_apply" "old" {
		  host = salt_host.old
		  sls  = ["mark"]
		}
END
		tofu init -no-color; tofu apply -no-color -auto-approve; rm -r "$PWD"`, config, s.Address("h2"))), "pinch/salt v"+s.version)
	s.marked(t, "h2-32")
}
