package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/lang/value"
)

// Result is one host's outcome.
type Result struct {
	Host string
	// Value is the return. If Err is set, it is salt-ssh's error object, or the states that did finish.
	Value any
	Code  int
	Err   error // why the function gave no complete return

	secrets  *secrets // may be nil
	recorded bool     // by another hub
}

// ErrCutOff is matched by the error of a job that started and never returned.
var ErrCutOff = errors.New("the job was cut off")

// The statuses of hosts that gave no return, as salt-ssh has them.
const (
	codeFunction   = 1
	codeConnection = 255
)

// failure is salt-ssh's object for a host that gave no return.
func failure(code int, cause error) Result {
	summary := "The function failed"
	if code == codeConnection {
		summary = "The host could not be reached"
	}
	return Result{Code: code, Err: cause, Value: value.NewDict("stdout", "", "stderr", cause.Error(), "retcode", code, "_error", summary)}
}

// Failed reports whether the result is anything but complete and good.
func (r Result) Failed() bool { return r.Code != 0 }

// Why says what went wrong: the cause, the render errors, or each failed state's ID and comment.
func (r Result) Why() string {
	var lines []string
	switch messages, isList := value.Items(r.Value); {
	case IsStateRun(r.Value):
		run := r.Value.(*value.Dict)
		for key := range run.All() {
			if state := run.Dict(key); state.Get("result") == false {
				lines = append(lines, cmp.Or(state.Text("__id__"), value.Str(key))+": "+state.Text("comment"))
			}
		}
	case r.Err != nil:
		return r.Err.Error()
	case isList:
		lines = value.Strings(messages)
	}
	return cmp.Or(strings.Join(lines, "\n"), fmt.Sprintf("it returned %.500s with status %d", value.Repr(r.Value), r.Code))
}

// Orchestration returns an orchestration's state run, under the controller's ID. It is nil for any other result.
func (r Result) Orchestration() *value.Dict {
	if returned, _ := r.Value.(*value.Dict); returned.Get("outputter") == "highstate" {
		return returned.Dict("data")
	}
	return nil
}
