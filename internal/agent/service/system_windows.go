package service

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	serviceName = "pinch-agent"
	// settleTimeout bounds a stop and a start together.
	settleTimeout = stopGrace + 100*time.Second
)

// serviceManager is Windows' service control manager.
type serviceManager struct {
	// home is in Program Files, where no ordinary user can make a folder first, as any can in ProgramData.
	home string
}

func thisSystem() (system, error) {
	manager, err := mgr.Connect()
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return nil, errors.New(`the service needs an administrator: use "Run as administrator"`)
	} else if err == nil {
		_ = manager.Disconnect()
	}
	programs, err := windows.KnownFolderPath(windows.FOLDERID_ProgramFiles, 0)
	if err != nil {
		return nil, fmt.Errorf("finding Program Files: %w", err)
	}
	return serviceManager{filepath.Join(programs, serviceName)}, nil
}

func (m serviceManager) layout() layout {
	return layout{program: filepath.Join(m.home, "pinch-agent.exe"), dir: filepath.Join(m.home, "private")}
}

// withService calls use with the service, if it is registered.
func withService(use func(*mgr.Service) error) error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // only closes a handle
	service, err := manager.OpenService(serviceName)
	if err != nil {
		return err
	}
	defer service.Close()
	return use(service)
}

func (m serviceManager) start(ctx context.Context) error {
	if err := m.register(); errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
		return fmt.Errorf("%w Close the Services window, or restart Windows, and install again", err)
	} else if err != nil {
		return err
	}
	return withService(func(service *mgr.Service) error {
		old, err := service.Query()
		if err != nil {
			return err
		}
		// The service restarts itself. Were it stopped, it would end an installer that one of its jobs runs, and stay down.
		return settle(ctx, service, "start", func(now svc.Status) (bool, error) {
			if now.State == svc.Running && now.ProcessId == old.ProcessId {
				return false, control(service, svc.ParamChange)
			}
			return bringUp(service, now)
		})
	})
}

func (m serviceManager) register() error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // only closes a handle
	service, err := manager.OpenService(serviceName)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		service, err = manager.CreateService(serviceName, m.layout().program, mgr.Config{
			StartType: mgr.StartAutomatic, ErrorControl: mgr.ErrorNormal,
			DisplayName: "Pinch agent", Description: "Keeps this host connected to its Pinch hub, and runs the hub's jobs.",
		}, Flag, "run")
	}
	if err != nil {
		return err
	}
	defer service.Close()
	// One that was there may have been disabled. Whatever else an administrator has set stays.
	const same = windows.SERVICE_NO_CHANGE
	if err := windows.ChangeServiceConfig(service.Handle, same, mgr.StartAutomatic, same, nil, nil, nil, nil, nil, nil, nil); err != nil {
		return err
	}
	// The last action is repeated for every later failure.
	actions := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: 2 * time.Second}, {Type: mgr.ServiceRestart, Delay: 30 * time.Second}}
	return service.SetRecoveryActions(actions, uint32(time.Hour/time.Second))
}

func (serviceManager) resume(ctx context.Context) error {
	return withService(func(service *mgr.Service) error {
		return settle(ctx, service, "start", func(now svc.Status) (bool, error) { return bringUp(service, now) })
	})
}

func bringUp(service *mgr.Service, now svc.Status) (running bool, err error) {
	if now.State == svc.Stopped {
		if err := service.Start(); !errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
			return false, err
		}
	}
	return now.State == svc.Running, nil
}

// control sends a request, unless the service has just begun to stop.
func control(service *mgr.Service, request svc.Cmd) error {
	_, err := service.Control(request)
	if errors.Is(err, windows.ERROR_SERVICE_CANNOT_ACCEPT_CTRL) || errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
		return nil
	}
	return err
}

// settle shows step the service's status until it is content. A step that fails is tried again, since one
// can fail while the last process is still ending.
func settle(ctx context.Context, service *mgr.Service, goal string, step func(svc.Status) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	const maxFailures = 25
	for failures := 0; ; {
		now, err := service.Query()
		if err != nil {
			return err
		}
		done, err := step(now)
		if err != nil {
			failures++
		}
		if done || failures == maxFailures {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(fmt.Errorf("the service did not %s within %s", goal, settleTimeout), err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (serviceManager) stop(ctx context.Context) error {
	return unlessAbsent(withService(func(service *mgr.Service) error {
		return settle(ctx, service, "stop", func(now svc.Status) (bool, error) {
			if now.State == svc.Running {
				return false, control(service, svc.Stop)
			}
			return now.State == svc.Stopped, nil
		})
	}))
}

// unregister marks the service, which Windows deletes once it has stopped.
func (serviceManager) unregister(context.Context) error {
	return unlessAbsent(withService((*mgr.Service).Delete))
}

func unlessAbsent(err error) error {
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) || errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
		return nil
	}
	return err
}
