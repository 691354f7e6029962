package selinux

import (
	"context"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// Switch is on or off.
type Switch bool

// UnmarshalValue implements bind.Unmarshaler.
func (s *Switch) UnmarshalValue(v any) error {
	switch strings.ToLower(value.Str(v)) {
	case "1", "on", "yes", "true", "enabled":
		*s = true
	case "0", "off", "no", "false", "disabled":
		*s = false
	default:
		return fmt.Errorf("must be on or off, not %s", value.Repr(v))
	}
	return nil
}

func (s Switch) String() string { return map[Switch]string{true: "on", false: "off"}[s] }

var booleanLine = lazy.Regexp(`(?m)^(\S+) +\( *(\w+) *, *(\w+) *\) *(.*)$`)

// listBooleans returns each boolean's state, its state after a reboot, and its description.
func listBooleans(ctx context.Context, job *engine.Job, _ struct{}) (*value.Dict, error) {
	out, err := job.Host.Output(ctx, "semanage", "boolean", "--list")
	booleans := value.NewDict()
	for _, line := range booleanLine().FindAllStringSubmatch(out, -1) {
		booleans.Set(line[1], value.NewDict("State", line[2], "Default", line[3], "Description", line[4]))
	}
	return booleans, err
}

type booleanName struct {
	// The boolean.
	Name string `arg:"name|boolean,required"`
}

// getBoolean describes one boolean, or returns an empty mapping.
func getBoolean(ctx context.Context, job *engine.Job, args booleanName) (*value.Dict, error) {
	booleans, err := listBooleans(ctx, job, struct{}{})
	return booleans.Dict(args.Name).Clone(), err
}

type booleansArgs struct {
	// The booleans and their values.
	Pairs *value.Dict `arg:"pairs,required"`
	// Keep the values after a reboot.
	Persist bool `arg:"persist"`
}

// setBooleans sets several booleans.
func setBooleans(ctx context.Context, job *engine.Job, args booleansArgs) (bool, error) {
	words := tool.Words{"setsebool"}
	words.Flag("-P", args.Persist)
	for name, given := range args.Pairs.All() {
		var setting Switch
		if err := setting.UnmarshalValue(given); err != nil {
			return false, fmt.Errorf("%s %w", name, err)
		}
		words.Option(value.Str(name), setting.String())
	}
	if err := tool.Operands(args.Pairs.Names()...); err != nil {
		return false, err
	}
	return true, run(ctx, job, words...)
}

// Boolean makes sure that a boolean of the policy has a value.
type Boolean struct {
	booleanName
	// on or off.
	Value Switch `arg:"value,required"`
	// Keep the value after a reboot.
	Persist bool `arg:"persist"`
}

// setBoolean sets a boolean.
func setBoolean(ctx context.Context, job *engine.Job, args Boolean) (bool, error) {
	return setBooleans(ctx, job, booleansArgs{value.NewDict(args.Name, args.Value.String()), args.Persist})
}

// Check implements engine.Checker.
func (b Boolean) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	old, err := getBoolean(ctx, job, b.booleanName)
	if err != nil {
		return tool.Unread(err)
	}
	if old.Len() == 0 {
		return engine.Blocked(nil, fmt.Errorf("the policy has no boolean %s", b.Name)), nil
	}
	want := b.Value.String()
	changes := value.NewDict("State", value.NewDict("old", old.Get("State"), "new", want))
	if b.Persist && old.Text("Default") != want {
		changes.Set("Default", value.NewDict("old", old.Get("Default"), "new", want))
	} else if old.Text("State") == want {
		return engine.Satisfied("%s is already %s", b.Name, want), nil
	}
	return tool.Change(b.Name, "switched "+want, changes, func(ctx context.Context) error {
		_, err := setBoolean(ctx, job, b)
		return err
	}), nil
}
