// Package timezone is Salt's timezone module: the host's time zone, and whether its hardware clock keeps UTC.
package timezone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/sysfile"
	"github.com/pinch/pinch/internal/modules/internal/todo"
)

const (
	localtime = "/etc/localtime"
	zoneName  = "/etc/timezone"
	adjtime   = "/etc/adjtime"
	zones     = "/usr/share/zoneinfo/"
)

// Module returns the timezone state and functions.
func Module() engine.Module {
	return engine.Module{
		Name:   "timezone",
		States: []engine.StateFunction{engine.State[System]("system")},
		Functions: []engine.Function{
			engine.Func("get_zone", getZone),
			engine.Func("get_zonecode", getZonecode),
			engine.Func("get_offset", getOffset),
			engine.Func("set_zone", setZone),
			engine.Func("zone_compare", zoneCompare),
			engine.Func("get_hwclock", getHwclock),
			engine.Func("set_hwclock", setHwclock),
		},
	}
}

// System makes sure that the host is in a time zone.
type System struct {
	// The zone, such as Europe/Paris.
	Name string `arg:"name,required"`
	// Make the hardware clock keep UTC. False leaves it as it is.
	UTC bool `arg:"utc" default:"true"`
}

// Check implements engine.Checker.
func (s System) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	same, err := zoneCompare(ctx, job, zone{s.Name})
	if err != nil {
		return engine.Plan{}, err
	}
	var list todo.List
	if !same {
		list.Change("The time zone", "set to "+s.Name, "timezone", s.Name, func(ctx context.Context) error {
			_, err := setZone(ctx, job, zone{s.Name})
			return err
		})
	}
	kept, err := getHwclock(ctx, job, struct{}{})
	if s.UTC && kept != "UTC" {
		list.Change("The hardware clock", "set to keep UTC", "utc", true, func(ctx context.Context) error {
			_, err := setHwclock(ctx, job, clock{"UTC"})
			return err
		})
	}
	return list.Plan("The time zone is already %s", s.Name), err
}

// getZone returns the time zone's name.
func getZone(context.Context, *engine.Job, struct{}) (string, error) {
	target, err := os.Readlink(localtime)
	if _, name, ok := strings.Cut(target, "zoneinfo/"); ok {
		return name, nil
	} else if errors.Is(err, fs.ErrNotExist) {
		return "UTC", nil
	}
	name, err := os.ReadFile(zoneName)
	if err != nil {
		return "", fmt.Errorf("the zone has no name, since %s is not a link: %w", localtime, err)
	}
	return strings.TrimSpace(string(name)), nil
}

// getZonecode returns the zone's abbreviation, such as CET.
func getZonecode(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	out, err := job.Host.Output(ctx, "date", "+%Z")
	return strings.TrimSpace(out), err
}

// getOffset returns the offset from UTC, such as +0100.
func getOffset(ctx context.Context, job *engine.Job, _ struct{}) (string, error) {
	out, err := job.Host.Output(ctx, "date", "+%z")
	return strings.TrimSpace(out), err
}

type zone struct {
	// The zone, such as Europe/Paris.
	Name string `arg:"timezone,required"`
}

func (z zone) rules() (string, error) {
	content, err := os.ReadFile(zones + z.Name)
	if err != nil || !fs.ValidPath(z.Name) || !strings.HasPrefix(string(content), "TZif") {
		return "", fmt.Errorf("there is no time zone %q in %s; check its spelling, and that tzdata is installed", z.Name, zones)
	}
	return string(content), nil
}

// zoneCompare reports whether the host follows a zone's rules.
func zoneCompare(_ context.Context, _ *engine.Job, z zone) (bool, error) {
	wanted, err := z.rules()
	if err != nil {
		return false, err
	}
	current, err := sysfile.Read(localtime)
	return current == wanted, err
}

// setZone sets the time zone. Programs that are running may need a restart to follow it.
func setZone(ctx context.Context, job *engine.Job, z zone) (bool, error) {
	if _, err := z.rules(); err != nil {
		return false, err
	}
	if host.RunsSystemd() {
		// This tells the kernel and running services. The link is what counts, and a host may have no D-Bus.
		if _, err := job.Host.Output(ctx, "timedatectl", "set-timezone", "--", z.Name); err != nil {
			job.Log.Info("systemd was not told of the time zone", "error", err)
		}
	}
	if err := link(zones + z.Name); err != nil {
		return false, err
	}
	return true, record(job, z.Name)
}

func link(target string) error {
	const temporary = "/etc/.localtime.pinch"
	os.Remove(temporary)
	defer os.Remove(temporary)
	if err := os.Symlink(target, temporary); err != nil {
		return err
	}
	return os.Rename(temporary, localtime)
}

// record writes the zone's name where the distribution also keeps it.
func record(job *engine.Job, name string) (err error) {
	switch family := job.Grains.Text("os_family"); family {
	case "Debian", "Gentoo":
		_, err = sysfile.Edit(job, zoneName, func(string) string { return name + "\n" })
	case "RedHat", "Suse":
		variable := map[string]string{"RedHat": "ZONE=", "Suse": "TIMEZONE="}[family]
		_, err = sysfile.Edit(job, "/etc/sysconfig/clock", func(text string) string {
			if text == "" {
				return ""
			}
			return sysfile.Put(text, variable+strconv.Quote(name), func(line string) bool { return strings.HasPrefix(line, variable) })
		})
	}
	return err
}

// getHwclock returns what the hardware clock keeps: UTC or localtime.
func getHwclock(context.Context, *engine.Job, struct{}) (string, error) {
	text, err := sysfile.Read(adjtime)
	if strings.HasSuffix(strings.TrimSpace(text), "LOCAL") {
		return "localtime", nil
	}
	return "UTC", err
}

type clock struct {
	// UTC or localtime.
	Keeps string `arg:"clock,required"`
}

// setHwclock sets what the hardware clock keeps.
func setHwclock(ctx context.Context, job *engine.Job, c clock) (bool, error) {
	word, ok := map[string]string{"utc": "UTC", "localtime": "LOCAL"}[strings.ToLower(c.Keeps)]
	if !ok {
		return false, fmt.Errorf("the clock keeps UTC or localtime, not %q", c.Keeps)
	}
	if host.RunsSystemd() {
		_, err := job.Host.Output(ctx, "timedatectl", "set-local-rtc", strconv.FormatBool(word == "LOCAL"))
		return err == nil, err
	}
	_, err := sysfile.Edit(job, adjtime, func(text string) string {
		return sysfile.Put(cmp.Or(text, "0.0 0 0.0\n0\n"), word, func(line string) bool { return line == "UTC" || line == "LOCAL" })
	})
	return err == nil, err
}
