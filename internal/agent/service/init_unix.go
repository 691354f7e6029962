//go:build unix

package service

import (
	_ "embed"
	"os"
	"os/exec"

	"github.com/pinch/pinch/internal/host"
)

var (
	//go:embed init/systemd.service
	systemdUnit string
	//go:embed init/openrc.sh
	openRCScript string
	//go:embed init/sysv.sh
	sysVScript string
	//go:embed init/freebsd.sh
	freeBSDScript string
	//go:embed init/launchd.plist
	launchdJob string
)

func linuxInit() initSystem {
	const script = "/etc/init.d/pinch-agent"
	files := layout{program: "/usr/local/sbin/pinch-agent", dir: "/etc/pinch-agent"}
	if host.RunsSystemd() {
		return initSystem{
			files: files, file: "/etc/systemd/system/pinch-agent.service", content: systemdUnit, mode: 0o644, journal: true,
			enable: []string{"systemctl daemon-reload", "systemctl enable pinch-agent"}, relaunch: "systemctl restart pinch-agent",
			halt: "systemctl stop pinch-agent", disable: []string{"systemctl disable pinch-agent"}, tidy: []string{"systemctl daemon-reload"},
		}
	}
	if _, err := os.Stat("/run/openrc/softlevel"); err == nil {
		return initSystem{
			files: files, file: script, content: openRCScript, mode: 0o755,
			enable: []string{"rc-update add pinch-agent default"}, relaunch: "rc-service pinch-agent restart",
			halt: "rc-service pinch-agent stop", disable: []string{"rc-update del pinch-agent default", "rc-service pinch-agent zap"},
		}
	}
	sysV := initSystem{files: files, file: script, content: sysVScript, mode: 0o755, relaunch: script + " restart", halt: script + " stop"}
	if _, err := exec.LookPath("update-rc.d"); err == nil {
		sysV.enable, sysV.tidy = []string{"update-rc.d pinch-agent defaults"}, []string{"update-rc.d pinch-agent remove"}
	} else {
		sysV.enable, sysV.disable = []string{"chkconfig --add pinch-agent"}, []string{"chkconfig --del pinch-agent"}
	}
	return sysV
}

// freeBSDInit spells the service with an underscore, since rc.subr makes variables of its name.
// Without -a, pkill would spare the supervisor as its own ancestor.
func freeBSDInit() initSystem {
	return initSystem{
		files: layout{program: "/usr/local/sbin/pinch-agent", dir: "/usr/local/etc/pinch-agent"},
		file:  "/usr/local/etc/rc.d/pinch_agent", content: freeBSDScript, mode: 0o755,
		active: "service pinch_agent onestatus", enable: []string{"sysrc pinch_agent_enable=YES"},
		launch: "service pinch_agent start", relaunch: "service pinch_agent restart", halt: "service pinch_agent onestop",
		disable: []string{"sysrc pinch_agent_enable=NO", "sysrc -x pinch_agent_enable"}, // -x fails unless it is set, even with -i
		dismiss: "pkill -a -L -F /var/run/pinch_agent.pid",
	}
}

// launchd keeps the program out of /usr/local, whose folders Homebrew gives to a user.
func launchd() initSystem {
	const job, file = "system/pinch-agent", "/Library/LaunchDaemons/pinch-agent.plist"
	return initSystem{
		files: layout{program: "/Library/PrivilegedHelperTools/pinch-agent", dir: "/etc/pinch-agent"},
		file:  file, content: launchdJob, mode: 0o644,
		active: "launchctl print " + job, enable: []string{"launchctl enable " + job},
		launch: "launchctl bootstrap system " + file, relaunch: "launchctl kickstart -k " + job, halt: "launchctl bootout " + job,
		dismiss: "launchctl remove pinch-agent",
	}
}
