package host

import (
	"maps"
	"os"
	"strings"
	"sync"
)

// Environ is a job's environment variables. A nil *Environ reads as the process's own.
type Environ struct {
	mutex     sync.RWMutex
	variables map[string]string
}

// NewEnviron returns a copy of the process's environment.
func NewEnviron() *Environ {
	variables := map[string]string{}
	for _, pair := range os.Environ() {
		if name, text, _ := strings.Cut(pair, "="); name != "" {
			variables[name] = text
		}
	}
	return &Environ{variables: variables}
}

// All returns a copy of the variables.
func (e *Environ) All() map[string]string {
	if e == nil {
		return NewEnviron().variables
	}
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	return maps.Clone(e.variables)
}

// Get returns a variable, or "".
func (e *Environ) Get(name string) string {
	if e == nil {
		return os.Getenv(name)
	}
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	return e.variables[name]
}

// Set sets a variable for the rest of the job.
func (e *Environ) Set(name, text string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.variables[name] = text
}

// Unset removes a variable for the rest of the job.
func (e *Environ) Unset(name string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.variables, name)
}
