package winservice

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

// scm asks for no more access than each call needs: even administrators lack full access to protected services.
type scm struct{}

func system() manager { return scm{} }

func withManager(access uint32, use func(windows.Handle) error) error {
	handle, err := windows.OpenSCManager(nil, nil, access)
	if err != nil {
		return err
	}
	defer windows.CloseServiceHandle(handle) //nolint:errcheck // nothing is pending on it
	return use(handle)
}

func withService(name string, access uint32, use func(windows.Handle) error) error {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return err
	}
	return withManager(windows.SC_MANAGER_CONNECT, func(manager windows.Handle) error {
		handle, err := windows.OpenService(manager, wide, access)
		if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
			return errMissing
		} else if err != nil {
			return err
		}
		defer windows.CloseServiceHandle(handle) //nolint:errcheck // nothing is pending on it
		return use(handle)
	})
}

// filled returns the T at the head of a buffer that was grown until a call could fill it.
func filled[T any](call func(buffer *byte, size uint32, needed *uint32) error) (*T, error) {
	for size := uint32(1024); ; {
		var needed uint32
		buffer := make([]byte, size)
		err := call(&buffer[0], size, &needed)
		if !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) && !errors.Is(err, windows.ERROR_MORE_DATA) || needed == 0 {
			return (*T)(unsafe.Pointer(&buffer[0])), err
		}
		size += needed
	}
}

func (scm) list() (map[string]string, error) {
	all := map[string]string{}
	return all, withManager(windows.SC_MANAGER_ENUMERATE_SERVICE, func(manager windows.Handle) error {
		var count uint32
		first, err := filled[windows.ENUM_SERVICE_STATUS_PROCESS](func(buffer *byte, size uint32, needed *uint32) error {
			return windows.EnumServicesStatusEx(manager, windows.SC_ENUM_PROCESS_INFO, windows.SERVICE_WIN32, windows.SERVICE_STATE_ALL, buffer, size, needed, &count, nil, nil)
		})
		if err != nil {
			return err
		}
		for _, entry := range unsafe.Slice(first, count) {
			all[windows.UTF16PtrToString(entry.ServiceName)] = windows.UTF16PtrToString(entry.DisplayName)
		}
		return nil
	})
}

func (scm) query(name string) (s service, err error) {
	err = withService(name, windows.SERVICE_QUERY_CONFIG|windows.SERVICE_QUERY_STATUS, func(handle windows.Handle) error {
		config, err := filled[windows.QUERY_SERVICE_CONFIG](func(buffer *byte, size uint32, needed *uint32) error {
			return windows.QueryServiceConfig(handle, (*windows.QUERY_SERVICE_CONFIG)(unsafe.Pointer(buffer)), size, needed)
		})
		if err != nil {
			return err
		}
		now, err := filled[windows.SERVICE_STATUS_PROCESS](func(buffer *byte, size uint32, needed *uint32) error {
			return windows.QueryServiceStatusEx(handle, windows.SC_STATUS_PROCESS_INFO, buffer, size, needed)
		})
		text := windows.UTF16PtrToString
		s = service{
			command: text(config.BinaryPathName), display: text(config.DisplayName), account: text(config.ServiceStartName),
			group: text(config.LoadOrderGroup), dependencies: splitList(config.Dependencies),
			kind: config.ServiceType, startType: config.StartType, errorControl: config.ErrorControl, tag: config.TagId,
			state: now.CurrentState, accepts: now.ControlsAccepted, exitCode: now.Win32ExitCode, ownCode: now.ServiceSpecificExitCode,
			checkPoint: now.CheckPoint, waitHint: now.WaitHint, pid: now.ProcessId,
		}
		// Some of Windows' own services point to a description that is not installed.
		if about, err := option[windows.SERVICE_DESCRIPTION](handle, windows.SERVICE_CONFIG_DESCRIPTION); err == nil {
			s.description = text(about.Description)
		}
		if delay, err := option[windows.SERVICE_DELAYED_AUTO_START_INFO](handle, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO); err == nil {
			s.delayed = delay.IsDelayedAutoStartUp != 0
		}
		return err
	})
	return s, err
}

