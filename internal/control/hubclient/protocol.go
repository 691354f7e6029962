package hubclient

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/pinch/pinch/internal/control/roster"
)

// Prefix starts the path of every call, and has the protocol's version.
//
// A call is a POST of one wire message. Its reply is a frame, and for a stream more of them, up to one that is Last.
const Prefix = "/pinch/v1/"

type frame[T any] struct {
	Item  T
	Last  bool   `cbor:",omitempty"`
	Error string `cbor:",omitempty"`
	// Kind is 1 more than an index of kinds, or 0.
	Kind int `cbor:",omitempty"`
}

func kinds() []error { return []error{roster.ErrNoMatch, fs.ErrNotExist, fs.ErrPermission} }

func frameOf[T any](item T, err error) frame[T] {
	if err == nil {
		return frame[T]{Item: item}
	}
	return frame[T]{Error: err.Error(), Kind: 1 + slices.IndexFunc(kinds(), func(kind error) bool { return errors.Is(err, kind) })}
}

func (f frame[T]) err() error {
	switch {
	case f.Error == "":
		return nil
	case f.Kind > 0 && f.Kind <= len(kinds()):
		return Error(kinds()[f.Kind-1], f.Error)
	}
	return errors.New(f.Error)
}

// Error returns an error that has this text alone, and matches kind.
func Error(kind error, text string) error { return kindError{kind, text} }

type kindError struct {
	kind error
	text string
}

func (e kindError) Error() string { return e.text }
func (e kindError) Unwrap() error { return e.kind }
