// Package wire is the tunnel between a controller and an agent: all that the two sides share.
//
// Either side opens a stream for each exchange. The controller opens one for a job and reads its events;
// the agent, while it runs that job, opens others to ask for files, pillar and services.
package wire

import (
	"log/slog"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/tree"
	"github.com/pinch/pinch/internal/lang/value"
)

// Protocol is the version of these messages. Adding a field or a method does not change it.
const Protocol = 1

// The exchanges that the controller starts.
const (
	// RunJob goes on after its reply: the agent sends Events, and the controller Signals.
	RunJob Method[Job, Empty] = "run"
	// ReadGrain computes one of the grains that PillarRequest.SlowGrains names.
	ReadGrain Method[string, Value] = "grain"
)

// The exchanges that the agent starts, within a job.
const (
	// FetchFiles answers the query, and adds what the host is likely to want next.
	FetchFiles Method[FileQuery, Bundle] = "fetch"
	// OpenFile goes on after its reply, with the file's content.
	OpenFile      Method[FileQuery, tree.Info] = "open"
	CompilePillar Method[PillarRequest, Value] = "pillar"
	AskService    Method[Question, Value]      = "ask"
)

// Empty is a message that says nothing.
type Empty struct{}

// Job asks an agent to call a function.
type Job struct {
	Protocol int
	Function string
	Args     Args
	Opts     Value
	Login    engine.Login
	LogLevel slog.Level
	// Files answers what this host asked the last time that it ran this job.
	Files Bundle
}

// Args is value.Args on the wire.
type Args struct{ Positional, Named Value }

// PackArgs prepares arguments for the wire.
func PackArgs(args value.Args) Args {
	return Args{Value{value.Tuple(args.Positional)}, Value{args.Named}}
}

// Unpack is the inverse of PackArgs.
func (a Args) Unpack() value.Args {
	positional, _ := value.Items(a.Positional.Any)
	return value.Args{Positional: positional, Named: a.Named.Dict()}
}

// Signal tells a running job to end.
type Signal int

// The signals.
const (
	Stop Signal = iota + 1 // after the running state
	Kill                   // at once, with any running command
)

// Event is news of a job. One field is set, and Return is the last.
type Event struct {
	Started  *StateStarted  `cbor:",omitempty"`
	Finished *StateFinished `cbor:",omitempty"`
	Log      *LogLine       `cbor:",omitempty"`
	Return   *Return        `cbor:",omitempty"`
}

// StateStarted names the state that a host is on.
type StateStarted struct {
	Key           string
	Number, Total int
}

// StateFinished is one entry of a state run's return.
type StateFinished struct {
	Key    string
	Result Value
}

// LogLine is a line that a job logged.
type LogLine struct {
	Level slog.Level
	Text  string
}

// Return is a job's outcome.
type Return struct {
	Value Value
	Code  int
	Error string // why there is no value
	// Grains are those that are quick to compute, and SlowGrains names the rest.
	Grains     Value
	SlowGrains []string
	// Used lists what the job wanted of the tree.
	Used []FileQuery
}

// Want is what a FileQuery asks for.
type Want int

// What can be asked of the tree.
const (
	WantInfo Want = iota
	WantContent
	WantListing
)

// FileQuery is a question about the tree.
type FileQuery struct {
	Env, Path string
	Want      Want
}

// Bundle holds answers about the tree.
type Bundle struct {
	Envs     []string
	Files    []File
	Listings []Listing
}

// InlineLimit is the size of the largest file that travels in a Bundle. Larger ones stream.
const InlineLimit = 256 << 10

// File is what the tree has at a path.
type File struct {
	Env, Path string
	Missing   bool
	Info      tree.Info
	Content   []byte // shorter than Info.Size if it was left out
}

// Listing is all that the tree has below a folder.
type Listing struct {
	Env, Dir string
	Listing  tree.Listing
}

// PillarRequest is an engine.PillarRequest, with the grains that the host claims.
type PillarRequest struct {
	Env, PillarEnv, Encoding string
	Override, Grains         Value
	SlowGrains               []string
}

// Question is a call of one of the controller's services.
type Question struct {
	Service string
	Args    Args
}
