package service

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/pinch/pinch/internal/host"
)

var (
	//go:embed init/systemd.service
	systemdUnit string
	//go:embed init/openrc.sh
	openRCScript string
	//go:embed init/sysv.sh
	sysVScript string
)

const initScript = "/etc/init.d/pinch-agent"

// linux is one of Linux's init systems: a file that defines the service, and command lines.
type linux struct {
	file, content string
	mode          host.Mode
	enable        []string
	halt          string
	// disable comes before the file is deleted, and tidy after.
	disable, tidy []string
}

func thisSystem() (system, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("the service needs root")
	}
	// Services and guest tools start programs with next to no environment.
	err := errors.Join(
		os.Setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"),
		os.Setenv("HOME", cmp.Or(os.Getenv("HOME"), "/root")),
	)
	return initSystem(), err
}

func initSystem() linux {
	if host.RunsSystemd() {
		return linux{
			file: "/etc/systemd/system/pinch-agent.service", content: systemdUnit, mode: 0o644,
			enable: []string{"systemctl daemon-reload", "systemctl enable pinch-agent", "systemctl restart pinch-agent"},
			halt:   "systemctl stop pinch-agent", disable: []string{"systemctl disable pinch-agent"}, tidy: []string{"systemctl daemon-reload"},
		}
	}
	if _, err := os.Stat("/run/openrc/softlevel"); err == nil {
		return linux{
			file: initScript, content: openRCScript, mode: 0o755,
			enable: []string{"rc-update add pinch-agent default", "rc-service pinch-agent restart"},
			halt:   "rc-service pinch-agent stop", disable: []string{"rc-update del pinch-agent default", "rc-service pinch-agent zap"},
		}
	}
	sysV := linux{file: initScript, content: sysVScript, mode: 0o755, halt: initScript + " stop"}
	if _, err := exec.LookPath("update-rc.d"); err == nil {
		sysV.enable, sysV.tidy = []string{"update-rc.d pinch-agent defaults"}, []string{"update-rc.d pinch-agent remove"}
	} else {
		sysV.enable, sysV.disable = []string{"chkconfig --add pinch-agent"}, []string{"chkconfig --del pinch-agent"}
	}
	sysV.enable = append(sysV.enable, initScript+" restart")
	return sysV
}

func (linux) layout() layout {
	return layout{program: "/usr/local/sbin/pinch-agent", dir: "/etc/pinch-agent"}
}

func (l linux) secure() error {
	return errors.Join(os.MkdirAll(l.layout().dir, 0o700), os.Chmod(l.layout().dir, 0o700))
}

func (l linux) start(ctx context.Context) error {
	if err := host.WriteBytes(l.file, []byte(l.content), host.WriteOptions{Mode: &l.mode}); err != nil {
		return err
	}
	return executeLines(ctx, l.enable...)
}

func (l linux) registered() bool {
	_, err := os.Stat(l.file)
	return err == nil
}

func (l linux) stop(ctx context.Context) error {
	if !l.registered() {
		return nil
	}
	return executeLines(ctx, l.halt)
}

func (l linux) unregister(ctx context.Context) error {
	if !l.registered() {
		return nil
	}
	if err := executeLines(ctx, l.disable...); err != nil {
		return err
	}
	return errors.Join(removeFile(l.file), executeLines(ctx, l.tidy...))
}

func executeLines(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		if err := execute(ctx, strings.Fields(line)...); err != nil {
			return err
		}
	}
	return nil
}

func (l linux) run(ctx context.Context, serve func(context.Context, func(string)) error) error {
	if err := os.Chdir("/"); err != nil {
		return err
	}
	syscall.Umask(0o022) // the installer's must not reach the files that states make
	// Ignoring these would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if l.file == initScript {
		return serve(ctx, logToFile)
	}
	return serve(ctx, func(line string) { fmt.Fprintln(os.Stderr, line) })
}

// logToFile opens the file for each line, so that it can be rotated. A log that cannot be written stops nothing.
func logToFile(line string) {
	if file, err := os.OpenFile("/var/log/pinch-agent.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640); err == nil {
		defer file.Close()
		fmt.Fprintln(file, time.Now().Format(time.DateTime), line)
	}
}

func (l linux) restart() error {
	return syscall.Exec(l.layout().program, []string{l.layout().program, Flag, "run"}, os.Environ())
}
