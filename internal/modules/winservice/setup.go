package winservice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

type setupArgs struct {
	named
	// Program is the path of the service's program.
	Program *string `arg:"bin_path"`
	// Arguments follow the program in its command line.
	Arguments string `arg:"exe_args"`
	// Display is the name that people see.
	Display *string `arg:"display_name"`
	// Description says what the service does.
	Description *string `arg:"description"`
	// Kind is own, share, kernel, filesystem, adapter or recognizer. A new service's is own.
	Kind string `arg:"service_type"`
	// StartType is auto, manual, disabled, boot or system. A new service's is manual.
	StartType string `arg:"start_type"`
	// Delayed starts an automatic service a little after the others.
	Delayed *bool `arg:"start_delayed"`
	// ErrorControl is normal, ignore, severe or critical.
	ErrorControl string `arg:"error_control"`
	// Group is the load order group.
	Group *string `arg:"load_order_group"`
	// Dependencies lists the services that must start first.
	Dependencies []string `arg:"dependencies"`
	// Account runs the service. A new service's is LocalSystem.
	Account *string `arg:"account_name"`
	// Password is the account's.
	Password *string `arg:"account_password"`
	// Interactive lets the service show windows.
	Interactive *bool `arg:"run_interactive"`
}

// settings turns the arguments into changes to a service as it is now.
func (a setupArgs) settings(now service) (settings, error) {
	s := settings{display: a.Display, description: a.Description, account: a.Account, password: a.Password, group: a.Group, dependencies: a.Dependencies, delayed: a.Delayed}
	var faults []error
	parse := func(argument, word string, names []string) *uint32 {
		if word == "" {
			return nil
		}
		parsed, err := number(argument, word, names)
		faults = append(faults, err)
		return &parsed
	}
	s.startType, s.errorControl = parse("start_type", a.StartType, startTypes()), parse("error_control", a.ErrorControl, errorControls())
	if bit := parse("service_type", a.Kind, []string{"kernel", "filesystem", "adapter", "recognizer", "own", "share"}); bit != nil {
		s.kind = new(uint32(1) << *bit)
	}
	if a.Interactive != nil {
		if s.kind = new(*cmp.Or(s.kind, &now.kind) &^ interactive); *a.Interactive {
			*s.kind |= interactive
		}
	}
	if a.Program != nil {
		s.command = new(strings.TrimSpace(`"` + strings.Trim(*a.Program, `"'`) + `" ` + a.Arguments))
	}
	if a.Account != nil {
		switch short := strings.TrimPrefix(*a.Account, `.\`); short {
		case "LocalSystem":
			s.password = new("")
		case "LocalService", "NetworkService":
			s.account, s.password = new(`NT AUTHORITY\`+short), new("")
		}
	}
	if *cmp.Or(s.startType, &now.startType) != startAuto {
		if s.delayed = nil; a.Delayed != nil && *a.Delayed {
			faults = append(faults, errors.New("start_delayed needs the start_type auto"))
		}
	}
	return s, errors.Join(faults...)
}

// create makes a service, and returns its info.
func create(ctx context.Context, job *engine.Job, args setupArgs) (*value.Dict, error) {
	if args.Program == nil {
		return nil, errors.New("the argument 'bin_path' is required")
	}
	args.Kind, args.StartType, args.ErrorControl = cmp.Or(args.Kind, "own"), cmp.Or(args.StartType, "manual"), cmp.Or(args.ErrorControl, "normal")
	args.Display = cmp.Or(args.Display, &args.Name)
	s, err := args.settings(service{})
	if err == nil {
		err = args.failed("creating", managerOf(job).create(args.Name, s))
	}
	if err != nil {
		return nil, err
	}
	return info(ctx, job, args.named)
}

// modify changes how a service is set up, and returns the new value of each setting that was given.
func modify(ctx context.Context, job *engine.Job, args setupArgs) (*value.Dict, error) {
	before, err := args.query(job)
	if err != nil {
		return nil, err
	}
	s, err := args.settings(before)
	if err == nil {
		err = args.failed("changing", managerOf(job).change(args.Name, s))
	}
	if err != nil {
		return nil, err
	}
	changes, err := info(ctx, job, args.named)
	given := map[string]bool{
		"BinaryPath": s.command != nil, "ServiceType": s.kind != nil, "StartType": s.startType != nil, "ErrorControl": s.errorControl != nil,
		"ServiceAccount": s.account != nil, "LoadOrderGroup": s.group != nil, "Dependencies": s.dependencies != nil,
		"DisplayName": s.display != nil, "Description": s.description != nil, "StartTypeDelayed": s.delayed != nil,
	}
	for _, key := range changes.Names() {
		if !given[key] {
			changes.Delete(key)
		}
	}
	if s.password != nil {
		changes.Set("ServiceAccountPassword", "XXX-REDACTED-XXX")
	}
	return changes, err
}

func startTypes() []string    { return []string{"Boot", "System", "Auto", "Manual", "Disabled"} }
func errorControls() []string { return []string{"Ignore", "Normal", "Severe", "Critical"} }

// number returns a word's place among some names.
func number(argument, word string, names []string) (uint32, error) {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
	if i < 0 {
		return 0, fmt.Errorf("%s is one of %s, not '%s'", argument, strings.ToLower(strings.Join(names, ", ")), word)
	}
	return uint32(i), nil
}

// nameOf is the inverse of number, and leaves a number that has no name.
func nameOf(n uint32, names ...string) any {
	if n < uint32(len(names)) {
		return names[n]
	}
	return int64(n)
}

func stateName(state uint32) any {
	return nameOf(state, "", "Stopped", "Start Pending", "Stop Pending", "Running", "Continue Pending", "Pause Pending", "Paused")
}

// bitNames lists the names of the bits that are set. If there are none, it leaves the number.
func bitNames(bits uint32, names ...string) any {
	var set []string
	for i, name := range names {
		if bits&(1<<i) != 0 && name != "" {
			set = append(set, name)
		}
	}
	if set == nil {
		return int64(bits)
	}
	return set
}

func (s service) describe(sid string) *value.Dict {
	exit := nameOf(s.exitCode, "No Error")
	if s.exitCode == serviceSpecificError {
		exit = "Service Specific Error"
	}
	return value.NewDict(
		"sid", cmp.Or(sid, "Failed to get SID"), "BinaryPath", s.command, "LoadOrderGroup", s.group, "TagID", int64(s.tag),
		"Dependencies", value.ListOf(s.dependencies), "ServiceAccount", s.account, "DisplayName", s.display, "Description", s.description,
		"Status_ServiceCode", int64(s.ownCode), "Status_CheckPoint", int64(s.checkPoint), "Status_WaitHint", int64(s.waitHint),
		"StartTypeDelayed", s.delayed,
		"ServiceType", bitNames(s.kind, "Kernel Driver", "File System Driver", "Adapter Driver", "Recognizer Driver",
			"Win32 Own Process", "Win32 Share Process", "", "", "Interactive"),
		"ControlsAccepted", bitNames(s.accepts, "Stop", "Pause/Continue", "Shutdown", "Change Parameters", "Netbind Change",
			"Hardware Profile Change", "Power Event", "Session Change", "Pre-Shutdown", "Time Change", "Trigger Event"),
		"Status_ExitCode", exit, "StartType", nameOf(s.startType, startTypes()...), "ErrorControl", nameOf(s.errorControl, errorControls()...),
		"Status", stateName(s.state),
	)
}
