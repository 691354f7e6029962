// Package compile turns top files and SLS files into an ordered list of chunks.
package compile

import (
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
}

// Key is the chunk's key in the return of a state run.
func (c *Chunk) Key() string {
	return c.Module + "_|-" + c.ID + "_|-" + c.Name + "_|-" + c.Function
}
