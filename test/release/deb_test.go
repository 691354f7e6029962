//go:build release

package release

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (s site) deb(t *testing.T) {
	s.do(t, "dpkg -i /root/dist/pinch_*.deb")
	contains(t, s.do(t, "pinch version"), "pinch v"+s.version+"\n", "agents: linux/386, linux/amd64, ")
	s.applies(t, "pinch", "h2")
	s.applies(t, "pinch", "h2-32")
	t.Run("manual", s.manual)
	t.Run("completions", s.completions)
	t.Run("provider", func(t *testing.T) {
		s.provides(t, "{}")
		s.provides(t, `{ agent_repo = "/root/dist/agent-repo" }`)
	})
	t.Run("rpm", s.rpm)
	t.Run("hub", s.hub)

	s.do(t, "dpkg --purge pinch")
	s.refused(t, "systemctl is-active pinch-hub", "inactive")
	if left := s.do(t, `find /usr /etc -name '*pinch*' -o -name 'terraform*'`); left != "" {
		t.Errorf("the package left:\n%s", left)
	}
	s.do(t, "test -d /var/lib/pinch/hub") // with the CA's key
}

func (s site) manual(t *testing.T) {
	for _, command := range []string{"pinch", "pinch call", "pinch hub", "pinch enroll script"} {
		page := filepath.Join(s.Root("h1"), "usr/share/man/man1", strings.ReplaceAll(command, " ", "-")+".1.gz")
		text := run(t, exec.Command("bash", "-o", "pipefail", "-c", `zcat "$0" | groff -man -Tutf8 -P-cbou`, page))
		flags := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(s.do(t, command+" --help"), -1)
		if len(flags) < 5 {
			t.Errorf("%s shows only the flags %q", command, flags)
		}
		for _, flag := range flags {
			contains(t, text, flag[1])
		}
	}
	const check = `for page in "$0"/usr/share/man/man1/pinch*; do zcat "$page" | groff -man -Tutf8 -ww -z; done`
	if warnings := run(t, exec.Command("sh", "-c", check, s.Root("h1"))); warnings != "" {
		t.Error(warnings)
	}
}

// completions checks that the files are the scripts that test/cli tries in each shell.
func (s site) completions(t *testing.T) {
	for shell, path := range map[string]string{
		"bash": "bash-completion/completions/pinch", "zsh": "zsh/vendor-completions/_pinch", "fish": "fish/vendor_completions.d/pinch.fish",
	} {
		s.do(t, fmt.Sprintf("pinch completion %s | diff - /usr/share/%s", shell, path))
	}
}

// rpm checks that the two packages have the same files.
func (s site) rpm(t *testing.T) {
	inRPM := run(t, exec.Command("sh", "-c", `bsdtar -tf "$0"/pinch-*.rpm`, s.dist))
	for _, path := range strings.Fields(s.do(t, `for path in $(dpkg -L pinch); do [ -d $path ] || echo $path; done`)) {
		contains(t, inRPM, strings.Replace(path, "vendor-completions", "site-functions", 1)+"\n")
	}
}

func (s site) hub(t *testing.T) {
	if said := s.do(t, "systemd-analyze verify --man=no /usr/lib/systemd/system/pinch-hub.service"); said != "" {
		t.Error(said)
	}
	s.refused(t, "systemctl is-enabled pinch-hub", "disabled")
	const pinch = "pinch -c /etc/pinch --saltfile /dev/null"
	await := func(command string) string {
		return s.do(t, "for try in $(seq 600); do "+command+" && exit; sleep 0.2; done; journalctl -u pinch-hub; exit 1")
	}
	s.do(t, "systemctl enable --now pinch-hub")
	await("pinch key list -c /etc/pinch")
	contains(t, s.do(t, "ps -o user= -p $(systemctl show -P MainPID pinch-hub)"), "pinch")

	// The installer does not carry the 32-bit agent, so the host gets it from the hub.
	s.do(t, fmt.Sprintf("pinch enroll script -c /etc/pinch --hub https://%s:4506 --id h2-32 --output /root/install.sh", s.Address("h1")))
	if carried := s.do(t, "grep -c ^END-OF-AGENT /root/install.sh"); carried != "2\n" {
		t.Errorf("the installer carries %s agents, and not the two for Linux that are embedded", carried)
	}
	run(t, exec.Command("cp", filepath.Join(s.Root("h1"), "root/install.sh"), filepath.Join(s.Root("h2"), "root")))
	s.Sh(t, "h2", "setarch i686 sh /root/install.sh")
	await(pinch + " --roster hub h2-32 test.ping")

	// An upgrade restarts the hub, and keeps the operator's configuration. Its repository is not there yet.
	s.do(t, "echo 'agent_repo: /srv/later' >>/etc/pinch/master; dpkg -i /root/dist/pinch_*.deb")
	await(pinch + " --roster hub h2-32 test.ping")
	s.refused(t, pinch+" --roster hub h2-32 agent.upgrade", "the hub's log says why")
	await("journalctl -u pinch-hub | grep /srv/later/index.json")
	s.do(t, "cp -R /root/dist/agent-repo /srv/later")
	contains(t, await(pinch+" --roster hub h2-32 agent.upgrade --out json"), `"upgraded": false`)
}
