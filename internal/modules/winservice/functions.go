package winservice

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/pyre"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

type statusArgs struct {
	named
	// Sig has no effect on Windows.
	Sig any `arg:"sig"`
}

// status reports whether a service runs, or else "Not Found". For a name with wildcards it returns a mapping.
func status(ctx context.Context, job *engine.Job, args statusArgs) (any, error) {
	if !pyre.HasGlob(args.Name) {
		return statusOf(job, args.Name)
	}
	names, err := getAll(ctx, job, struct{}{})
	found := value.NewDict()
	for _, name := range names {
		if pyre.Fnmatch(strings.ToLower(args.Name), strings.ToLower(name)) {
			state, err := statusOf(job, name)
			if err != nil {
				state = "Not Found" // as in Salt, for one that even an administrator may not open
			}
			found.Set(name, state)
		}
	}
	return found, err
}

func statusOf(job *engine.Job, name string) (any, error) {
	now, err := named{name}.query(job)
	if errors.Is(err, errMissing) {
		return "Not Found", nil
	}
	return now.state == running || now.state == stopping, err
}

// available reports whether a service exists.
func available(ctx context.Context, job *engine.Job, args named) (bool, error) {
	names, err := getAll(ctx, job, struct{}{})
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, args.Name) }), err
}

// missing reports whether a service does not exist.
func missing(ctx context.Context, job *engine.Job, args named) (bool, error) {
	exists, err := available(ctx, job, args)
	return !exists, err
}

// enabled reports whether a service starts at boot.
func enabled(_ context.Context, job *engine.Job, args named) (bool, error) {
	now, err := args.query(job)
	return now.startType == startAuto, err
}

// disabled reports whether a service does not start at boot, as a manual one does not.
func disabled(ctx context.Context, job *engine.Job, args named) (bool, error) {
	automatic, err := enabled(ctx, job, args)
	return !automatic, err
}

// info returns how a service is set up and how it stands, under keys such as BinaryPath, StartType and Status.
func info(_ context.Context, job *engine.Job, args named) (*value.Dict, error) {
	now, err := args.query(job)
	return now.describe(managerOf(job).sid(args.Name)), err
}

// getSID returns a service's own security identifier.
func getSID(ctx context.Context, job *engine.Job, args named) (any, error) {
	all, err := info(ctx, job, args)
	return all.Get("sid"), err
}

// getAll lists every service.
func getAll(_ context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	all, err := managerOf(job).list()
	return slices.Sorted(maps.Keys(all)), err
}

func withStart(ctx context.Context, job *engine.Job, startTypes ...uint32) ([]string, error) {
	names, err := getAll(ctx, job, struct{}{})
	return slices.DeleteFunc(names, func(name string) bool {
		now, err := managerOf(job).query(name)
		return err != nil || !slices.Contains(startTypes, now.startType)
	}), err
}

// getEnabled lists the services that start at boot.
func getEnabled(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return withStart(ctx, job, startAuto)
}

// getDisabled lists the services that are manual or disabled.
func getDisabled(ctx context.Context, job *engine.Job, _ struct{}) ([]string, error) {
	return withStart(ctx, job, startManual, startDisabled)
}

type namesArgs struct {
	// Names are the names or display names to look for. Without any, every service is listed.
	Names []string `arg:"*"`
}

// getServiceName returns services' names, by their display names.
func getServiceName(_ context.Context, job *engine.Job, args namesArgs) (map[string]string, error) {
	all, err := managerOf(job).list()
	found := map[string]string{}
	for name, display := range all {
		fits := func(word string) bool { return strings.EqualFold(word, name) || strings.EqualFold(word, display) }
		if len(args.Names) == 0 || slices.ContainsFunc(args.Names, fits) {
			found[display] = name
		}
	}
	return found, err
}

func done(err error) (bool, error) { return err == nil, err }

// allow makes a disabled service manual.
func (n named) allow(job *engine.Job) error {
	now, err := n.query(job)
	if err != nil || now.startType != startDisabled {
		return err
	}
	return n.setStart(job, startManual, nil)
}

// start starts a service. One that is disabled becomes manual.
func start(ctx context.Context, job *engine.Job, args patient) (bool, error) {
	if err := args.allow(job); err != nil {
		return false, err
	}
	return done(args.start(ctx, job))
}

// stop stops a service, unless running services need it.
func stop(ctx context.Context, job *engine.Job, args patient) (bool, error) {
	return done(args.stop(ctx, job))
}

// restart restarts a service, and the running services that need it. One that is disabled becomes manual.
func restart(ctx context.Context, job *engine.Job, args patient) (bool, error) {
	if err := args.allow(job); err != nil {
		return false, err
	}
	return done(args.restart(ctx, job))
}

type enableArgs struct {
	named
	boot
}

// enable makes a service start at boot.
func enable(ctx context.Context, job *engine.Job, args enableArgs) (bool, error) {
	plan, err := Enabled(args).Check(ctx, job)
	_, err = tool.Carry(ctx, plan, err)
	return done(err)
}

// disable keeps a service from being started.
func disable(_ context.Context, job *engine.Job, args named) (bool, error) {
	return done(args.setStart(job, startDisabled, nil))
}

// remove deletes a service. It returns False if Windows still keeps it, as it does while the service runs.
func remove(ctx context.Context, job *engine.Job, args patient) (bool, error) {
	if err := managerOf(job).remove(args.Name); err != nil && !errors.Is(err, errMissing) {
		return false, args.failed("deleting", err)
	}
	const interval = 0.1
	for waited := 0.0; ; waited += interval {
		gone, err := missing(ctx, job, args.named)
		if err != nil || gone || waited >= args.Timeout {
			return gone, err
		}
		if err := sleep(ctx, interval); err != nil {
			return false, err
		}
	}
}
