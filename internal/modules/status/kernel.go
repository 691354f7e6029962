package status

import (
	"context"
	"fmt"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
)

func scanSysctl(ctx context.Context, job *engine.Job, name, format string, numbers ...any) error {
	text, err := job.Host.Output(ctx, "sysctl", "-n", name)
	if err == nil {
		_, err = fmt.Sscanf(text, format, numbers...)
	}
	return err
}

func secondsUp(ctx context.Context, job *engine.Job) (seconds float64, err error) {
	if !host.FreeBSD && !host.MacOS {
		err = scanProc("uptime", &seconds)
		return seconds, err
	}
	var boot int64
	err = scanSysctl(ctx, job, "kern.boottime", "{ sec = %d", &boot)
	return time.Since(time.Unix(boot, 0)).Seconds(), err
}

func scanLoad(ctx context.Context, job *engine.Job, numbers ...any) error {
	if host.FreeBSD || host.MacOS {
		return scanSysctl(ctx, job, "vm.loadavg", "{ %f %f %f", numbers...)
	}
	return scanProc("loadavg", numbers...)
}
