package engine

import (
	"slices"
	"sync"
)

type cleanupsKey struct{}

type cleanups struct {
	mutex sync.Mutex
	funcs []func()
}

// AtEnd has cleanup called when the job ends, whatever its outcome.
func (j *Job) AtEnd(cleanup func()) {
	c := Shared[cleanups](j, cleanupsKey{})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.funcs = append(c.funcs, cleanup)
}

// End runs the job's cleanups, the latest first. Whoever calls NewJob calls it.
func (j *Job) End() {
	c := Shared[cleanups](j, cleanupsKey{})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, cleanup := range slices.Backward(c.funcs) {
		cleanup()
	}
	c.funcs = nil
}
