package fleet

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pinch/pinch/internal/control/mask"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/wire"
)

// secrets hides, in what a host reports, the secret values of the pillar that it was sent.
type secrets struct {
	mutex  sync.Mutex
	values value.Set
	listed []string   // the values again, only ever added to, so that all needs no copy
	size   int        // in bytes
	masker *mask.Mask // made when first needed
}

func (s *secrets) add(values []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, secret := range values {
		if !s.values.Has(secret) {
			s.values.Add(secret)
			s.listed = append(s.listed, secret)
			s.masker, s.size = nil, s.size+wire.Value{Any: secret}.Weight()
		}
	}
}

func (s *secrets) exceed(size int) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.size > size
}

// all returns a list that is shared, and must not be changed.
func (s *secrets) all() []string {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clip(s.listed)
}

// within returns the secrets that occur in some arguments.
func (s *secrets) within(args value.Args) []string {
	text := value.Repr(value.Tuple{value.Tuple(args.Positional), args.Named})
	// In that text, \n would join a short secret to the line before it.
	text = strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(text) + " " + text
	return slices.DeleteFunc(slices.Clone(s.all()), func(secret string) bool { return mask.New([]string{secret}).Text(text) == text })
}

func (s *secrets) current() *mask.Mask {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.masker == nil && s.values.Len() > 0 {
		s.masker = mask.New(s.listed)
	}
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
	result.secrets = s
	if masker == nil || !result.Failed() && !IsStateRun(result.Value) && result.Orchestration() == nil {
		return result
	}
	result.Value = masker.Value(result.Value)
	if result.Err != nil {
		result.Err = maskedError{masker.Text(result.Err.Error()), errors.Is(result.Err, ErrCutOff)}
	}
	return result
}

// maskedError keeps nothing of its cause that could hold a secret.
type maskedError struct {
	text   string
	cutOff bool
}

func (e maskedError) Error() string        { return e.text }
func (e maskedError) Is(target error) bool { return e.cutOff && target == ErrCutOff }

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
