package accounts

import (
	"context"
	"errors"
	"strings"
)

// Steps are the changes that an account needs.
type Steps []step

type step struct {
	what string
	take func(context.Context) error
}

// Add appends a change, with a few words on it that hold no secret.
func (s *Steps) Add(what string, take func(context.Context) error) { *s = append(*s, step{what, take}) }

// Take makes every change that it can: a shell that cannot be set is no reason to leave a password unlocked.
func (s Steps) Take(ctx context.Context) error {
	var err error
	for _, step := range s {
		err = errors.Join(err, step.take(ctx))
	}
	return err
}

func (s Steps) String() string {
	words := make([]string, len(s))
	for i, step := range s {
		words[i] = step.what
	}
	return strings.Join(words, ", ")
}
