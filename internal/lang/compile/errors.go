package compile

import (
	"errors"

	"github.com/pinch/pinch/internal/lang/source"
)

// Errors is every fault that a stage found. Most are a *source.Error.
type Errors []error

func (e Errors) Error() string   { return errors.Join(e...).Error() }
func (e Errors) Unwrap() []error { return e }

func (e *Errors) add(pos source.Pos, format string, args ...any) {
	*e = append(*e, source.Errorf(pos, format, args...))
}

func (e Errors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}

// Undeclared is the fault of naming a state that no file declares.
type Undeclared struct {
	Ref
	error
}

func (u Undeclared) Unwrap() error { return u.error }

// Messages returns one message for each fault in err.
func Messages(err error) []string {
	faults, ok := errors.AsType[Errors](err)
	if !ok {
		return []string{err.Error()}
	}
	messages := make([]string, len(faults))
	for i, fault := range faults {
		messages[i] = fault.Error()
	}
	return messages
}

// hinter suggests spellings for the first few faults only, since each suggestion reads every name.
type hinter struct{ given int }

func (h *hinter) didYouMean(word string, candidates func() []string) string {
	const most = 20
	if h.given++; h.given > most {
		return ""
	}
	return source.DidYouMean(word, candidates())
}
