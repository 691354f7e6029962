package fleet

import (
	"errors"
	"sync"

	"github.com/pinch/pinch/internal/control/mask"
	"github.com/pinch/pinch/internal/lang/value"
)

// secrets hides, in what a host reports, the secret values of the pillar that it was sent.
type secrets struct {
	mutex  sync.Mutex
	values []string
	masker *mask.Mask // nil while there are none
}

func (s *secrets) add(values []string) {
	if len(values) == 0 {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.values = append(s.values, values...)
	s.masker = mask.New(s.values)
}

func (s *secrets) current() *mask.Mask {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.masker
}

func (s *secrets) text(text string) string {
	if masker := s.current(); masker != nil {
		return masker.Text(text)
	}
	return text
}

// result masks state runs and failures. Any other return, such as pillar.get's, is what the operator asked to see.
func (s *secrets) result(result Result) Result {
	masker := s.current()
	if masker == nil || !result.Failed() && !IsStateRun(result.Value) {
		return result
	}
	result.Value = masker.Value(result.Value)
	if result.Err != nil {
		result.Err = errors.New(masker.Text(result.Err.Error()))
	}
	return result
}

// IsStateRun reports whether a return is that of a state run with at least one state.
func IsStateRun(returned any) bool {
	states, _ := returned.(*value.Dict)
	for _, state := range states.All() {
		if state, _ := state.(*value.Dict); !state.Has("__run_num__") {
			return false
		}
	}
	return states.Len() > 0
}
