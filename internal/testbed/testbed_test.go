package testbed

import (
	"bufio"
	"strings"
	"testing"
)

func TestHostsAreSeparateAndReachable(t *testing.T) {
	bed := Up(t, Options{Hosts: 2, NoPython: true})
	bed.Sh(t, "h1", "touch /only-here")
	if got := bed.Sh(t, "h2", "hostname; ls /only-here /usr/bin/python3 2>/dev/null || true"); got != "h2\n" {
		t.Errorf("h2 printed %q", got)
	}

	conn, err := bed.DialContext(t.Context(), "tcp", bed.Address("h2")+":22")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if greeting, err := bufio.NewReader(conn).ReadString('\n'); !strings.HasPrefix(greeting, "SSH-2.0-OpenSSH") {
		t.Errorf("greeting %q, %v", greeting, err)
	}

	ssh := bed.Command("ssh", "-F", "none", "-i", bed.Key, "-oUserKnownHostsFile="+bed.KnownHosts, bed.Address("h1"), "hostname")
	if output, err := ssh.CombinedOutput(); string(output) != "h1\n" {
		t.Errorf("ssh printed %q, %v", output, err)
	}
}

func TestSystemdHostsHaveTheirOwnServices(t *testing.T) {
	bed := Up(t, Options{Hosts: 2, Systemd: true})
	bed.Sh(t, "h1", "systemd-run --quiet --unit=only-here sleep infinity")
	const search = "find /sys/fs/cgroup -name only-here.service 2>/dev/null || true"
	if here, there := bed.Sh(t, "h1", search), bed.Sh(t, "h2", search); here == "" || there != "" {
		t.Errorf("the service's cgroups are %q on its host, and %q on the other", here, there)
	}
}
