package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
)

// maxLog is the size at which the log is set aside, since Windows has nothing that rotates it.
const maxLog = 1 << 20

// errRestart ends the service, to be started again.
var errRestart = errors.New("restarting")

func (serviceManager) restart() error { return errRestart }

func (m serviceManager) run(ctx context.Context, serve func(context.Context, func(string)) error) error {
	var logging sync.Mutex
	path := filepath.Join(m.layout().dir, "agent.log")
	log := func(line string) {
		logging.Lock()
		defer logging.Unlock()
		if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
			_ = os.Rename(path, path+".1") // if it is open, the next line tries again
		}
		logToFile(path, line)
	}
	ended := make(chan error, 1)
	h := handler{manager: m, log: log, life: ctx, failed: ended, serve: func(ctx context.Context) error { return serve(ctx, log) }}
	go func() { ended <- svc.Run(serviceName, h) }()
	err := <-ended
	if errors.Is(err, windows.ERROR_FAILED_SERVICE_CONTROLLER_CONNECT) {
		return errors.New("only the service manager runs the service: use Start-Service pinch-agent")
	}
	return err
}

// handler answers the service manager.
type handler struct {
	manager serviceManager
	log     func(string)
	serve   func(context.Context) error
	life    context.Context
	failed  chan<- error
}

// Execute implements svc.Handler.
func (h handler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	defer time.AfterFunc(30*time.Second, h.manager.sweep).Stop() // by when the last process has ended
	err := h.serveUntilStopped(requests, status)
	if errors.Is(err, errRestart) {
		h.log("restarting")
		err = detach(exec.Command(h.manager.layout().program, Flag, "resume"))
	}
	if err != nil {
		h.log(fmt.Sprintf("failed: %v", err))
		// Windows restarts a service whose process ends while it is said to be running.
		status <- svc.Status{State: svc.Running}
		h.failed <- err
		select {}
	}
	h.log("stopped")
	return false, 0
}

func (h handler) serveUntilStopped(requests <-chan svc.ChangeRequest, status chan<- svc.Status) (outcome error) {
	ctx, stop := context.WithCancel(h.life)
	defer stop()
	ended := make(chan error)
	go func() { ended <- h.serve(ctx) }()
	stopping := svc.Status{State: svc.StopPending, WaitHint: uint32((stopGrace + 10*time.Second).Milliseconds())}
	now := svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptPreShutdown | svc.AcceptParamChange}
	for {
		status <- now
		select {
		case err := <-ended:
			if errors.Is(err, errRestart) {
				status <- stopping // so that the helper does not take this process for the next
			}
			return errors.Join(err, outcome)
		case request := <-requests:
			if request.Cmd == svc.ParamChange {
				outcome = errRestart
			}
			if request.Cmd != svc.Interrogate {
				now = stopping
				stop()
			}
		}
	}
}

// detach starts a program that outlives this one, with no window.
func detach(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags = windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
