package pinch

import (
	"encoding/json"
	"errors"

	"github.com/pinch/pinch/internal/control/fleet"
	"github.com/pinch/pinch/internal/lang/value"
)

// Result is one host's outcome.
type Result fleet.Sealed[fleet.Result]

func (r Result) open() fleet.Result { return fleet.Sealed[fleet.Result](r).Open() }

// Host returns the host's ID.
func (r Result) Host() string { return r.open().Host }

// Err returns nil if the host gave a complete, good result.
// Otherwise it says why not: the lost connection, the render errors, or each failed state's ID and comment.
func (r Result) Err() error {
	if result := r.open(); result.Failed() {
		return errors.New(result.Why())
	}
	return nil
}

// Decode stores the host's return in v, as json.Unmarshal would from the output of `pinch --out=json`.
func (r Result) Decode(v any) error {
	text, err := value.JSON(r.open().Value, value.JSONStyle{FiniteOnly: true})
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), v)
}
