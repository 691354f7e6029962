package test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
)

// saltVersion is the release of Salt that Pinch stands in for.
const saltVersion = "3007.1"

type none struct{}

type anyArgs struct {
	// Args are any positional arguments.
	Args []any `arg:"*"`
	// Kwargs are any named arguments.
	Kwargs *value.Dict `arg:"**"`
}

// ping returns True, which shows that the host can be reached.
func ping(context.Context, *engine.Job, none) (bool, error) { return true, nil }

// alwaysFalse returns False.
func alwaysFalse(context.Context, *engine.Job, none) (bool, error) { return false, nil }

// echo returns its argument.
func echo(_ context.Context, _ *engine.Job, args struct {
	// Text is what to return.
	Text any `arg:"text,required"`
}) (any, error) {
	return args.Text, nil
}

// outputter returns its argument, to try an output format on.
func outputter(_ context.Context, _ *engine.Job, args struct {
	// Data is what to return.
	Data any `arg:"data,required"`
}) (any, error) {
	return args.Data, nil
}

// arg returns its positional and named arguments, as they were parsed.
func arg(_ context.Context, _ *engine.Job, args anyArgs) (*value.Dict, error) {
	return value.NewDict("args", value.Tuple(args.Args), "kwargs", args.Kwargs), nil
}

// argType returns the Python type of each argument.
func argType(_ context.Context, _ *engine.Job, args anyArgs) (*value.Dict, error) {
	class := func(v any) string { return "<class '" + value.TypeName(v) + "'>" }
	positional, named := value.NewList(), value.NewDict()
	for _, v := range args.Args {
		positional.Append(class(v))
	}
	for name, v := range args.Kwargs.All() {
		named.Set(name, class(v))
	}
	return value.NewDict("args", positional, "kwargs", named), nil
}

// argRepr returns its arguments as Python would print them.
func argRepr(_ context.Context, _ *engine.Job, args anyArgs) (*value.Dict, error) {
	return value.NewDict("args", value.Repr(value.Tuple(args.Args)), "kwargs", value.Repr(args.Kwargs)), nil
}

// kwarg returns its named arguments.
func kwarg(_ context.Context, _ *engine.Job, args struct {
	// Kwargs are any named arguments.
	Kwargs *value.Dict `arg:"**"`
}) (*value.Dict, error) {
	return args.Kwargs, nil
}

// version returns the release of Salt that Pinch stands in for.
func version(context.Context, *engine.Job, none) (string, error) { return saltVersion, nil }

// versionsInformation returns the versions of the agent's parts and of the host's system.
func versionsInformation(_ context.Context, job *engine.Job, _ none) (*value.Dict, error) {
	return value.NewDict(
		"Salt Version", value.NewDict("Salt", saltVersion),
		"Dependency Versions", value.NewDict("Go", runtime.Version()),
		"System Versions", value.NewDict(
			"dist", job.Grains.Get("osfinger"), "machine", job.Grains.Get("cpuarch"),
			"release", job.Grains.Get("kernelrelease"), "system", job.Grains.Get("kernel")),
	), nil
}

// versionsReport returns test.versions_information as text.
func versionsReport(ctx context.Context, job *engine.Job, args none) (string, error) {
	sections, err := versionsInformation(ctx, job, args)
	var report strings.Builder
	for _, title := range sections.Names() {
		fmt.Fprintf(&report, "%s:\n", title)
		for name, v := range sections.Dict(title).All() {
			fmt.Fprintf(&report, "%10s: %s\n", name, value.Str(v))
		}
	}
	return strings.TrimSpace(report.String()), err
}

// getOpts returns the options that the host was given.
func getOpts(_ context.Context, job *engine.Job, _ none) (*value.Dict, error) { return job.Opts, nil }

// retcode returns True, with an exit status.
func retcode(_ context.Context, _ *engine.Job, args struct {
	// Code is the exit status.
	Code int `arg:"code" default:"42"`
}) (engine.Return, error) {
	return engine.Return{Value: true, Code: args.Code}, nil
}

