package pinch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/lang/value"
)

// Call is what to run on each host: a function, or else a shell command.
type Call struct {
	// Function is a Salt function, such as state.apply.
	Function string
	// Args are its arguments: values, read as encoding/json would write them, and [Named] ones.
	Args []any
	// Shell is a command for the host's shell. It needs no agent.
	Shell string

	// Batch is how many hosts run at a time: a number, or a percentage such as "25%". It is at most ssh_max_procs.
	Batch string
	// MaxFailures, unless 0, is how many hosts may fail before no more are started.
	MaxFailures int
	// Progress, if set, hears from any goroutine what each host is doing: "" once it is done.
	Progress func(host, activity string)
}

// Named is an argument that is given by name, such as test=True.
type Named struct {
	Name  string
	Value any
}

// Selection is the hosts that a target picked.
// Its runs read each file of the tree once and ask each peer once, so select again to see changes.
type Selection struct {
	fleet *fleet.Fleet
	// One of these is set.
	picked *fleet.Selection
	onHub  *onHub
}

// Hosts returns the hosts' IDs, in the roster's order.
func (s *Selection) Hosts() []string {
	if s.onHub != nil {
		return slices.Clone(s.onHub.hosts)
	}
	ids := make([]string, len(s.picked.Hosts))
	for i, host := range s.picked.Hosts {
		ids[i] = host.ID
	}
	return ids
}

// LeftOut returns the IDs of the hosts that the target may mean, but whose grains are not cached. A hub only logs them.
func (s *Selection) LeftOut() []string {
	if s.onHub != nil {
		return nil
	}
	return slices.Clone(s.picked.LeftOut)
}

// Run returns the stream of results: one for each host, as each finishes. The call runs while the stream is read,
// and again if it is read again.
// When ctx ends, or the loop is left, the hosts' running commands are killed.
// The error is for a malformed call. A host's failure is in its result.
func (s *Selection) Run(ctx context.Context, call Call) (iter.Seq[Result], error) {
	run, err := call.forFleet(len(s.Hosts()))
	if err != nil {
		return nil, err
	}
	results, err := s.results(ctx, run)
	if err != nil {
		return nil, err
	}
	return func(yield func(Result) bool) {
		for result := range results {
			if !yield(Result(fleet.Seal(result))) {
				return
			}
		}
	}, nil
}

func (c Call) forFleet(hosts int) (run fleet.Call, err error) {
	switch {
	case (c.Function == "") == (c.Shell == ""):
		return run, errors.New("a call is either a function or a shell command")
	case c.Shell != "" && len(c.Args) > 0:
		return run, errors.New("a shell command takes no arguments")
	case c.MaxFailures < 0:
		return run, fmt.Errorf("the limit of failed hosts cannot be %d", c.MaxFailures)
	}
	run = fleet.Call{Function: c.Function, Shell: c.Shell, MaxFailures: c.MaxFailures, Progress: c.Progress}
	run.Args.Named = value.NewDict()
	for i, arg := range c.Args {
		named, isNamed := arg.(Named)
		if isNamed {
			arg = named.Value
		}
		if arg, err = saltValue(arg); err != nil {
			return run, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if isNamed {
			run.Args.Named.Set(named.Name, arg)
		} else {
			run.Args.Positional = append(run.Args.Positional, arg)
		}
	}
	run.Batch, err = fleet.ParseBatch(c.Batch, hosts)
	return run, err
}
