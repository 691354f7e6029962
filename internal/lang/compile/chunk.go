// Package compile turns top files and SLS files into an ordered list of chunks.
//
// The stages are Salt's. A Compiler matches the top files and renders SLS files into a High,
// which expands into chunks, and a Graph resolves the requisites among those.
package compile

import (
	"slices"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// Chunk is one call of a state function: an item of Salt's low state.
type Chunk struct {
	Module, Function string // "file" and "managed"
	ID, Name         string
	SLS, Env         string
	// Args holds every argument, with name and the requisites.
	// Requisites of the _in forms stay here, and are also added to their targets.
	Args *value.Dict
	Pos  source.Pos

	fields []field // the arguments as they were written
	origin *origin
}

// Key is the chunk's key in the return of a state run.
func (c *Chunk) Key() string {
	return c.Module + "_|-" + c.ID + "_|-" + c.Name + "_|-" + c.Function
}

// StateFunction returns the full name of the function, such as "file.managed".
func (c *Chunk) StateFunction() string { return c.Module + "." + c.Function }

// String names the chunk as a requisite would.
func (c *Chunk) String() string { return c.Module + ": " + c.ID }

// ArgPos returns where an argument was written, or else where the state was.
func (c *Chunk) ArgPos(name string) source.Pos {
	for _, f := range slices.Backward(c.fields) {
		if f.name == name {
			return f.pos
		}
	}
	return c.Pos
}

// Low returns the chunk as state.show_lowstate shows it.
func (c *Chunk) Low() *value.Dict {
	low := value.NewDict("state", c.Module, "name", c.Name)
	c.origin.describe(low)
	low.Set("__id__", c.ID)
	low.Update(c.Args)
	low.Set("fun", c.Function)
	return low
}

// IsKeyword reports whether an argument is for the engine rather than for the state function.
func IsKeyword(name string) bool { return slices.Contains(keywords, name) || IsRequisite(name) }

var keywords = []string{
	"require_in", "watch_in", "onchanges_in", "onfail_in", "prereq_in", "listen_in", "use", "use_in", "onfail_stop",
	"unless", "onlyif", "creates", "cmd_opts_exclude", "check_cmd", "retry", "failhard", "parallel", "aggregate",
	"order", "name_order", "runas", "runas_password", "umask", "saltenv", "fire_event",
	"reload_modules", "force_reload_modules", "reload_grains", "reload_pillar",
}

// Keywords returns every argument that is for the engine.
func Keywords() []string {
	all := append(slices.Clone(keywords), string(Listen))
	for _, kind := range orderingKinds() {
		all = append(all, string(kind))
	}
	return all
}
