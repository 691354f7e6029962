// Package status reports the host's clock, load, memory and processors.
package status

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pytime"
	"github.com/pinch/pinch/internal/lang/value"
)

// Module returns the status functions.
func Module() engine.Module {
	return engine.Module{Name: "status", Functions: []engine.Function{
		engine.Func("time", now),
		engine.Func("nproc", processors),
		engine.Func("uptime", uptime).On(engine.Unix),
		engine.Func("loadavg", loadAverage).On(engine.Unix),
		engine.Func("meminfo", memory).On(engine.Linux),
		engine.Func("cpuinfo", processor).On(engine.Linux),
		engine.Func("version", kernelVersion).On(engine.Linux),
	}}
}

type timeArgs struct {
	// Format is as for strftime.
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p"`
}

// now returns the host's local time.
func now(_ context.Context, _ *engine.Job, args timeArgs) (string, error) {
	return pytime.StrftimeNaive(time.Now(), args.Format), nil
}

// processors returns how many processors are available.
func processors(context.Context, *engine.Job, struct{}) (int, error) { return runtime.NumCPU(), nil }

func readProc(name string) (string, error) {
	content, err := os.ReadFile("/proc/" + name)
	if err != nil {
		return "", fmt.Errorf("this function needs Linux's /proc: %w", err)
	}
	return strings.TrimSpace(string(content)), nil
}

func scanProc(name string, numbers ...any) error {
	text, err := readProc(name)
	if err == nil {
		_, err = fmt.Sscan(text, numbers...)
	}
	return err
}

// uptime returns when the host started, how long ago that was, and how many sessions are logged in.
func uptime(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	exact, err := secondsUp(ctx, job)
	if err != nil {
		return nil, err
	}
	up := time.Duration(exact) * time.Second
	since := time.Now().Add(-up).UTC()
	report := value.NewDict("seconds", int64(up.Seconds()), "since_iso", since.Format("2006-01-02T15:04:05.000000"), "since_t", since.Unix(),
		"days", int64(up.Hours())/24, "time", strconv.Itoa(int(up.Hours())%24)+":"+strconv.Itoa(int(up.Minutes())%60))
	if sessions, err := job.Host.Output(ctx, "who"); err == nil {
		report.Set("users", int64(strings.Count(sessions, "\n")))
	}
	return report, nil
}

// loadAverage returns the load over the last 1, 5 and 15 minutes.
func loadAverage(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	var one, five, fifteen float64
	err := scanLoad(ctx, job, &one, &five, &fifteen)
	return value.NewDict("1-min", one, "5-min", five, "15-min", fifteen), err
}

// procTable reads a file of `name: text` lines. Of lines with one name, the last counts.
func procTable(name string, convert func(name, text string) any) (*value.Dict, error) {
	content, err := readProc(name)
	table := value.NewDict()
	for line := range strings.Lines(content) {
		if name, text, ok := strings.Cut(line, ":"); ok {
			name = strings.TrimSpace(name)
			table.Set(name, convert(name, strings.TrimSpace(text)))
		}
	}
	return table, err
}

// memory returns the kernel's memory figures, each as a value and a unit.
func memory(context.Context, *engine.Job, struct{}) (*value.Dict, error) {
	return procTable("meminfo", func(_, text string) any {
		if amount, unit, ok := strings.Cut(text, " "); ok {
			return value.NewDict("value", amount, "unit", unit)
		}
		return value.NewDict("value", text)
	})
}

// processor describes the host's last processor.
func processor(context.Context, *engine.Job, struct{}) (*value.Dict, error) {
	return procTable("cpuinfo", func(name, text string) any {
		if name == "flags" {
			return value.ListOf(strings.Fields(text))
		}
		return text
	})
}

// kernelVersion returns the kernel's description of its build.
func kernelVersion(context.Context, *engine.Job, struct{}) (string, error) {
	return readProc("version")
}
