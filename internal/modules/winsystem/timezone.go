package winsystem

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// zoneTable pairs each of Windows' zones with the tz database's name that Unicode's CLDR chooses for it.
//
//go:embed zones.txt
var zoneTable string

type zone struct{ unix, windows string }

func zones() (all []zone) {
	for _, line := range tool.Lines(zoneTable) {
		unix, windows, _ := strings.Cut(line, " ")
		all = append(all, zone{unix, windows})
	}
	return all
}

func timezoneModule() engine.Module {
	return engine.Module{
		Name:   "timezone",
		States: []engine.StateFunction{engine.State[Timezone]("system").Ignores("utc")},
		Functions: []engine.Function{
			engine.Func("get_zone", getZone),
			engine.Func("set_zone", setZone),
			engine.Func("zone_compare", compareZone),
			engine.Func("list", listZones),
			engine.Func("get_hwclock", getHardwareClock),
		},
	}
}

// Timezone makes sure that the host is in a time zone.
type Timezone struct {
	// Name is Windows' name for the zone, such as Romance Standard Time, or one from timezone.list, such as Europe/Paris.
	Name string `arg:"name|timezone,required"`
}

// windowsName also takes a zone that is newer than the table, if this host has it.
func (t Timezone) windowsName() (string, error) {
	for _, z := range zones() {
		if strings.EqualFold(t.Name, z.unix) || strings.EqualFold(t.Name, z.windows) {
			return z.windows, nil
		}
	}
	known, _ := machineKey(`SOFTWARE\Microsoft\Windows NT\CurrentVersion\Time Zones`).Subkeys()
	if !slices.Contains(known, t.Name) {
		return "", fmt.Errorf("there is no time zone '%s'; use a name from timezone.list or from `tzutil /l`", t.Name)
	}
	return t.Name, nil
}

// Check implements engine.Checker.
func (t Timezone) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	if same, err := compareZone(ctx, job, t); same || err != nil {
		return engine.Satisfied("The time zone is already %s", t.Name), err
	}
	return tool.Change("The time zone", "set to "+t.Name, value.NewDict("timezone", t.Name), func(ctx context.Context) error {
		_, err := setZone(ctx, job, t)
		return err
	}), nil
}

func currentZone() (string, error) {
	data, err := machineKey(control + "TimeZoneInformation").Get("TimeZoneKeyName")
	if err != nil {
		return "", fmt.Errorf("reading the time zone: %w", err)
	}
	return value.Str(data.Value()), nil
}

// getZone returns the tz database's name for the host's zone, or Unknown.
func getZone(context.Context, *engine.Job, struct{}) (string, error) {
	current, err := currentZone()
	for _, z := range zones() {
		if strings.EqualFold(current, z.windows) {
			return z.unix, err
		}
	}
	return "Unknown", err
}

// compareZone reports whether the host is in a zone.
func compareZone(_ context.Context, _ *engine.Job, args Timezone) (bool, error) {
	wanted, err := args.windowsName()
	if err != nil {
		return false, err
	}
	current, err := currentZone()
	return strings.EqualFold(current, wanted), err
}

// setZone sets the time zone.
func setZone(ctx context.Context, job *engine.Job, args Timezone) (bool, error) {
	wanted, err := args.windowsName()
	if err == nil {
		_, err = job.Host.Output(ctx, "tzutil.exe", "/s", wanted)
	}
	return err == nil, err
}

type listArgs struct {
	// Unix gives the tz database's names rather than Windows'.
	Unix bool `arg:"unix_style" default:"true"`
}

// listZones returns the names of the zones, sorted.
func listZones(_ context.Context, _ *engine.Job, args listArgs) (names []string, _ error) {
	for _, z := range zones() {
		names = append(names, map[bool]string{true: z.unix, false: z.windows}[args.Unix])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// getHardwareClock returns localtime, which is what Windows keeps.
func getHardwareClock(context.Context, *engine.Job, struct{}) (string, error) {
	return "localtime", nil
}