func (scm) sid(name string) string {
	sid, _, _, err := windows.LookupSID("", `NT SERVICE\`+name)
	if err != nil {
		return ""
	}
	return sid.String()
}

func option[T any](handle windows.Handle, level uint32) (*T, error) {
	return filled[T](func(buffer *byte, size uint32, needed *uint32) error {
		return windows.QueryServiceConfig2(handle, level, buffer, size, needed)
	})
}

func splitList(next *uint16) (items []string) {
	for next != nil && *next != 0 {
		item := windows.UTF16PtrToString(next)
		items = append(items, item)
		next = (*uint16)(unsafe.Add(unsafe.Pointer(next), 2*(len(utf16.Encode([]rune(item)))+1)))
	}
	return items
}

func (scm) dependants(name string) (names []string, err error) {
	err = withService(name, windows.SERVICE_ENUMERATE_DEPENDENTS, func(handle windows.Handle) error {
		names, err = (&mgr.Service{Handle: handle}).ListDependentServices(svc.Active)
		return err
	})
	return names, err
}

func unless(harmless windows.Errno, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func (scm) start(name string) error {
	return withService(name, windows.SERVICE_START, func(handle windows.Handle) error {
		return unless(windows.ERROR_SERVICE_ALREADY_RUNNING, windows.StartService(handle, 0, nil))
	})
}

func (scm) stop(name string) error {
	return withService(name, windows.SERVICE_STOP, func(handle windows.Handle) error {
		return unless(windows.ERROR_SERVICE_NOT_ACTIVE, windows.ControlService(handle, windows.SERVICE_CONTROL_STOP, new(windows.SERVICE_STATUS)))
	})
}

func (scm) remove(name string) error {
	return withService(name, windows.DELETE, func(handle windows.Handle) error {
		return unless(windows.ERROR_SERVICE_MARKED_FOR_DELETE, windows.DeleteService(handle))
	})
}

func wide(text *string) *uint16 {
	if text == nil {
		return nil
	}
	return &utf16.Encode([]rune(*text + "\x00"))[0]
}

func joinList(items []string) *uint16 {
	if items == nil {
		return nil
	}
	return wide(new(strings.Join(items, "\x00") + "\x00"))
}

func (scm) create(name string, s settings) error {
	return withManager(windows.SC_MANAGER_CREATE_SERVICE, func(manager windows.Handle) error {
		handle, err := windows.CreateService(manager, wide(&name), wide(s.display), windows.SERVICE_CHANGE_CONFIG, *s.kind, *s.startType,
			*s.errorControl, wide(s.command), wide(s.group), nil, joinList(s.dependencies), wide(s.account), wide(s.password))
		if err != nil {
			return err
		}
		defer windows.CloseServiceHandle(handle) //nolint:errcheck // nothing is pending on it
		return setOptions(handle, s)
	})
}

func (scm) change(name string, s settings) error {
	keep := new(uint32(windows.SERVICE_NO_CHANGE))
	return withService(name, windows.SERVICE_CHANGE_CONFIG, func(handle windows.Handle) error {
		err := windows.ChangeServiceConfig(handle, *cmp.Or(s.kind, keep), *cmp.Or(s.startType, keep), *cmp.Or(s.errorControl, keep),
			wide(s.command), wide(s.group), nil, joinList(s.dependencies), wide(s.account), wide(s.password), wide(s.display))
		if err != nil {
			return err
		}
		return setOptions(handle, s)
	})
}

func setOptions(handle windows.Handle, s settings) error {
	if s.description != nil {
		about := windows.SERVICE_DESCRIPTION{Description: wide(s.description)}
		if err := windows.ChangeServiceConfig2(handle, windows.SERVICE_CONFIG_DESCRIPTION, (*byte)(unsafe.Pointer(&about))); err != nil {
			return err
		}
	}
	if s.delayed == nil {
		return nil
	}
	var delay windows.SERVICE_DELAYED_AUTO_START_INFO
	if *s.delayed {
		delay.IsDelayedAutoStartUp = 1
	}
	return windows.ChangeServiceConfig2(handle, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO, (*byte)(unsafe.Pointer(&delay)))
}
