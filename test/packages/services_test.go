package packages

import (
	"strings"
	"testing"

	"github.com/pinch/pinch/internal/testbed"
)

// Each init system gets a service "sample" that logs what it is told to /srv/log.
var initSystems = []struct {
	name, grains, setup string
	options             testbed.Options
}{
	{
		name: "systemd", options: testbed.Options{Systemd: true},
		setup: `cat >/etc/systemd/system/sample.service <<'END'
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c "echo start >>/srv/log"
ExecStop=/bin/sh -c "echo stop >>/srv/log"
ExecReload=/bin/sh -c "echo reload >>/srv/log"
[Install]
WantedBy=multi-user.target
END`,
	},
	{
		name: "openrc", options: testbed.Options{Packages: withZypper},
		setup: `mkdir /run/openrc; cd /run/openrc; mkdir exclusive starting started stopping; echo default >softlevel; cat >/etc/init.d/sample <<'END'
#!/sbin/openrc-run
extra_started_commands=reload
start() { echo start >>/srv/log; }
stop() { echo stop >>/srv/log; }
reload() { echo reload >>/srv/log; }
END
chmod +x /etc/init.d/sample; echo 'rc_cgroup_mode=none' >>/etc/rc.conf`,
	},
	{
		name: "sysv", grains: "init: sysvinit",
		setup: `cat >/etc/init.d/sample <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: sample
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
  status) test -e /run/sample; exit ;;
  restart) $0 stop; exec $0 start ;;
  start) touch /run/sample ;;
  stop) rm /run/sample ;;
esac
echo $1 >>/srv/log
END
chmod +x /etc/init.d/sample`,
	},
}

func TestInitSystems(t *testing.T) {
	t.Parallel()
	for _, system := range initSystems {
		t.Run(system.name, func(t *testing.T) {
			m := start(t, system.options, system.grains)
			m.sh(system.setup)
			const running = "sample: {service.running: [enable: true]}"
			m.apply(running, "sample pending", "test=True")
			m.apply(running, "sample ok sample")
			m.apply(running, "sample ok")
			if system.options.Systemd {
				checkSystemd(m, running)
			}
			comments := m.apply(`
trigger: test.succeed_with_changes
reloaded: {service.running: [name: sample, reload: true, watch: [test: trigger]]}
disabled-and-restarted: {service.running: [name: sample, enable: false, watch: [test: trigger]]}
disabled: {service.disabled: [name: sample]}
stopped: {service.dead: [name: sample]}
dead: {service.dead: [name: sample]}
unknown: service.running
wild: {service.dead: [name: 's*']}`,
				"trigger ok testing; reloaded ok sample; disabled-and-restarted ok sample; disabled ok; stopped ok sample; dead ok; unknown failed; wild failed")
			m.wantIn(comments, "the service unknown is not available")
			m.wantSh("cat /srv/log", "start\nreload\nstop\nstart\nstop\n")
			if !system.options.Systemd {
				m.wantCall("true", "service.status", "sample", "sig=^sleep infinity$")
				m.wantCall("false", "service.status", "sample", "sig=^no such process$")
			}
		})
	}
}

func checkSystemd(m machine, running string) {
	starts := m.spy("systemctl")
	m.apply(running, "sample ok")
	if log := starts(); strings.Count(log, "\n") != 1 {
		m.Errorf("a run with nothing to do started:\n%s", log)
	}
	// systemd is not told of this.
	m.sh("rm /etc/systemd/system/multi-user.target.wants/sample.service")
	m.apply(running, "sample ok sample")
}
