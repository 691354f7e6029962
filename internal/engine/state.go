package engine

import (
	"context"
	"fmt"
	"reflect"

	"github.com/pinch/pinch/internal/lang/bind"
	"github.com/pinch/pinch/internal/lang/compile"
	"github.com/pinch/pinch/internal/lang/value"
)

// Checker is a state function: a struct of arguments (see package bind) that can inspect the host.
// The comments on the struct and on its fields are its reference.
//
// A "**" field gets the arguments that neither the struct nor the engine knows.
type Checker interface {
	// Check changes nothing. An error fails the state, under test=True too.
	Check(ctx context.Context, job *Job) (Plan, error)
}

// Watcher is a state that reacts to watch and listen: Salt's mod_watch.
// Under watch, Watch follows only if the state's own plan changed nothing, or its outcome has ForceWatch.
type Watcher interface {
	Watch(ctx context.Context, job *Job) (Plan, error)
}

// Aggregator is a state that can do the work of later ones in one go: Salt's mod_aggregate.
type Aggregator interface {
	// Aggregate stands in for Check when aggregation is on. The others are the run's later
	// chunks of this module that are sure to run: their requisites are met, they have no
	// conditions, and no state reacts to their changes. They still run in their turn.
	Aggregate(ctx context.Context, job *Job, others []*compile.Chunk) (Plan, error)
}

// Plan is what a state would do. The engine alone knows about test=True: it reports the plan and skips Apply.
type Plan struct {
	// Comment says what would be done or, without Apply, that all is well.
	Comment string
	// Preview is the `changes` of test=True.
	Preview  *value.Dict
	Warnings []string
	// Apply makes the changes, and is nil when there are none to make.
	// An error fails the state, and the outcome still tells what was changed.
	Apply func(ctx context.Context) (Outcome, error)
	// Rehearse, if set, gives the outcome under test=True in place of Comment and Preview.
	// It is for the few states that delegate their preview, and must change nothing.
	Rehearse func(ctx context.Context) (Outcome, error)
	// Tidy, if set, removes what a killed run left. That is no change to report, and test=True skips it.
	Tidy func()
}

// Outcome is what a state did.
type Outcome struct {
	Comment    string
	Changes    *value.Dict
	Warnings   []string
	Pending    bool // the result is None: something would change
	ForceWatch bool // call Watch even though there are changes
}

// Satisfied returns the plan of a state that has nothing to do.
func Satisfied(format string, args ...any) Plan { return Plan{Comment: fmt.Sprintf(format, args...)} }

// Blocked returns the plan of a state that lacks something that an earlier state may yet provide,
// such as its owner or its package. It previews as pending, and fails a real run.
func Blocked(preview *value.Dict, cause error) Plan {
	return Plan{
		Comment: cause.Error() + "; that is no fault if an earlier state provides it",
		Preview: preview,
		Apply:   func(context.Context) (Outcome, error) { return Outcome{}, cause },
	}
}

// StateFunction is a state function, such as file.managed.
type StateFunction struct {
	Name string
	Args reflect.Type
	Limits
	Bind func(args *value.Dict) (Checker, error)
}

// State defines the state function whose arguments and behaviour are the struct S.
func State[S Checker](name string) StateFunction {
	return newState(name, (*S)(nil))
}

func newState(name string, pointer any) StateFunction {
	argsType := reflect.TypeOf(pointer).Elem()
	return StateFunction{Name: name, Args: argsType, Bind: func(args *value.Dict) (Checker, error) {
		bound, err := bind.FieldsOf(argsType, args)
		return bound.Interface().(Checker), err
	}}
}

// Refuses lists arguments that Salt honours and Pinch does not.
func (s StateFunction) Refuses(names ...string) StateFunction {
	s.Refused = names
	return s
}

// Ignores lists arguments of Salt's that cannot alter the outcome here.
func (s StateFunction) Ignores(names ...string) StateFunction {
	s.Ignored = names
	return s
}