// exception fails with a message.
func exception(_ context.Context, _ *engine.Job, args struct {
	// Message is the text of the error.
	Message string `arg:"message" default:"Test Exception"`
}) (any, error) {
	return nil, errors.New(args.Message)
}

// raiseException fails with the name of an exception and its arguments, which lets a template refuse to render.
func raiseException(_ context.Context, _ *engine.Job, args struct {
	// Name is the name of the exception.
	Name string `arg:"name,required"`
	anyArgs
}) (any, error) {
	return nil, errors.New(strings.Join(append([]string{args.Name}, value.Strings(args.Args)...), ": "))
}

// assertion fails unless its argument is true.
func assertion(_ context.Context, _ *engine.Job, args struct {
	// Assertion is the value that must be true.
	Assertion any `arg:"assertion,required"`
}) (any, error) {
	if !value.Truth(args.Assertion) {
		return nil, errors.New("the assertion is false")
	}
	return nil, nil
}

// fib returns a Fibonacci number, and the seconds that it took to compute.
func fib(_ context.Context, _ *engine.Job, args struct {
	// Num says which number, from 0 to 100,000.
	Num int `arg:"num,required"`
}) (value.Tuple, error) {
	if args.Num < 0 || args.Num > 100_000 {
		return nil, errors.New("the number must be from 0 to 100000")
	}
	start := time.Now()
	current, next := big.NewInt(0), big.NewInt(1)
	for range args.Num {
		current, next = next, current.Add(current, next)
	}
	return value.Tuple{value.Of(current), time.Since(start).Seconds()}, nil
}

// sleep waits, and returns True.
func sleep(ctx context.Context, _ *engine.Job, args struct {
	// Length is the time in seconds.
	Length float64 `arg:"length,required"`
}) (bool, error) {
	return wait(ctx, args.Length)
}

// randSleep waits for a random time, and returns True.
func randSleep(ctx context.Context, _ *engine.Job, args struct {
	// Max is the longest time in seconds.
	Max float64 `arg:"max" default:"60"`
}) (bool, error) {
	return wait(ctx, rand.Float64()*args.Max)
}

func wait(ctx context.Context, seconds float64) (bool, error) {
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// randomHash returns the hash of a random number. It is not fit for a secret.
func randomHash(ctx context.Context, job *engine.Job, args struct {
	// Size is the greatest number to draw.
	Size int64 `arg:"size" default:"9999999999"`
	// HashType is the algorithm.
	HashType string `arg:"hash_type" default:"sha256"`
}) (any, error) {
	number := rand.Uint64N(uint64(max(args.Size, 0)) + 1)
	return job.Call(ctx, "hashutil.digest", value.NewArgs(strconv.FormatUint(number, 10), args.HashType))
}

// confTest returns the option test.foo.
func confTest(ctx context.Context, job *engine.Job, _ none) (any, error) {
	return job.Call(ctx, "config.option", value.NewArgs("test.foo"))
}

// crossTest calls another function.
func crossTest(ctx context.Context, job *engine.Job, args struct {
	// Func is the function's name.
	Func string `arg:"func,required"`
	// Args are its positional arguments.
	Args []any `arg:"args"`
}) (any, error) {
	return job.Call(ctx, args.Func, value.Args{Positional: args.Args})
}

// try calls another function, and returns None if that fails.
func try(ctx context.Context, job *engine.Job, args struct {
	// Module is the function's name.
	Module string `arg:"module,required"`
	// ReturnError returns the error's text in place of None.
	ReturnError bool `arg:"return_try_exception"`
	// Kwargs are its named arguments.
	Kwargs *value.Dict `arg:"**"`
}) (any, error) {
	v, err := job.Call(ctx, args.Module, value.Args{Named: args.Kwargs})
	if err != nil && args.ReturnError {
		v = err.Error()
	}
	return v, nil
}
