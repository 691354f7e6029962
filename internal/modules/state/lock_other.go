//go:build !linux

package state

import (
	"context"
	"errors"
)

func isLocked(_ context.Context, name string) bool {
	lock, err := tryLock(name, "")
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, errLocked)
}

// holderOf knows nothing here: these locks do not name their holder.
func holderOf(context.Context, string) string { return "" }
